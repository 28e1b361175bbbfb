"""Runs in the guest. Each function is the part of a test that needs the patched kernel.

Usage: scenes.py NAME [NUMBER...]
"""

import ctypes
import errno
import fcntl
import os
import random
import re
import struct
import subprocess
import sys
import time
from pathlib import Path

import file_operations as do
from lookups import (
    IGNORE_OFFSET,
    LOGICAL_INO,
    ask,
    audit,
    counter,
    data_extents,
    extents_of,
    knob,
    mode,
    questions,
    status,
)

BTRFS_IOC_BACKLOG_SEED, FIRST, LAST = 0x403894C9, 1, 2
FAULTS = Path("/sys/kernel/debug/fail_btrfs_backlog")


def indexed(asked, **keywords):
    """The index's answers, which must be the walk's, with no help from it."""
    walked = counter("lookups_walked")
    answers = ask(asked, **keywords)
    assert counter("lookups_walked") == walked
    with mode("walk"):
        assert answers == ask(asked, **keywords)
    return answers


def subvolumes_of(path):
    ((found, _),) = indexed([(extents_of(path)[0][0], 0)])
    return [subvolume for _, _, subvolume in found]


def superblock(field):
    dump = subprocess.check_output(["btrfs", "inspect-internal", "dump-super", os.environ["DISKS"]])
    return int(re.search(rf"^{field}\s+(\d+)", dump.decode(), re.MULTILINE)[1])


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def merge_all():
    do.commit()
    do.release(counter("next_run"))


def scatter(path, extents, copies):
    """Many records with few calls: a file of small extents, and copies of it."""
    with do.opened(path) as file:
        for number in range(extents):
            os.posix_fallocate(file, 2 * number * do.BLOCK, do.BLOCK)
    for copy in range(copies):
        do.reflink(path, 0, f"{path}.{copy}", 0, 0)


def every_kind_of_call():
    do.write_direct("plain", 0, 16)
    do.allocate("plain", 4, 4, do.PUNCH_HOLE)
    do.reflink("plain", 9, "window", 100, 3)
    do.allocate("preallocated", 0, 8)
    do.write_direct("preallocated", 2, 2)
    do.set_flags("compressed", do.FS_COMPR_FL)
    do.write("compressed", 0, 32)
    do.commit()
    do.reflink("compressed", 20, "part", 7, 2)
    for number in range(3):
        do.btrfs("subvolume", "snapshot", ".", f"s{number}")
    os.unlink("s1/window")
    do.commit()

    extents = data_extents()
    blocks = [start + at for start, size in extents for at in range(0, size, do.BLOCK)]
    asked = [(address + 17 * flags, flags) for address in blocks for flags in (0, IGNORE_OFFSET)]
    for _ in range(2):
        counts = {len(found) for found, _ in indexed(asked)}
        assert counts == {0, 4, 7, 8, 11, 12}, counts
        indexed([(address + 1, 0) for address in blocks], call=LOGICAL_INO)
        merge_all()

    # Which of them fit in a short buffer is not defined, but how many is.
    start = extents_of("plain")[0][0]
    ((found, missed),) = ask([(start, IGNORE_OFFSET)], size=16 + 24 * 2 + 5)
    assert (len(found), missed) == (2, 9)
    assert indexed([(0, 0), (superblock("root"), 0), (2**60, 0)]) == ["ENOENT"] * 3


def the_running_transaction():
    do.write_direct("old", 0, 8)
    do.commit()
    start, runs = extents_of("old")[0][0], counter("runs_written")
    asked = [(start + at * do.BLOCK, flags) for at in range(8) for flags in (0, IGNORE_OFFSET)]

    do.create_subvolume("new")
    do.reflink("old", 1, "new/copy", 5, 4)
    do.allocate("old", 0, 3, do.PUNCH_HOLE)
    assert [len(found) for found, _ in indexed(asked)[::2]] == [0, 1, 1, 2, 2, 1, 1, 1]

    # More than the write store holds, so that some wait as runs.
    do.reflink("old", 7, "many", 0, 1)
    for power in range(16):
        do.reflink("many", 0, "many", 1 << power, 1 << power)
    ((_, missed),) = ask([(start + 7 * do.BLOCK, 0)], size=16)
    assert missed == 65537
    os.truncate("many", 3 * do.BLOCK)
    assert len(indexed(asked)[14][0]) == 4
    assert counter("runs_written") == runs and counter("lookups_walked") == 2 * len(asked)


def a_deleted_subvolume():
    do.write_direct("file", 0, 1)
    do.btrfs("subvolume", "snapshot", ".", "first")
    do.btrfs("subvolume", "snapshot", "first", "second")
    with do.opened("first/file", os.O_RDONLY):
        do.btrfs("subvolume", "delete", "first")
        merge_all()
        assert subvolumes_of("file") == [5, 256, 257]
    do.commit()
    do.btrfs("subvolume", "sync", ".")
    assert subvolumes_of("file") == [5, 257]


