"""`index`: what a first run and a refresh report, and where the index goes."""

import re
import stat
from pathlib import Path

import pytest
from harness import BIN, KIB, execute, query, refusal, run, shell, under_strace


def test_a_second_run_reads_nothing(sample_image, tmp_path):
    [first] = query("index", sample_image, "--db", tmp_path / "db")
    assert (first["label"], first["subvolumes"], first["rebuilt"]) == ("sample", 6, True)
    assert first["blocks_read"] > 0 and first["references_added"] > 0
    [second] = query("index", sample_image, "--db", tmp_path / "db")
    assert (second["rebuilt"], second["blocks_read"], second["references_added"]) == (False, 0, 0)


def test_the_default_index_is_private_and_answers_alone(sample_image, tmp_path):
    [row] = query("index", sample_image)
    database = Path(row["database"])
    assert database == tmp_path / "cache/backref-query" / row["uuid"]
    assert stat.S_IMODE(database.stat().st_mode) == 0o700
    assert query("owners", database, "13M") == query("owners", sample_image, "13M")


def test_no_refresh_needs_an_index(sample_image):
    assert "index" in refusal("backref-query", "index", sample_image, "--no-refresh")


def test_no_progress_off_a_terminal(sample_image):
    assert run("backref-query", "index", sample_image).stderr == ""


def test_sync_takes_in_the_latest_writes(volume):
    [before] = volume.query("index")
    volume.write("new", bytes(8 * KIB))
    [after] = volume.query("index", "--sync")
    assert after["generation"] > before["generation"]
    assert (after["rebuilt"], after["subvolumes_indexed"]) == (False, 1)


def test_the_index_of_another_volume_is_refused_and_kept(volume, sample_image):
    [made] = query("index", sample_image, "--db", volume.db)
    assert made["uuid"] in refusal("backref-query", "index", volume.top, "--db", volume.db)
    assert query("index", sample_image, "--db", volume.db)[0]["rebuilt"] is False


@pytest.mark.parametrize("error", ["EIO", "ENODATA", "EILSEQ"])
def test_an_unreadable_superblock_gives_way_to_a_backup(sample_image, tmp_path, error):
    """The block layer has several names for a bad sector."""
    command = [BIN / "backref-query", "index", sample_image, "--db", tmp_path / "db"]
    execute(*command)
    trace = ["-f", "--trace=pread64", "-P", sample_image, "--output", tmp_path / "calls"]
    execute(*under_strace(*trace), *command)
    reads = re.findall(r"pread64\(.*, (\d+)\) += ", (tmp_path / "calls").read_text())
    last = reads.index("65536") + 1
    while reads[last : last + 1] == ["65536"]:
        last += 1
    # The first failure has the device looked at for partitions, after which it is read again.
    inject = f"--inject=pread64:error={error}:when={last}..{last + 1}"
    assert "using a backup" in execute(*under_strace(*trace, inject), *command).stderr


def test_a_flipped_bit_in_the_checksum_type_is_damage_and_no_feature(sample_image, tmp_path):
    image = tmp_path / "image"
    shell("cp", "--sparse=always", sample_image, image)
    with open(image, "r+b") as file:
        file.seek(65536 + 196)
        file.write(b"\x10")
    assert "using a backup" in run("backref-query", "index", image, "--db", tmp_path / "db").stderr
