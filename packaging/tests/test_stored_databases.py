"""Every database that a release has written still opens, and answers as it did then."""

import json
from collections import Counter

import pytest
from harness import PROJECT, query, shell

ARCHIVES = sorted(PROJECT.glob("packaging/databases/*.tar.xz"))


def test_the_first_release_stored_each_format():
    names = {archive.name for archive in ARCHIVES}
    assert {f"1.0.0-{kind}.tar.xz" for kind in ("library", "btrfs", "kernel")} <= names


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda archive: archive.name)
def test_it_answers_as_it_did(archive, tmp_path, monkeypatch):
    shell("tar", "--no-same-owner", "-xf", archive, "-C", tmp_path)
    monkeypatch.chdir(tmp_path)
    answers = json.loads((tmp_path / "answers.json").read_text())
    assert any(answer["rows"] for answer in answers)
    for answer in answers:
        # A later release may add fields.
        fields = sorted({field for row in answer["rows"] for field in row})
        given, stored = (
            Counter(tuple(row.get(field, "absent") for field in fields) for row in rows)
            for rows in (query(*answer["command"].split()), answer["rows"])
        )
        assert not list((given - stored) + (stored - given))[:5], (answer["command"], fields)
