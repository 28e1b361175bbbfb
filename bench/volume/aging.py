"""Ages a btrfs volume as a workstation under a snapshot schedule would. One seed gives one volume.

It has small files in folders, a tenth of them compressed and some reflinked; one virtual-machine
image that is overwritten at random; and snapshots with churn between them, a few of them writable.
"""

import fcntl
import os
import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from harness import GIB, MIB, Volume, scratch_volume, shell

BLOCK = 4096
FICLONE = 0x40049409
FOLDER_FILES = 200
CHURN_FILES = 100
IMAGE_BLOCKS_MAX = 128 * MIB // BLOCK
CLONE_EVERY = 50


@dataclass
class AgedVolume:
    volume: Volume
    rng: random.Random
    image_blocks: int
    files: list[Path] = field(default_factory=list)
    snapshots: list[Path] = field(default_factory=list)

    @property
    def live(self) -> Path:
        return self.volume.top / "live"

    def content(self, path: Path) -> bytes:
        if path.parent.name.startswith("text"):
            return self.rng.randbytes(256) * 16 * self.rng.choice([2, 4, 8])
        return self.rng.randbytes(BLOCK * self.rng.choice([1, 1, 1, 1, 1, 2, 4]))

    def create_file(self) -> None:
        group = len(self.files) // FOLDER_FILES
        folder = self.live / f"area{group // 50}" / f"{'text' if group % 10 == 0 else 'bin'}{group}"
        if not folder.exists():
            folder.mkdir(parents=True)
            if folder.name.startswith("text"):
                os.setxattr(folder, "btrfs.compression", b"zstd")
        path = folder / f"item-{len(self.files)}.dat"
        if self.files and self.rng.random() < 0.002:
            with open(self.rng.choice(self.files), "rb") as origin, open(path, "wb") as copy:
                fcntl.ioctl(copy, FICLONE, origin.fileno())
        else:
            path.write_bytes(self.content(path))
        self.files.append(path)

    def churn(self) -> None:
        """Changes CHURN_FILES files: most are rewritten, and a few are new, replaced or renamed."""
        for number in self.rng.sample(range(len(self.files)), CHURN_FILES):
            path, roll = self.files[number], self.rng.random()
            if roll < 0.04:
                self.create_file()
            elif roll < 0.06:
                self.files[number] = path.rename(path.with_name(f"old-{path.name}"))
            else:
                if roll < 0.10:
                    path.unlink()
                path.write_bytes(self.content(path))

    def scribble(self, writes: int) -> None:
        with open(self.live / "machine.img", "r+b", buffering=0) as image:
            for _ in range(writes):
                offset = self.rng.randrange(self.image_blocks) * BLOCK
                os.pwrite(image.fileno(), self.rng.randbytes(BLOCK), offset)

    def snapshot(self) -> None:
        number = len(self.snapshots)
        writable = number % CLONE_EVERY == CLONE_EVERY // 2
        self.snapshots.append(self.volume.snapshot("live", f"snapshots/{number}", writable))
        if writable:
            for path in self.rng.sample(self.files, CHURN_FILES):
                (self.snapshots[-1] / path.relative_to(self.live)).write_bytes(self.content(path))


@contextmanager
def aged_volume(
    seed: int, file_count: int, snapshot_count: int, mkfs: Sequence[str] = ("-m", "single")
) -> Iterator[AgedVolume]:
    """A mounted scratch volume, with room to be balanced. Needs root."""
    size = 5 * GIB + file_count * 16384 + snapshot_count * 6 * MIB
    with scratch_volume(size, mkfs=mkfs, mount=["noatime"]) as volume:
        aged = AgedVolume(volume, random.Random(seed), min(file_count, IMAGE_BLOCKS_MAX))
        volume.create_subvolume("live")
        (volume.top / "snapshots").mkdir()
        for _ in range(file_count):
            aged.create_file()
        volume.write("live/machine.img", aged.rng.randbytes(aged.image_blocks * BLOCK))
        shell("sync", "--file-system", volume.top)
        for _ in range(snapshot_count):
            aged.churn()
            aged.scribble(max(1, aged.image_blocks // 8 // snapshot_count))
            aged.snapshot()
        volume.commit()
        yield aged
