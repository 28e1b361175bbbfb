"""`usage`: subvolumes against the kernel's qgroups, and paths across snapshots."""

import os
from collections import defaultdict
from pathlib import PurePath

import pytest
from harness import KIB, MIB, query, refusal, run, scratch_volume, shell

PROGRAM = "backref-query"


def by_path(rows):
    return {row["path"]: (row["size"], row["exclusive"], row["snapshots_only"]) for row in rows}


def test_it_equals_qgroups_with_quotas_off(aged):
    rows = aged.query("usage")
    shell("btrfs", "quota", "enable", aged.top)
    shell("btrfs", "quota", "rescan", "-W", aged.top)
    listing = shell("btrfs", "qgroup", "show", "--raw", "--sync", aged.top).splitlines()[2:]
    assert [[f"0/{r['subvolume']}", str(r["referenced"]), str(r["exclusive"])] for r in rows] == [
        line.split()[:3] for line in listing
    ]


@pytest.mark.root
def test_raw_sizes_count_copies_and_parity():
    with scratch_volume(device_count=3, mkfs=["-d", "raid5", "-m", "raid1c3"]) as volume:
        volume.write("file", bytes(2 * MIB))
        volume.commit()
        [row] = volume.query("usage")
        [file] = volume.query("usage", "--files")
        [holder] = volume.query("reclaim", "--path", "file")
    assert file["raw_size"] == holder["raw_held"] == 3 * MIB
    assert row["referenced_data"] == 2 * MIB
    assert row["raw_referenced"] == 3 * MIB + 3 * row["referenced_metadata"]


def test_a_database_answers_alone_and_a_foreign_one_is_refused(sample_image, database):
    [made] = query("index", sample_image)
    assert query("usage", made["database"]) == query("usage", sample_image)
    assert "not that of a btrfs volume" in refusal(PROGRAM, "usage", database)


def test_files_rank_all_versions_and_deleted_ones(sample_image):
    rows = query("usage", sample_image, "--files")
    assert [row["size"] for row in rows] == sorted((row["size"] for row in rows), reverse=True)
    sizes = by_path(rows)
    assert sizes["home/downloads/installer.iso"] == (12 * MIB, 12 * MIB, 12 * MIB)
    assert sizes["home/machines/disk.img"] == (15 * MIB, 15 * MIB, 0)
    assert sizes["experiment/machines/disk.img"] == (2 * MIB, 2 * MIB, 0)
    assert [row["path"] for row in rows if row["deleted"]] == ["home/downloads/installer.iso"]
    # The two reflinked reports count once in their directory, and are exclusive only to it.
    assert sizes["home/documents/report.pdf"] == (MIB, 0, 0)
    documents = MIB + 48 * KIB + 4 * MIB + 3840 * KIB
    assert sizes["home/documents"] == (documents, documents, 0)


def test_the_subvolumes_that_hold_most(sample_image):
    rows = query("usage", sample_image, "--sort", "exclusive", "--limit", 2)
    assert [row["subvolume_path"] for row in rows] == ["home", "experiment"]


def test_the_limit_says_what_it_left_out(sample_image):
    every = query("usage", sample_image, "--files")
    assert query("usage", sample_image, "--files", "--limit", 2) == every[:2]
    table = run(PROGRAM, "usage", sample_image, "--files", "--limit", 2).stdout
    assert f"{len(every) - 2} more" in table


def test_a_path_sums_files_that_replaced_each_other(volume):
    live = volume.create_subvolume("live")
    for number in range(3):
        volume.write("live/new", bytes(8 * KIB)).rename(live / "saved")
        volume.write("live/emptied", bytes(4 * KIB))
        volume.snapshot(live, f"s{number}")
    os.truncate(live / "emptied", 0)
    rows = volume.query("usage", "--files", "--sync")
    assert by_path(rows)["live/saved"] == (24 * KIB, 24 * KIB, 16 * KIB)
    assert by_path(rows)["live/emptied"] == (12 * KIB, 12 * KIB, 12 * KIB)
    assert not any(row["deleted"] for row in rows)


