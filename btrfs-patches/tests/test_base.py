"""A volume with data gets the base of the kernel's index from `backref-query index`."""

import pytest
from guest import TESTS, Guest
from harness import PROJECT, shell
from random_workload import VOLUME_BYTES

WORKLOAD = f"/usr/bin/python3 {TESTS}/random_workload.py"
AUDIT = f"/usr/bin/python3 {TESTS}/lookups.py"


@pytest.mark.parametrize("feed", ["trees", "kernel"])
def test_while_the_volume_is_busy(um, tmp_path, seed, feed):
    guest = Guest.on_new_volume(um, tmp_path, "--nodesize=4096", size=VOLUME_BYTES)
    guest.shell(f"{WORKLOAD} {seed} 60 shrink receive >/dev/null", options="rw")
    words = guest.shell(f"""
        show index
        {WORKLOAD} {seed + 1} 100 shrink receive >/tmp/steps &
        until (($(wc -l </tmp/steps) > 20)); do sleep 0.05; done
        backref-query index . --feed {feed} --no-sync >/dev/null
        show index; show stale; test -d /proc/$! && echo busy; wait $!
    """)
    assert words == ["absent", "ready", "no", "busy"]
    assert guest.audit()[0] > 100
    guest.fsck()


def test_a_base_of_many_segments(guest):
    guest.run(
        *("/usr/bin/python3", "-c"),
        "import os, sys; os.chdir('/mnt'); sys.path.append("
        f"'{TESTS}'); import scenes; scenes.scatter('file', 2000, 50)",
        options="rw",
    )
    assert guest.shell(f"backref-query index . >/dev/null; {AUDIT} 300") == ["600", "0"]


def test_again_after_each_way_of_going_stale(guest):
    again = "show index; backref-query index --no-sync . >/dev/null; show index"
    guest.shell("put a; btrfs -q subvolume snapshot . s")
    guest.shell("put unrecorded", options="rw")
    words = guest.shell(f"""
        {again}
        limit=$(show max_bytes); echo 0 >$sysfs/max_bytes; put lost; commit
        echo $limit >$sysfs/max_bytes; {again}
        echo absent >$sysfs/index; {again}
        {AUDIT}
    """)
    assert words == ["absent", "ready"] * 3 + ["6", "0"]


def test_only_the_index_command_writes_one(guest):
    guest.shell("put old", options="rw")
    script = "backref-query usage . >/dev/null; show index"
    assert guest.shell(script) == ["absent"]
    script = """backref-query index . 2>&1 | grep -c 'needs a base, but the volume is read-only'
        echo absent >$sysfs/index || show index"""
    assert guest.shell(script, options="ro,backlog") == ["1", "absent"]


def test_a_subvolume_that_was_deleted_before_the_base(guest):
    """The walk still names it, and the base cannot."""
    guest.shell("put old; btrfs -q subvolume snapshot . s", options="rw")
    words = guest.shell(
        f"""
        exec 3<s/old; btrfs -q subvolume delete s
        backref-query index . >/dev/null; {AUDIT}
        exec 3<&-; commit; btrfs -q subvolume sync .; {AUDIT}
    """,
        options="backlog,commit=1",
    )
    assert words == ["0", "2", "2", "0"]


def test_bases_that_do_not_fit(guest):
    guest.shell("put old", options="rw")
    guest.scene("bases_that_do_not_fit")
    assert guest.audit() == (2, 0)
    guest.fsck()


@pytest.mark.parametrize("release", ["1.0.0", "1.1.0"])
def test_a_volume_that_a_release_recorded(um, tmp_path, release):
    """The runs of 1.0.0 begin with the empty volume, so they are an index already."""
    shell("tar", "-xf", PROJECT / f"packaging/databases/{release}-kernel.tar.xz", "-C", tmp_path)
    guest = Guest(um, tmp_path, [tmp_path / "volume.img"])
    guest.db.parent.mkdir()
    shell("cp", "-r", tmp_path / "index", guest.db)
    words = guest.shell(f"show index; {AUDIT}; for n in $(seq 20); do put $n; commit; done")
    assert words[0] == "ready" and int(words[1]) > 0 and words[2] == "0"
    assert guest.check()["runs_imported"] > 20
