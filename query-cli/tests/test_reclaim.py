"""`reclaim`: its figures against real deletions, and what it proposes and spares."""

import pytest
from harness import KIB, MIB, query, refusal, run, shell, subvolume_id

PROGRAM = "backref-query"


def test_it_equals_what_deleting_frees(aged, rng):
    doomed = [f"s{number}" for number in rng.sample(range(8), 6)] + ["clone"]
    [freed] = aged.query("reclaim", *doomed)
    exclusive = [r["exclusive_data"] for r in aged.query("usage") if r["subvolume_path"] in doomed]
    before = aged.data_bytes()
    aged.delete_subvolumes(*doomed)
    assert freed["data"] == before - aged.data_bytes() > sum(exclusive)
    assert freed["raw_total"] == freed["data"] + 2 * freed["metadata"]


def test_a_subvolume_is_an_id_or_a_path_and_counts_once(aged):
    wanted = aged.query("reclaim", "s1")
    assert aged.query("reclaim", aged.top / "s1", subvolume_id(aged.top / "s1")) == wanted


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "one of"),
        (["home", "--need", "1M"], "one of"),
        (["snapshots/friday"], "snapshots/friday"),
        (["monday"], "from the top level, such as snapshots/monday"),
        (["9999"], "9999"),
        (["--need", "1GB"], "--need: '1GB' could mean"),
        (["--path", "home/never"], "home/never was not found"),
    ],
)
def test_bad_requests(sample_image, arguments, cause):
    assert cause in refusal(PROGRAM, "reclaim", sample_image, *arguments)


def test_need_takes_the_oldest_and_its_commands_free_that_much(aged):
    [three] = aged.query("reclaim", "s0", "s1", "s2")
    rows = aged.query("reclaim", "--need", three["total"])
    assert [row["subvolume_path"] for row in rows] == ["s0", "s1", "s2"]
    assert len(aged.query("reclaim", "--need", three["total"] + 1)) == 4
    before = aged.data_bytes()
    for row in rows:
        shell("sh", "-c", row["command"])
    aged.await_cleanup()
    assert before - aged.data_bytes() == rows[-1]["data"] == three["data"]


def test_a_need_that_cannot_be_met_exits_1_with_no_command(sample_image):
    result = run(PROGRAM, "reclaim", sample_image, "--need", "1G", ok=(1,))
    assert "cannot be freed" in result.stderr and "btrfs subvolume" not in result.stdout


def test_need_spares_what_is_in_use_or_irreplaceable(volume, tmp_path):
    volume.write(volume.create_subvolume("live") / "file", bytes(8 * KIB))
    for name in ("default", "mounted", "plain", "sent1", "sent2"):
        volume.snapshot("live", name)
    volume.snapshot("live", "parent", writable=True)
    volume.create_subvolume("parent/child")
    volume.create_subvolume("archive")
    for name in ("parent", "archive"):
        shell("btrfs", "property", "set", volume.top / name, "ro", "true")
    top, stream = volume.top, tmp_path / "stream"
    (top / "inbox").mkdir()
    for options in ([top / "sent1"], ["-p", top / "sent1", top / "sent2"]):
        shell("btrfs", "send", "-f", stream, *options)
        shell("btrfs", "receive", "-f", stream, top / "inbox")
    volume.snapshot("inbox/sent2", "copy of the newest received")
    shell("btrfs", "subvolume", "set-default", top / "default")
    (tmp_path / "mount point").mkdir()
    shell("mount", "-o", "subvol=mounted", volume.devices[0], tmp_path / "mount point")
    try:
        rows = volume.query("reclaim", "--need", "1T", "--sync", ok=(1,))
        [first] = query("reclaim", tmp_path / "mount point", "--need", 1, "--db", volume.db)
    finally:
        shell("umount", tmp_path / "mount point")
    assert [row["subvolume_path"] for row in rows] == ["plain", "sent1", "sent2", "inbox/sent1"]
    assert first["command"].endswith(f" {rows[0]['subvolume']} '{tmp_path}/mount point'")
    alone = run("backref-query", "reclaim", volume.db, "--need", 1)
    assert "run this on the mount point before deleting" in alone.stderr


