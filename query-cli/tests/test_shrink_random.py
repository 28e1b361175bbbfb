"""Holds `shrink` against the kernel, on random volumes.

BACKLOG_SHRINK_VOLUMES sets how many. Volume N of a run is the first of a run seeded N higher.
"""

import os
import random
import re
import shutil
from pathlib import Path

import pytest
from harness import KIB, MIB, Volume, execute, scratch_volume, shell

# How many devices, and the options of mkfs.btrfs.
SHAPES = [
    (1, ""),
    (1, ""),
    (1, ""),
    (1, "-m single"),
    (1, "-d dup"),
    (1, "--mixed"),
    (1, "--nodesize 32k --csum sha256"),
    (2, "-d single -m raid1"),
    (2, "-d raid1 -m raid1"),
    (2, "-d raid0 -m raid1"),
    (3, "-d raid1 -m raid1c3"),
    (3, "-d raid5 -m raid1"),
    (4, "-d raid10 -m raid10"),
]
RESIZE_MIN = 256 * MIB
# With metadata short, Linux 7.3's relocation can wait for a page that it holds, until it is killed.
BALANCE = ("timeout", "--signal=KILL", "120", "btrfs", "balance", "start")


def listing(volume: Volume) -> str:
    return shell("btrfs", "filesystem", "show", "--raw", volume.top)


def device_size(volume: Volume, device: int) -> int:
    [size] = re.findall(rf"devid +{device} size (\d+)", listing(volume))
    return int(size)


def age(volume: Volume, rng: random.Random) -> None:
    """Fills most of the volume with extents of many sizes, and deletes a good part of them."""
    live = volume.create_subvolume("live")
    largest = rng.choice([len(volume.devices) * MIB, 6 * MIB, 12 * MIB, 40 * MIB])
    room = shutil.disk_usage(live).free * rng.uniform(0.55, 0.85)
    files: list[Path] = []
    while room > 0:
        size = rng.randint(1, largest // (4 * KIB)) * 4 * KIB // rng.choice([1, 1, 1, 16])
        files.append(
            volume.write(live / f"{len(files):0120}", rng.randbytes(rng.choice([9, 5000])))
        )
        with open(files[-1], "r+b") as file:
            os.posix_fallocate(file.fileno(), 8 * KIB, size)
        room -= size + 16 * KIB
    volume.commit()
    if rng.random() < 0.5:
        files.sort(key=lambda _: rng.random())
    elif rng.random() < 0.3:
        files.reverse()
    # Several devices must stay fuller, or any one of them could shrink to nothing.
    deleted = rng.uniform(0.25, 0.6) if len(volume.devices) == 1 else rng.uniform(0.03, 0.25)
    for path in files[: int(len(files) * deleted)]:
        path.unlink()
    for number in range(rng.randrange(4)):
        volume.snapshot(live, f"snapshot{number}")
        volume.write(rng.choice(sorted(live.iterdir())), rng.randbytes(300 * KIB))
    volume.commit()
    if rng.random() < 0.4:  # This leaves the trees' block groups large, and far out.
        if execute("btrfs", "balance", "start", "-m", volume.top, ok=None).status != 0:
            # On a full volume the kernel may have given up, and gone read-only.
            volume.unmount()
            volume.mount("skip_balance")
            execute("btrfs", "balance", "cancel", volume.top, ok=None)
        volume.commit()


def contents(volume: Volume) -> dict[Path, tuple[int, bytes]]:
    found = {}
    for path in volume.top.glob("*/*"):
        with open(path, "rb") as file:
            found[path] = (path.stat().st_size, file.read(8 * KIB))
    return found


def block_group_bytes(volume: Volume) -> int:
    """The most that one data block group takes of one device."""
    tree = shell("btrfs", "inspect-internal", "dump-tree", "-t", "chunk", volume.devices[0])
    data = re.findall(r"CHUNK_ITEM (\d+)\).*\n.*type DATA", tree)
    tree = shell("btrfs", "inspect-internal", "dump-tree", "-t", "dev", volume.devices[0])
    taken: dict[tuple[str, str], int] = {}
    pattern = r"\((\d+) DEV_EXTENT .*\n.*\n.*chunk_offset (\d+) length (\d+)"
    for device, chunk, length in re.findall(pattern, tree):
        if chunk in data:
            taken[device, chunk] = taken.get((device, chunk), 0) + int(length)
    return max(taken.values())


def save(volume: Volume) -> None:
    volume.unmount()
    for image in volume.images:
        shell("cp", "--sparse=always", image, image.with_suffix(".saved"))
    volume.mount()


def restore(volume: Volume) -> None:
    volume.unmount()
    for image, device in zip(volume.images, volume.devices, strict=True):
        shell("cp", "--sparse=always", image.with_suffix(".saved"), image)
        shell("blockdev", "--flushbufs", device)
        execute("btrfs", "device", "scan", "--forget", device, ok=None)
    volume.mount()


def stock_tools_reach(volume: Volume, device: int, size: int) -> bool:
    """Tries a resize alone, then after a balance of data, then after one of everything."""
    restore(volume)
    for balance in (None, "-d", "--full-balance"):
        if balance:
            execute(*BALANCE, balance, volume.top, ok=None)
        resize = execute("btrfs", "filesystem", "resize", f"{device}:{size}", volume.top, ok=None)
        if resize.status == 0:
            return True
    return False


def lead_of_stock_tools(volume: Volume, device: int, smallest: int, block_group: int) -> int:
    """How far below `smallest` they reach, by bisection, to a quarter of a block group."""
    too_far = block_group + MIB
    if smallest - too_far >= RESIZE_MIN and stock_tools_reach(volume, device, smallest - too_far):
        return too_far
    lead = 0
    for step in (block_group // 2, block_group // 4):
        size = smallest - lead - step
        if size >= RESIZE_MIN and stock_tools_reach(volume, device, size):
            lead += step
    return lead


@pytest.mark.root
@pytest.mark.parametrize("number", range(int(os.environ.get("BACKLOG_SHRINK_VOLUMES", "2"))))
def test_the_smallest_size_is_reached_and_near_the_best(seed: int, number: int) -> None:
    rng = random.Random(seed + number)
    count, options = rng.choice(SHAPES)
    size = rng.randint(640, 1100 if count == 1 else 720) * MIB
    device = rng.randint(1, count)
    with scratch_volume(size, count, options.split()) as volume:
        age(volume, rng)
        save(volume)
        before, block_group = contents(volume), block_group_bytes(volume)
        [plan] = volume.query("shrink", f"{device}:{size}", "--sync")
        smallest = plan["smallest"]
        print(f"seed {seed + number}: {count} of {size // MIB}M, '{options}': {plan}")

        volume.query("shrink", f"{device}:{smallest}", "--apply")
        assert device_size(volume, device) == smallest
        volume.unmount()
        shell("btrfs", "check", volume.devices[0])
        volume.mount()
        assert contents(volume) == before

        lead = lead_of_stock_tools(volume, device, smallest, block_group)
        print(f"reached {smallest // MIB}M, lead {lead // MIB}M, group {block_group // MIB}M")
        assert lead <= block_group
