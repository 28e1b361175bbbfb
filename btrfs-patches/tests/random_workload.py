"""Runs in the guest. A seeded mix of everything that changes a reference.

Usage: random_workload.py SEED STEPS [--fsync] [OPERATION_TO_SKIP...]

With --fsync, each operation is followed by an fsync of the last file that it chose to change. If
the volume is recorded, the kernel compares its index with its walk on that file after each.

Prints each operation as it starts. At the end it prints, as JSON, some of the kernel's counters and
then how often each operation succeeded. Operations may fail as they would for any user: on a
read-only snapshot, a full volume, or a file that another writer has just removed.
"""

import errno
import glob
import itertools
import json
import os
import random
import shutil
import subprocess
import sys
from collections import Counter
from contextlib import suppress

import file_operations as do
import lookups

EXPECTED = {errno.ENOENT, errno.EROFS, errno.EINVAL, errno.ENOSPC, errno.EAGAIN, errno.EXDEV}
FILES, FILE_BLOCKS, SUBVOLUMES_MAX = 12, 96, 8
# btrfs itself may abort a shrink that leaves no room for a new metadata chunk, so leave plenty.
VOLUME_BYTES, SHRUNK_BYTES = 8 << 30, 5 << 30
EXTENT_BLOCKS = 65536  # The most that one preallocated extent has.


