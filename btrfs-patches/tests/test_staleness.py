"""When changes cannot be recorded, the file system goes on, and the loss is never overlooked."""

import pytest
from guest import FULL, TESTS, Guest
from harness import MIB, Volume, loop_device, shell
from random_workload import VOLUME_BYTES

FAIL_ALLOCATIONS = """
faults=/sys/kernel/debug/fail_btrfs_backlog
echo -1 >$faults/times; echo 0 >$faults/verbose
"""


def assert_recovers(guest):
    """One walk of the trees, and then the runs suffice again."""
    guest.check(seeded=True)
    guest.shell("put later")
    assert guest.check()["runs_imported"] == 1


def test_a_volume_that_already_has_data(guest):
    guest.shell("put old; btrfs -q subvolume snapshot -r . snapshot", options="rw")
    assert guest.shell("show stale; put new") == ["unrecorded"]
    assert_recovers(guest)


def test_turned_on_by_a_remount(guest):
    script = "put old; sync old; mount -n -o remount,backlog /mnt; put new; commit; show stale"
    assert guest.shell(script, options="rw") == ["unrecorded"]
    assert_recovers(guest)


def test_a_read_only_start_loses_nothing(guest):
    guest.shell("put a")
    assert guest.shell("mount -n -o remount,rw,backlog /mnt; put b; show stale", options="ro") == [
        "no"
    ]
    guest.check()


def test_a_spell_of_being_read_only_loses_nothing(guest):
    script = """put a; mount -n -o remount,ro /mnt; mount -n -o remount,rw /mnt; put b; commit
        show losses; grep -c ' /mnt btrfs rw,.*,backlog' /proc/mounts"""
    assert guest.shell(script) == ["0", "1"]
    guest.check()


@pytest.mark.root
def test_a_stock_kernel_in_between(guest, tmp_path):
    guest.shell("put a; commit; put b")
    guest.check()
    with loop_device(guest.images[0]) as device:
        volume = Volume(tmp_path / "mnt", tmp_path / "unused", guest.images, [device])
        volume.top.mkdir()
        volume.mount()
        try:
            volume.write("c", b"c" * 65536)
            volume.snapshot(".", "snapshot")
            shell("btrfs", "balance", "start", "--full-balance", volume.top)
            shell("btrfs", "filesystem", "resize", "-64M", volume.top)
        finally:
            volume.unmount()
    guest.check(seeded=True)
    guest.check()
    assert guest.shell("show stale") == ["unrecorded"]
    assert_recovers(guest)


def test_the_cap_on_uncollected_runs(guest):
    index = f"backref-query index . --feed kernel --db {guest.db} --format jsonl"
    words = guest.shell(f"""
        {index} >/dev/null; put 0; {index} >/dev/null
        echo 20000 >$sysfs/max_bytes
        for n in 1 2 3 4 5 6; do put $n; commit; done
        until [[ $(show stale) == cap ]]; do sleep 0.1; done
        show index; show losses
        {index} | grep -c '"seeded": *true'
        show stale; show stored_bytes
        put 7
    """)
    assert words == ["ready", "0", "1", "no", "0"]
    assert guest.check()["runs_imported"] == 1


def test_the_cap_is_reached_within_a_transaction(guest):
    script = f"""echo 10000 >$sysfs/max_bytes; /usr/bin/python3 {TESTS}/directed_workload.py bulk
        commit; show stale; show adds"""
    stale, adds = guest.shell(script, options="backlog,commit=300")
    assert stale == "cap" and int(adds) < 65536
    assert_recovers(guest)


def test_a_failing_allocation(guest):
    script = "echo 100 >$faults/probability; put a; commit; show stale; cmp -n 65536 a /dev/zero"
    assert guest.shell(FAIL_ALLOCATIONS + script) == ["memory"]
    assert_recovers(guest)


@pytest.mark.parametrize("number", range(5 if FULL else 1))
def test_allocations_that_fail_at_random(um, tmp_path, seed, number):
    """Imports run throughout, so a loss that went unmarked would stay in the index."""
    guest = Guest.on_new_volume(um, tmp_path, "--nodesize=4096", size=VOLUME_BYTES)
    steps = 300 if FULL else 50
    (losses,) = guest.shell(f"""{FAIL_ALLOCATIONS}
        echo 3 >$faults/probability
        /usr/bin/python3 {TESTS}/random_workload.py {seed + number} {steps} shrink >/dev/null &
        while [[ -d /proc/$! ]]; do
            said=$(backref-query verify . --feed kernel --db {guest.db} 2>&1) ||
                [[ $said == *"kept changing"* ]] || {{ echo "$said" >&2; exit 1; }}
        done
        wait $!; show losses
    """)
    assert int(losses) > 0
    assert guest.query("verify") == []
    shell("btrfs", "check", guest.images[0])


@pytest.mark.parametrize("mkfs", [["--mixed"], []][: 2 if FULL else 1])
def test_a_full_volume(um, tmp_path, mkfs):
    guest = Guest.on_new_volume(um, tmp_path, *mkfs, size=128 * MIB)
    stale, *_ = guest.shell(f"""
        echo {1 << 40} >$sysfs/max_bytes
        /usr/bin/python3 {TESTS}/directed_workload.py fill
        commit; show stale
        backref-query verify . --feed kernel --db {guest.db}
        rm -f filler* many*; commit
        backref-query verify . --feed kernel --db {guest.db}
        commit; put last; commit
        backref-query verify . --feed kernel --db {guest.db}
    """)
    assert stale == "space"
    guest.check()
    guest.shell("put later")
    assert guest.check()["runs_imported"] == 1
