"""The stated limits of both programs, under a cap on memory and on CPU time.

Inputs that have no end show that the limit is what stops the reading.
"""

import json
import lzma
import os
import struct
import tempfile
import zlib

import pytest
from harness import BIN, MIB, execute

MEMORY_BYTES = 512 * MIB
CPU_SECONDS = 20
LONG_LINE = "line 1: the line is longer than 65536 bytes"


def capped(feed, program, *arguments, ok):
    """Runs a program on the output of the shell command `feed`."""
    caps = ["prlimit", f"--cpu={CPU_SECONDS}", f"--data={MEMORY_BYTES}"]
    if b"__asan_init" in (BIN / program).read_bytes():  # It maps terabytes, and is slow.
        caps = ["prlimit", f"--cpu={20 * CPU_SECONDS}"]
    return execute("sh", "-c", f'{feed} | "$@"', "sh", *caps, BIN / program, *arguments, ok=(ok,))


@pytest.mark.parametrize(
    ("feed", "arguments", "cause"),
    [
        ("cat /dev/zero", ["owners", "--from-file"], LONG_LINE),
        ("cat /dev/zero", ["damage", "--badblocks"], LONG_LINE),
        ("cat /dev/zero", ["damage", "--ddrescue"], LONG_LINE),
        ("yes 1", ["owners", "--from-file"], "line 4000001: one call takes at most 4000000"),
        ("seq inf | sed 's/^/logical /'", ["owners", "--from-file"], "line 4000001: one call"),
        (
            "seq inf | sed 's/.*/error at logical & on dev/'",
            ["owners", "--from-file"],
            "line 400001: one call takes at most 400000 different messages",
        ),
        ("yes 8", ["damage", "--badblocks"], "line 4000001: the list has more than 4000000"),
        ("yes 18446744073709551616", ["owners", "--from-file"], "must be below 16E"),
        ("yes 18446744073709551616", ["damage", "--badblocks"], "past the end of any device"),
    ],
)
def test_a_list_past_a_limit(sample_image, feed, arguments, cause):
    command, option = arguments
    assert cause in capped(feed, "backref-query", command, sample_image, option, "-", ok=2).stderr


def test_a_list_at_the_limit_is_answered(database):
    result = capped("seq 4000000", "backref-query", "owners", database, "--from-file", "-", ok=0)
    assert "3999986 of the 4000000 ranges have no owner" in result.stderr


@pytest.mark.parametrize(
    ("feed", "arguments", "cause"),
    [
        ("cat /dev/zero", ["replay", "--events"], LONG_LINE),
        ("yes", ["trace"], "found no record"),
        ("cat /dev/zero", ["trace"], "line 1: the line is longer than 256 MiB"),
    ],
)
def test_a_log_or_trace_past_a_limit(tmp_path, feed, arguments, cause):
    assert cause in capped(feed, "fsim", *arguments, "-", "--db", tmp_path / "db", ok=2).stderr


def test_xz_that_asks_for_more_memory_than_is_allowed(tmp_path):
    packed = bytearray(lzma.compress(b"1,0,2a,512,0\n"))
    packed[16] = 40  # The first block's header asks for a dictionary of 4 GiB.
    struct.pack_into("<I", packed, 20, zlib.crc32(packed[12:20]))
    (tmp_path / "trace").write_bytes(packed)
    result = capped("true", "fsim", "trace", tmp_path / "trace", "--db", tmp_path / "db", ok=2)
    assert "256 MiB" in result.stderr


@pytest.fixture
def in_memory():
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        yield folder


def test_clones_have_no_limit_of_depth(tmp_path, in_memory):
    depth, db = 20_000, in_memory  # Each clone takes a commit.
    chain = (f"cp\nsnapshot {n}\nclone {n + 1} {n} {n + 1}\ndrop-line {n}\n" for n in range(depth))
    (tmp_path / "log").write_text("add 0 5 1 7 0\n" + "".join(chain) + "compact\n")
    capped("true", "fsim", "replay", "--events", tmp_path / "log", "--db", db, ok=0)
    table = capped("true", "backref-query", "owners", db, 5, ok=0).stdout
    assert f"({depth + 1} in all)" in table


@pytest.mark.root
def test_a_file_below_the_deepest_directory_has_an_owner_but_no_path(volume):
    folder = os.open(volume.top, os.O_PATH)
    for depth in range(1, 65_538):
        os.mkdir("d", dir_fd=folder)
        above, folder = folder, os.open("d", os.O_PATH, dir_fd=folder)
        os.close(above)
        if depth in (65_535, 65_537):
            with open(os.open("f", os.O_WRONLY | os.O_CREAT, dir_fd=folder), "wb") as file:
                file.write(bytes(8192))
    os.close(folder)
    arguments = ["owners", volume.top, "0+1E", "--sync", "--format", "jsonl"]
    rows = capped("true", "backref-query", *arguments, ok=0).stdout.splitlines()
    paths = [json.loads(row)["path"] for row in rows if '"data"' in row]
    assert sorted(paths, key=bool) == [None, "d/" * 65_535 + "f"]


def test_a_first_index_needs_little_address_space(sample_image, tmp_path):
    program = BIN / "backref-query"
    if b"__asan_init" in program.read_bytes():
        pytest.skip("the sanitizer maps terabytes")
    index = [program, "index", sample_image, "--db", tmp_path / "db", "--format", "jsonl"]
    assert json.loads(execute("prlimit", f"--as={80 * MIB}", *index).stdout)["rebuilt"]
