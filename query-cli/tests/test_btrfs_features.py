"""Each on-disk feature and RAID profile, on volumes that mkfs.btrfs and the kernel made."""

import mmap
import os
import struct
from contextlib import contextmanager

import pytest
from btrfs_truth import EVERYTHING, as_references, assert_exact, items, populate, stir
from harness import (
    GIB,
    KIB,
    MIB,
    Volume,
    loop_device,
    query,
    refusal,
    run,
    scratch_volume,
    shell,
    sparse_image,
)

pytestmark = pytest.mark.root

FORMATS = {
    "mixed groups, 4 KiB nodes": "--mixed --nodesize 4096",
    "64 KiB nodes, sha256": "--nodesize 65536 --csum sha256",
    "blake2, holes, fat metadata": "--csum blake2 -O ^no-holes,^skinny-metadata,^extref",
    "xxhash, no free space tree": "--csum xxhash -R ^free-space-tree",
}
# Profile: devices, copies of data, and devices that may be missing.
PROFILES = {
    "single": (2, 1, 0),
    "dup": (1, 2, 0),
    "raid0": (3, 1, 0),
    "raid1": (3, 2, 1),
    "raid1c3": (3, 3, 2),
    "raid1c4": (4, 4, 3),
    "raid10": (4, 2, 1),
    "raid5": (3, 1, 1),
    "raid6": (5, 1, 2),
}
INCOMPAT_FLAGS_OFFSET = 64 * KIB + 0xBC


@contextmanager
def mapped(image):
    with open(image, "r+b") as file, mmap.mmap(file.fileno(), 0) as memory:
        yield memory


def places_of(image, mark):
    """Searches the parts of a sparse image that were written."""
    with open(image, "rb", buffering=0) as file, mapped(image) as memory:
        end = 0
        while True:
            try:
                start = os.lseek(file.fileno(), end, os.SEEK_DATA)
            except OSError:
                return
            end = os.lseek(file.fileno(), start, os.SEEK_HOLE)
            while (start := memory.find(mark, start, end) + 1) > 0:
                yield start - 1


def incompat_flags(image):
    with mapped(image) as memory:
        return struct.unpack_from("<Q", memory, INCOMPAT_FLAGS_OFFSET)[0]


def as_devices(images):
    return [images[0], *(word for image in images[1:] for word in ("--device", image))]


@pytest.mark.parametrize("name", FORMATS)
def test_format(name, rng):
    with scratch_volume(mkfs=FORMATS[name].split()) as volume:
        populate(volume, rng)
        volume.query("index")
        stir(volume.top / "live", rng, 40)
        volume.unmount()
        assert_exact(volume.images[0], "--db", volume.db, device=volume.images[0])


def test_sectors_larger_than_a_page(tmp_path, rng):
    (tmp_path / "files").mkdir()
    for number in range(20):
        (tmp_path / "files" / str(number)).write_bytes(rng.randbytes(100 * KIB))
    image = sparse_image(tmp_path / "image", GIB)
    shell("mkfs.btrfs", "-q", "--sectorsize", 64 * KIB, "--rootdir", tmp_path / "files", image)
    assert len({row["path"] for row in assert_exact(image, device=image) if row["inode"]}) == 20


@pytest.mark.parametrize("profile", PROFILES)
def test_profile(profile, rng, tmp_path):
    device_count, copies, spare = PROFILES[profile]
    with scratch_volume(256 * MIB, device_count, ["-d", profile, "-m", profile]) as volume:
        populate(volume, rng)
        marks = [rng.randbytes(16) for _ in range(256)]
        volume.write("marked", b"".join(mark + rng.randbytes(4 * KIB - 16) for mark in marks))
        volume.commit()
        rows = assert_exact(volume.top, "--db", volume.db, device=volume.devices[0])
        volume.unmount()

        # Blocks are found by their content, so no address arithmetic is shared.
        for block in range(5, 256, 29):
            hits = [
                f"--physical={devid}:{place}+4096"
                for devid, image in enumerate(volume.images, 1)
                for place in places_of(image, marks[block])
            ]
            found = query("owners", volume.db, *hits)
            found = [(row["path"], row["offset"]) for row in found if row["kind"] == "data"]
            assert found == [("marked", block * 4 * KIB)] * copies

        whole = [f"--physical={devid}:0+1G" for devid in range(1, device_count + 1)]
        found = query("owners", *as_devices(volume.images), *whole, "--db", volume.db)
        assert sum(row["length"] for row in found if row["path"] == "marked") == copies * MIB
        assert sum(row.get("tree") == "superblock" for row in found) == 2 * device_count
        assert any(row.get("tree") == "parity" for row in found) == (profile in ("raid5", "raid6"))

        for trial in range(3 if spare else 0):
            present = rng.sample(volume.images, device_count - spare)
            arguments = [*as_devices(present), "--db", tmp_path / str(trial)]
            assert "is missing" in run("backref-query", "index", *arguments).stderr
            assert as_references(query("owners", *arguments, EVERYTHING)) == as_references(rows)


