"""fsim replay: what each event does, and that a refused log changes nothing."""

import json
from pathlib import Path

import pytest
from harness import query, refusal, run

START = "add 0 100 8 257 0\ncp\nsnapshot 0\nclone 1 0 1\ncp\n"


@pytest.fixture
def db(tmp_path: Path) -> Path:
    return tmp_path / "index"


def replay(db: Path, log: str | bytes, *options: str) -> dict:
    arguments = ("replay", "--events", "-", "--db", db, "--format", "json", *options)
    return json.loads(run("fsim", *arguments, stdin=log).stdout)


def refused(db: Path, log: str) -> str:
    return refusal("fsim", "replay", "--events", "-", "--db", db, stdin=log)


def owners(db: Path) -> set[tuple]:
    rows = query("owners", db, "0+1M", ok=(0, 1))
    return {(row["extent"], row["line"], row["version"], row["inode"]) for row in rows}


def files(db: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in db.iterdir()}


def test_every_event(db: Path) -> None:
    assert replay(db, START) == {"events": 5, "checkpoints": 2, "last_checkpoint": 2}
    assert owners(db) == {(100, 0, 1, 257), (100, 0, None, 257), (100, 1, None, 257)}

    replay(db, "remove 1 100 8 257 0\nadd 1 200 8 258 0\nmove 100 8 300\ncp\nsnapshot 1\n")
    clone = {(200, 1, 3, 258), (200, 1, None, 258)}
    assert owners(db) == {(300, 0, 1, 257), (300, 0, None, 257), *clone}

    replay(db, "drop-snapshot 0 1\ndrop-line 1\ncompact\n")
    assert owners(db) == {(300, 0, None, 257), (200, 1, 3, 258)}


def test_compact_within_a_checkpoint_does_not_close_it(db: Path) -> None:
    log = "add 0 1 1 1 0\ncompact\nadd 0 2 1 1 1\ncp\nsnapshot 0\ndrop-line 0\n"
    assert replay(db, log)["last_checkpoint"] == 2
    assert owners(db) == {(1, 0, 1, 1), (2, 0, 1, 1)}
    assert query("stats", db)[0]["young_runs"] == 0


def test_empty_checkpoints_count_and_an_empty_log_adds_none(db: Path) -> None:
    assert replay(db, "cp\ncp\ncp\n")["last_checkpoint"] == 3
    assert replay(db, "# nothing\n\n")["last_checkpoint"] == 3


def test_order_within_a_checkpoint_does_not_matter(db: Path) -> None:
    replay(db, "remove 0 5 1 1 0\nadd 0 5 1 1 0\nadd 0 6 1 1 1\n")
    assert owners(db) == {(6, 0, None, 1)}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_log_as_an_editor_saves_it(db: Path, encoding: str) -> None:
    replay(db, "  ADD\t0 0x64  8 257 0 # first\r\n\r\nadd 0 1k 8 258 0".encode(encoding))
    assert owners(db) == {(100, 0, None, 257), (1024, 0, None, 258)}


@pytest.mark.parametrize(
    ("event", "cause"),
    [
        ("ad 0 1 1 1 0", "'ad' is not an event"),
        ("add 0 1 1 1", "add LINE START LENGTH INODE OFFSET"),
        ("cp 3", "takes 0 numbers"),
        ("add 0 -1 1 1 0", "'-1' is not a number"),
        ("add 0 1 0 1 0", "LENGTH must be at least 1"),
        ("add 0 0xffffffffffffffff 1 1 0", "START + LENGTH"),
        ("add 0 1 2 1 0xffffffffffffffff", "OFFSET + LENGTH"),
        ("add 0 18446744073709551616 1 1 0", "too large"),
        ("move 1 2 0xffffffffffffffff", "TARGET + LENGTH"),
        ("add 9 1 1 1 0", "no head of line 9"),
        ("drop-line 9", "no head of line 9"),
        ("snapshot 0", "already keeps version 3"),
        ("clone 1 0 1", "line 1 still has"),
        ("clone 2 0 2", "no snapshot with version 2"),
        ("drop-snapshot 0 0xffffffffffffffff", "no snapshot"),
        pytest.param("x" * 70000, "", id="long"),
    ],
)
def test_a_bad_event_changes_nothing(db: Path, event: str, cause: str) -> None:
    replay(db, START)
    before = files(db)
    message = refused(db, f"add 0 500 1 300 0\ncp\nsnapshot 0\n{event}\ncp\n")
    assert "line 4" in message and cause in message
    assert files(db) == before


def test_a_refused_log_creates_no_index(db: Path) -> None:
    assert "line 2: there is no version to keep yet" in refused(db, "add 0 1 1 1 0\nsnapshot 0\n")
    assert not db.exists()


@pytest.mark.parametrize(
    "event",
    ["move 100 8 496", "move 104 8 900", "remove 0 100 8 999 0", "remove 1 500 1 300 0"],
)
def test_what_only_the_index_can_refuse_keeps_the_last_cp(db: Path, event: str) -> None:
    replay(db, START)
    expected = owners(db) | {(500, 0, None, 300)}
    log = f"add 0 500 1 300 0\ncp\nadd 0 600 1 301 0\nsnapshot 1\n{event}\nadd 0 7 1 7 0\ncp\n"
    message = refused(db, log)
    assert "line 5:" in message
    assert "stands at checkpoint 3, with the log applied through line 2" in message
    assert owners(db) == expected


def test_a_reference_cannot_be_removed_more_often_than_it_is_held(db: Path) -> None:
    add, remove = "add 0 100 10 1 0\n", "remove 0 100 10 1 0\n"
    assert "line 6:" in refused(db, f"{add * 2}cp\n{remove * 3}cp\n")
    replay(db, remove * 2)
    assert owners(db) == set()


def test_removals_can_be_trusted(db: Path) -> None:
    assert replay(db, "remove 0 1 1 1 0\n", "--trust-removals")["events"] == 1


def test_a_directory_of_other_files_is_left_alone(db: Path) -> None:
    db.mkdir()
    (db / "thesis.tex").write_text("precious")
    assert str(db) in refused(db, START)
    assert files(db) == {"thesis.tex": b"precious"}
