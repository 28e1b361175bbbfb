"""`owners --from-file` on logs: which lines it understands, and whose they are."""

import os
import re
from types import SimpleNamespace

import pytest
from harness import KIB, MIB, PROJECT, query, refusal, run, scratch_volume, shell, subvolume_id

PROGRAM = "backref-query"
SECTOR = 4 * KIB

LOG = """\
-- Boot 0f3c --
[    5.125] sd 0:0:0:0: [sdc] tag#3 FAILED Result: hostbyte=DID_OK
             and its second line
[    5.126] EXT4-fs error (device sdc1): logical 200 block=200 is bad
[   12.000] BTRFS warning (device sda2): checksum error at logical 101 on dev /dev/sda2, \
physical 200, root 5, inode 7, offset 0, length 4096, links 1 (path: error at logical 200 on x)
[Tue Mar  4 10:00:00 2025] BTRFS error (device sda2 state EA): unable to fixup (regular) error \
at logical 101 on dev /dev/sda2 physical 200
Mar 04 10:00:01 host kernel: BTRFS error (device sda2): bdev /dev/sda2 errs: wr 0, corrupt 1
Mar 04 10:00:01 host kernel: BTRFS error (device sda2): parent transid verify failed on logical \
102 mirror 1 wanted 9 found 8
BTRFS critical (device sda2): corrupt leaf: root=5 block=103 slot=1, bad key order
BTRFS warning (device sda2): tree block 104 mirror 1 has bad fsid
checksum error at logical 105, mirror 1
BTRFS error (device sda2): bad tree block start, mirror 1 want 106 have 0
BTRFS error (device sda2): tree first key mismatch detected, bytenr=107 parent_transid=200
BTRFS info (device sda2): read error corrected: ino 0 off 108 (dev /dev/sda2 sector 200)
"""


@pytest.mark.parametrize("log", [LOG, LOG.replace("logical ", "logical\u00a0")])
def test_a_kernel_log_gives_each_logical_address_once(database, log):
    result = run(PROGRAM, "owners", database, "--from-file", "-", stdin=log)
    assert result.stdout == run(PROGRAM, "owners", database, *range(101, 109)).stdout
    assert "has repaired 1 error" in result.stderr and "incomplete" not in result.stderr


def test_a_list_may_have_a_title_but_no_other_stray_line(database):
    assert query("owners", database, "--from-file", "-", stdin="Bad addresses\n\n101\n")
    for text in ("101\nand 102\n", "101\nabc\n"):
        assert "line 2" in refusal(PROGRAM, "owners", database, "--from-file", "-", stdin=text)
    quiet = "[ 1.5] usb 1-2: new device\n"
    assert "no message about damage" in refusal(
        PROGRAM, "owners", database, "--from-file", "-", stdin=quiet
    )


@pytest.fixture(scope="module")
def scene():
    """`victim` lies between two other files, in a chunk that starts at no multiple of 64 KiB."""
    with scratch_volume() as volume:
        live = volume.create_subvolume("live")
        for name in ("before", "victim", "after"):
            volume.write(live / name, os.urandom(MIB))
            volume.commit()
        rows = volume.query("owners", "--physical", "1:0+1G")
        [victim] = [row for row in rows if row["path"] == "victim"]
        yield SimpleNamespace(
            volume=volume,
            fields={
                "dev": volume.devices[0].name,
                "tag": f"BTRFS error (device {volume.devices[0].name}):",
                "root": subvolume_id(live),
                "ino": victim["inode"],
                "start": victim["extent"],
                "at": victim["extent"] + 3 * SECTOR,
                "end": victim["extent"] + 4 * SECTOR,
                "physical": victim["address"] + 3 * SECTOR,
                "sector": victim["address"] // 512 + 24,
                "uuid": volume.query("index")[0]["uuid"],
            },
        )


def ask(scene, log, *options, source=None, ok=(0,)):
    arguments = [source or scene.volume.top, "--from-file", "-", "--db", scene.volume.db, *options]
    text = log.format(**scene.fields)
    said = run(PROGRAM, "owners", *arguments, stdin=text, ok=ok).stderr
    return query("owners", *arguments, stdin=text, ok=ok), said


def places(rows):
    return [(row["path"], row["offset"]) for row in rows]


SCRUB = (
    "{tag} unable to fixup (regular) error at logical {at} on dev /dev/{dev} physical {physical}"
)
CSUMS = "csum 0x1badc0de expected csum 0x600dc0de mirror 1"
HIT = [("victim", 3 * SECTOR)]