def stop_halfway_through_a_drop():
    """Leaves a subvolume of which the cleaner has dropped a part."""
    do.write_direct("kept", 0, 1)
    do.create_subvolume("doomed")
    scatter("doomed/file", 200, 1000)
    do.commit()
    asked = [(extents_of("doomed/file")[0][0], 0)]
    # The cleaner must then wait for the disk, and gets the one processor only now and then.
    mount_again()
    for name in Path("/proc").glob("[0-9]*/comm"):
        if name.read_text() == "btrfs-cleaner\n":
            os.setpriority(os.PRIO_PROCESS, int(name.parent.name), 19)
    do.btrfs("subvolume", "delete", "doomed")
    do.commit()
    while ask(asked, size=16) == [([], 1001)] and counter("lookups_walked") == 0:
        pass
    do.commit()
    do.cut_power()


def the_space_cache_in_a_files_place():
    for number in range(100):
        do.write_direct(str(number), 0, 16)
    do.commit()
    freed = set(data_extents())
    for number in range(100):
        os.unlink(str(number))
    reused = 0
    for number in range(10):
        os.mkdir(f"d{number}")
        do.commit()
        reused += len(freed & set(data_extents()))
        audit()
    assert reused > 0


def a_balance_among_snapshots():
    scatter("file", 500, 1)
    for number in range(30):
        do.btrfs("subvolume", "snapshot", "-r", ".", f"s{number}")
    merge_all()
    before = counter("index_bytes")
    do.btrfs("balance", "start", "-d", ".")
    assert counter("adds") > 30 * 1000
    merge_all()
    assert counter("index_bytes") <= 2 * before, (before, counter("index_bytes"))
    assert audit(100) == (200, 0)


def steady_churn(commits, seed):
    """Prints all that is stored, and the index's part of it, after each commit."""
    rng = random.Random(seed)
    scatter("file", 300, 10)
    for number in range(commits):
        for _ in range(3):
            do.write_direct(f"file.{rng.randrange(10)}", rng.randrange(600), 1)
            do.reflink("file", rng.randrange(500), f"file.{rng.randrange(10)}", 0, 40)
        if number % 10 == 0:
            do.btrfs("subvolume", "snapshot", "-r", ".", f"s{number // 10}")
            if number >= 50:
                do.btrfs("subvolume", "delete", f"s{number // 10 - 5}")
        do.commit()
        print(counter("stored_bytes") + counter("index_bytes"), counter("index_bytes"))
    assert counter("losses") == 0 and audit(200)[0] > 300


def the_cache():
    scatter("file", 2000, 60)
    merge_all()
    asked = questions(data_extents()[::10], random.Random(1))
    answers = indexed(asked)
    assert counter("cached_bytes") > 16 * 4096

    Path("/proc/sys/vm/drop_caches").write_text("2")
    assert counter("cached_bytes") == 0

    for limit in (0, 4 * 4096):
        knob("max_cached_bytes").write_text(str(limit))
        assert ask(asked) == answers and counter("cached_bytes") <= limit
    assert counter("lookups_walked") == len(asked)


def long_merges(seed):
    """Goes on until the power is cut. Prints a line when a merge of many steps is due."""
    if not Path("file").exists():
        scatter("file", 2000, 0)
    rng = random.Random(seed)
    while True:
        for copy in rng.sample(range(80), 40):
            Path(f"file.{copy}").unlink(missing_ok=True)
            do.reflink("file", 0, f"file.{copy}", 0, 0)
        merged = counter("records_merged")
        for _ in range(16):
            do.write_direct("small", 0, 1)
            do.commit()
            if counter("records_merged") > merged + 20_000:
                break
        print(flush=True)
        for _ in range(5):
            do.commit()
            audit(5, rng.random())


def every_kind_of_item():
    scatter("file", 40, 60)
    do.btrfs("subvolume", "snapshot", ".", "s")
    merge_all()
    do.write_direct("file", 0, 3)
    merge_all()
    do.write_direct("s/file", 9, 3)
    do.btrfs("subvolume", "snapshot", ".", "t")


def mount_again():
    os.chdir("/")
    for command in ("umount -n /mnt", "mount -n -o backlog $DISKS /mnt"):
        subprocess.run(command, shell=True, check=True)
    os.chdir("/mnt")


