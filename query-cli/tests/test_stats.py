"""`stats`: one row that describes an index."""

from harness import query, run


def test_a_database(database):
    [row] = query("stats", database)
    assert (row["checkpoints"], row["heads"], row["snapshots"], row["zombies"]) == (2, 2, 1, 0)
    assert (row["from_records"], row["to_records"]) == (2, 1)
    assert row["index_bytes"] > 0 and "uuid" not in row


def test_a_volume(sample_image):
    [row] = query("stats", sample_image)
    assert row["heads"] + row["snapshots"] == row["subvolumes"] == 6
    assert row["catalog_bytes"] > 0


def test_the_table_has_a_line_for_each_field(database):
    lines = run("backref-query", "stats", database).stdout.splitlines()
    assert len(lines) == len(query("stats", database)[0])
    assert ["heads", "2"] in [line.split() for line in lines]
