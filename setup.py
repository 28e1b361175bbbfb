"""Has CMake build the Python package, for pip.

BACKLOG_BUILD may name a build folder that is configured already, which saves compiling it all anew.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

PROJECT = Path(__file__).resolve().parent


def require_packages() -> None:
    """Says nothing on a system that is not Debian's."""
    listing = [str(PROJECT / "scripts/install-packages"), "--missing", "python"]
    if missing := subprocess.run(listing, capture_output=True, text=True).stdout.strip():
        sys.exit(f"error: the build lacks some packages. Run: sudo apt install {missing}")


def configure(build: Path) -> None:
    options = [f"-DBACKLOG_{part}=OFF" for part in ("TOOLS", "TESTS", "BENCHMARKS", "INSTALL")]
    options += ["-DBACKLOG_PYTHON=ON", f"-DPython_EXECUTABLE={sys.executable}"]
    options += ["-DCMAKE_C_FLAGS_RELEASE=-O3", "-DCMAKE_CXX_FLAGS_RELEASE=-O2"]  # With assertions.
    try:
        subprocess.run(["cmake", "-GNinja", "-S", PROJECT, "-B", build, *options], check=True)
    except (FileNotFoundError, subprocess.CalledProcessError) as error:
        require_packages()
        sys.exit(f"error: {error}\nscripts/install-packages lists what the build needs.")


class BuildWithCMake(build_ext):  # type: ignore[misc]
    def run(self) -> None:
        build = Path(os.environ.get("BACKLOG_BUILD") or self.build_temp).resolve()
        if not os.environ.get("BACKLOG_BUILD"):
            configure(build)
        subprocess.run(["cmake", "--build", build, "--target", "python-package"], check=True)
        package = Path(self.build_lib, "backlog")
        shutil.rmtree(package, ignore_errors=True)
        shutil.copytree(build / "python/backlog", package, ignore=lambda *_: ["__pycache__"])
        if not Path(self.get_ext_fullpath("backlog._native")).exists():
            sys.exit(f"error: {build} is for another version of Python")


header = (PROJECT / "backlog/include/backlog/backlog.h").read_text()
setup(
    version=".".join(re.findall(r"^#define BACKLOG_RELEASE_\w+ (\d+)", header, re.MULTILINE)),
    packages=[],
    ext_modules=[Extension("backlog._native", sources=[])],
    cmdclass={"build_ext": BuildWithCMake},
)