def each_allocation_fails(first, stride):
    """The nth of a mount, some changes, a merge and a lookup, for n until there is none."""
    scatter("file", 300, 2)
    do.btrfs("subvolume", "snapshot", ".", "s")
    merge_all()
    for name, value in {"probability": 100, "verbose": 0}.items():
        (FAULTS / name).write_text(str(value))
    outcomes = set()
    for nth in range(first, 1000, stride):
        do.write_direct("unmerged", 0, 1)
        (FAULTS / "space").write_text(str(nth))
        (FAULTS / "times").write_text("1")
        mount_again()
        if not list(Path("/sys/fs/btrfs").glob("*/backlog")):
            outcomes.add("not recording")
            mount_again()
        outcomes.add(status())
        do.write_direct("file", nth % 600, 1)
        do.btrfs("subvolume", "snapshot", ".", f"s{nth}")
        do.btrfs("subvolume", "snapshot", ".", "passing")
        do.btrfs("subvolume", "delete", "passing")
        try:
            merge_all()
        except OSError as error:
            assert error.errno in (errno.ENOMEM, errno.EAGAIN)
            outcomes.add("not merged")
        wait_until(lambda: not os.popen("btrfs subvolume list -d .").read())
        asked = questions(data_extents()[::60], random.Random(nth))
        answers = ask(asked)
        outcomes.add("walked" if counter("lookups_walked") else "indexed")
        failed = (FAULTS / "times").read_text().strip() == "0"
        (FAULTS / "times").write_text("0")

        do.commit()
        wait_until(lambda: status() != "unloaded")
        if status() == "absent":
            outcomes.add("lost")
            subprocess.run(["backref-query", "index", "."], check=True, capture_output=True)
        assert indexed(asked) == answers
        if not failed:
            print(nth, *sorted(outcome.replace(" ", "-") for outcome in outcomes))
            return


def seed(references=(), subvolumes=(5,), flags=FIRST | LAST, series=1, transid=None):
    """Returns 0 or an errno."""
    packed = ctypes.create_string_buffer(b"".join(struct.pack("7Q2I", *r) for r in references))
    ids = (ctypes.c_uint64 * len(subvolumes))(*subvolumes)
    transid = transid or superblock("generation")
    arrays = (ctypes.addressof(packed), len(references), ctypes.addressof(ids), len(ids))
    try:
        with do.opened(".", os.O_RDONLY) as top:
            fcntl.ioctl(
                top, BTRFS_IOC_BACKLOG_SEED, struct.pack("7Q", series, transid, flags, *arrays)
            )
    except OSError as error:
        return error.errno
    return 0


def bases_that_do_not_fit():
    """The volume has one file, of 64 KiB, from before it was recorded."""
    ((start, size),) = data_extents()
    good = (start, size, 257, 0, 0, size, 0, 0, 1)
    later = (start + size, *good[1:])
    for error, arguments in [
        (errno.EINVAL, {"flags": 4}),
        (errno.EINVAL, {"references": [later, good]}),
        (errno.EINVAL, {"references": [good, good]}),
        (errno.EINVAL, {"references": [(start, 0, *good[2:])]}),
        (errno.EINVAL, {"references": [(*good[:6], 4, 0, 1)]}),
        (errno.EINVAL, {"references": [(*good[:7], 1, 1)]}),
        (errno.EINVAL, {"subvolumes": [5, 5]}),
        (errno.EINVAL, {"subvolumes": [2]}),
        (errno.E2BIG, {"subvolumes": range(256, 1 << 18)}),
        (errno.EINVAL, {"transid": 2**40}),
        (errno.EUCLEAN, {"subvolumes": [256]}),
        (errno.ESTALE, {"transid": 1}),
        (errno.ESTALE, {"flags": LAST}),
    ]:
        assert (seed(**arguments), status()) == (error, "absent"), arguments

    # A reader's release of the runs up to a commit leaves that one fit, whatever follows it.
    do.reflink("old", 0, "passing", 0, 1)
    do.commit()
    os.unlink("passing")
    do.commit()
    transid, next_run = superblock("generation"), counter("next_run")
    do.write_direct("later", 0, 1)
    do.commit()
    do.release(next_run)
    assert seed([good], transid=transid - 1) == errno.ESTALE
    assert seed([good], transid=transid) == 0 and audit() == (4, 0)
    os.unlink("later")
    knob("index").write_text("absent")
    do.commit()

    assert seed([good], flags=FIRST) == seed([good], flags=FIRST, series=2) == 0
    assert seed(flags=LAST) == errno.ESTALE
    do.reflink("old", 0, "meanwhile", 0, 1)
    do.btrfs("subvolume", "snapshot", ".", "snapshot")
    assert seed(flags=LAST, series=2) == 0
    assert subvolumes_of("old") == [5, 256, 5, 256]
    assert seed([good]) == errno.EEXIST
    os.seteuid(1)
    assert seed([good], transid=1) == errno.EPERM


if __name__ == "__main__":
    os.chdir("/mnt")
    globals()[sys.argv[1]](*map(int, sys.argv[2:]))
