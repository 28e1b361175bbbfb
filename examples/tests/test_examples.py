"""The examples do what their comments say."""

from harness import query, refusal, run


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
