"""`owners`: its rows in every format, lists of ranges, kernel logs, and awkward names."""

import csv
import io
import json
import os

import pytest
from harness import KIB, MIB, query, refusal, run

PROGRAM = "backref-query"
REPORT = 13631488  # Where documents/report.pdf begins in the sample volume.


def pick(rows, *fields):
    return sorted((tuple(row[field] for field in fields) for row in rows), key=repr)


def test_rows_on_a_database(database):
    common = {"extent": 100, "extent_length": 10, "inode": 7, "offset": 3, "length": 2}
    assert query("owners", database, "103+2") == [
        {**common, "line": 0, "version": 1},
        {**common, "line": 1, "version": None},
    ]


def test_every_format_gives_the_same_rows(database):
    def output(name):
        return run(PROGRAM, "owners", database, "0..1k", "--format", name).stdout

    rows = query("owners", database, "0..1k")
    assert len(rows) == 3
    assert json.loads(output("json")) == rows
    as_text = [{k: "" if v is None else str(v) for k, v in row.items()} for row in rows]
    assert list(csv.DictReader(io.StringIO(output("csv")))) == as_text
    assert output("table") == (
        "EXTENT  EXTENT LENGTH  INODE  OFFSET  LENGTH  LINE@VERSION\n"
        "   100             10      7       0      10  0@1, 1@head\n"
        "   200              4      8      16       4  0@head\n"
    )


def test_a_table_folds_snapshots_unless_told_to_expand(replay):
    database = replay("add 0 5 1 1 0\n" + "cp\nsnapshot 0\n" * 40)
    folded = run(PROGRAM, "owners", database, 5).stdout.splitlines()
    assert len(folded) == 2 and folded[1].endswith("0@1, 0@2, 0@3 ... 0@head (41 in all)")
    assert len(run(PROGRAM, "owners", database, 5, "--expand").stdout.splitlines()) == 42


@pytest.mark.parametrize(("name", "printed"), [("table", ""), ("jsonl", ""), ("json", "[]\n")])
def test_no_owner_exits_1_and_says_why(database, name, printed):
    result = run(PROGRAM, "owners", database, 110, "--format", name, ok=(1,))
    assert result.stdout == printed
    assert "110 has no owner: it is free" in result.stderr


def test_unowned_ranges_among_others_are_named(database):
    result = run(PROGRAM, "owners", database, 100, *range(300, 330))
    assert "300 has no owner" in result.stderr
    assert "30 of the 31 ranges have no owner" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "no address is given"),
        (["12x"], "'12x' is not a number"),
        (["-5"], "'-5' is not a number"),
        (["9..3"], "empty range"),
        (["16E"], "too large"),
        (["--physical", "4096"], "DEVID:RANGE"),
        (["--physical", "/dev/sda:4096"], "DEVID:RANGE"),
        (["--physical", "1:4096"], "knows no devices"),
        (["--from-file", "absent.txt"], "cannot read absent.txt"),
        (["--from-file", "/dev/null"], "has no range"),
    ],
)
def test_bad_ranges(database, arguments, cause):
    assert cause in refusal(PROGRAM, "owners", database, *arguments)


@pytest.mark.parametrize(
    "listing",
    [
        b"100\n200+2\n",
        b"\xef\xbb\xbf# from a scrub\r\n\r\n  0X64  # the first\r\n200 .. 202",
        "100\r\n200+2\r\n".encode("utf-16"),
    ],
)
def test_untidy_lists_read_as_clean_ones(database, listing):
    wanted = query("owners", database, 100, "200+2")
    assert query("owners", database, "--from-file", "-", stdin=listing) == wanted


def test_a_bad_line_is_named_by_its_number(database):
    message = refusal(PROGRAM, "owners", database, "--from-file", "-", stdin="100\n\n2oo\n")
    assert "standard input, line 3: '2oo' is not a number" in message


def test_snapshots_a_clone_and_a_reflink_in_the_sample(sample_image):
    rows = query("owners", sample_image, f"{REPORT + 4 * KIB}+4K")
    snapshots = ["snapshots/tuesday", "snapshots/wednesday"]
    assert pick(rows, "path", "subvolume_path") == sorted(
        [("documents/report.pdf", name) for name in ["home", "snapshots/monday", *snapshots]]
        + [("documents/report-copy.pdf", name) for name in ["home", "experiment", *snapshots]]
    )
    fields = ("kind", "address", "extent", "extent_length", "offset", "length")
    assert set(pick(rows, *fields)) == {("data", REPORT + 4 * KIB, REPORT, MIB, 4 * KIB, 4 * KIB)}


