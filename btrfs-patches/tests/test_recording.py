"""The runs alone give the index that a walk of the trees gives, whatever happens to the volume."""

import json
import re

import pytest
from guest import FULL, TESTS, Guest, check_directed_workload
from harness import GIB
from random_workload import COMMITTING, VOLUME_BYTES, WEIGHTS

# mkfs.btrfs's options, the mount's, and the number of devices. Small nodes make deep trees.
SHAPES = [
    (["--nodesize=4096"], "", 1),
    ([], ",compress=zstd,autodefrag", 1),
    (["--nodesize=4096", "-O", "^no-holes", "-R", "^free-space-tree"], ",space_cache=v1", 1),
    (["--nodesize=65536", "--csum=xxhash"], ",flushoncommit", 1),
    (["--nodesize=4096", "--data=raid1", "--metadata=raid1"], ",compress=lzo", 2),
]
WORKLOAD = ("/usr/bin/python3", TESTS / "random_workload.py")


def test_every_hook(um, tmp_path):
    check_directed_workload(um, tmp_path)


@pytest.mark.parametrize("number", range(20 if FULL else 1))
def test_random_workload(um, tmp_path, seed, number):
    mkfs, options, devices = SHAPES[(seed - 1 + number) % len(SHAPES)]
    guest = Guest.on_new_volume(
        um, tmp_path, *mkfs, size=VOLUME_BYTES, devices=devices, options="backlog" + options
    )
    result = guest.run(*WORKLOAD, seed + number, 1000 if FULL else 400)
    counters, succeeded = map(json.loads, result.stdout.splitlines()[-2:])
    print(counters)
    assert set(succeeded) == set(WEIGHTS), result.stderr
    assert counters["lookups_indexed"] > 500 and counters["records_merged"] > 500
    assert guest.check(audit=True)["runs_imported"] > 10


def test_a_shrink_that_has_data_to_move(um, tmp_path):
    """In the random workload, whether it has is up to the allocator."""
    guest = Guest.on_new_volume(um, tmp_path)
    guest.shell("""
        btrfs -q subvolume create filler; fallocate -l 800M filler/f
        head -c 60M /dev/zero >a; btrfs -q subvolume snapshot -r . snapshot
        rm filler/f; commit; btrfs -q balance start -dusage=0 .
        btrfs -q filesystem resize 600M .
    """)
    assert re.search(r"update data pointers\n(.*relocating.*\n)*.*resize device", guest.log)
    guest.check()


def cut_and_recover(guest, rng, *options):
    """Returns whether the recovery replayed a log that held references."""
    steps, seconds = rng.randint(10, 120), rng.uniform(0, 0.05)
    guest.cut_power(steps, seconds, *WORKLOAD, rng.getrandbits(32), 10_000, *options)
    guest.check(audit=True)
    # Otherwise the next workload's changes could hide a fault in the recovery.
    script = f"show adds; show index; /usr/bin/python3 {TESTS}/lookups.py 300 >/dev/null"
    adds, index = guest.shell(script, options="backlog,skip_balance")
    assert index == "ready"
    replayed = "start tree-log replay" in guest.log and int(adds) > 0
    guest.check()
    return replayed


def test_power_cuts(um, tmp_path, rng):
    """Each boot recovers from the cut before, so cuts also follow log replay and resumed merges."""
    guest = Guest.on_new_volume(um, tmp_path, "--nodesize=4096", size=VOLUME_BYTES)
    replays = sum(cut_and_recover(guest, rng) for _ in range(50 if FULL else 1))
    print(f"{replays} mounts replayed a log")


def test_power_cuts_that_leave_a_log(um, tmp_path, rng):
    """Nearly every cut leaves one. One that does not is checked too, but does not count."""
    guest = Guest.on_new_volume(
        um, tmp_path, "--nodesize=4096", size=VOLUME_BYTES, options="backlog,commit=300"
    )
    wanted, replays = 25 if FULL else 1, 0
    for cuts in range(1, 2 * wanted + 20):
        replays += cut_and_recover(guest, rng, "--fsync", *COMMITTING)
        if replays == wanted:
            print(f"{replays} of {cuts} mounts replayed a log")
            return
    pytest.fail(f"only {replays} mounts replayed a log")


def test_a_merge_that_is_resumed_at_mount(um, tmp_path):
    """A cut that comes too late for that is checked too, but does not count."""
    for attempt in range(10):
        (tmp_path / str(attempt)).mkdir()
        guest = Guest.on_new_volume(um, tmp_path / str(attempt), "--nodesize=4096")
        guest.python("directed_workload.py", "merge", ok=(2,))
        guest.check(fsck=False, audit=True)
        (adds,) = guest.shell("show adds", options="backlog,skip_balance")
        guest.check(audit=True)
        if int(adds) > 0:
            return
    pytest.fail("no mount resumed a merge")


def test_a_transaction_larger_than_the_write_store(um, tmp_path):
    """More references than one run holds, and more events."""
    guest = Guest.on_new_volume(um, tmp_path, options="backlog,commit=300")
    adds, runs = guest.shell(f"""
        /usr/bin/python3 {TESTS}/directed_workload.py bulk
        commit; show adds; show runs_written
    """)
    assert int(adds) > 65536 and int(runs) >= 4
    guest.check(audit=True)


def test_with_quotas(guest):
    """Quotas make each snapshot write the trees out in the middle of its commit."""
    guest.shell("btrfs quota enable .; btrfs quota rescan -W . >/dev/null")
    guest.python("directed_workload.py", "edits")
    guest.check()


def test_changes_that_cancel_write_no_run(guest):
    script = "put a; sync a; rm a; commit; show adds; show removes; show pruned; show runs_written"
    assert guest.shell(script) == ["1", "1", "2", "0"]


def test_a_subvolume_id_is_used_again(guest):
    make = "btrfs -q subvolume create s; put s/$name; btrfs inspect-internal rootid s"
    first = guest.shell(
        f"name=a; {make}; btrfs -q subvolume delete -c s; commit; btrfs -q subvolume sync .",
        options="backlog,commit=1",
    )
    assert guest.shell(f"name=b; {make}")[-1] == first[0] == "256"
    guest.check()
    assert guest.audit() == (2, 0)


def test_concurrent_writers_under_lockdep(qemu, tmp_path, seed):
    guest = Guest.on_new_volume(
        qemu, tmp_path, "--nodesize=4096", size=8 * GIB, kernel="qemu", options="backlog,commit=2"
    )
    workload = " ".join(map(str, WORKLOAD))
    words = guest.shell(f"""
        for n in 1 2; do {workload} {seed}$n 400 balance shrink >/dev/null & writers+=($!); done
        {workload} {seed} 400 >/dev/null & writers+=($!)
        while [[ -d /proc/${{writers[2]}} ]]; do
            backref-query index . --feed kernel --db {guest.db} --format jsonl | tr -d ' '
            cat $sysfs/* >/dev/null
            sleep 30
        done
        for writer in "${{writers[@]}}"; do wait $writer; done
        show lookups_indexed; show lookups_walked; show records_merged
        nproc; show losses; awk '/debug_locks:/ {{print $2}}' /proc/lockdep_stats
    """)
    assert words[-3:] == ["2", "0", "1"]
    indexed, walked, merged = map(int, words[-6:-3])
    print(f"{indexed} lookups were compared and {walked} walked; {merged} records were merged")
    assert indexed > 1000 and merged > 1000
    imports = [json.loads(word) for word in words[:-6]]
    assert not any(row["seeded"] for row in imports)
    assert sum(row["runs_imported"] for row in imports) > 0
    guest.check(audit=True)
