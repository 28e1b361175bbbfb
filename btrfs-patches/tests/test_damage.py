"""A damaged run or state item is reported, and harms neither the kernel nor the importer."""

import ctypes
import hashlib
import re
import shutil
import struct
from dataclasses import dataclass

import pytest
from guest import FULL, Guest
from harness import MIB, run, shell

NODE_BYTES, HEADER_BYTES, ITEM_BYTES = 16384, 101, 25
OBJECTID = 2**64 - 200


@dataclass(frozen=True)
class Item:
    key_offset: int
    leaf: int  # Its place in the image.
    entry: int  # The places of its key, and of its bytes, in the leaf.
    start: int
    size: int


def backlog_items(image):
    tree = shell("btrfs", "inspect-internal", "dump-tree", "--tree", "dev", image)
    items = []
    for logical in re.findall(r"^leaf (\d+) items", tree, re.MULTILINE):
        mapping = shell("btrfs-map-logical", "-l", logical, image)
        place = int(re.search(r"physical (\d+)", mapping)[1])
        with open(image, "rb") as file:
            file.seek(place)
            leaf = file.read(NODE_BYTES)
        for slot in range(struct.unpack_from("<I", leaf, 96)[0]):
            entry = HEADER_BYTES + slot * ITEM_BYTES
            objectid, _, key_offset, start, size = struct.unpack_from("<QBQII", leaf, entry)
            if objectid == OBJECTID:
                items.append(Item(key_offset, place, entry, HEADER_BYTES + start, size))
    return items


def flip(image, item, position, bits):
    """Mends the leaf's checksum, as if memory had failed before the write. Twice undoes it."""
    with open(image, "r+b") as file:
        file.seek(item.leaf)
        leaf = bytearray(file.read(NODE_BYTES))
        leaf[position] ^= bits
        leaf[:32] = hashlib.sha256(leaf[32:]).digest()
        file.seek(item.leaf)
        file.write(leaf)


@pytest.fixture
def recorded(um, tmp_path):
    """A volume with three runs that nobody has imported."""
    mkfs = (f"--nodesize={NODE_BYTES}", "--csum=sha256", "--metadata=single")
    guest = Guest.on_new_volume(um, tmp_path, *mkfs, size=256 * MIB)
    guest.shell("put a; commit; put b; btrfs -q subvolume snapshot . s; rm a")
    return guest


def assert_reported(guest, what):
    shutil.rmtree(guest.db, ignore_errors=True)
    message = run("backref-query", *guest.arguments("index")).stderr
    assert re.search(f"{what}.* is damaged", message), message
    guest.check(fsck=False)


def test_a_flipped_bit_in_any_item(recorded, rng):
    image = recorded.images[0]
    items = backlog_items(image)
    assert len(items) == 4
    for item in items * (75 if FULL else 3):
        position, bit = item.start + int(item.size * rng.random() ** 3), 1 << rng.randrange(8)
        flip(image, item, position, bit)
        number = item.key_offset >> 16
        assert_reported(recorded, f"run {number}" if number else "state item")
        flip(image, item, position, bit)


def test_a_missing_piece_or_run(recorded):
    last = backlog_items(recorded.images[0])[-1]
    for byte_of_key in (9, 11):
        flip(recorded.images[0], last, last.entry + byte_of_key, 0x80)
        assert_reported(recorded, "run 3")


def test_the_kernel_replaces_a_damaged_state_item(recorded):
    state = backlog_items(recorded.images[0])[0]
    flip(recorded.images[0], state, state.start + 32, 0x02)
    stale, stored, first = recorded.shell("show stale; show stored_bytes; show first_run; put c")
    assert "the state item is damaged" in recorded.log
    assert (stale, first) == ("damage", "5") and int(stored) > 3 * 4096
    recorded.check(seeded=True)
    recorded.shell("put d")
    recorded.check()


def test_a_state_item_of_a_newer_format_is_left_alone(recorded):
    image = recorded.images[0]
    state = backlog_items(image)[0]

    def read_state():
        with open(image, "rb") as file:
            item = backlog_items(image)[0]
            file.seek(item.leaf + item.start)
            return file.read(item.size)

    flip(image, state, state.start + 8, 0x03)
    xxh64 = ctypes.CDLL("libxxhash.so.0").XXH64
    xxh64.restype = ctypes.c_uint64
    old = read_state()
    checksum = xxh64(old[8:], ctypes.c_size_t(len(old) - 8), ctypes.c_uint64(0))
    for place, byte in enumerate(struct.pack("<Q", checksum)):
        flip(image, state, state.start + place, old[place] ^ byte)
    newer = read_state()

    assert recorded.shell("put c; commit; grep -c ' /mnt .*backlog' /proc/mounts || :") == ["0"]
    assert "the state item has a newer format" in recorded.log
    assert read_state() == newer
    assert "have format 2" in run("backref-query", *recorded.arguments("index"), ok=(2,)).stderr


def test_the_kernel_releases_a_damaged_run(recorded):
    piece = backlog_items(recorded.images[0])[1]
    flip(recorded.images[0], piece, piece.start + 12, 0xFF)
    index = f"backref-query index . --feed kernel --db {recorded.db} >/dev/null"
    assert recorded.shell(f"{index}; show stored_bytes") == ["0"]
    assert [item.key_offset for item in backlog_items(recorded.images[0])] == [0]
    recorded.check()


def test_a_stray_piece_in_the_kernels_way(recorded):
    """Run 3 becomes run 7, a number that the kernel then comes to."""
    last = backlog_items(recorded.images[0])[-1]
    flip(recorded.images[0], last, last.entry + 11, 0x04)
    script = "for n in 4 5 6 7 8; do put $n; commit; done; show stale; show losses; show first_run"
    assert recorded.shell(script) == ["damage", "1", "8"]
    recorded.check(seeded=True)
    recorded.shell("put d")
    recorded.check()