def test_whole_extent_adds_the_clone_that_overwrote_the_range(sample_image):
    rows = query("owners", sample_image, REPORT, "--whole-extent")
    unused = [row for row in rows if row["length"] == 0]
    assert pick(unused, "path", "subvolume_path") == [("documents/report.pdf", "experiment")]


def test_the_table_folds_snapshots_that_agree(sample_image):
    lines = run(PROGRAM, "owners", sample_image, REPORT).stdout.splitlines()
    assert len(lines) == 3
    assert lines[1].endswith("home, 3 snapshots (snapshots/monday ... snapshots/wednesday)")


def test_tree_blocks_and_what_btrfs_keeps_for_itself(sample_image):
    rows = query("owners", sample_image, "0+1E")
    assert {row["kind"] for row in rows} == {"data", "metadata", "internal"}
    assert all(("tree" in row) == ("subvolume" not in row) for row in rows)
    assert "" in {row["subvolume_path"] for row in rows if row["kind"] == "metadata"}
    [superblock] = query("owners", sample_image, "--physical", "1:64K")
    assert (superblock["devid"], superblock["tree"]) == (1, "superblock")
    assert "chunk" in run(PROGRAM, "owners", sample_image, "1P", ok=(1,)).stderr


NAMES = [b"\x1b[31m", b"new\nline", b"\xff\xfe", b'=1+1,"q"', b" @sum", b"\xc2\x9b", "é漢".encode()]


def exact_name(row, field):
    return bytes.fromhex(row[f"{field}_hex"]) if row.get(f"{field}_hex") else row[field].encode()


def test_awkward_names_are_exact_and_harmless_in_every_format(volume):
    subvolume = volume.create_subvolume(os.fsdecode(b"-\xfe\x07"))
    for name in NAMES:
        volume.write(subvolume / os.fsdecode(name), bytes(8 * KIB))
    volume.commit()
    output = {
        name: run(PROGRAM, "owners", volume.top, "0+1E", "--db", volume.db, "--format", name).stdout
        for name in ("table", "json", "csv")
    }
    assert all(text.replace("\n", "").isprintable() for text in output.values())
    assert "new\\nline" in output["table"]
    cells = list(csv.DictReader(io.StringIO(output["csv"])))
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for r in cells for cell in r.values())
    for rows in (json.loads(output["json"]), cells):
        data = [row for row in rows if row["kind"] == "data"]
        assert sorted(exact_name(row, "path") for row in data) == sorted(NAMES)
        assert {exact_name(row, "subvolume_path") for row in data} == {b"-\xfe\x07"}


def test_hard_links_and_an_unlinked_file(volume):
    os.link(volume.write("one", bytes(8 * KIB)), volume.top / "two")
    with open(volume.write("gone", bytes(8 * KIB)), "rb"):
        volume.commit()
        (volume.top / "gone").unlink()
        rows = volume.query("owners", "0+1E", "--all-names", "--sync")
    assert {row["path"] for row in rows if row["kind"] == "data"} == {"one", "two", None}
    rows = volume.query("owners", "0+1E", "--no-refresh")
    assert len([row for row in rows if row["kind"] == "data"]) == 2


def test_folded_rows_have_the_same_owners(sample_image, database):
    def without(row, *fields):
        return sorted((key, value) for key, value in row.items() if key not in fields)

    plain = query("owners", sample_image, "0+1E")
    folded = query("owners", sample_image, "0+1E", "--fold")
    assert len(folded) < len(plain)
    assert [
        (each, without(row, "subvolumes")) for row in folded for each in row.get("subvolumes", [0])
    ] == [(row.get("subvolume", 0), without(row, "subvolume", "subvolume_path")) for row in plain]
    text = run("backref-query", "owners", sample_image, "0+1E", "--fold", "--format", "csv").stdout
    assert [line.rpartition(",")[2] for line in text.splitlines()[1:]] == [
        " ".join(map(str, row.get("subvolumes", []))) for row in folded
    ]
    assert "contradict" in refusal("backref-query", "owners", sample_image, 1, "--fold", "--expand")
    assert "lists subvolumes" in refusal("backref-query", "owners", database, 100, "--fold")


def test_a_length_lengthens_the_short_ranges(database):
    asked = query("owners", database, 100, "200+3", 2**64 - 2, "--length", 2)
    assert asked == query("owners", database, "100+2", "200+3") != []
    assert "at least 1" in refusal("backref-query", "owners", database, 100, "--length", 0)