def test_need_spares_a_default_that_is_not_committed_yet(volume):
    volume.write(volume.create_subvolume("live") / "file", bytes(8 * KIB))
    for name in ("first", "second"):
        volume.snapshot("live", name)
    volume.commit()
    shell("btrfs", "subvolume", "set-default", volume.top / "first")
    rows = volume.query("reclaim", "--need", "1T", ok=(1,))
    assert [row["subvolume_path"] for row in rows] == ["second"]


def test_path_names_the_snapshots_that_hold_a_deleted_file(sample_image):
    for path in ("home/downloads", "snapshots/wednesday/downloads/installer.iso"):
        rows = query("reclaim", sample_image, "--path", path)
        assert [(row["subvolume_path"], row["held"], row["spared"]) for row in rows] == [
            ("snapshots/monday", 12 * MIB, None),
            ("snapshots/tuesday", 12 * MIB, None),
        ]


def test_path_follows_the_extents_under_other_names(volume):
    live = volume.create_subvolume("live")
    volume.snapshot(live, "before")
    volume.write("live/folder/big", bytes(MIB))
    volume.snapshot(live, "named")
    (live / "folder").rename(live / "moved")
    volume.snapshot(live, "renamed")
    rows = volume.query("reclaim", "--path", live / "folder/big")
    assert [(row["subvolume_path"], row["spared"], row["command"] is None) for row in rows] == [
        ("live", "writable", True),
        ("named", None, False),
        ("renamed", None, False),
    ]


def test_snappers_snapshots_get_its_own_command(volume, rng):
    for name in ("@", "@home"):
        origin = volume.create_subvolume(name)
        for number in (7, 8):
            volume.write(origin / "file", rng.randbytes(MIB))
            (origin / f".snapshots/{number}").mkdir(parents=True)
            volume.snapshot(origin, origin / f".snapshots/{number}/snapshot")
        (origin / "file").unlink()
    volume.commit()

    def advice(need):
        return run("backref-query", "reclaim", volume.top, "--need", need).stdout

    assert "'snapper -c CONFIG delete 7 8'" in advice("2M")
    assert "snapper" not in advice("3M")  # Two configurations, whose numbers would be confused.


def test_the_newest_backup_of_a_cloned_source_is_spared_too(volume, tmp_path):
    volume.write(volume.create_subvolume("a") / "file", bytes(8 * KIB))
    first = volume.snapshot("a", "a1")
    volume.snapshot(first, "b", writable=True)
    (volume.top / "inbox").mkdir()
    later = [volume.snapshot(*pair) for pair in (("b", "b1"), ("b", "b2"), ("a", "a2"))]
    for options in ([first], ["-p", first, later[0]], ["-p", *later[:2]], ["-p", first, later[2]]):
        shell("btrfs", "send", "-f", tmp_path / "stream", *options)
        shell("btrfs", "receive", "-f", tmp_path / "stream", volume.top / "inbox")
    rows = volume.query("reclaim", "--need", "1T", "--sync", ok=(1,))
    proposed = {row["subvolume_path"] for row in rows if row["subvolume_path"].startswith("inbox")}
    assert proposed == {"inbox/a1", "inbox/b1"}


def test_an_old_index_gives_no_command_that_runs_as_it_is(aged):
    aged.query("index")
    result = run(PROGRAM, "reclaim", aged.top, "--need", 1, "--no-refresh", "--db", aged.db)
    assert '"$MOUNT_POINT"' in result.stdout and str(aged.top) not in result.stdout
    assert "ids have been reused" in result.stderr


def test_path_sees_the_versions_from_before_a_rollback(volume):
    volume.write(volume.create_subvolume("root") / "old.iso", bytes(MIB))
    volume.snapshot("root", "first")
    (volume.top / "root/old.iso").unlink()
    volume.snapshot("root", "second")
    volume.write("root/old.iso", bytes(2 * MIB))
    volume.snapshot("root", "abandoned")
    volume.delete_subvolumes("root")
    volume.snapshot("second", "root", writable=True)
    rows = volume.query("reclaim", "--path", "root/old.iso", "--sync")
    assert [(row["subvolume_path"], row["held"]) for row in rows] == [("first", MIB)]


def test_a_name_that_could_mean_something_else_is_refused(volume, monkeypatch):
    volume.create_subvolume("proc")
    volume.create_subvolume("256")
    volume.commit()
    assert "another file system" in refusal(PROGRAM, "reclaim", volume.top, "/proc")
    monkeypatch.chdir(volume.top)
    assert "write ./256" in refusal(PROGRAM, "reclaim", ".", "256")
    monkeypatch.undo()
