"""Fixtures and rules that the tests of every folder share. Their tools are in support/python."""

import importlib
import os
import random
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

import pytest
from harness import PROJECT, PYTHON_PATH, Volume, scratch_volume, shell


def require_root() -> None:
    """In CI a test that cannot run is a failure, so that nothing goes untested unnoticed."""
    if os.geteuid() != 0:
        if os.environ.get("CI"):
            pytest.fail("this test needs root, and CI is set")
        pytest.skip("needs root, to mount a file system")


def pytest_runtest_setup(item: pytest.Item) -> None:
    if item.get_closest_marker("root"):
        require_root()


@pytest.fixture(autouse=True)
def private_cache(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    """Keeps default indexes out of the user's own cache directory."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture
def seed() -> int:
    """BACKLOG_SEED, or 1. The output of a failed test shows it."""
    value = int(os.environ.get("BACKLOG_SEED", "1"))
    print(f"replay with BACKLOG_SEED={value}")
    return value


@pytest.fixture
def rng(seed: int) -> random.Random:
    return random.Random(seed)


@pytest.fixture(scope="session")
def sample_image(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """scripts/make-sample-image says what it holds. Tests must not change it."""
    packed = tmp_path_factory.mktemp("sample") / "volume.img.xz"
    packed.write_bytes((PROJECT / "sample/volume.img.xz").read_bytes())
    shell("xz", "--decompress", packed)
    return packed.with_suffix("")


@pytest.fixture
def volume() -> Iterator[Volume]:
    """An empty, mounted btrfs on one device. For other shapes, call scratch_volume."""
    require_root()
    with scratch_volume() as scratch:
        yield scratch


@pytest.fixture
def backlog(monkeypatch: pytest.MonkeyPatch) -> ModuleType:
    """The Python package of the build under test. Programs that the test starts find it too."""
    cache = PYTHON_PATH.parent / "CMakeCache.txt"
    if cache.exists() and "BACKLOG_PYTHON:BOOL=OFF" in cache.read_text():
        pytest.skip("this build has no Python package")
    monkeypatch.setenv("PYTHONPATH", str(PYTHON_PATH))
    monkeypatch.syspath_prepend(PYTHON_PATH)
    return importlib.import_module("backlog")
