"""Proves the tests: a kernel that lacks any one hook fails test_every_hook's checks."""

import os
import re
import shutil

import pytest
from guest import PATCHES, check_directed_workload, only_in_full
from harness import shell

HOOK = re.compile(r"^\+?\t+btrfs_backlog_(add|remove|swap|event|commit)\(.*\);\n", re.MULTILINE)


def hooks():
    """(file, number within that file) for each hook that the series adds."""
    counts = {}
    for patch in sorted(PATCHES.glob("series/*.patch")):
        for diff in patch.read_text().split("\n+++ b/")[1:]:
            name = diff.split("\n")[0]
            added = [found for found in HOOK.finditer(diff) if found[0].startswith("+")]
            counts[name] = counts.get(name, 0) + len(added)
    return [(name, number) for name, count in counts.items() for number in range(count)]


@pytest.fixture(scope="module")
def objects(um, tmp_path_factory):
    """A copy of the build. make prefers a source file in here to the one in the source tree."""
    copy = tmp_path_factory.mktemp("mutant") / "um"
    shell("cp", "-a", um.parent, copy)
    yield copy
    shutil.rmtree(copy)


@only_in_full
@pytest.mark.parametrize(("name", "number"), hooks())
def test_hook_is_missed(objects, tmp_path, name, number):
    source = (objects / "source").resolve()
    text = (source / name).read_text()
    hook = list(HOOK.finditer(text))[number]
    (objects / name).write_text(text[: hook.start()] + text[hook.end() :])
    try:
        shell("make", "-C", source, f"O={objects}", "ARCH=um", f"-j{os.cpu_count()}", "linux")
    finally:
        (objects / name).unlink()
        (objects / name).with_suffix(".o").unlink(missing_ok=True)
    with pytest.raises(AssertionError) as failure:
        check_directed_workload(objects / "linux", tmp_path)
    assert failure.traceback[-1].name == "check", "the mutant must fail a comparison, not a boot"