def test_a_thinned_chain_of_snapshots_stands_under_one_pattern(volume):
    origin = volume.create_subvolume("origin")
    for number in range(300):
        volume.write(origin / f"{number:0200}", b"x")
    for name in "abc":
        volume.write(origin / "file", bytes(8 * KIB))
        volume.snapshot(origin, name)
        origin = volume.snapshot(name, f"after-{name}", writable=True)
    volume.delete_subvolumes("origin", "after-a", "after-b", "after-c")
    assert by_path(volume.query("usage", "--files"))["*/file"] == (24 * KIB, 24 * KIB, 16 * KIB)


def test_a_file_that_has_moved_stands_under_its_new_name(volume):
    live = volume.create_subvolume("live")
    for name in ("film", "trailer", "copied"):
        volume.write(f"live/Videos/{name}", bytes(8 * KIB))
    volume.snapshot(live, "s1")
    (live / "Videos/trailer").unlink()
    volume.reflink("live/Videos/copied", "live/copy")
    (live / "Videos/copied").unlink()
    (live / "archive").mkdir()
    (live / "Videos").rename(live / "archive/Movies")
    volume.write("live/archive/Movies/film", bytes(8 * KIB))
    rows = volume.query("usage", "--files")
    assert {row["path"]: (row["size"], row["snapshots_only"], row["deleted"]) for row in rows} == {
        "live": (32 * KIB, 16 * KIB, None),
        "live/archive": (32 * KIB, 16 * KIB, None),
        "live/archive/Movies": (32 * KIB, 16 * KIB, None),
        "live/archive/Movies/film": (16 * KIB, 8 * KIB, False),
        "live/archive/Movies/trailer": (8 * KIB, 8 * KIB, True),
        "live/archive/Movies/copied": (8 * KIB, 0, True),
        "live/copy": (8 * KIB, 0, False),
    }


def test_a_small_file_counts_once_for_each_write_of_it(volume):
    for name in "ab":
        volume.write(volume.create_subvolume(name) / "note", b"x" * 100)
    for number in range(3):
        volume.snapshot("a", f"s{number}")
        volume.write(f"a/other{number}", b"")
    clones = [volume.snapshot("a", name, writable=True) for name in "cd"]
    for clone in clones:
        volume.write(clone / "own", b"x" * 10)
    volume.write("a/note", b"y" * 200)
    assert by_path(row for row in volume.query("usage", "--files") if row["kind"] == "file") == {
        "a/note": (300, 300, 0),
        "b/note": (100, 100, 0),
        "c/own": (10, 10, 0),
        "d/own": (10, 10, 0),
    }


def test_a_source_below_the_mount_point_limits_the_ranking(volume):
    home = volume.create_subvolume("home")
    volume.write(home / "photos/one", bytes(8 * KIB))
    volume.write(home / "mail", bytes(MIB))
    (volume.top / "snapshots").mkdir()
    volume.snapshot(home, "snapshots/1")
    volume.snapshot(home, "clone", writable=True)

    def listed(source):
        return [row["path"] for row in query("usage", volume.top / source, "--files")]

    assert listed("home/photos") == ["home/photos", "home/photos/one"]
    assert listed("home/mail") == ["home/mail"]
    assert listed("clone/photos") == ["clone/photos", "clone/photos/one"]
    assert listed("snapshots")[:3] == ["snapshots", "snapshots/*", "snapshots/*/mail"]
    assert (
        "Files in home/photos hold 8.00 KiB"
        in run(PROGRAM, "usage", home / "photos", "--files").stdout
    )


def test_the_ranking_equals_a_count_over_all_owners(aged):
    """Nothing is renamed here, so an owner's own path is the one that it stands under."""
    extents = {}
    for row in aged.query("owners", "0+1E", "--whole-extent", "--all-names"):
        if row["kind"] == "data" and row["path"] != "own":
            paths, holders = extents.setdefault(
                (row["extent"], row["extent_length"]), (set(), set())
            )
            paths.add(PurePath("live", row["path"]))
            holders.add(row["subvolume_path"])
    wanted = defaultdict(lambda: [0, 0, 0])
    for (_, length), (paths, holders) in extents.items():
        for node in {each for path in paths for each in (path, *path.parents[:-1])}:
            wanted[str(node)][0] += length
            wanted[str(node)][1] += length * all(path.is_relative_to(node) for path in paths)
            wanted[str(node)][2] += length * holders.isdisjoint({"live", "clone"})
    given = by_path(aged.query("usage", "--files"))
    small = {path for path, (size, _, _) in given.items() if size % (4 * KIB)}
    assert len(wanted.keys() - small) > 100
    for path in wanted.keys() - small:
        assert given[path] == tuple(wanted[path]), path


