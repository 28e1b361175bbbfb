"""Sources for the command tests: the shipped sample volume, and databases made from events."""

from collections.abc import Callable
from pathlib import Path

import pytest
from harness import PROJECT, run, shell


@pytest.fixture(scope="session")
def sample_image(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """scripts/make-sample-image says what it holds. Tests must not change it."""
    packed = tmp_path_factory.mktemp("sample") / "volume.img.xz"
    packed.write_bytes((PROJECT / "sample/volume.img.xz").read_bytes())
    shell("xz", "--decompress", packed)
    return packed.with_suffix("")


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
