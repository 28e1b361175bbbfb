"""`sharing`: a group of files on disk, and how paths are found."""

import os

from harness import KIB, MIB, query, refusal, run, shell

PROGRAM = "backref-query"


def test_a_reflinked_file_and_who_holds_it(sample_image):
    total, *rest = query("sharing", sample_image, "home/documents/report.pdf")
    assert (total["kind"], total["size"], total["exclusive"]) == ("total", MIB, 0)
    others = {"experiment", "snapshots/monday", "snapshots/tuesday", "snapshots/wednesday"}
    assert {row["subvolume_path"] for row in rest if row["kind"] == "subvolume"} == others
    files = {(row["subvolume_path"], row["path"]) for row in rest if row["kind"] == "file"}
    assert len(files) == 8 and ("home", "documents/report-copy.pdf") in files
    assert {row["shared"] for row in rest} == {MIB}


def test_compressed_and_preallocated_extents_count_once(volume):
    (volume.top / "group").mkdir()
    shell("fallocate", "-l", MIB, volume.top / "group/reserved")
    volume.write("group/reserved", bytes(4 * KIB), 64 * KIB)
    volume.write("group/packed", b"")
    shell("btrfs", "property", "set", volume.top / "group/packed", "compression", "zstd")
    volume.write("group/packed", b"a" * 256 * KIB)
    volume.commit()
    volume.reflink("group/packed", "group/twin")
    os.link(volume.top / "group/twin", volume.top / "group/link")
    [total] = volume.query("sharing", volume.top / "group", "group/twin", "--sync")
    assert (total["files"], total["mapped"]) == (3, MIB + 512 * KIB)
    assert (total["compressed"], total["preallocated"]) == (8 * KIB, MIB - 4 * KIB)
    assert total["size"] == total["exclusive"] == MIB + 8 * KIB


def test_exclusive_is_what_deleting_the_files_frees(aged, rng):
    for path in sorted((aged.top / "live/plain").iterdir())[::3]:
        aged.write(path, rng.randbytes(12 * KIB))
    aged.commit()
    total = aged.query("sharing", aged.top / "live/plain")[0]
    before = aged.data_bytes()
    shell("rm", "-r", aged.top / "live/plain")
    aged.commit()
    assert 0 < total["exclusive"] == before - aged.data_bytes() < total["size"]


def test_paths_work_with_one_subvolume_mounted(volume, monkeypatch):
    volume.write(volume.create_subvolume("@") / "folder/file", bytes(8 * KIB))
    volume.write(volume.create_subvolume("@other") / "file", bytes(12 * KIB))
    volume.unmount()
    volume.mount("subvol=@")
    (volume.top / "link").symlink_to("folder")
    with monkeypatch.context() as patch:
        patch.chdir(volume.top / "folder")
        for path in ("file", ".", "../link/file", "@/folder/", volume.top / "folder/file"):
            assert volume.query("sharing", path)[0]["size"] == 8 * KIB, path
        assert volume.query("sharing", "@other/file")[0]["size"] == 12 * KIB


def test_paths_that_cannot_be_measured_are_named(volume, tmp_path):
    def arguments(path):
        return PROGRAM, "sharing", volume.top, path, "--db", volume.db

    assert f"{tmp_path} is on another file system" in refusal(*arguments(tmp_path))
    assert "typo was not found" in refusal(*arguments(volume.top / "typo"))
    assert "--sync" in run(*arguments(volume.write("fresh/file", bytes(8 * KIB)))).stderr
    volume.create_subvolume("fresh/nested")
    assert "has a subvolume under it" in run(*arguments(volume.top / "fresh"), "--sync").stderr


def test_hard_links_outside_the_paths_get_a_notice(volume):
    named = volume.write("one/file", bytes(MIB))
    (volume.top / "two").mkdir()
    os.link(named, volume.top / "two/file")
    volume.commit()

    def warned(*paths):
        return "hard links outside" in run("backref-query", "sharing", volume.top, *paths).stderr

    assert warned("one") and warned("one/file")
    assert not warned("one", "two") and not warned("one", "two/file")
