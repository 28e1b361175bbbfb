"""Sources for the command tests: databases made from events, and an aged volume."""

import random
from collections.abc import Callable
from pathlib import Path

import pytest
from harness import KIB, Volume, run, shell


@pytest.fixture
def replay(tmp_path: Path) -> Callable[[str], Path]:
    """Applies events to this test's database, and returns its directory."""

    def apply(events: str) -> Path:
        (tmp_path / "events").write_text(events)
        run("fsim", "replay", "--events", tmp_path / "events", "--db", tmp_path / "plain")
        return tmp_path / "plain"

    return apply


@pytest.fixture
def database(replay: Callable[[str], Path]) -> Path:
    """Inode 7 is in a snapshot and its clone, but not the head. Inode 8 is only in the head."""
    return replay(
        "add 0 100 10 7 0\ncp\nsnapshot 0\nclone 1 0 1\nremove 0 100 10 7 0\nadd 0 200 4 8 16\ncp\n"
    )


@pytest.fixture
def aged(volume: Volume, rng: random.Random) -> Volume:
    """`live`, its snapshots `s0` to `s7` and a writable `clone`, with random changes between."""
    live = volume.create_subvolume("live")
    (live / "packed").mkdir()
    shell("btrfs", "property", "set", live / "packed", "compression", "zstd")
    for number in range(8):
        for _ in range(120):
            name = live / rng.choice(["plain", "packed"]) / f"{rng.randrange(200):0100}"
            if name.exists() and rng.random() < 0.3:
                name.unlink()
            else:
                data = rng.randbytes(256) * rng.choice([1, 16, 200, 900])
                volume.write(name, data, 4 * KIB * rng.randrange(8))
        volume.reflink(rng.choice(sorted((live / "plain").iterdir())), live / f"copy{number}")
        volume.snapshot(live, f"s{number}")
    volume.write(volume.snapshot("s4", "clone", writable=True) / "own", rng.randbytes(64 * KIB))
    volume.commit()
    return volume
