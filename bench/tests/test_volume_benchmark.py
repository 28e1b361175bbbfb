"""The whole-program benchmark runs to its end on a tiny volume. Its times are not looked at."""

import pytest
from harness import BIN, PROJECT, shell

pytestmark = pytest.mark.root


@pytest.fixture(scope="module")
def kept(tmp_path_factory):
    return tmp_path_factory.mktemp("images")


@pytest.mark.parametrize(
    ("part", "last_row", "is_drawn"),
    [
        ("peers", "sharing of one snapshot", True),
        ("targets", "sharing of one snapshot", True),
        ("quotas", "usage of all subvolumes", False),
        ("scan", "damage --scan, cold", False),
        ("scale", "100 | 10", True),
        ("balance", "first index", False),
        ("builds", "one owners call", False),
        ("browse", "peak memory", False),
    ],
)
def test_each_part_prints_its_table(part, last_row, is_drawn, kept, tmp_path):
    if not (BIN / "backlog-volume-peers").exists():
        pytest.skip("this build has no benchmarks")
    results, picture = tmp_path / "results.json", tmp_path / "picture.png"
    options = ["--files", 100, "--snapshots", 1, "--tries", 1, "--keep", kept, "--json", results]
    table = shell(PROJECT / "bench/volume/run", part, *options)
    assert table.splitlines()[-1].startswith(f"| {last_row} |")
    assert (kept / "seed1-files100-snapshots1.img").exists()
    if is_drawn:
        shell(PROJECT / "bench/volume/plot", results, "--output", picture)
        assert picture.read_bytes().startswith(b"\x89PNG")


def test_the_plans_of_defrag_are_timed():
    table = shell(PROJECT / "bench/volume/planning", "--scale", 0.002).splitlines()
    assert len(table) == 9 and table[-1].startswith("| a file on each of 20 levels |")


@pytest.mark.parametrize("command", ["defrag", "pinned"])
def test_the_rewrite_benchmark_prints_its_row(command):
    options = ["--mebibytes", 2, "--snapshots", 2, "--writes", 5]
    table = shell(PROJECT / "bench/volume/rewrite", command, *options)
    assert table.splitlines()[-1].startswith(f"| {command} |")


@pytest.mark.usefixtures("backlog")
def test_lookups_from_python_are_timed(kept):
    if not (BIN / "backlog-volume-peers").exists():
        pytest.skip("this build has no benchmarks")
    options = ["--files", 100, "--snapshots", 1, "--tries", 1, "--keep", kept]
    table = shell(PROJECT / "bench/volume/from-python", *options)
    assert table.splitlines()[-1].startswith("| a call for each address |")
