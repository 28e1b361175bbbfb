"""Finds Backlog's items in an image of one device, and damages them."""

import ctypes
import hashlib
import re
import struct
from dataclasses import dataclass

from harness import shell

NODE_BYTES, HEADER_BYTES, ITEM_BYTES = 16384, 101, 25
LOG, PAGES, INDEX = (2**64 - number for number in (200, 201, 202))


@dataclass(frozen=True)
class Item:
    key: tuple[int, int]  # Its objectid and offset.
    leaf: int  # Its place in the image.
    entry: int  # The places of its key, and of its bytes, in the leaf.
    start: int
    size: int

    def read(self, image):
        with open(image, "rb") as file:
            file.seek(self.leaf + self.start)
            return file.read(self.size)


def backlog_items(image, objectids=(LOG, PAGES, INDEX)):
    tree = shell("btrfs", "inspect-internal", "dump-tree", "--tree", "dev", image)
    chunks = shell("btrfs", "inspect-internal", "dump-tree", "--tree", "chunk", image)
    stripes = re.findall(r"CHUNK_ITEM (\d+).*?stripe 0 devid 1 offset (\d+)", chunks, re.DOTALL)
    items = []
    for logical in map(int, re.findall(r"^leaf (\d+) items", tree, re.MULTILINE)):
        start, physical = max((int(a), int(b)) for a, b in stripes if int(a) <= logical)
        place = physical + logical - start
        with open(image, "rb") as file:
            file.seek(place)
            leaf = file.read(NODE_BYTES)
        for slot in range(struct.unpack_from("<I", leaf, 96)[0]):
            entry = HEADER_BYTES + slot * ITEM_BYTES
            objectid, _, offset, start, size = struct.unpack_from("<QBQII", leaf, entry)
            if objectid in objectids:
                items.append(Item((objectid, offset), place, entry, HEADER_BYTES + start, size))
    return items


def flip(image, item, position, bits):
    """Mends the leaf's SHA-256, as if memory had failed before the write. Twice undoes it."""
    with open(image, "r+b") as file:
        file.seek(item.leaf)
        leaf = bytearray(file.read(NODE_BYTES))
        leaf[position] ^= bits
        leaf[:32] = hashlib.sha256(leaf[32:]).digest()
        file.seek(item.leaf)
        file.write(leaf)


def forge(image, item, position, bits):
    """Flips bits of an item that begins with its own checksum, and mends that too."""
    flip(image, item, item.start + position, bits)
    xxh64 = ctypes.CDLL("libxxhash.so.0").XXH64
    xxh64.restype = ctypes.c_uint64
    old = item.read(image)
    checksum = xxh64(old[8:], ctypes.c_size_t(len(old) - 8), ctypes.c_uint64(0))
    for place, byte in enumerate(struct.pack("<Q", checksum)):
        flip(image, item, item.start + place, old[place] ^ byte)
