"""Spells Python's values as a command takes them, and reads its rows."""

import itertools
import logging
import operator
import os
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from datetime import UTC, date, datetime, timedelta
from typing import Any, Generic, TypeAlias, TypeVar

from . import _native
from ._errors import InvalidError

Name: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]
Number: TypeAlias = int | str
Age: TypeAlias = timedelta | date | str
Range: TypeAlias = int | range | str
Progress: TypeAlias = Callable[[str, int, int], object]
Words: TypeAlias = list[tuple[str | None, bytes | None]]

Row = TypeVar("Row", covariant=True)
Self = TypeVar("Self")

log = logging.getLogger("backlog")


def printable(name: str) -> str:
    r"""A name as a table shows it: \n for a line feed, and \xff for a byte that is no text."""
    text = os.fsencode(name).decode(errors="backslashreplace")
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def spell(value: Any) -> bytes:
    if isinstance(value, str | bytes | os.PathLike):
        return os.fsencode(value)
    if hasattr(value, "__index__") and not isinstance(value, bool):
        return b"%d" % operator.index(value)
    if isinstance(value, range) and value.step == 1:
        return b"%d..%d" % (value.start, value.stop)
    if isinstance(value, timedelta):
        return b"%ds" % value.total_seconds()
    if isinstance(value, datetime):
        return value.astimezone(UTC).strftime("%FT%TZ").encode()
    if isinstance(value, date):
        return value.isoformat().encode()
    raise TypeError(f"{value!r} is not one int, name, range or time")


def spell_each(value: Any) -> list[bytes]:
    """Takes one value, several, or None."""
    if isinstance(value, Iterable) and not isinstance(value, str | bytes | range):
        return [spell(each) for each in value]
    return [] if value is None else [spell(value)]


def words(flags: Mapping[str, bool], options: Mapping[str, object]) -> Words:
    for name, flag in flags.items():
        # apply="no" must not mean yes.
        if not isinstance(flag, bool):
            raise TypeError(f"{name} takes True or False, not {flag!r}")
    spelt = {name: spell_each(value) for name, value in options.items() if value is not None}
    if spelt.get("of") == []:
        # Left out, it would mean every snapshot.
        raise InvalidError("`of` is empty; name a subvolume, or give None for all")
    return [
        *((name, None) for name, flag in flags.items() if flag),
        *((name, word) for name, each in spelt.items() for word in each),
    ]


def batches_of(cursor: _native.Cursor) -> Generator[list[Any], None, None]:
    try:
        while (batch := cursor.next()) is not None:
            yield batch
    finally:
        cursor.close()


def require_end(cursor: _native.Cursor) -> Iterator[list[Any]]:
    if cursor.negative is None:
        raise InvalidError("the command was stopped, so the rest of its rows are missing")
    yield from ()


class Rows(Iterator[Row], Generic[Row]):
    """A command's rows, which stream, and so can be read once. Dropping them stops the command."""

    def __init__(self, cursor: _native.Cursor, notices: list[str], to_end: bool) -> None:
        #: What the program would have said beside the rows so far.
        self.notices = notices
        self._cursor = cursor
        self._batches = batches_of(cursor)
        # Reading ahead makes the call itself raise a refusal.
        ready = list(itertools.islice(self._batches, None if to_end else 2))
        self._rows: Iterator[Row] = itertools.chain.from_iterable(
            itertools.chain(ready, self._batches, require_end(cursor))
        )

    def __iter__(self) -> Iterator[Row]:
        return self._rows

    def __next__(self) -> Row:
        return next(self._rows)

    def one(self) -> Row:
        """The row of a command that gives just one."""
        found = list(itertools.islice(self._rows, 2))
        if len(found) != 1:
            raise InvalidError(f"there is {'more than one' if found else 'no'} row")
        return found[0]

    @property
    def negative(self) -> bool:
        """Whether the program would exit with 1. Read the rows first."""
        if self._cursor.negative is None:
            raise InvalidError("the command has not ended; read all of its rows first")
        return self._cursor.negative

    def close(self) -> None:
        """Stops the command, and waits until it has let go of the volume."""
        self._batches.close()

    def __enter__(self) -> "Rows[Row]":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Session:
    """What Volume has besides its commands."""

    def __init__(self, source: Name, common: Words, progress: Progress | None) -> None:
        self._session = _native.Session(os.fsencode(source), common)
        self._progress = progress

    def _run(self, command: str, operands: list[bytes], given: Words) -> Rows[Any]:
        notices: list[str] = []

        def hear(message: str, is_remark: bool) -> None:
            notices.append(message)
            log.log(logging.INFO if is_remark else logging.WARNING, "%s", printable(message))

        every = [*given, *((None, operand) for operand in operands)]
        cursor = _native.Cursor(self._session, command, every, hear, self._progress)
        # Mending must not depend on whether anyone reads its rows.
        return Rows(cursor, notices, to_end=("apply", None) in given)

    def close(self) -> None:
        """Lets go of the volume. Rows that are not read yet stay readable."""
        self._session.close()

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
