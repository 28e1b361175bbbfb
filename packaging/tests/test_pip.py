"""Installing with pip. It takes the suite's own build: scripts/try-in-bare-debian compiles anew."""

import os

import pytest
from harness import PROJECT, execute, shell


@pytest.fixture
def venv(backlog, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", "/usr/share/python-wheels")
    monkeypatch.chdir(tmp_path)
    shell("/usr/bin/python3", "-m", "venv", tmp_path / "venv")
    return tmp_path / "venv"


def test_a_wheel_from_a_git_url_gives_the_programs_rows(venv, origin, installable, monkeypatch):
    monkeypatch.setenv("BACKLOG_BUILD", str(installable))
    shell(venv / "bin/pip", "wheel", f"git+file://{origin}")
    (wheel,) = venv.parent.glob("backlog-*-cp3*-linux_*.whl")
    shell(venv / "bin/pip", "install", wheel)
    (package,) = venv.glob("lib/*/site-packages/backlog")
    assert (package / "py.typed").exists() and (package / "_native.pyi").exists()
    asked = "import backlog; print(backlog.__file__, backlog.__version__)"
    assert shell(venv / "bin/python", "-c", asked).split() == [
        str(package / "__init__.py"),
        wheel.name.split("-")[1],
    ]
    monkeypatch.setenv("BACKLOG_PYTHON_PATH", str(package.parent))
    tests = [PROJECT / "backlog/python/tests/test_python_commands.py", "-k", "on_the_sample"]
    assert "skipped" not in shell("/usr/bin/python3", "-m", "pytest", *tests)


def test_a_missing_package_is_named(venv, origin, tmp_path, monkeypatch):
    """pkg-config finds nothing, and dpkg is made to agree about one package."""
    monkeypatch.setenv("PKG_CONFIG_LIBDIR", str(tmp_path))
    stand_in = tmp_path / "dpkg-query"
    stand_in.write_text('#!/bin/sh\n[ "$4" != libxxhash-dev ] && echo installed\n')
    stand_in.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    result = execute(venv / "bin/pip", "install", f"git+file://{origin}", ok=(1,))
    assert "sudo apt install libxxhash-dev\n" in result.stderr
