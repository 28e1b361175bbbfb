"""The examples do what their comments say."""

import csv
import sys

import pytest
from harness import GIB, MIB, PROJECT, execute, query, refusal, run, shell, subvolume_id


@pytest.fixture
def script(backlog):
    return lambda name, *arguments, ok=(0,): execute(
        sys.executable, PROJECT / f"examples/{name}.py", *arguments, ok=ok
    )


def table(result):
    return list(csv.DictReader(result.stdout.splitlines()))


def test_the_host_sees_its_snapshot_and_its_head(tmp_path):
    assert run("example-host", tmp_path / "index").stdout.splitlines() == [
        "blocks 100+8 of inode 2: snapshot",
        "blocks 100+6 of inode 2: head",
        "blocks 200+2 of inode 2: head",
    ]


def test_the_tool_agrees_with_the_command(sample_image):
    image = sample_image
    address = next(row for row in query("owners", image, "0+1E") if row["kind"] == "data")["extent"]
    listed = []
    for line in run("example-owners", image, address).stdout.splitlines():
        path, count = line.removesuffix(" subvolumes").rsplit(" in ", 1)
        listed += [path] * int(count)
    assert listed
    assert sorted(listed) == sorted(row["path"] for row in query("owners", image, address))
    assert "usage" in refusal("example-owners", image, "nowhere")


def test_the_largest_paths_are_those_of_the_command(sample_image, tmp_path):
    rows = query("usage", sample_image, "--files", "--limit", 5)
    listed = run("example-largest", sample_image).stdout.splitlines()
    assert listed == [f"{row['size']} {row['path']}" for row in rows] and len(rows) == 5
    assert "absent" in refusal("example-largest", tmp_path / "absent")


def test_the_growth_of_directories(script, sample_image):
    rows = table(script("directory_growth", sample_image, "home"))
    found = {(row["to"], row["directory"]): (int(row["added"]), int(row["growth"])) for row in rows}
    assert found["./snapshots/tuesday", "./machines"] == (6 * MIB, 6 * MIB)
    assert found["./snapshots/wednesday", "./downloads"] == (0, -12 * MIB)
    assert found["./home", "./documents"][0] == 4 * MIB + 3840 * 1024
    assert table(script("directory_growth", sample_image, "snapshots")) == rows
    assert "several" in script("directory_growth", sample_image, "/", ok=(1,)).stderr
    assert "nowhere" in script("directory_growth", sample_image, "nowhere", ok=(1,)).stderr


def test_the_cost_of_each_host(script, volume, rng, tmp_path):
    (volume.top / "backups").mkdir()
    for host, size in ("ann's \udce9\n", MIB), ("large", 4 * MIB):
        source, parent = volume.create_subvolume(host), []
        for night in range(3):
            volume.write(source / "file", rng.randbytes(size))
            sent = volume.snapshot(source, f"{host}.{night}")
            shell("btrfs", "-q", "send", *parent, "-f", tmp_path / "stream", sent)
            shell("btrfs", "-q", "receive", "-f", tmp_path / "stream", volume.top / "backups")
            parent = ["-p", sent]
        volume.delete_subvolumes(host, *(f"{host}.{night}" for night in range(3)))
    rows = table(script("host_costs", volume.top))
    assert [
        (row["newest_backup"], row["backups"], *(int(row[f]) // MIB for f in list(row)[2:]))
        for row in rows
    ] == [("./backups/large.2", "3", 4, 12, 8), (r"./backups/ann's \xe9\n.2", "3", 1, 3, 2)]


def test_the_hook_deletes_only_when_told_and_only_enough(script, volume, rng):
    live = volume.create_subvolume("live")
    for number, size in enumerate([4, 32, 4, 4]):
        (live / "file").write_bytes(rng.randbytes(size * MIB))
        volume.snapshot(live, f"s{number}")
    writable = volume.query("overview")[0]["writable"]

    def hook(more, *options, ok=(0,)):
        room = ["--room", (writable + more * MIB) / GIB, "--older-than", "0s"]
        return script("free_space_hook", volume.top, *room, *options, ok=ok).stdout

    def snapshots():
        return sorted(path.name for path in volume.top.glob("s?"))

    command = f"btrfs subvolume delete --subvolid {subvolume_id(volume.top / 's1')} {volume.top}\n"
    assert hook(-1, "--delete") == ""
    assert hook(20) == command
    # The metadata that goes with s1 would make up for these 8 KiB, but holds no data.
    assert hook(32 + 1 / 128).count("\n") == 2
    assert hook(100, "--delete", ok=(1,)) == ""
    unmounted = script("free_space_hook", live, "--room", 9, "--delete", ok=(1,))
    assert "nothing is mounted" in unmounted.stderr
    assert snapshots() == ["s0", "s1", "s2", "s3"]
    assert hook(20, "--delete") == command
    assert hook(20, "--delete") == ""
    assert snapshots() == ["s0", "s2", "s3"]
