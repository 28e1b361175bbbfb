"""A damaged item is reported, and harms neither the kernel nor the importer.

Only the guest ever mounts these images.
"""

import re
import shutil

import pytest
from guest import FULL, TESTS, Guest
from harness import MIB, run, shell
from items import INDEX, LOG, NODE_BYTES, backlog_items, flip, forge

MKFS = (f"--nodesize={NODE_BYTES}", "--csum=sha256", "--metadata=single")


def log_items(image):
    return backlog_items(image, [LOG])


@pytest.fixture
def recorded(um, tmp_path):
    """A volume with three runs that nobody has imported."""
    guest = Guest.on_new_volume(um, tmp_path, *MKFS, size=256 * MIB)
    guest.shell("put a; commit; put b; btrfs -q subvolume snapshot . s; rm a")
    return guest


def assert_reported(guest, what):
    shutil.rmtree(guest.db, ignore_errors=True)
    message = run("backref-query", *guest.arguments("index")).stderr
    assert re.search(f"{what}.* is damaged", message), message
    guest.check(fsck=False)


def test_a_flipped_bit_in_any_item(recorded, rng):
    image = recorded.images[0]
    items = log_items(image)
    assert len(items) == 4
    for item in items * (75 if FULL else 3):
        position, bit = item.start + int(item.size * rng.random() ** 3), 1 << rng.randrange(8)
        flip(image, item, position, bit)
        number = item.key[1] >> 16
        assert_reported(recorded, f"run {number}" if number else "state item")
        flip(image, item, position, bit)


def test_a_missing_piece_or_run(recorded):
    last = log_items(recorded.images[0])[-1]
    for byte_of_key in (9, 11):
        flip(recorded.images[0], last, last.entry + byte_of_key, 0x80)
        assert_reported(recorded, "run 3")


def test_the_kernel_replaces_a_damaged_state_item(recorded):
    state = log_items(recorded.images[0])[0]
    flip(recorded.images[0], state, state.start + 32, 0x02)
    words = recorded.shell("show stale; show first_run; show index; put c")
    assert "the state item is damaged" in recorded.log
    assert words == ["damage", "5", "absent"]
    assert [item.key[1] >> 16 for item in log_items(recorded.images[0])] == [0, 5]
    recorded.check(seeded=True)
    recorded.shell("put d")
    recorded.check()


@pytest.mark.parametrize("objectid", [LOG, INDEX])
def test_an_item_of_a_newer_format_is_left_alone(recorded, objectid):
    image = recorded.images[0]
    forge(image, backlog_items(image, [objectid])[0], 8, 0x03)
    newer = [item.read(image) for item in backlog_items(image)]

    assert recorded.shell("put c; commit; grep -c ' /mnt .*backlog' /proc/mounts || :") == ["0"]
    assert "its items have a newer format" in recorded.log
    assert [item.read(image) for item in backlog_items(image)] == newer
    if objectid == LOG:
        assert "format 2" in run("backref-query", *recorded.arguments("index"), ok=(2,)).stderr


def test_a_state_item_that_claims_huge_runs(recorded):
    forge(recorded.images[0], log_items(recorded.images[0])[0], 55, 0x40)
    assert recorded.shell("put c; commit; show stale; show runs_written") == ["damage", "1"]


def test_the_kernel_releases_a_damaged_run(recorded):
    piece = log_items(recorded.images[0])[1]
    flip(recorded.images[0], piece, piece.start + 12, 0xFF)
    index = f"backref-query index . --feed kernel --db {recorded.db} >/dev/null"
    assert recorded.shell(f"{index}; show stored_bytes") == ["0"]
    assert [item.key[1] for item in log_items(recorded.images[0])] == [0]
    recorded.check()


def test_a_stray_piece_in_the_kernels_way(recorded):
    """Run 3 becomes run 7, a number that the kernel then comes to."""
    last = log_items(recorded.images[0])[-1]
    flip(recorded.images[0], last, last.entry + 11, 0x04)
    script = "for n in 4 5 6 7 8; do put $n; commit; done; show stale; show losses; show first_run"
    assert recorded.shell(script) == ["damage", "1", "8"]
    recorded.check(seeded=True)
    recorded.shell("put d")
    recorded.check()


@pytest.fixture
def merged(um, tmp_path):
    """Has every kind of item: two tiers, a table of lines, and runs that are not merged."""
    guest = Guest.on_new_volume(um, tmp_path, *MKFS, size=256 * MIB)
    guest.scene("every_kind_of_item")
    shell("cp", guest.images[0], tmp_path / "whole.img")
    return guest


def assert_answers_stay_right(guest, must_notice):
    """And that a merge, and then a new base, put all in order again."""
    audit = f"/usr/bin/python3 {TESTS}/lookups.py"
    walked, *rest = guest.shell(f"""
        {audit} | cut -d' ' -f2
        for n in $(seq 17); do put new; commit; done
        backref-query index . >/dev/null; {audit} | cut -d' ' -f2; show index
    """)
    assert rest == ["0", "ready"]
    assert not must_notice or (int(walked) > 0 and "damaged" in guest.log)
    shell("cp", guest.folder / "whole.img", guest.images[0])


def test_the_kernel_walks_whichever_item_is_damaged(merged, rng):
    image = merged.images[0]
    items = backlog_items(image)
    assert len({(item.key[0], item.key[1] > 0) for item in items}) == 5
    for item in items * 3 if FULL else items:
        flip(image, item, item.start + rng.randrange(item.size), 1 << rng.randrange(8))
        assert_answers_stay_right(merged, must_notice=True)


def test_the_kernel_walks_whichever_item_is_missing(merged):
    """A key that still sorts last in its objectid keeps the leaf valid."""
    image = merged.images[0]
    for item in {item.key[0]: item for item in backlog_items(image)}.values():
        flip(image, item, item.entry + 12, 0x01)
        assert_answers_stay_right(merged, must_notice=True)


def test_items_that_lie_behind_a_good_checksum(merged, rng):
    """A high bit of any word of the manifest or a segment's item. Some words do not matter."""
    image = merged.images[0]
    manifest, segment, _ = backlog_items(image, [INDEX])
    words = [(manifest, word) for word in range(2, 21)] + [(segment, word) for word in range(1, 24)]
    for item, word in words if FULL else rng.sample(words, 3):
        forge(image, item, 8 * word + 7, 0x40)
        assert_answers_stay_right(merged, must_notice=False)