def test_parity_rows_are_where_the_parity_is(rng):
    with scratch_volume(256 * MIB, 3, ["-d", "raid5"]) as volume:
        data = rng.randbytes(MIB)
        volume.write("file", data)
        volume.commit()
        start = next(r["extent"] for r in volume.query("owners", EVERYTHING) if r["path"] == "file")
        for row in range(3):
            offset = -start % (128 * KIB) + row * 128 * KIB
            first, second = data[offset : offset + 16], data[offset + 64 * KIB :][:16]
            parity = bytes(a ^ b for a, b in zip(first, second, strict=True))
            [hit] = [
                f"--physical={devid}:{place}"
                for devid, image in enumerate(volume.images, 1)
                for place in places_of(image, parity)
            ]
            [found] = volume.query("owners", hit)
            assert (found["tree"], found["extent"]) == ("parity", start + offset)


def test_a_device_that_is_needed_is_named(rng):
    with scratch_volume(256 * MIB, 2, ["-d", "raid0", "-m", "raid0"]) as volume:
        populate(volume, rng)
        volume.unmount()
        message = refusal("backref-query", "index", volume.images[0])
        assert "device 2 is missing" in message and "--device" in message


def test_a_bad_copy_is_passed_over_and_two_are_an_error(volume, rng):
    populate(volume, rng)
    volume.write("live/a-name-to-find", b"data" * KIB)
    volume.unmount()
    image = volume.images[0]
    wanted = as_references(query("owners", image, EVERYTHING))
    places = list(places_of(image, b"a-name-to-find"))
    mirror_distance = places[len(places) // 2] - places[0]
    for place in places[: len(places) // 2]:
        with mapped(image) as memory:
            memory[place] ^= 1
    assert as_references(query("owners", image, EVERYTHING, "--db", volume.db)) == wanted
    for place in places[: len(places) // 2]:
        with mapped(image) as memory:
            memory[place + mirror_distance] ^= 1
    assert "has no good copy" in refusal("backref-query", "verify", image, "--db", volume.db)


def test_a_blank_first_superblock_and_a_short_image(volume, rng):
    populate(volume, rng)
    volume.unmount()
    image = volume.images[0]
    wanted = as_references(query("owners", image, EVERYTHING))
    with mapped(image) as memory:
        memory[64 * KIB : 68 * KIB] = bytes(4 * KIB)
    os.truncate(image, 500 * MIB)
    notices = run("backref-query", "index", image, "--db", volume.db).stderr
    assert "using a backup" in notices and f"has {500 * MIB} of its {GIB} bytes" in notices
    assert as_references(query("owners", volume.db, EVERYTHING)) == wanted


def test_metadata_uuid_and_a_restored_dump(volume, rng, tmp_path):
    populate(volume, rng)
    volume.unmount()
    image, dump, restored = volume.images[0], tmp_path / "dump", tmp_path / "restored"
    shell("btrfs-image", image, dump)
    shell("btrfs-image", "-r", dump, restored)
    assert_exact(restored, device=restored)
    shell("btrfstune", "-m", image)
    assert incompat_flags(image) & 1 << 10
    assert_exact(image, device=image)


def test_extended_inode_refs(volume):
    first = volume.write("0" * 200, b"data" * 4 * KIB)
    names = {first.name} | {str(number).zfill(200) for number in range(300)}
    for name in names - {first.name}:
        os.link(first, volume.top / name)
    volume.commit()
    assert any(kind == "INODE_EXTREF" for _, kind, *_ in items(volume.devices[0], "5"))
    rows = volume.query("owners", EVERYTHING, "--all-names")
    assert {row["path"] for row in rows if row["kind"] == "data"} == names


def test_a_sprout_and_its_seed(volume, rng, tmp_path):
    populate(volume, rng)
    volume.unmount()
    shell("btrfstune", "-S", "1", volume.devices[0])
    image = sparse_image(tmp_path / "sprout", GIB)
    with loop_device(image) as device:
        sprout = Volume(volume.top, volume.db, [image], [device, *volume.devices])
        try:
            volume.mount("ro")
            shell("btrfs", "device", "add", device, volume.top)
            volume.unmount()
            sprout.mount()
            stir(sprout.top / "live", rng, 40)
            sprout.commit()
            rows = assert_exact(sprout.top, "--db", sprout.db, device=device)
        finally:
            volume.unmount()
    found = query("owners", image, "--device", volume.images[0], EVERYTHING)
    assert as_references(found) == as_references(rows)
    assert "is missing" in refusal("backref-query", "index", image, "--db", tmp_path / "alone")
    assert "seed" in refusal("backref-query", "index", volume.images[0], "--device", image)


def test_simple_quotas(volume, rng):
    """Debian 12's btrfs-progs cannot read these, so the rows must be as they were without."""
    populate(volume, rng)
    wanted = as_references(volume.query("owners", EVERYTHING))
    if not volume.enable_simple_quotas():
        pytest.skip("simple quotas need Linux 6.7")
    path = volume.write("new", rng.randbytes(8 * KIB))
    volume.commit()
    assert incompat_flags(volume.images[0]) & 1 << 16
    rows = volume.query("owners", EVERYTHING)
    assert as_references(row for row in rows if row["path"] != path.name) == wanted
    assert {"quota tree", "extent tree"} <= {row.get("tree") for row in rows}
    assert volume.query("verify") == []
