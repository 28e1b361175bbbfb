"""`diff`: against the two mounted trees, and how the two are chosen."""

import os
import stat
from collections import defaultdict
from pathlib import PurePath

import pytest
from btrfs_truth import data_references
from harness import KIB, MIB, query, refusal, run, shell, subvolume_id

PROGRAM = "backref-query"
HISTORIES = 2 * int(os.environ.get("BACKLOG_SCALE", "1"))


def changes(rows):
    return {
        row["path"]: (row["change"], row["old_path"], row["added"], row["removed"])
        for row in rows
        if row["kind"] == "file"
    }


def listing(subvolume):
    paths = sorted(subvolume.rglob("*"))
    return [path for path in paths if path.is_dir()], [path for path in paths if path.is_file()]


def change_at_random(volume, subvolume, rng, steps):
    """Every write is of whole blocks and new bytes, so what is written to always differs."""
    for _ in range(steps):
        folders, files = listing(subvolume)
        fresh = rng.choice([subvolume, *folders]) / f"name{rng.randrange(40)}"
        data, roll = rng.randbytes(4 * KIB * rng.randint(1, 4)), rng.random()
        if not files or roll < 0.25:
            if not fresh.exists():
                fresh.write_bytes(data)
        elif roll < 0.35:
            if not fresh.exists():
                fresh.mkdir()
        elif roll < 0.55:
            volume.write(rng.choice(files), data, 4 * KIB * rng.randrange(6))
        elif roll < 0.62:  # As an editor saves.
            volume.write(subvolume / "saving", data).rename(rng.choice(files))
        elif roll < 0.72:
            rng.choice(files).unlink()
        elif fresh.exists():
            if fresh.is_dir() and roll > 0.9:
                shell("rm", "-r", fresh)
        elif roll < 0.82:
            rng.choice(files).rename(fresh)
        elif roll < 0.87:
            volume.reflink(rng.choice(files), fresh)
        elif roll < 0.92:
            os.link(rng.choice(files), fresh)
        elif folders and not fresh.is_relative_to(folder := rng.choice(folders)):
            folder.rename(fresh)


def contents(subvolume):
    return {str(path.relative_to(subvolume)): path.read_bytes() for path in listing(subvolume)[1]}


def assert_rows_turn_one_into_the_other(rows, old, new):
    before, after = contents(old), contents(new)
    moved = {row["old_path"]: row["path"] for row in rows if row["kind"] == "directory"}

    def carried(path):
        parent = str(PurePath(path).parent)
        folder = moved.get(parent) or (carried(parent) if parent != "." else "")
        return os.path.join(folder, PurePath(path).name)

    files = changes(rows)
    sources = {old_path for _, old_path, *_ in files.values()}
    result = {carried(path): data for path, data in before.items() if path not in sources}
    for path, (change, old_path, *_) in files.items():
        earlier = before[old_path] if old_path else result.get(path)
        if change == "removed":
            assert earlier is not None and path not in after, path
            result.pop(path, None)
        else:
            assert (earlier is None) == (change == "added"), path
            assert (earlier == after[path]) == (change == "renamed"), path
            result[path] = after[path]
    assert result == after


@pytest.mark.parametrize("history", range(HISTORIES))
def test_it_equals_a_comparison_of_the_mounted_trees(volume, rng, history):
    rng.seed(rng.random() + history)
    live = volume.create_subvolume("live")
    versions = []
    for number, steps in enumerate([150, 3, 30, 100]):
        change_at_random(volume, live, rng, steps)
        versions.append(volume.snapshot(live, f"s{number}"))
    versions += [live, volume.snapshot("s1", "clone", writable=True)]
    for subvolume in versions[-2:]:
        change_at_random(volume, subvolume, rng, 30)
    volume.commit()
    extents = defaultdict(lambda: defaultdict(set))
    for subvolume, inode, _, start, length, _ in data_references(volume.devices[0]):
        extents[subvolume][inode].add((start, length))
    held = {each: extents[subvolume_id(each)] for each in versions}

    for old, new in [(old, new) for old in versions for new in versions]:
        rows = volume.query("diff", old, new)
        assert_rows_turn_one_into_the_other(rows, old, new)
        in_old, in_new = (set().union(*held[each].values()) for each in (old, new))
        for path, (change, _, added, _) in changes(rows).items():
            own = set() if change == "removed" else held[new][(new / path).stat().st_ino]
            assert added == sum(length for _, length in own - in_old), path
        sizes = [row["added"] + row["removed"] for row in rows]
        assert sizes == sorted(sizes, reverse=True)
        assert bool(rows) == (old != new)


@pytest.fixture
def home(volume):
    """Since the snapshot `s2`, the log has grown and a note is gone. Since `s1`, a film came."""
    home = volume.create_subvolume("home")
    volume.write(home / "var/log/old", bytes(8 * KIB))
    volume.write(home / "note", b"x" * 100)
    volume.snapshot(home, "s1")
    volume.write(home / "film", bytes(MIB))
    volume.snapshot(home, "s2")
    volume.write(home / "var/log/old", bytes(12 * KIB), 8 * KIB)
    (home / "note").unlink()
    return home


