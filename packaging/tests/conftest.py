"""The release build, installed under a prefix of its own."""

import shutil
from pathlib import Path

import pytest
from harness import BIN, PROJECT, shell


@pytest.fixture(scope="session")
def installable() -> Path:
    """The build folder."""
    if "BACKLOG_INSTALL:BOOL=OFF" in (BIN.parent / "CMakeCache.txt").read_text():
        pytest.skip("this build installs nothing")
    return BIN.parent


@pytest.fixture(scope="session")
def prefix(installable: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    """Moved after installing, to show that nothing depends on where it was."""
    folder = tmp_path_factory.mktemp("installed")
    shell("cmake", "--install", installable, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="session")
def origin(installable: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A repository of the files as they are now, committed or not."""
    folder = tmp_path_factory.mktemp("repository") / "origin"
    shutil.copytree(PROJECT, folder, ignore=shutil.ignore_patterns("build", ".git"))
    identity = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    for step in (["init"], ["add", "."], ["commit", "-m", "All"]):
        shell("git", "-C", folder, *identity, *step)
    return folder
