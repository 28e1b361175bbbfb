"""The index itself, for a program that is, or simulates, a file system. See backlog.h."""

import os
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from . import _native
from ._errors import InvalidError
from ._running import Name

COMPRESSED, PREALLOCATED, METADATA = 1, 2, 4

OPEN_FLAGS = {"read": 0, "write": 1, "create": 2}


class Reference(NamedTuple):
    """One use of an extent. `skip` and `used` are the part that the file uses: by default all."""

    start: int
    length: int
    inode: int
    offset: int = 0
    line: int = 0
    skip: int = 0
    used: int = 0
    flags: int = 0


class Move(NamedTuple):
    start: int
    length: int
    target: int


class Holder(NamedTuple):
    """A snapshot, or with no version a line's head."""

    line: int
    version: int | None


class Answer(NamedTuple):
    """A reference, the part of its file that was asked about, and all that hold it."""

    start: int
    length: int
    inode: int
    offset: int
    skip: int
    used: int
    part_offset: int
    part_length: int
    flags: int
    holders: tuple[Holder, ...]


class Index(_native.Index):
    """No change lasts until commit(), and closing does not commit. Threads take turns."""

    def __init__(self, directory: Name, mode: Literal["read", "write", "create"] = "read") -> None:
        """The mode "create" writes, and makes the index with line 0 if there is none."""
        if mode not in OPEN_FLAGS:
            raise InvalidError(f"the mode is one of {', '.join(OPEN_FLAGS)}, not {mode!r}")
        super().__init__(os.fsencode(directory), OPEN_FLAGS[mode])

    def add(self, references: Iterable[Reference]) -> None:
        """The heads of the references' lines gain them: all, or none."""
        self._add(list(references))

    def remove(self, references: Iterable[Reference]) -> None:
        """The heads of the references' lines lose them, their own or inherited."""
        self._remove(list(references))

    def move(self, moves: Iterable[Move]) -> None:
        """Shifts the extents in each range to its target, for all versions, in one step."""
        self._move(list(moves))

    def holders(self) -> list[Holder]:
        return [Holder(*each) for each in self._holders()]

    def query(self, start: int, length: int = 1, *, whole_extent: bool = False) -> Iterator[Answer]:
        """Streams the references to a range, uncommitted ones too, in the order of addresses."""
        changes, holders = self._changes, self.holders()
        extent, seen, has_more = 0, 0, True
        while has_more:
            answers, ids, has_more = self._page(start, length, whole_extent, extent, seen)
            self._require_unchanged(changes)
            sets = [tuple(holders[holder] for holder in each) for each in ids]
            for *fields, place in answers:
                extent, seen = fields[0], seen + 1 if fields[0] == extent else 1
                yield Answer._make((*fields, sets[place]))
                self._require_unchanged(changes)

    def _require_unchanged(self, changes: int) -> None:
        if self._changes != changes:
            raise InvalidError("the index changed during a query; make a list of it first")

    def __enter__(self) -> "Index":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
