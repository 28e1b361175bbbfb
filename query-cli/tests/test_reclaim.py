"""`reclaim`: its figures against real deletions, and what it proposes and spares."""

import os
import shutil
import subprocess
from dataclasses import replace
from itertools import combinations

import pytest
from harness import KIB, MIB, loop_device, query, refusal, run, shell, sparse_image, subvolume_id

PROGRAM = "backref-query"


def test_it_equals_what_deleting_frees(aged, rng):
    doomed = [f"s{number}" for number in rng.sample(range(8), 6)] + ["clone"]
    [freed] = aged.query("reclaim", *doomed)
    exclusive = [r["exclusive_data"] for r in aged.query("usage") if r["subvolume_path"] in doomed]
    before = aged.data_bytes()
    aged.delete_subvolumes(*doomed)
    assert freed["data"] == before - aged.data_bytes() > sum(exclusive)
    assert freed["raw_total"] == freed["data"] + 2 * freed["metadata"]


def test_a_table_says_what_an_id_stood_for(sample_image):
    assert "numbers: (top level)." in run(PROGRAM, "reclaim", sample_image, 5).stdout
    assert "numbers" not in run(PROGRAM, "reclaim", sample_image, "snapshots/monday").stdout


def test_a_name_that_was_pasted_with_its_escapes(sample_image):
    said = run(PROGRAM, "reclaim", sample_image, "--path", r"home/caf\xe9", ok=(2,)).stderr
    assert r"$'caf\xe9'" in said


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
        (["-monday"], "put -- before it"),
        (["--need", "1GB"], "--need: '1GB' could mean"),
        (["--path", "home/never"], "home/never was not found"),
        (["--need", "101%"], "not a percentage"),
        (["--need", "1,5%"], "not a percentage"),
        (["--need", "1M", "--older-than", "3m"], "minutes or months"),
        (["--need", "1M", "--older-than", "30"], "not an age"),
        (["--need", "1M", "--older-than", "2026-02-30"], "not an age"),
        (["--need", "1M", "--older-than", "03/04/2026"], "not an age"),
        (["--need", "1M", "--keep", "*friday*"], "no snapshot matches"),
        (["--need", "1M", "--allow", "mounted"], "newest and important"),
        (["--need", "1M", "--of", "nothing"], "no subvolume nothing"),
        (["home", "--keep-last", "2"], "applies to --need and --path"),
    ],
)
def test_bad_requests(sample_image, arguments, cause):
    assert cause in refusal(PROGRAM, "reclaim", sample_image, *arguments)


def listed(volume, *options, source=""):
    """All that may be proposed."""
    asked = ("reclaim", volume.top / source, "--need", "1T", *options, "--db", volume.db)
    return [row["subvolume_path"] for row in query(*asked, ok=(1,))]


def test_need_takes_the_fewest_of_all_choices(aged, rng):
    names = [f"s{number}" for number in range(7)]
    freed = {
        choice: aged.query("reclaim", *choice, "--no-refresh" if size > 1 else "--sync")[0]["total"]
        for size in (1, 2, 3)
        for choice in combinations(names, size)
    }
    for need in rng.sample(sorted(freed.values()), 12):
        rows = aged.query("reclaim", "--need", need)
        chosen = tuple(row["subvolume_path"] for row in rows)
        assert rows[-1]["total"] == freed[chosen] >= need
        assert len(chosen) == min(len(choice) for choice in freed if freed[choice] >= need)


def test_the_rules_narrow_the_choice(volume):
    (volume.top / "snaps").mkdir()
    for source in ("root", "home"):
        volume.write(volume.create_subvolume(source) / "photos/file", bytes(8 * KIB))
        for day in (1, 2, 3):
            volume.snapshot(source, f"snaps/{source}.2026030{day}")
    root, home = ([f"snaps/{name}.2026030{day}" for day in (1, 2, 3)] for name in ("root", "home"))
    assert listed(volume) == listed(volume, source="snaps") == root[:2] + home[:2]
    assert listed(volume, "--allow", "Newest, important") == root + home
    assert listed(volume, "--keep-last", 2) == [root[0], home[0]]
    for option in ("home", volume.top / "home", home[0]):
        assert listed(volume, "--of", option) == home[:2]
    assert listed(volume, source="home") == listed(volume, source="home/photos") == home[:2]
    for pattern in ("root.*", "snaps/root*", f"{volume.top}/snaps/root*"):
        assert listed(volume, "--keep", pattern) == home[:2]
    assert listed(volume, "--keep", subvolume_id(volume.top / root[0]))[0] == root[1]
    assert (
        listed(volume, "--older-than", "2 Hours")
        == listed(volume, "--older-than", "2020-01-01")
        == listed(volume, "--older-than", "2020/1/1 18:30")
        == listed(volume, "--older-than", "Yesterday")
        == listed(volume, "--older-than", "3 days ago", "--order", "Fewest")
        == []
    )
    assert listed(volume, "--older-than", "0s") == listed(volume)
    said = run(PROGRAM, "reclaim", volume.top / "home", "--need", 1, "--db", volume.db).stdout
    assert "covers only the snapshots of home" in said
    assert f"Spared (the newest): {home[2]}, which would free up to 16.0 KiB more" in said


