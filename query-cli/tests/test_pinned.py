"""`pinned`: the parts of extents that no file in any snapshot can read."""

from harness import KIB, MIB, query, run


def test_the_sample_database(sample_image):
    first = query("pinned", sample_image)[0]
    assert (first["subvolume_path"], first["path"]) == ("home", "documents/mail.db")
    assert (first["pinned"], first["size"]) == (3840 * KIB, 4 * MIB)
    assert "3.75 MiB is pinned in all" in run("backref-query", "pinned", sample_image).stdout


def test_a_part_is_pinned_only_once_no_snapshot_reads_it(volume):
    live = volume.create_subvolume("live")
    for name in ("little", "much"):
        volume.write(live / name, bytes(MIB))
    volume.snapshot(live, "before")
    volume.write(live / "little", bytes(8 * KIB), 16 * KIB)
    volume.write(live / "much", bytes(512 * KIB))
    volume.snapshot(live, "after")
    assert volume.query("pinned") == []
    volume.delete_subvolumes("before")
    assert [(row["path"], row["pinned"], row["subvolumes"]) for row in volume.query("pinned")] == [
        ("much", 512 * KIB, 2),
        ("little", 8 * KIB, 2),
    ]