def test_one_subvolume_is_compared_with_its_last_snapshot(volume, home):
    wanted = {"var/log/old": ("modified", None, 12 * KIB, 0), "note": ("removed", None, 0, 100)}
    assert changes(volume.query("diff", home)) == changes(query("diff", home)) == wanted
    assert changes(volume.query("diff", "s2")) == {"film": ("added", None, MIB, 0)}
    assert "no earlier snapshot" in refusal(PROGRAM, "diff", volume.top, "s1")
    assert "the oldest is s1" in refusal(PROGRAM, "diff", home, "--since", "1d")
    assert changes(query("diff", home, "--since", "2999-01-01")) == wanted
    assert "takes the place" in refusal(PROGRAM, "diff", home, home, "s1", "--since", "1d")
    [created] = [row["created"] for row in volume.query("usage", "s2")]
    assert changes(query("diff", home, "--since", created)) == wanted


def test_a_directory_of_snapshots_is_refused_with_its_newest(sample_image):
    said = refusal("backref-query", "diff", sample_image, "snapshots")
    assert "such as snapshots/wednesday" in said


def test_two_paths_alone_are_the_two_subvolumes(volume, home):
    (volume.top / "snapper/7").mkdir(parents=True)
    volume.snapshot("s1", "snapper/7/snapshot")
    wanted = volume.query("diff", "s1", home)
    assert query("diff", volume.top / "s1", home) == wanted
    assert query("diff", volume.top / "snapper/7", home) == wanted
    assert query("diff", home, home / "note") == wanted[-1:]
    inner = volume.snapshot("s1", home / "inner")
    assert query("diff", home, inner) == volume.query("diff", home, inner)
    assert "mount point first" in refusal(
        PROGRAM, "diff", volume.top / "s1", volume.top / "s2", "var"
    )


def test_a_special_file_that_was_replaced_is_modified(volume, home):
    os.mkfifo(home / "special")
    volume.snapshot(home, "s3")
    (home / "special").unlink()
    os.mknod(home / "special", stat.S_IFSOCK)
    assert changes(volume.query("diff", home)) == {"special": ("modified", None, 0, 0)}


def test_a_new_subvolume_inside_is_named(volume, home):
    volume.commit()
    volume.write(volume.create_subvolume(home / "project") / "large", bytes(MIB))
    assert "new subvolumes of their own: home/project." in run(PROGRAM, "diff", home).stdout


def test_directories_sum_their_files_and_a_path_or_a_depth_limits_them(volume, home):
    def listed(*arguments):
        return [(row["path"], row["added"]) for row in volume.query("diff", *arguments)]

    grown = [(path, 12 * KIB) for path in ("var", "var/log", "var/log/old")]
    assert listed("s1", home) == [("film", MIB), *grown, ("note", 0)]
    assert listed("s1", home, "--depth", 1) == [("film", MIB), grown[0], ("note", 0)]
    assert listed("s1", home, "--sort", "removed")[0] == ("note", 0)
    assert listed("s1", home, "var/log") == listed(home / "var/log") == grown[1:]
    assert "neither subvolume has" in refusal(PROGRAM, "diff", volume.top, "s1", home, "nothing")
    table = run(PROGRAM, "diff", volume.top, "s1", home).stdout
    assert "1 added, 1 removed, 1 modified, 0 renamed" in table


def test_a_received_backup_differs_from_the_one_before_as_its_source_does(volume, home):
    (volume.top / "backups").mkdir()
    (home / "film").rename(home / "var/film")
    volume.snapshot(home, "s3")
    for parent, name in [([], "s2"), (["-p", volume.top / "s2"], "s3")]:
        stream = volume.db.with_name("stream")
        shell("btrfs", "send", *parent, "-f", stream, volume.top / name)
        shell("btrfs", "receive", "-f", stream, volume.top / "backups")
    wanted = changes(volume.query("diff", "s2", "s3"))
    assert wanted["var/film"] == ("renamed", "film", 0, 0)
    assert changes(volume.query("diff", "backups/s3")) == wanted


def test_unrelated_subvolumes_meet_by_path(volume):
    for name, files in [("a", ["both", "left"]), ("b", ["right", "both"])]:
        volume.create_subvolume(name)
        for file in files:
            volume.write(f"{name}/{file}", bytes(8 * KIB))
    volume.reflink("a/both", "a/copied")
    volume.reflink("a/both", "b/copied")
    assert changes(volume.query("diff", "a", "b")) == {
        "both": ("modified", None, 8 * KIB, 0),
        "left": ("removed", None, 0, 8 * KIB),
        "right": ("added", None, 8 * KIB, 0),
    }