@pytest.mark.root
@pytest.mark.parametrize(
    "log",
    [
        "{tag} csum failed root {root} ino {ino} off 12288 " + CSUMS,
        "{tag} csum failed root -9 ino 257 off 1 logical {at} " + CSUMS,
        "BTRFS info (device {dev}): relocating block group {start} flags data\n"
        "{tag} csum failed root -9 ino 257 off 12288 " + CSUMS,
        "{tag} send: IO error at offset 12288 for inode {ino} root {root}",
        "I/O error, dev {dev}, sector {sector} op 0x0:(READ) flags 0x0 phys_seg 1 prio class 2",
        "print_req_error: critical medium error, dev {dev}, sector {sector}",
        "Opening filesystem\nUUID: {uuid}\nmirror 1 bytenr {at} csum 0x1 expected csum 0x2",
        "{tag} unrepaired sectors detected, full stripe {start} data stripe 0 errors 3",
        "{tag} stripe {start} has unrepaired metadata sector at {at}",
        "{tag} scrub: stripe {start} has unrepaired metadata sector at logical {at}",
        "{tag} bad tree block start 0 {at}",
        "{tag} bad tree block start, want {at} have 0",
        "{tag} csum hole found for disk bytenr range [{at}, {end})",
        "{tag} read error corrected: ino {ino} off 0 (dev /dev/{dev} sector {sector})",
        "kern  :err   : 2026-03-04T10:00:01,123456+01:00 " + SCRUB,
        "\x1b[32m[  812.1] \x1b[0m\x1b[33m{tag}\x1b[0m\x1b[31m"
        + SCRUB.removeprefix("{tag}")
        + "\x1b[0m",
        "nas:~ # dmesg | tail\n2026-03-04 10:00:01 nas 3 kernel - " + SCRUB + "\nnas:~ #",
        "$ uname -r\n6.1.0-18-amd64\n$ dmesg | grep -c error\n14\n" + SCRUB,
        '{{"MESSAGE":"' + SCRUB + '","PRIORITY":"3"}}',
        SCRUB + "\naudit: 5 callbacks suppressed\n"
        "operation not supported error, dev {dev}, sector 0 op 0x9:(WRITE_ZEROES) flags 0x0",
    ],
)
def test_the_line_leads_to_the_sector(scene, log):
    rows, said = ask(scene, log)
    assert places(rows) == HIT and ("repaired 1" in said if "corrected" in log else said == "")
    assert "incomplete" not in rows[0]


@pytest.mark.root
@pytest.mark.parametrize(
    "log",
    [
        "{tag} super block at physical 65536 devid 1 has bad csum",
        "{tag} superblock checksum mismatch",
    ],
)
def test_a_bad_superblock_is_placed(scene, log):
    assert [row["tree"] for row in ask(scene, log)[0]] == ["superblock"]


@pytest.mark.root
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (
            "{tag} unable to fixup (regular) error at logical 136314\n88 on dev /dev/{dev}",
            "cut short",
        ),
        ("{tag} unable to fixup (regular) error at logical 13631488", "cut short"),
        ("{tag} bad tree block start 0 3040", "cut short"),
        ("{tag} unable to fi", "cut short"),
        ("I/O error, dev {dev}, sector 266", "cut short"),
        ("{tag} csum failed root -9 ino 257 off 0 " + CSUMS, "which block group"),
        ("{tag} csum failed root {root} ino 999 off 0 " + CSUMS, "no data there"),
        ("[ 9.1] scrub_stripe_report_errors: 12 callbacks suppressed", "suppressed"),
    ],
)
def test_what_cannot_be_placed_makes_the_answer_incomplete(scene, line, cause):
    rows, said = ask(scene, f"{SCRUB}\n{line}\n")
    assert places(rows) == HIT and rows[0]["incomplete"]
    assert "incomplete" in said and cause in said and "line 2" in said


@pytest.mark.root
def test_what_was_suppressed_before_the_mount_is_not_missed(scene):
    mount = "BTRFS info (device {dev}): first mount of filesystem {uuid}\n"
    cut = "scrub_stripe_report_errors: 12 callbacks suppressed\n"
    assert ask(scene, cut + mount + SCRUB)[1] == ""
    for log in (mount + cut + SCRUB, cut + SCRUB, f"{SCRUB}\n{cut}{mount}"):
        assert "incomplete" in ask(scene, log)[1]


@pytest.mark.root
def test_a_row_says_whether_its_error_was_repaired(scene):
    fixed = "{tag} fixed up error at logical {end} on dev /dev/{dev}\n"
    assert [row["repaired"] for row in ask(scene, fixed + SCRUB)[0]] == [None, True]
    [row] = ask(scene, fixed.replace("{end}", "{at}") + SCRUB)[0]
    assert "repaired" not in row


