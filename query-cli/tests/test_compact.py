"""`compact`: the index shrinks, and answers stay."""

from harness import query


def test_a_database_loses_what_nothing_holds(replay):
    blocks = range(1, 5000)
    database = replay(
        "".join(f"add 0 {n * n} 1 {n} 0\n" for n in blocks)
        + "cp\n"
        + "".join(f"remove 0 {n * n} 1 {n} 0\n" for n in blocks[10:])
    )
    before = query("owners", database, "0+1E")
    [row] = query("compact", database)
    assert (row["young_runs"], row["from_records"], row["to_records"]) == (0, 10, 0)
    assert row["bytes_after"] < row["bytes_before"]
    assert len(before) == 10 and query("owners", database, "0+1E") == before


def test_a_volume_answers_the_same(sample_image):
    before = query("owners", sample_image, "0+1E")
    assert query("compact", sample_image)[0]["young_runs"] == 0
    assert query("owners", sample_image, "0+1E") == before
