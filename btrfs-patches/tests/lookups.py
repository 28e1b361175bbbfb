"""Runs in the guest. Asks the kernel who owns addresses, from its index and by its walk.

As a program it compares the two on every data extent, or on so many of them, and prints how many
of the lookups the index answered and how many it left to the walk.

Usage: lookups.py [EXTENTS]
"""

import ctypes
import errno
import fcntl
import os
import random
import struct
import sys
from contextlib import contextmanager
from pathlib import Path

from file_operations import BLOCK, opened

LOGICAL_INO, LOGICAL_INO_V2, IGNORE_OFFSET = 0xC0389424, 0xC038943B, 1
TREE_SEARCH_V2, FS_IOC_FIEMAP = 0xC0709411, 0xC020660B
EXTENT_TREE, EXTENT_ITEM, FLAG_DATA = 2, 168, 1
LAST = 2**64 - 1


def knob(name):
    return next(Path("/sys/fs/btrfs").glob("*/backlog")) / name


def counter(name):
    return int(knob(name).read_text())


def status():
    return knob("index").read_text().strip()


@contextmanager
def mode(name):
    before = knob("lookups").read_text()
    knob("lookups").write_text(name)
    try:
        yield
    finally:
        knob("lookups").write_text(before)


def data_extents():
    """The start and length of each, as far as the running transaction has told the extent tree."""
    found, start, room = [], 0, 1 << 20
    with opened("/mnt", os.O_RDONLY) as top:
        while True:
            key = (EXTENT_TREE, start, LAST, 0, LAST, 0, LAST, 0, 255, 2**32 - 1, room)
            request = bytearray(struct.pack("7Q3I36xQ", *key) + bytes(room))
            fcntl.ioctl(top, TREE_SEARCH_V2, request)
            at, (count,) = 112, struct.unpack_from("I", request, 64)
            if count == 0:
                return found
            for _ in range(count):
                _, start, length, kind, size = struct.unpack_from("3Q2I", request, at)
                if kind == EXTENT_ITEM and request[at + 48] & FLAG_DATA:
                    found.append((start, length))
                at += 32 + size
            start += 1


def extents_of(path):
    """Writes nothing out."""
    request = bytearray(struct.pack("2Q4I", 0, LAST, 0, 0, 64, 0) + bytes(56 * 64))
    with opened(path, os.O_RDONLY) as file:
        fcntl.ioctl(file, FS_IOC_FIEMAP, request)
    (count,) = struct.unpack_from("I", request, 20)
    pieces = [struct.unpack_from("2Q", request, 40 + 56 * number) for number in range(count)]
    return [(start, length) for start, length in pieces if start]


def owners(top, address, flags=0, call=LOGICAL_INO_V2, size=1 << 14):
    """The (inode, offset, subvolume) that fit, in order, and how many did not; or an errno."""
    buffer = ctypes.create_string_buffer(size)
    try:
        fcntl.ioctl(
            top, call, struct.pack("2Q24x2Q", address, size, flags, ctypes.addressof(buffer))
        )
    except OSError as error:
        return errno.errorcode[error.errno]
    words, missed = struct.unpack_from("2I", buffer, 8)
    return sorted(struct.iter_unpack("3Q", buffer[16 : 16 + 8 * words])), missed // 3


def questions(extents, rng):
    """For each extent: some block of it, and all of it."""
    return [
        (start + rng.randrange(0, length, BLOCK), flags)
        for start, length in extents
        for flags in (0, IGNORE_OFFSET)
    ]


def ask(asked, **keywords):
    with opened("/mnt", os.O_RDONLY) as top:
        return [owners(top, *question, **keywords) for question in asked]


def audit(extents_max=None, seed=1):
    """The kernel compares, since only it can tell a difference from a writer in between."""
    rng, extents = random.Random(seed), data_extents()
    extents = rng.sample(extents, min(len(extents), extents_max or len(extents)))
    before = counter("lookups_indexed"), counter("lookups_walked")
    with mode("compare"):
        ask(questions(extents, rng), size=64)
    assert counter("lookups_differed") == 0
    return counter("lookups_indexed") - before[0], counter("lookups_walked") - before[1]


if __name__ == "__main__":
    print(*audit(*map(int, sys.argv[1:])))
