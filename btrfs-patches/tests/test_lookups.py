"""The kernel's answers from its index are those of its walk."""

import re

from guest import FULL, Guest
from harness import GIB, shell


def test_both_calls_and_every_kind_of_extent(guest):
    guest.scene("every_kind_of_call")


def test_the_running_transaction_counts(guest):
    guest.scene("the_running_transaction", options="backlog,commit=300")


def test_a_deleted_subvolume_owns_until_it_is_dropped(guest):
    guest.scene("a_deleted_subvolume", options="backlog,commit=1")


def test_a_subvolume_that_is_half_dropped_is_left_to_the_walk(um, tmp_path):
    """A cleaner that finishes too soon for that is checked too, but does not count."""
    for attempt in range(5):
        (folder := tmp_path / str(attempt)).mkdir()
        guest = Guest.on_new_volume(um, folder, "--nodesize=4096")
        guest.scene("stop_halfway_through_a_drop", options="backlog,commit=300", ok=(2,))
        indexed, walked = guest.audit()
        assert indexed >= 2
        if walked > 0:
            return
    raise AssertionError("the cleaner was never stopped halfway")


def test_the_space_cache_where_a_file_was(um, tmp_path):
    guest = Guest.on_new_volume(um, tmp_path, "-R", "^free-space-tree", size=8 * GIB)
    guest.scene("the_space_cache_in_a_files_place", options="backlog,space_cache=v1")


def test_scrub_names_the_same_files(guest):
    guest.shell("""
        yes 'damage me' | head -c 65536 >file; cp --reflink file copy
        btrfs -q subvolume snapshot -r . snapshot; mv file renamed
    """)
    image = guest.images[0]
    place = int(shell("grep", "--max-count=1", "-abo", "damage me", image).split(":")[0])
    with open(image, "r+b") as file:
        file.seek(place + 8192)
        file.write(b"!")

    def paths(mode):
        script = f"""echo {mode} >$sysfs/lookups; btrfs -q scrub start -B . &>/dev/null || :
            show lookups_indexed; show lookups_walked"""
        counts = guest.shell(script)
        return counts, sorted(
            re.findall(r"root (\d+), inode.*offset (\d+).*path: (\w+)", guest.log)
        )

    (counts, indexed), (_, walked) = paths("index"), paths("walk")
    assert counts == ["1", "0"] and indexed == walked
    assert [path for _, _, path in indexed] == ["copy", "file", "copy", "renamed"]


def test_the_cache_is_bounded_and_gives_way(guest):
    guest.scene("the_cache")


def test_each_allocation_fails_in_turn(guest, rng):
    stride = 1 if FULL else 7
    last, *outcomes = guest.scene("each_allocation_fails", rng.randint(1, stride), stride)
    assert int(last) > 50 and {"indexed", "not-merged"} <= set(outcomes)
    assert not FULL or {"not-recording", "lost", "walked"} <= set(outcomes)
    guest.fsck()


def test_the_mode_takes_only_its_own_words(guest):
    script = "echo both >$sysfs/lookups || echo ready >$sysfs/index || show lookups; show index"
    assert guest.shell(script) == ["index", "ready"]


def test_a_size_may_have_a_unit(guest):
    script = "echo 4M >$sysfs/max_bytes; echo 1.5M >$sysfs/max_bytes || show max_bytes"
    assert guest.shell(script) == [str(4 << 20)]