def test_a_percentage_is_of_the_size_that_df_gives(volume):
    said = run(
        PROGRAM, "reclaim", volume.top, "--need", "12.5 %", "--db", volume.db, ok=(1,)
    ).stderr
    assert shutil.disk_usage(volume.top).total == 1024 * MIB and "128 MiB cannot be freed" in said


def test_the_oldest_in_turn_and_their_commands_free_that_much(aged):
    [three] = aged.query("reclaim", "s0", "s1", "s2")
    rows = aged.query("reclaim", "--need", three["total"], "--order", "oldest")
    assert [row["subvolume_path"] for row in rows] == ["s0", "s1", "s2"]
    assert len(aged.query("reclaim", "--need", three["total"] + 1, "--order", "oldest")) == 4
    before = aged.data_bytes()
    for row in rows:
        shell("sh", "-c", row["command"])
    aged.await_cleanup()
    assert before - aged.data_bytes() == rows[-1]["data"] == three["data"]


@pytest.mark.parametrize("name", [b"caf\xe9", b"it's\n", b"a\x1bb \\x41"])
def test_commands_can_be_pasted_whatever_the_mount_point_is_called(aged, tmp_path, name):
    odd = replace(aged, top=tmp_path / os.fsdecode(name))
    odd.top.mkdir()
    odd.mount()
    try:
        shown = run(PROGRAM, "reclaim", odd.top, "--need", 1, "--order", "oldest", "--db", odd.db)
        [command] = [line for line in shown.stdout.splitlines() if line.startswith("btrfs ")]
        shell("bash", "-c", command)
        assert not (aged.top / "s0").exists()
    finally:
        odd.unmount()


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
        rows = volume.query("reclaim", "--need", "1T", "--allow", "newest", ok=(1,))
        [first] = query("reclaim", tmp_path / "mount point", "--need", 1, "--db", volume.db)
    finally:
        shell("umount", tmp_path / "mount point")
    assert [row["subvolume_path"] for row in rows] == ["plain", "sent1", "sent2", "inbox/sent1"]
    assert first["command"].endswith(f" {rows[0]['subvolume']} '{tmp_path}/mount point'")
    alone = run("backref-query", "reclaim", volume.db, "--need", 1)
    assert "ask again with its mount point" in alone.stdout and "btrfs sub" not in alone.stdout


def test_a_mount_in_another_namespace_spares_a_snapshot(volume, tmp_path):
    volume.create_subvolume("live")
    for name in ("first", "second", "third"):
        volume.snapshot("live", name)
    script = f"mount -o subvol=first {volume.devices[0]} {tmp_path} && echo ready && cat"
    with subprocess.Popen(
        ["unshare", "--mount", "sh", "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as container:
        assert container.stdout.readline() == b"ready\n"
        assert listed(volume) == ["second"]
    assert listed(volume) == ["first", "second"]


def test_need_spares_a_default_that_is_not_committed_yet(volume):
    volume.write(volume.create_subvolume("live") / "file", bytes(8 * KIB))
    for name in ("first", "second"):
        volume.snapshot("live", name)
    volume.commit()
    shell("btrfs", "subvolume", "set-default", volume.top / "first")
    assert listed(volume, "--allow", "newest", "--no-sync") == ["second"]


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
    assert [(row["subvolume_path"], row["spared"], row["command"]) for row in rows] == [
        ("live", "writable", None),
        ("named", None, None),
        ("renamed", "the newest", None),
    ]
    volume.write("live/moved/big", bytes(MIB))
    for path in ("moved/big", "folder/big"):
        rows = volume.query("reclaim", "--path", live / path, "--allow", "newest")
        assert [row["subvolume_path"] for row in rows if row["command"]] == ["named", "renamed"]


def test_what_lies_on_a_seed_is_never_freed(volume, tmp_path):
    volume.write(volume.create_subvolume("live") / "old", bytes(4 * MIB))
    volume.snapshot("live", "s1")
    (volume.top / "live/old").unlink()
    volume.unmount()
    shell("btrfstune", "-S", "1", volume.devices[0])
    with loop_device(sparse_image(tmp_path / "sprout", 1024 * MIB)) as sprout:
        shell("mount", volume.devices[0], volume.top)
        try:
            shell("btrfs", "device", "add", sprout, volume.top)
            shell("mount", "-o", "remount,rw", volume.top)
            new = volume.write("live/new", bytes(MIB))
            volume.snapshot("live", "s2")
            new.unlink()
            assert volume.query("reclaim", "s1", "s2")[0]["data"] == MIB
            assert listed(volume, "--allow", "newest") == ["s2"]
            assert [row["command"] for row in volume.query("reclaim", "--path", "live/old")] == [
                None
            ]
            assert volume.query("sharing", "s1")[0]["exclusive"] == 0
        finally:
            volume.unmount()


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
    assert "an id may have been reused" in result.stdout and "btrfs sub" not in result.stdout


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
    held = [(row["subvolume_path"], row["held"]) for row in rows]
    assert held == [("first", MIB), ("abandoned", 2 * MIB)]


def test_a_name_that_could_mean_something_else_is_refused(volume, monkeypatch):
    volume.create_subvolume("proc")
    volume.create_subvolume("256")
    volume.commit()
    assert "another file system" in refusal(PROGRAM, "reclaim", volume.top, "/proc")
    monkeypatch.chdir(volume.top)
    assert "write ./256" in refusal(PROGRAM, "reclaim", ".", "256")
    monkeypatch.undo()
