"""`damage` and `owners --partial` on volumes whose sectors are really destroyed.

The kernel is the judge of `recoverable`, and `btrfs inspect-internal` of what a lost block held.
"""

import mmap
import os
import re
from contextlib import contextmanager
from dataclasses import dataclass

import pytest
from harness import KIB, MIB, query, refusal, run, scratch_volume, shell, subvolume_id

pytestmark = pytest.mark.root

PROGRAM = "backref-query"
SECTOR = 4 * KIB
NODE = 4 * KIB
MARK = b"sector of the victim "


def overwrite(image, position, data):
    with open(image, "r+b") as file:
        file.seek(position)
        file.write(data)


def sources(volume, present=None):
    images = [volume.images[devid - 1] for devid in present] if present else volume.images
    further = (word for image in images[1:] for word in ("--device", image))
    return [images[0], *further, "--db", volume.db]


def lists(volume, bad):
    """The options for a set of (devid, position)."""
    options = ["--block-size", SECTOR]
    for devid in sorted({devid for devid, _ in bad}):
        path = volume.db.with_name(f"{devid}.txt")
        path.write_text("".join(f"{at // SECTOR}\n" for each, at in bad if each == devid))
        options += ["--badblocks", path, "--devid", devid]
    return options


def sectors(rows):
    return [
        sector
        for row in rows
        if row["path"] == "victim"
        for sector in range(row["offset"] // SECTOR, (row["offset"] + row["length"]) // SECTOR)
    ]


def unreadable_sectors(path):
    failed = set()
    with open(os.open(path, os.O_RDONLY | os.O_DIRECT), "rb", 0) as file:
        buffer = mmap.mmap(-1, SECTOR)
        for sector in range(path.stat().st_size // SECTOR):
            try:
                os.preadv(file.fileno(), [buffer], sector * SECTOR)
            except OSError:
                failed.add(sector)
    return failed


def stripes_of(volume, logical):
    """The logical start of the chunk that holds an address, and each stripe's (devid, offset)."""
    dump = shell("btrfs", "inspect-internal", "dump-tree", "-t", "chunk", *volume.devices)
    for item in dump.split("\titem "):
        found = re.search(r"CHUNK_ITEM (\d+)\).*?length (\d+)", item, re.DOTALL)
        if found and 0 <= logical - int(found[1]) < int(found[2]):
            stripes = re.findall(r"stripe \d+ devid (\d+) offset (\d+)", item)
            return int(found[1]), [(int(devid), int(offset)) for devid, offset in stripes]
    raise AssertionError(f"{logical} is in no chunk")


def first_extent(path):
    listing = shell("filefrag", "-e", f"-b{SECTOR}", path)
    return int(re.search(r"^ +0: +\d+\.\. +\d+: +(\d+)", listing, re.MULTILINE)[1]) * SECTOR


@pytest.mark.parametrize(
    ("profile", "device_count", "width", "missing"),
    [
        ("single", 1, 1, 0),
        ("dup", 1, 1, 0),
        ("raid0", 3, 3, 0),
        ("raid1", 2, 1, 0),
        ("raid1c3", 3, 1, 0),
        ("raid1c4", 4, 1, 0),
        ("raid10", 4, 2, 0),
        ("raid5", 4, 3, 0),
        ("raid6", 5, 3, 0),
        ("raid1c3", 3, 1, 2),
        ("raid10", 4, 2, 3),
        ("raid6", 4, 2, 1),
    ],
)
def test_recoverable_is_what_the_kernel_can_still_read(rng, profile, device_count, width, missing):
    """`width` is how many devices hold distinct data in a stripe."""
    metadata = "dup" if device_count == 1 else "raid1"
    with scratch_volume(400 * MIB, device_count, ["-d", profile, "-m", metadata]) as volume:
        content = [(MARK + b"%08d" % n).ljust(SECTOR - 64) + rng.randbytes(64) for n in range(768)]
        victim = volume.write("victim", b"".join(content))
        volume.commit()
        logical = first_extent(victim)
        volume.unmount()

        start, stripes = stripes_of(volume, logical)
        skip = (logical - start) // (width * 64 * KIB) * 64 * KIB
        stripes = [(devid, offset + skip) for devid, offset in stripes]

        # Runs of bad sectors in the file's first rows, dense enough to meet in every combination.
        bad, hit = set(), []
        for devid, offset in stripes:
            image = volume.images[devid - 1]
            runs = rng.sample(range(128), 40)
            with open(image, "rb") as file:
                for sector in {first + n for first in runs for n in range(rng.randint(1, 4))}:
                    position = offset + sector * SECTOR
                    data = os.pread(file.fileno(), SECTOR, position)
                    overwrite(image, position, rng.randbytes(SECTOR))
                    if devid != missing:
                        bad.add((devid, position))
                    if data in content and devid != missing:
                        hit.append(content.index(data))

        present = [devid for devid in range(1, device_count + 1) if devid != missing]
        rows = query("damage", *sources(volume, present), *lists(volume, bad))
        assert sorted(sectors(rows)) == sorted(hit)
        if missing:
            rows = query("damage", *sources(volume, present), *lists(volume, bad), "--missing")
            overwrite(volume.images[missing - 1], dict(stripes)[missing], rng.randbytes(4 * MIB))
        lost = set(sectors(row for row in rows if not row["recoverable"]))
        covered = set(sectors(row for row in rows if row["recoverable"]))

        volume.mount("ro")
        assert lost == unreadable_sectors(victim)
        assert lost and not lost & covered
        assert bool(covered) == (profile not in ("single", "raid0"))


def test_a_compressed_extent_is_judged_whole_and_preallocation_has_nothing_to_lose(rng):
    with scratch_volume(400 * MIB, 2, ["-d", "raid1"], ["compress-force=zstd"]) as volume:
        shell("fallocate", "-l", "64K", volume.top / "spare")
        packed = volume.write("packed", rng.randbytes(16 * KIB) * 8)
        volume.commit()
        extents = [first_extent(packed), first_extent(volume.top / "spare")]
        volume.unmount()
        start, stripes = stripes_of(volume, extents[0])

        def verdicts(extent, *places):
            bad = {(stripes[s][0], stripes[s][1] + extent - start + n * SECTOR) for s, n in places}
            rows = query("damage", *sources(volume), *lists(volume, bad))
            return {(row["path"], row["length"], row["recoverable"]) for row in rows}

        assert verdicts(extents[0], (0, 0), (1, 2)) == {("packed", 128 * KIB, True)}
        assert verdicts(extents[0], (0, 0), (0, 2), (1, 2)) == {("packed", 128 * KIB, False)}
        assert verdicts(extents[1], (0, 1), (1, 1)) == {("spare", SECTOR, True)}


def test_which_device_a_list_describes():
    with scratch_volume(400 * MIB, 2) as volume:
        listing = volume.db.with_name("bad.txt")
        listing.write_text("64\n")
        asked = ["--badblocks", listing]
        assert "say with --devid" in refusal(PROGRAM, "damage", volume.top, *asked)
        assert [row["devid"] for row in query("damage", volume.devices[1], *asked)] == [2]
        volume.unmount()
        assert [row["devid"] for row in query("damage", *sources(volume, [2]), *asked)] == [2]
        rows = query("damage", *sources(volume, [2]), *asked, "--devid", 1)
        assert [row["devid"] for row in rows] == [1]


@pytest.mark.parametrize(("profile", "device_count"), [("raid1", 2), ("raid5", 3)])
def test_a_copy_counts_only_if_its_checksum_holds(rng, profile, device_count):
    """The last device misses a write, and then catches up on commits without a scrub."""
    with scratch_volume(400 * MIB, device_count, ["-d", profile, "-m", "raid1"]) as volume:
        volume.write("early", rng.randbytes(MIB))
        volume.unmount()
        away = volume.db.with_name("away")
        shell("cp", "--sparse=always", volume.images[-1], away)
        volume.mount()
        volume.write("victim", rng.randbytes(MIB))
        shell("chattr", "+C", volume.write("raw", b""))
        volume.write("raw", rng.randbytes(MIB))
        volume.unmount()

        def verdicts():
            found = {}
            for row in query("damage", *sources(volume), *everything):
                if row["kind"] == "data":
                    found.setdefault(row["path"], set()).add(row["recoverable"])
            return found

        volume.db.with_name("all").write_text("".join(f"{n}\n" for n in range(400)))
        everything = ["--badblocks", volume.db.with_name("all"), "--block-size", MIB, "--devid", 1]
        assert verdicts() == {"early": {True}, "victim": {True}, "raw": {None}}
        shell("dd", f"if={away}", f"of={volume.devices[-1]}", "bs=1M", "conv=fsync")
        stale = verdicts() if profile == "raid1" else None
        if stale:
            assert stale == {"early": {True}, "victim": {False}, "raw": {None}}
            rows = query("damage", *sources(volume), *everything)
            assert {row["recoverable"] for row in rows if row["kind"] == "metadata"} == {False}


def test_a_device_that_missed_commits_is_trusted_only_as_far_as_it_is_read(rng):
    with scratch_volume(400 * MIB, 2, ["-d", "raid1"]) as volume:
        volume.commit()
        with open(volume.images[1], "rb") as file:
            old_superblock = os.pread(file.fileno(), SECTOR, 64 * KIB)
        for number in range(3):
            victim = volume.write(f"file{number}", rng.randbytes(SECTOR))
            volume.commit()
        logical = first_extent(victim)
        volume.unmount()
        start, stripes = stripes_of(volume, logical)
        asked = [*sources(volume), *lists(volume, {(1, dict(stripes)[1] + logical - start)})]
        assert [row["recoverable"] for row in query("damage", *asked)] == [True]
        said = run(PROGRAM, "damage", *asked, *asked[-4:]).stderr
        assert "taking all 2 lists to describe device 1" in said
        overwrite(volume.images[1], 64 * KIB, old_superblock)
        assert [row["recoverable"] for row in query("damage", *asked)] == [True]
        assert [row["recoverable"] for row in query("damage", *asked, "--no-check")] == [False]


def test_no_index_is_written_to_the_volume_itself(volume, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(volume.top / "cache"))
    result = run(PROGRAM, "damage", volume.top, "--badblocks", "-", stdin="64\n")
    assert "superblock" in result.stdout
    assert "temporary index in memory" in result.stderr
    assert list(volume.top.iterdir()) == []


@dataclass
class Block:
    address: int
    level: int
    first_key: int  # Its objectid.
    extents: set  # The (inode, offset) of the file extents in or below it.
    names: set  # The inodes whose names are.


def blocks_of(volume, tree):
    """The blocks of one tree, each before those below it, in key order."""
    command = ["btrfs", "inspect-internal", "dump-tree", "--dfs", "-t", tree, volume.devices[0]]
    blocks, path = [], []
    for line in shell(*command).splitlines():
        if found := re.match(r"(?:leaf (\d+) items|node (\d+) level (\d+))", line):
            block = Block(int(found[1] or found[2]), int(found[3] or 0), None, set(), set())
            path = [above for above in path if above.level > block.level] + [block]
            blocks.append(block)
        elif found := re.match(r"\titem \d+ key \((\d+) (\w+) (\d+)\)", line):
            for block in path:
                block.first_key = block.first_key or int(found[1])
                if found[2] == "EXTENT_DATA":
                    block.extents.add((int(found[1]), int(found[3])))
                elif found[2] == "INODE_REF":
                    block.names.add(int(found[1]))
    return blocks


@pytest.fixture(scope="module")
def deep():
    """Unmounted: `live`, with a tree of three levels, its snapshots, and an unrelated `other`."""
    with scratch_volume(400 * MIB, mkfs=["--nodesize", NODE, "-m", "dup"]) as volume:
        live = volume.create_subvolume("live")
        for number in range(1500):
            volume.write(live / f"{number:080}", bytes(SECTOR))
        volume.write(volume.create_subvolume("other") / "file", bytes(SECTOR))
        ids = [subvolume_id(live), *(subvolume_id(volume.snapshot(live, n)) for n in "ab")]
        for number in range(24):
            volume.write(volume.create_subvolume(f"small{number}") / "file", bytes(SECTOR))
        volume.unmount()
        yield volume, ids, query("owners", *sources(volume), "0+15E")


def copies_of(volume, address):
    start, stripes = stripes_of(volume, address)
    return [(devid, offset + address - start) for devid, offset in stripes]


@contextmanager
def wiped(volume, places):
    with open(volume.images[0], "rb") as file:
        saved = {at: os.pread(file.fileno(), NODE, at) for _, at in places}
    try:
        for at in saved:
            overwrite(volume.images[0], at, bytes(NODE))
        yield
    finally:
        for at, data in saved.items():
            overwrite(volume.images[0], at, data)


def references(rows):
    return {(r["subvolume"], r["inode"], r["offset"]) for r in rows if r["kind"] == "data"}


def of_kind(rows, kind):
    return [row for row in rows if row["kind"] == kind]


@pytest.mark.parametrize("level", [0, 1, 2])
def test_a_lost_block_costs_only_what_it_held(deep, tmp_path, level):
    volume, ids, before = deep
    trees = {tree: blocks_of(volume, tree) for tree in ids}
    block = [each for each in trees[ids[0]] if each.level == level and each.extents][-1 - level % 2]
    holders = [tree for tree in ids if block.address in (each.address for each in trees[tree])]
    assert len(holders) == (1 if level == 2 else 3)
    copies = copies_of(volume, block.address)
    source = [volume.images[0], "--db", tmp_path / "index"]

    with wiped(volume, copies[:1]):
        rows = query("damage", volume.images[0], *lists(volume, copies[:1]))
        assert [(r["kind"], r["recoverable"], r["incomplete"]) for r in rows] == [
            ("metadata", True, False)
        ] * len(holders)

    with wiped(volume, copies):
        assert "no good copy" in refusal(PROGRAM, "owners", *source, "0+15E")
        rows = query("owners", *source, "0+15E", "--partial")
        gone = {(tree, *extent) for tree in holders for extent in block.extents}
        assert references(rows) == references(before) - gone
        assert all(row["incomplete"] for row in rows)
        lost = of_kind(rows, "lost")
        assert sorted((r["subvolume"], r["extent"]) for r in lost) == [
            (tree, block.address) for tree in holders
        ]
        first, last = (int(lost[0][key].split()[0]) for key in ("first_key", "last_key"))
        assert first == (0 if level == 2 else block.first_key)
        assert all(first <= inode <= last for inode, _ in block.extents)
        if level < 2:
            # Their data is still allocated, and must not pass for free.
            orphans = {r["extent"] for r in before if references([r]) & gone}
            assert orphans <= {row["extent"] for row in of_kind(rows, "unknown")}
            outside = {inode for tree, inode, _ in references(rows) if tree == ids[0]}
            assert not any(first < inode < last for inode in outside)

        # The list names one copy, and the other turns out to be bad too.
        rows = query("damage", *source, *lists(volume, copies[:1]))
        assert {(r["kind"], r["recoverable"]) for r in rows} == {
            ("metadata", False),
            ("lost", False),
        }
        table = run(PROGRAM, "damage", *source, *lists(volume, copies)).stdout
        assert "LOST BLOCK" in table and "This answer is incomplete" in table

        # Nothing of the partial index is left to answer from.
        assert "no good copy" in refusal(PROGRAM, "reclaim", *source, "a")
        assert "holds no index" in refusal(PROGRAM, "reclaim", *source, "a", "--no-refresh")

    assert query("owners", *source, "0+15E") == before


def test_an_index_from_before_the_damage_still_knows_everything(deep):
    volume, ids, before = deep
    block = [each for each in blocks_of(volume, ids[0]) if each.level == 0 and each.extents][5]
    copies = copies_of(volume, block.address)
    with wiped(volume, copies):
        rows = query("damage", *sources(volume), *lists(volume, copies))
        assert sorted(row["subvolume"] for row in of_kind(rows, "lost")) == ids
        assert not any(row["incomplete"] or row["recoverable"] for row in rows)
        rows = query("owners", *sources(volume), "0+15E", "--partial")
        assert references(rows) == references(before)


def test_a_mounted_volume_is_read_past_a_lost_block(deep, tmp_path):
    volume, ids, before = deep
    block = [each for each in blocks_of(volume, ids[0]) if each.level == 0 and each.extents][9]
    with wiped(volume, copies_of(volume, block.address)):
        volume.mount("ro")
        try:
            rows = query("owners", volume.top, "0+15E", "--partial", "--db", tmp_path / "index")
        finally:
            volume.unmount()
    assert references(before) - references(rows) == {(t, *e) for t in ids for e in block.extents}


@pytest.mark.parametrize("level", [0, 1, 2])
def test_a_lost_part_of_the_extent_tree_hides_no_file_and_frees_nothing(deep, level):
    volume, _, before = deep
    address = next(row["extent"] for row in before if row.get("tree") == "checksum tree")
    blocks = blocks_of(volume, "extent")
    level = min(level, blocks[0].level)
    block = [each for each in blocks if each.level == level and each.first_key <= address][-1]
    with wiped(volume, copies_of(volume, block.address)):
        rows = query("owners", volume.images[0], "0+15E", "--partial")
    assert references(rows) == references(before)
    unknown = of_kind(rows, "unknown")
    assert [(r["tree"], r["extent"]) for r in of_kind(rows, "lost")] == [
        ("extent tree", block.address)
    ]
    named = {row["address"] for row in of_kind(rows, "internal")}
    for row in of_kind(before, "internal"):
        assert row["address"] in named or any(
            0 <= row["address"] - each["address"] < each["length"] for each in unknown
        )


def test_a_lost_part_of_the_root_tree_takes_only_its_subvolumes(deep):
    volume, _, before = deep
    top, *leaves = blocks_of(volume, "root")
    for leaf in leaves[0], leaves[-2]:
        with wiped(volume, copies_of(volume, leaf.address)):
            rows = query("owners", volume.images[0], "0+15E", "--partial")
        [lost] = of_kind(rows, "lost")
        first, last = (int(lost[key].split()[0]) for key in ("first_key", "last_key"))
        assert lost["tree"] == "root tree" and lost["incomplete"]
        assert references(rows) <= references(before)
        assert all(first <= tree <= last for tree, _, _ in references(before) - references(rows))
    assert references(rows) < references(before)
    dump = shell("btrfs", "inspect-internal", "dump-super", "--full", volume.images[0])
    roots = {int(address) for address in re.findall(r"backup_tree_root:\s+(\d+)", dump)}
    with wiped(volume, [place for root in roots for place in copies_of(volume, root)]):
        message = refusal(PROGRAM, "damage", volume.images[0], "--missing")
        assert f"nothing can be found without tree block {top.address}" in message


def test_a_lost_part_of_the_checksum_tree_gives_the_addresses_that_cannot_be_read(rng):
    with scratch_volume(400 * MIB, mkfs=["--nodesize", NODE, "-m", "single"]) as volume:
        files = [volume.write(f"file{number}", rng.randbytes(MIB)) for number in range(12)]
        volume.unmount()
        leaf = [block for block in blocks_of(volume, "csum") if block.level == 0][1]
        places = copies_of(volume, leaf.address)
        overwrite(volume.images[0], places[0][1], bytes(NODE))
        [lost] = of_kind(query("damage", *sources(volume), *lists(volume, places)), "lost")
        first, last = (int(lost[key].split()[2]) for key in ("first_key", "last_key"))
        owners = query("owners", *sources(volume), f"{first}..{last + 1}")
        volume.mount("ro")
        failing = {file.name for file in files if unreadable_sectors(file)}
        assert {row["path"] for row in of_kind(owners, "data")} == failing != set()


def test_a_bad_sector_without_an_owner_is_not_passed_over(volume, rng):
    cut = volume.write("cut", rng.randbytes(MIB))
    volume.commit()
    os.truncate(cut, SECTOR)
    volume.query("index", "--sync")
    new = volume.write("new", rng.randbytes(MIB))
    volume.commit()

    def notices(source, logical, *options):
        start, [(_, offset), *_] = stripes_of(volume, logical)
        bad = lists(volume, {(1, offset + logical - start)})
        result = run(PROGRAM, "damage", source, *bad, *options, ok=(1,))
        assert "nothing is hit" in result.stderr
        return result.stderr

    old = ("--no-refresh", "--db", volume.db)
    assert "newer files are missing" in notices(volume.top, first_extent(new), *old)
    assert "no file reads" in notices(volume.top, first_extent(cut) + 10 * SECTOR, *old)
    assert "name the volume" in notices(volume.db, first_extent(new))


def test_only_a_part_that_no_reference_reads_is_called_unused(volume, rng):
    path = volume.write("file", rng.randbytes(16 * SECTOR))
    volume.commit()
    logical = first_extent(path)
    volume.write(path, bytes(SECTOR), 8 * SECTOR)
    volume.commit()
    start, [(_, offset)] = stripes_of(volume, logical)
    for numbers, unused in ([0], False), ([7, 9], False), ([7, 8, 9], True):
        bad = lists(volume, {(1, offset + logical - start + n * SECTOR) for n in numbers})
        result = run(PROGRAM, "damage", volume.top, *bad, "--db", volume.db)
        assert ("no file reads" in result.stderr) == unused


def test_newer_chunks_are_not_lost_to_an_index_that_was_not_refreshed(volume):
    volume.write("file", bytes(64 * KIB))
    volume.query("index", "--sync")
    shell("btrfs", "balance", "start", "-m", volume.top)
    volume.unmount()
    rows = query("owners", *sources(volume), "0+1E", "--partial", "--no-refresh")
    kinds = {row["kind"] for row in rows}
    assert "data" in kinds and not kinds & {"lost", "unknown"}
