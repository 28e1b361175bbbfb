"""The checks on the ABI and the layers pass what is allowed, and fail what is not."""

import json
import re
import shutil

import pytest
from harness import BIN, PROJECT, execute, run

CHECK_ABI = PROJECT / "scripts/check-abi"
STATS_END = "} backlog_stats;"


@pytest.fixture(scope="module")
def baseline(tmp_path_factory):
    path = tmp_path_factory.mktemp("abi") / "abi.xml"
    execute(CHECK_ABI, "--update", "--baseline", path)
    return path


@pytest.mark.parametrize(
    ("header", "old", "new", "broken"),
    [
        ("backlog.h", STATS_END, "uint64_t more;\n" + STATS_END, None),
        ("btrfs.h", "} backlog_btrfs_owner;", "int more;\n} backlog_btrfs_owner;", None),
        ("backlog.h", "BACKLOG_INTERNAL = 12", "BACKLOG_INTERNAL = 12,\n BACKLOG_NEW = 99", None),
        ("backlog.h", STATS_END, STATS_END + "\nBACKLOG_API void backlog_new(void);", None),
        ("commands.h", "} backlog_rows;", "int more;\n} backlog_rows;", None),
        ("commands.h", "} backlog_value;", "int more;\n} backlog_value;", "backlog_value"),
        ("backlog.h", "} backlog_answer;", "uint64_t more;\n} backlog_answer;", "backlog_answer"),
        ("backlog.h", "uint64_t heads;", "uint64_t more;\nuint64_t heads;", "backlog_stats"),
        ("backlog.h", "uint64_t heads;", "uint32_t heads;", "heads"),
        ("backlog.h", "uint64_t heads;", "uint64_t tips;", "heads"),
        ("backlog.h", "BACKLOG_OPEN_WAIT = 4", "BACKLOG_OPEN_WAIT = 8", "BACKLOG_OPEN_WAIT"),
        ("backlog.h", "_PAGE_BYTES 4096", "_PAGE_BYTES 8192", "BACKLOG_PAGE_BYTES"),
        ("backlog.h", "backlog_clear(", "backlog_forget(", "backlog_clear"),
        ("backlog.h", "set, uint32_t id);", "set, uint64_t id);", "backlog_holder_set_contains"),
        ("btrfs_damage.h", "uint8_t type;", "uint32_t type;", "backlog_btrfs_key"),
        ("btrfs.h", "(void* context, const char* message)", "(const char* message)", "notice"),
    ],
)
def test_the_abi_check(baseline, tmp_path, header, old, new, broken):
    include = shutil.copytree(PROJECT / "backlog/include", tmp_path / "include")
    path = include / "backlog" / header
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))
    arguments = ("--include", include, "--baseline", baseline)
    result = execute(CHECK_ABI, *arguments, ok=(1 if broken else 0,))
    assert (broken or "") in result.stdout


@pytest.mark.parametrize(
    ("source", "target", "include", "allowed"),
    [
        ("backlog/index/a/tests/a.cpp", "backlog/plan/b.h", '"plan/b.h"', True),
        ("fsim/model/a.h", "fsim/study/b.h", '"fsim/study/b.h"', False),
        ("query-cli/a.cpp", "backlog/btrfs/disk/b.h", '"backlog/btrfs/disk/b.h"', False),
        ("backlog/commands/a.cpp", "backlog/btrfs/disk/b.h", '"backlog/btrfs/disk/b.h"', False),
        ("backlog/python/a.cpp", "backlog/internal/backlog/b.h", "<backlog/b.h>", False),
        ("elsewhere/a.cpp", "support/b.h", '"support/b.h"', False),
    ],
)
def test_the_layer_check(tmp_path, source, target, include, allowed):
    for name, text in ((source, f"#include {include}\n"), (target, "")):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    result = execute(PROJECT / "scripts/check-layers", tmp_path, ok=(0 if allowed else 1,))
    assert (source in result.stderr) != allowed


@pytest.mark.parametrize(
    ("layer", "header", "allowed"),
    [
        ("btrfs_view", "btrfs/disk/format.h", True),
        ("btrfs_disk", "btrfs/mount/mount.h", False),
        ("btrfs_feed", "btrfs/view/volume.h", False),
        ("btrfs_jobs_shrink", "btrfs/jobs/defrag/host.h", False),
        ("plan", "index/store/store.h", False),
    ],
)
def test_an_upward_include_does_not_build(layer, header, allowed):
    units = json.loads((BIN.parent / "compile_commands.json").read_text())
    command = next(unit["command"] for unit in units if f"/layer_{layer}.dir/" in unit["command"])
    options = [word for word in command.split() if word.startswith(("-I", "-std"))]
    preprocess = ("g++", *options, "-E", "-x", "c++", "-")
    result = execute(*preprocess, stdin=f'#include "{header}"\n', ok=(0 if allowed else 1,))
    assert ("No such file" in result.stderr) != allowed


def test_no_layer_below_the_commands_names_an_option():
    options = set(re.findall(r"--[a-z][a-z-]+", run("backref-query", "--generate", "bash").stdout))
    assert "--db" in options
    for source in (PROJECT / "backlog").rglob("*.[ch]*"):
        if source.suffix in (".cpp", ".h") and not {"tests", "commands"} & set(source.parts):
            texts = " ".join(re.findall(r'"[^"\n]*"', source.read_text()))
            assert not options & set(re.findall(r"--[a-z][a-z-]+", texts)), source
