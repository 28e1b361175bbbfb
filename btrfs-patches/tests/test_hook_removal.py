"""Proves the tests: a kernel that lacks any one hook fails test_every_hook's checks.

One kernel serves for all: each of its hooks has a number, and a boot option leaves one out.
"""

import itertools
import os
import re
import shlex
import shutil

import pytest
from guest import FULL, PATCHES, check_directed_workload
from harness import shell

HOOK = re.compile(
    r"^\+?\t+(btrfs_backlog_(?:add|remove|chang\w+|swap|event|commit)\((?!root, NULL).*\);)$",
    re.MULTILINE,
)
SWITCH = """
#include <linux/moduleparam.h>
int missing_hook = -1;
core_param(missing_hook, missing_hook, int, 0);
"""


def hooks():
    """The file of each hook that the series adds, with those of one file together."""
    files = []
    for patch in PATCHES.glob("series/*.patch"):
        for diff in patch.read_text().split("\n+++ b/")[1:]:
            files += [diff.split("\n")[0] for found in HOOK.finditer(diff) if found[0][0] == "+"]
    return sorted(files)


# The slice is of one small file, since each file that has a switch must be compiled anew.
HOOKS = [name for name in hooks() if FULL or name == "fs/btrfs/inode-item.c"]


def with_switches(text, numbers):
    def guard(hook):
        return f"\tif (missing_hook != {next(numbers)}) {{ {hook[1]} }}"

    return "extern int missing_hook;\n" + HOOK.sub(guard, text)


@pytest.fixture(scope="module")
def mutant(um, tmp_path_factory):
    """A copy of the build. make prefers a source file in here to the one in the source tree."""
    copy = tmp_path_factory.mktemp("mutant") / "um"
    shell("cp", "-a", um.parent, copy)
    source, numbers = (copy / "source").resolve(), itertools.count()
    for name in dict.fromkeys(HOOKS):
        text = with_switches((source / name).read_text(), numbers)
        (copy / name).write_text(text + SWITCH * (name == HOOKS[0]))
    assert next(numbers) == len(HOOKS) > 0
    shell("make", "-C", source, f"O={copy}", "ARCH=um", f"-j{os.cpu_count()}", "linux")
    yield copy / "linux"
    shutil.rmtree(copy)


def test_with_no_hook_missing(mutant, tmp_path):
    check_directed_workload(mutant, tmp_path)


@pytest.mark.parametrize("number", range(len(HOOKS)), ids=lambda n: f"{n}-{HOOKS[n]}")
def test_hook_is_missed(mutant, tmp_path, number):
    binary = tmp_path / "linux"
    binary.write_text(f'#!/bin/sh\nexec {shlex.quote(str(mutant))} "$@" missing_hook={number}\n')
    binary.chmod(0o755)
    with pytest.raises(AssertionError) as failure:
        check_directed_workload(binary, tmp_path)
    assert failure.traceback[-1].name == "check", "the mutant must fail a comparison, not a boot"