@pytest.mark.root
def test_a_message_counts_only_if_it_is_about_this_volume(scene):
    other = SCRUB.replace("{tag}", "BTRFS error (device sdq7):").replace("{at}", "{start}")
    rows, said = ask(scene, f"{other}\n{SCRUB}\nI/O error, dev sdq, sector 26624 op 0x0:(READ)")
    assert places(rows) == HIT and "about sdq, sdq7" in said
    rows, said = ask(scene, other, ok=(2,))
    assert rows == [] and "sdq7" in said and "--log-device" in said

    mounted = "BTRFS info (device {}): first mount of filesystem {}\n".format
    assert ask(scene, mounted("sdq7", "{uuid}") + other)[0]
    assert ask(scene, other, "--log-device", "/dev/sdq7")[0]
    ask(scene, mounted("{dev}", "0" * 8 + "-0000" * 3 + "-" + "0" * 12) + SCRUB, ok=(2,))
    ask(scene, SCRUB.replace("{physical}", "4096") + "\n-- Boot 1 --\n", ok=(2,))
    assert "before the reboot" in ask(scene, SCRUB + "\n-- Boot 1 --\n")[1]
    moved = SCRUB.replace("{physical}", "4096")
    assert "does not have now" in ask(scene, moved)[1]
    ask(scene, moved + ", root 5, inode 9, offset 0, length 4096, links 1 (path: other)", ok=(2,))


def test_a_failed_read_of_compressed_data_lists_each_extent_that_it_may_mean(volume, rng):
    """The kernel adds the place in the stored bytes to where the read began."""
    shell("btrfs", "property", "set", volume.write("file", b""), "compression", "zlib")
    path = volume.write("file", rng.randbytes(192 * KIB).hex().encode())

    def offsets(offset):
        log = f"csum failed root 5 ino {path.stat().st_ino} off {offset} {CSUMS}"
        asked = ["owners", volume.top, "--from-file", "-", "--db", volume.db]
        return sorted(row["offset"] for row in query(*asked, stdin=log))

    assert offsets(120 * KIB + 64 * KIB) == [0, 128 * KIB]
    assert offsets(252 * KIB) == [128 * KIB]


@pytest.mark.root
def test_an_image_needs_evidence_or_the_users_word(scene):
    image = scene.volume.images[0]
    assert "nothing shows" in ask(scene, SCRUB, source=image, ok=(2,))[1]
    assert places(ask(scene, SCRUB, "--log-device", scene.fields["dev"], source=image)[0]) == HIT
    named = "{tag} checksum error at logical {at} on dev /dev/{dev}, physical {physical}, "
    named += "root {root}, inode {ino}, offset 12288, length 4096, links 1 (path: %s)"
    assert places(ask(scene, named % "victim", source=image)[0]) == HIT
    ask(scene, named % "another", source=image, ok=(2,))

    sector = f"I/O error, dev sda, sector {scene.fields['sector'] + 2048} op 0x0:(READ)"
    assert "sda:1:OFFSET" in ask(scene, sector, "--log-device", "sda", source=image, ok=(2,))[1]
    assert places(ask(scene, sector, "--log-device", "sda:1:1M", source=image)[0]) == HIT


def test_a_scrub_error_at_the_start_of_a_stripe_stands_for_all_of_it(sample_image):
    """Linux 6.12 logs the start of the stripe for a bad sector anywhere in it."""
    log = (PROJECT / "sample/scrub.log").read_text()
    assert {
        row["length"] for row in query("owners", sample_image, "--from-file", "-", stdin=log)
    } == {64 * KIB}


@pytest.mark.root
def test_stripes_count_from_the_start_of_their_chunk(tmp_path):
    """A converted volume has chunks that start at any sector."""
    image = tmp_path / "image"
    (tmp_path / "files").mkdir()
    for number in range(40):
        (tmp_path / f"files/{number}").write_bytes(os.urandom(MIB + SECTOR))
    shell("mkfs.ext4", "-q", "-b", SECTOR, "-g", 32760, "-d", tmp_path / "files", image, "2G")
    shell("btrfs-convert", image)
    dump = shell("btrfs", "inspect-internal", "dump-tree", "-t", "chunk", image)
    starts = [int(start) for start in re.findall(r"CHUNK_ITEM (\d+)\)", dump)]
    start = next(start for start in starts if start % (64 * KIB))

    def is_stripe(address):
        log = f"unable to fixup (regular) error at logical {address} on dev /dev/sda"
        return (
            "listing 64 KiB"
            in run(PROGRAM, "owners", image, "--from-file", "-", stdin=log, ok=(0, 1)).stderr
        )

    assert is_stripe(start + 64 * KIB) and not is_stripe(start + 64 * KIB - start % (64 * KIB))
