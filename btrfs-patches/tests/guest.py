"""Boots the patched kernel on images, and checks what it recorded there."""

import os
import re
import signal
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from harness import GIB, PROJECT, execute, query, shell, sparse_image
from items import INDEX, backlog_items

PATCHES = PROJECT / "btrfs-patches"
TESTS = PATCHES / "tests"
FULL = os.environ.get("BACKLOG_KERNEL_TESTS") == "full"

TROUBLE = re.compile(
    r"WARNING:|BUG:|Oops|Kernel panic|assertion failed|Transaction aborted|forced readonly"
    r"|BTRFS critical|possible (circular|recursive) locking|the walk differ"
)
# Shell for the guest: `show NAME` prints a sysfs file, and `put NAME` writes 64 KiB.
PRELUDE = """set -e
cd /mnt
sysfs=$(echo /sys/fs/btrfs/*-*/backlog)
show() { cat $sysfs/$1; }
put() { head -c 65536 /dev/zero >$1; }
commit() { btrfs filesystem sync /mnt; }
"""


def build(kernel):
    return Path(shell(PATCHES / "build", kernel).strip())


@dataclass
class Guest:
    binary: Path
    folder: Path
    images: list[Path]
    options: str = "backlog"
    kernel: str = "um"

    @classmethod
    def on_new_volume(cls, binary, folder, *mkfs, size=GIB, devices=1, **settings):
        images = [sparse_image(folder / f"{n}.img", size) for n in range(devices)]
        shell("mkfs.btrfs", "--quiet", *mkfs, *images)
        (folder / "share").mkdir()
        return cls(binary, folder, images, **settings)

    @property
    def db(self):
        """Guest and host can both write it."""
        return self.folder / "share/index"

    @property
    def log(self):
        """The kernel's messages of the last boot."""
        return (self.folder / "kernel.log").read_text(errors="replace")

    def further_devices(self):
        return [word for image in self.images[1:] for word in ("--device", image)]

    def command_line(self, command, options=None):
        return [
            *(PATCHES / "run", "--kernel", self.kernel, "--binary", self.binary),
            *("--options", options or self.options, "--log", self.folder / "kernel.log"),
            *("--share", self.db.parent, *self.further_devices(), self.images[0], *command),
        ]

    def assert_no_trouble(self):
        if found := TROUBLE.search(self.log):
            raise RuntimeError(self.log[max(0, found.start() - 1000) : found.start() + 6000])

    def run(self, *command, options=None, ok=(0,)):
        try:
            return execute(*self.command_line(command, options), ok=ok)
        finally:
            self.assert_no_trouble()

    def shell(self, script, **keywords):
        """The words that a script prints."""
        return self.run("bash", "-c", PRELUDE + script, **keywords).stdout.split()

    def python(self, program, *arguments, **keywords):
        return self.run("/usr/bin/python3", TESTS / program, *arguments, **keywords)

    def scene(self, name, *numbers, **keywords):
        """The words that a function of scenes.py prints."""
        return self.python("scenes.py", name, *numbers, **keywords).stdout.split()

    def audit(self, *extents):
        """Compares the kernel's index with its walk, changing nothing. Returns how many lookups
        the index answered, and how many it did not."""
        said = self.python("lookups.py", *extents, options="backlog,ro,rescue=nologreplay").stdout
        return tuple(map(int, said.split()))

    def item_bytes(self):
        tree = shell("btrfs", "inspect-internal", "dump-tree", "--tree", "dev", self.images[0])
        return sum(map(int, re.findall(r"key \(\S{3,} PERSISTENT_ITEM.*itemsize (\d+)", tree)))

    def was_relocating(self):
        dump = ("btrfs", "inspect-internal", "dump-tree", self.images[0], "--tree")
        return "(TREE_RELOC " in shell(*dump, "root") or "ORPHAN" in shell(*dump, "data_reloc")

    def is_merging(self):
        (manifest,) = (item for item in backlog_items(self.images[0]) if item.key == (INDEX, 0))
        return manifest.read(self.images[0])[16] & 4 != 0

    def cut_power(self, lines, seconds, *command):
        """Kills the guest so long after the command has printed so many lines."""
        words = list(map(str, self.command_line(command)))
        with subprocess.Popen(words, stdout=subprocess.PIPE) as process:
            try:
                for _ in range(lines):
                    assert process.stdout.readline(), "the guest ended before the cut"
                time.sleep(seconds)
            finally:
                process.terminate()
        self.assert_no_trouble()
        assert process.returncode == 128 + signal.SIGTERM, "the guest ended before the cut"

    def arguments(self, command, *arguments):
        devices = self.further_devices()
        return [command, self.images[0], *arguments, *devices, "--feed", "kernel", "--db", self.db]

    def query(self, command, *arguments, ok=(0,)):
        return query(*self.arguments(command, *arguments), ok=ok)

    def check(self, seeded=False, fsck=True, audit=False):
        """Imports, compares with the trees, and returns the import's summary.

        An index that was seeded from the trees proves nothing of the kernel, so that must be said.
        The kernel's own index is held against its walk.
        """
        (summary,) = self.query("index")
        assert summary["seeded"] == seeded
        assert self.query("verify", ok=(0, 1)) == []
        if audit:
            indexed, walked = self.audit(300)
            assert "index is damaged" not in self.log
            assert indexed >= walked or self.was_relocating()
        if fsck:
            self.fsck()
        return summary

    def fsck(self):
        """`btrfs check` finds further members only among block devices, which the guest has."""
        if len(self.images) == 1:
            shell("btrfs", "check", self.images[0])
            return
        script = "umount -n /mnt && btrfs check ${DISKS%% *} 2>&1"
        said = self.run("sh", "-c", script, options="ro,rescue=nologreplay").stdout
        assert "no error found" in said and "missing" not in said, said


def check_directed_workload(binary, folder):
    """Fails if any hook is missing. Each phase is checked before the next can cover for it."""
    guest = Guest.on_new_volume(binary, folder, "--nodesize=4096")
    guest.python("directed_workload.py", "edits")
    assert guest.check(audit=True)["runs_imported"] > 0
    guest.python("directed_workload.py", "relocation")
    assert guest.check()["runs_imported"] > 0
    guest.python("directed_workload.py", "log", ok=(2,))
    guest.run("test", "-s", "/mnt/logged")
    assert "start tree-log replay" in guest.log
    assert guest.check(audit=True)["runs_imported"] > 0
    return guest