def fill(folder):
    for blocks in (EXTENT_BLOCKS, 4096, 256):
        path = f"{folder}/{blocks}"
        with suppress(OSError), do.opened(path) as file:
            for offset in itertools.count(os.fstat(file).st_size // do.BLOCK, blocks):
                do.allocate(path, offset, blocks)


class Workload:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.background = None
        self.last_file = None

    def subvolumes(self, prefix=("rw", "ro")):
        return sorted(name for name in os.listdir() if name.startswith(prefix))

    def writable(self):
        return self.rng.choice([".", *self.subvolumes("rw")])

    def file(self):
        self.last_file = f"{self.writable()}/f{self.rng.randrange(FILES)}"
        return self.last_file

    def any_file(self):
        return f"{self.rng.choice(['.', *self.subvolumes()])}/f{self.rng.randrange(FILES)}"

    def place(self):
        return self.rng.randrange(FILE_BLOCKS), self.rng.choice([1, 1, 2, 3, 8, 40])

    def new_name(self, prefix):
        for _ in range(len(self.subvolumes()) - SUBVOLUMES_MAX):
            self.delete_subvolume()
        return f"{prefix}{self.rng.getrandbits(40):x}"

    def write(self):
        do.write(self.file(), *self.place())

    def write_direct(self):
        do.write_direct(self.file(), *self.place())

    def write_inline(self):
        with open(self.file(), "wb") as file:
            file.write(b"x" * self.rng.randrange(1, 2000))

    def write_compressed(self):
        path = self.file()
        do.set_flags(path, do.FS_COMPR_FL)
        do.write(path, self.rng.randrange(FILE_BLOCKS), 48)

    def write_nocow(self):
        path = f"{self.writable()}/nocow"
        do.set_flags(path, do.FS_NOCOW_FL)
        do.write(path, *self.place())

    def write_unlinked(self):
        path = self.file()
        with do.opened(path) as file:
            os.unlink(path)
            os.pwrite(file, b"x" * 3 * do.BLOCK, 0)
            do.commit()

    def preallocate(self):
        mode = self.rng.choice([0, do.KEEP_SIZE, do.ZERO_RANGE])
        do.allocate(self.file(), *self.place(), mode)

    def fill_preallocation(self):
        path, offset = self.file(), self.rng.randrange(FILE_BLOCKS)
        do.allocate(path, offset, 8, do.ZERO_RANGE)
        for block in self.rng.sample(range(8), self.rng.randint(1, 8)):
            do.write_direct(path, offset + block, 1)

    def punch(self):
        do.allocate(self.file(), *self.place(), do.PUNCH_HOLE)

    def truncate(self):
        os.truncate(self.file(), self.rng.randrange(FILE_BLOCKS * do.BLOCK))

    def reflink(self):
        do.reflink(self.any_file(), self.rng.randrange(FILE_BLOCKS), self.file(), *self.place())

    def dedupe(self):
        source, target = self.file(), self.any_file()
        offset, length = self.rng.randrange(8), self.rng.randint(1, 4)
        do.write(source, FILE_BLOCKS, length)
        if os.access(target, os.W_OK):
            do.write(target, offset, length)
        do.dedupe(source, FILE_BLOCKS, target, offset, length)

    def defragment(self):
        do.defragment(self.file(), self.rng.random() < 0.3)

    def unlink(self):
        os.unlink(self.file())

    def rename(self):
        os.rename(path := self.file(), f"{os.path.dirname(path)}/f{self.rng.randrange(FILES)}")

    def fsync(self):
        do.fsync(self.file())

    def commit(self):
        do.commit()

    def merge(self):
        """Of all the runs, which the kernel would otherwise do at every 16th. It keeps them."""
        for _ in range(16):
            do.write_direct(self.file(), *self.place())
            do.commit()

    def look_up(self, extents):
        chosen = self.rng.sample(extents, min(len(extents), 3))
        lookups.ask(lookups.questions(chosen, self.rng), size=64)

    def look_up_any(self):
        self.look_up(lookups.data_extents())

    def create_subvolume(self):
        do.btrfs("subvolume", "create", self.new_name("rw"))

    def snapshot(self):
        kind = self.rng.choice(["ro", "rw"])
        name, origin = self.new_name(kind), self.rng.choice([".", *self.subvolumes()])
        do.btrfs("subvolume", "snapshot", *["-r"] * (kind == "ro"), origin, name)

    def delete_subvolume(self):
        do.btrfs("subvolume", "delete", self.rng.choice(self.subvolumes() or ["none"]))

    def receive(self):
        """In full, then incrementally. Compressed data arrives as encoded writes."""
        names = [self.new_name("ro"), self.new_name("ro")]
        origin, parent = self.writable(), []
        os.makedirs("sent", exist_ok=True)
        for name in names:
            do.set_flags(f"{origin}/compressed", do.FS_COMPR_FL)
            do.write(f"{origin}/compressed", self.rng.randrange(FILE_BLOCKS), 48)
            do.btrfs("subvolume", "snapshot", "-r", origin, f"sent/{name}")
            do.btrfs("send", "--compressed-data", *parent, "-f", f"/tmp/{name}", f"sent/{name}")
            do.btrfs("receive", "-f", f"/tmp/{name}", ".")
            os.unlink(f"/tmp/{name}")
            parent = ["-p", f"sent/{name}"]
        do.btrfs("subvolume", "delete", *(f"sent/{name}" for name in names))

    def balance(self):
        """In the background, so that writes and snapshots land in each of its stages."""
        self.wait()
        command = ["btrfs", "balance", "start", "--full-balance", "."]
        self.background = subprocess.Popen(command, stdout=subprocess.DEVNULL)

    def shrink(self):
        """Fills the device and frees one place at a time, so that some data lands near its end."""
        self.wait()
        do.btrfs("subvolume", "create", filler := f"filler{self.rng.getrandbits(40):x}")
        try:
            do.commit()
            fill(filler)
            for extent in (8, 14, 20):
                do.allocate(
                    f"{filler}/{EXTENT_BLOCKS}",
                    extent * EXTENT_BLOCKS,
                    EXTENT_BLOCKS,
                    do.PUNCH_HOLE,
                )
                do.commit()
                do.write_direct("moved", 0, 300)
                os.rename("moved", f"f{extent // 2}")
                fill(filler)
        finally:
            shutil.rmtree(filler)
        do.commit()
        try:
            do.btrfs("balance", "start", "-dusage=0", ".")
            do.btrfs("filesystem", "resize", SHRUNK_BYTES, ".")
        finally:
            do.btrfs("filesystem", "resize", "max", ".")

    def wait(self):
        if self.background:
            self.background.wait()


WEIGHTS = {
    "write": 40,
    "write_direct": 30,
    "write_inline": 2,
    "write_compressed": 6,
    "write_nocow": 4,
    "write_unlinked": 2,
    "preallocate": 12,
    "fill_preallocation": 8,
    "punch": 12,
    "truncate": 6,
    "reflink": 24,
    "dedupe": 10,
    "defragment": 5,
    "unlink": 3,
    "rename": 3,
    "fsync": 24,
    "commit": 4,
    "merge": 0.5,
    "look_up_any": 10,
    "create_subvolume": 1,
    "snapshot": 4,
    "delete_subvolume": 1,
    "receive": 0.5,
    "balance": 1,
    "shrink": 0.5,
}
# These commit, which empties the log. Snapshots do too, but a log over shared extents needs them.
COMMITTING = (
    "write_unlinked",
    "commit",
    "merge",
    "create_subvolume",
    "receive",
    "balance",
    "shrink",
)


def main(seed, steps, skipped, fsync_each):
    os.chdir("/mnt")
    # What a power cut left of a shrink.
    for filler in glob.glob("filler*") if "shrink" not in skipped else []:
        shutil.rmtree(filler)
    workload, succeeded = Workload(seed), Counter()
    if recorded := bool(glob.glob("/sys/fs/btrfs/*/backlog")):
        lookups.knob("lookups").write_text("compare")
        # Shows that there is a reader, for which the kernel then keeps all the runs.
        do.release(1)
    # Every operation comes at least twice, whatever the seed.
    plan = workload.rng.choices(list(WEIGHTS), list(WEIGHTS.values()), k=steps)
    for name in [*WEIGHTS, *WEIGHTS]:
        plan.insert(workload.rng.randint(min(steps // 2, 200), steps), name)
    for name in (name for name in plan if name not in skipped):
        print(name, flush=True)
        try:
            getattr(workload, name)()
            succeeded[name] += 1
            if fsync_each and workload.last_file:
                do.fsync(workload.last_file)
            if recorded and workload.last_file:
                workload.look_up(lookups.extents_of(workload.last_file))
        except subprocess.CalledProcessError as error:
            print(name, error.stderr.decode(errors="replace").strip(), file=sys.stderr)
        except OSError as error:
            if error.errno not in EXPECTED:
                raise
    workload.wait()
    counted = ("lookups_indexed", "lookups_walked", "records_merged") if recorded else ()
    print(json.dumps({name: lookups.counter(name) for name in counted}))
    print(json.dumps(succeeded))


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:], "--fsync" in sys.argv)