def test_shares_add_up_and_a_depth_or_an_order_only_chooses_rows(aged):
    rows = aged.query("usage", "--files")
    below = defaultdict(int)
    for row in rows:
        below[str(PurePath(row["path"]).parent)] += row["share"]
    assert all(row["share"] == below[row["path"]] for row in rows if row["kind"] == "directory")
    assert all(row["exclusive"] <= row["share"] <= row["size"] for row in rows)
    assert any(row["exclusive"] < row["share"] < row["size"] for row in rows)

    level = aged.query("usage", "live", "--files", "--depth", 1, "--sort", "path")
    wanted = [row for row in rows if row["path"].startswith("live") and row["path"].count("/") < 2]
    assert level == sorted(wanted, key=lambda row: row["path"])
    for field in ("share", "exclusive", "snapshots_only"):
        top = aged.query("usage", "--files", "--sort", field, "--limit", 9)
        assert [row[field] for row in top] == sorted((r[field] for r in rows), reverse=True)[:9]


def test_threads_that_share_many_snapshots_count_each_file_once(volume, rng):
    live = volume.create_subvolume("live")
    wanted = defaultdict(int)
    files = [f"live/{number % 7}/{number}" for number in range(600)]

    def rewrite(path):
        size = rng.choice([100, 8 * KIB])
        (volume.top / path).unlink(missing_ok=True)
        volume.write(path, rng.randbytes(size))
        wanted[path] += size

    for number in range(7):
        (live / str(number)).mkdir()
    for path in files:
        rewrite(path)
    for number in range(140):
        volume.snapshot(live, f"s{number}")
        for path in rng.sample(files, 3):
            rewrite(path)
    rows = volume.query("usage", "--files", "--limit", 0)
    assert {row["path"]: row["size"] for row in rows if row["kind"] == "file"} == wanted


def test_a_small_file_counts_once_in_a_clone_whose_origin_is_gone(volume):
    first = volume.snapshot(volume.create_subvolume("base"), "first", writable=True)
    volume.commit()
    for number in range(300):
        volume.write(first / str(number), bytes(1000))
    second = volume.snapshot(volume.snapshot(first, "origin"), "second", writable=True)
    volume.delete_subvolumes("origin")
    for clone in (first, second):
        for number in range(70):
            volume.snapshot(clone, f"{clone.name}.{number}")
    rows = volume.query("usage", "--files", "--limit", 0)
    assert [row["size"] for row in rows if row["kind"] == "file"] == [1000] * 300


def test_a_directory_of_snapshots_needs_no_glob(volume):
    for host in ("ant", "bee"):
        volume.create_subvolume(host)
        (volume.top / "backups" / host).mkdir(parents=True)
        for day in (1, 2):
            volume.write(f"{host}/file{day}", bytes(day * MIB))
            volume.snapshot(host, f"backups/{host}/home.2026010{day}")
    volume.delete_subvolumes("ant", "bee")
    inside = ["backups/ant/home.20260101", "backups/ant/home.20260102"]
    assert [row["subvolume_path"] for row in volume.query("usage", "backups/ant")] == inside
    [freed] = volume.query("reclaim", volume.top / "backups/ant")
    assert [freed] == volume.query("reclaim", *inside) and freed["data"] == 3 * MIB
    assert "3.00 MiB of data" in run(PROGRAM, "usage", volume.top, "backups/ant").stdout


def test_a_backup_keeps_its_path_from_night_to_night(volume):
    (volume.top / "backups").mkdir()
    volume.create_subvolume("home")
    for day in (1, 2, 3):
        volume.write("home/file", bytes(8 * KIB))
        volume.snapshot("home", f"home.2026010{day}")
        parent = ["-p", volume.top / f"home.2026010{day - 1}"] if day > 1 else []
        stream = volume.db.with_name("stream")
        shell("btrfs", "send", *parent, "-f", stream, volume.top / f"home.2026010{day}")
        shell("btrfs", "receive", "-f", stream, volume.top / "backups")
        rows = volume.query("usage", "backups/home.*", "--files")
        assert by_path(rows)["backups/home.*/file"][0] == day * 8 * KIB
