"""The whole-program benchmark runs to its end on a tiny volume. Its times are not looked at."""

import pytest
from harness import BIN, PROJECT, shell

pytestmark = pytest.mark.root


@pytest.mark.parametrize(
    ("part", "last_row"),
    [("peers", "usage of all subvolumes"), ("scale", "100 | 10"), ("balance", "first index")],
)
def test_each_part_prints_its_table(part, last_row):
    if not (BIN / "backlog-volume-peers").exists():
        pytest.skip("this build has no benchmarks")
    table = shell(PROJECT / "bench/volume/run", part, "--files", 100, "--snapshots", 1)
    assert table.splitlines()[-1].startswith(f"| {last_row} |")
