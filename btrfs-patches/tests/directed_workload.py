"""Runs in the guest. Reaches every hook, and leaves what each one recorded in place to be checked.

Usage: directed_workload.py edits|relocation|log|merge|bulk|fill
"""

import errno
import glob
import itertools
import os
import random
import subprocess
import sys
import time
from contextlib import contextmanager

from file_operations import (
    BLOCK,
    PUNCH_HOLE,
    allocate,
    btrfs,
    commit,
    create_subvolume,
    cut_power,
    fsync,
    reflink,
    write,
    write_direct,
)
from lookups import counter


def edits():
    btrfs("subvolume", "create", "small")
    btrfs("subvolume", "create", "deleted")
    for name in ("split", "front", "back", "truncated", "unlinked", "small/a", "deleted/a"):
        write_direct(name, 0, 16)
    allocate("split", 4, 4, PUNCH_HOLE)
    allocate("front", 0, 4, PUNCH_HOLE)
    allocate("back", 12, 4, PUNCH_HOLE)
    os.truncate("truncated", 5 * BLOCK)
    os.unlink("unlinked")
    reflink("small/a", 2, "reflinked", 0, 3)

    preallocated = {
        "written-whole": [(0, 16)],
        "written-middle": [(4, 4)],
        "written-forwards": [(0, 4), (4, 4)],
        "written-backwards": [(12, 4), (8, 4)],
        "written-between": [(0, 4), (8, 4), (4, 4)],
    }
    for name, writes in preallocated.items():
        allocate(name, 0, 16)
        for offset, length in writes:
            write_direct(name, offset, length)

    # Relocation swaps subtrees only in a tree that has several leaves.
    for offset in range(0, 800, 2):
        reflink("split", 0, "fragmented", offset, 1)
    btrfs("subvolume", "snapshot", "-r", ".", "snapshot")
    btrfs("subvolume", "delete", "deleted")


def relocation():
    btrfs("balance", "start", "--full-balance", ".")


def log():
    commit()
    write("logged", 0, 8)
    fsync("logged")
    cut_power()


def merge():
    """Cuts the power once a balance has begun to swap subtrees: nothing else adds references."""
    write_direct("one", 0, 1)
    double("one", "many", 12)
    for number in range(10):
        btrfs("subvolume", "snapshot", ".", f"s{number}")
    before = counter("adds")
    with subprocess.Popen(["btrfs", "balance", "start", "-d", "."]) as balance:
        while counter("adds") == before and balance.poll() is None:
            time.sleep(0.001)
        cut_power()


def bulk():
    """65,537 references and 200 subvolumes, in a second or two."""
    write_direct("one", 0, 1)
    double("one", "many", 16)
    for number in range(200):
        create_subvolume(f"s{number}")


def fill():
    """Uses up the data space, and then the metadata space, with references that pack badly."""
    write_direct("one", 0, 256)
    with until_full():
        for offset in itertools.count(0, 256):
            allocate("filler", offset, 256)
    rng = random.Random(1)
    for _ in range(2000):
        reflink("one", rng.randrange(256), "many", rng.getrandbits(20), 1)
    for attempt in range(20):
        with until_full():
            for copy in itertools.count():
                reflink("many", 0, f"many-{attempt}-{copy}", 0, 0)
        with until_full():
            commit()
    with until_full():
        for name in glob.glob("many-*"):
            reflink("one", 0, name, 1 << 21, 1)


def double(source, path, times):
    reflink(source, 0, path, 0, 1)
    for power in range(times):
        reflink(path, 0, path, 1 << power, 1 << power)


@contextmanager
def until_full():
    try:
        yield
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise


os.chdir("/mnt")
PHASES = (edits, relocation, log, merge, bulk, fill)
{phase.__name__: phase for phase in PHASES}[sys.argv[1]]()
