"""Every database that a release has written still opens, and answers as it did then."""

import json
from collections import Counter

import pytest
from harness import MIB, PROJECT, Volume, loop_device, query, shell

ARCHIVES = sorted(PROJECT.glob("packaging/databases/*.tar.xz"))


JOURNALS = [each for each in ARCHIVES if "defrag" in each.name or "pinned" in each.name]
STORED = {
    "1.0.0": ("library", "btrfs", "kernel", "defrag"),
    "1.1.0": ("btrfs", "parts", "kernel", "pinned"),
}


def test_each_release_stored_its_new_formats():
    wanted = {f"{release}-{kind}.tar.xz" for release, kinds in STORED.items() for kind in kinds}
    assert wanted == {archive.name for archive in ARCHIVES}


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda archive: archive.name)
def test_it_answers_as_it_did(archive, tmp_path, monkeypatch):
    shell("tar", "--no-same-owner", "-xf", archive, "-C", tmp_path)
    monkeypatch.chdir(tmp_path)
    answers = json.loads((tmp_path / "answers.json").read_text())
    assert any(answer["rows"] for answer in answers)
    # With its volume there, it is rebuilt, and knows what it did not: small files and renames.
    rebuilt = archive.name == "1.0.0-btrfs.tar.xz"
    for answer in answers:
        if rebuilt and answer["command"].startswith("index volume.img"):
            assert query(*answer["command"].split())[0]["rebuilt"]
            continue
        if rebuilt and "volume.img" in answer["command"] and "--files" in answer["command"]:
            continue
        # A later release may add fields.
        fields = sorted({field for row in answer["rows"] for field in row})
        given, stored = (
            Counter(tuple(row.get(field, "absent") for field in fields) for row in rows)
            for rows in (query(*answer["command"].split()), answer["rows"])
        )
        assert not list((given - stored) + (stored - given))[:5], (answer["command"], fields)


@pytest.mark.root
@pytest.mark.parametrize("archive", JOURNALS, ids=lambda archive: archive.name)
def test_its_rewriting_is_finished(archive, tmp_path):
    """Only the journal tells that the snapshots belong on the copy that the live file is on."""
    shell("tar", "--no-same-owner", "-xf", archive, "-C", tmp_path)
    with loop_device(tmp_path / "volume.img") as device:
        volume = Volume(tmp_path / "mnt", tmp_path / "index", [tmp_path / "volume.img"], [device])
        volume.top.mkdir()
        volume.mount()
        try:
            files = sorted(volume.top.glob("*/file"))
            contents = [file.read_bytes() for file in files]
            assert len(files) == 4 and volume.data_bytes() > 2 * MIB
            job = archive.name.split("-")[1].removesuffix(".tar.xz")
            volume.query(job, volume.top / "live/file", "--apply")
            volume.commit()
            assert volume.data_bytes() == MIB
            assert [file.read_bytes() for file in files] == contents
            assert not (volume.db / "btrfs.defrag").exists()
        finally:
            volume.unmount()
