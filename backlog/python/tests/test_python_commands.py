"""Each method gives the rows that the program does, with the types that its class declares."""

import dataclasses
import os
import re
from datetime import timedelta
from typing import get_args, get_origin

import pytest
from harness import KIB, MIB, PROJECT, query, run, scratch_volume

REPORT = 13631488

# The method, its operands and its parameters.
ON_THE_SAMPLE = [
    ("overview", [], {}),
    ("overview", [], {"warn_below": "99%"}),
    ("owners", ["0+1E"], {}),
    ("owners", [REPORT], {"length": 128 * KIB, "all_names": True}),
    ("owners", [], {"physical": ["1:0..64M"], "partial": True}),
    ("owners", [], {"from_file": PROJECT / "sample/scrub.log"}),
    ("owners", ["0+1E"], {"fold": True}),
    ("owners", [1], {}),
    ("usage", [], {}),
    ("usage", ["snapshots"], {"sort": "exclusive"}),
    ("usage", ["home"], {"files": True, "depth": 2, "sort": "share"}),
    ("diff", ["snapshots/monday", "home"], {}),
    ("reclaim", ["snapshots/monday", "snapshots/tuesday"], {}),
    ("reclaim", [], {"need": 12 * MIB, "keep": ["*wednesday"]}),
    ("reclaim", [], {"need": "1T"}),
    ("reclaim", [], {"path": ["home/downloads/installer.iso"]}),
    ("sharing", ["home/documents", "home/logs"], {}),
    ("pinned", [], {}),
    ("damage", [], {"ddrescue": PROJECT / "sample/rescue.map"}),
    ("damage", [], {"scan": True}),
    ("fragmented", [], {}),
    ("pack", [], {"need": "80M"}),
    ("shrink", ["smallest"], {}),
    ("shrink", ["40M"], {"by_subvolume": True}),
    ("index", [], {}),
    ("verify", [], {}),
    ("compact", [], {}),
    ("stats", [], {}),
]


def command_line(operands, parameters):
    words = list(operands)
    for name, value in parameters.items():
        for each in value if isinstance(value, list) else [value]:
            words += [f"--{name.replace('_', '-')}", *([] if each is True else [each])]
    return words


def compare(backlog, source, db, method, operands, parameters):
    """Returns the rows."""
    with backlog.open(source, db=db) as volume:
        result = getattr(volume, method)(*operands, **parameters)
        rows = list(result)
    words = command_line(operands, parameters)
    printed = query(method, source, "--db", db, *words, ok=(int(result.negative),))
    assert len(rows) == len(printed)
    for row, expected in zip(rows, printed, strict=True):
        for name in [name for name in expected if name.endswith("_hex")]:
            expected[name.removesuffix("_hex")] = os.fsdecode(bytes.fromhex(expected.pop(name)))
        expected = {key: tuple(v) if isinstance(v, list) else v for key, v in expected.items()}
        fields = dataclasses.fields(row)
        assert dataclasses.asdict(row) == {field.name: None for field in fields} | expected
        for field in fields:
            allowed = [get_origin(each) or each for each in get_args(field.type) or [field.type]]
            assert type(getattr(row, field.name)) in allowed, field.name
    return rows


@pytest.mark.parametrize(("method", "operands", "parameters"), ON_THE_SAMPLE)
def test_on_the_sample(backlog, sample_image, tmp_path, method, operands, parameters):
    query("compact", sample_image, "--db", tmp_path / "db")
    if method == "compact":  # Each one counts in the next one's row.
        row = backlog.open(sample_image, db=tmp_path / "db").compact().one()
        assert row.bytes_after == row.index_bytes + row.catalog_bytes > 0 == row.young_runs
        return
    rows = compare(backlog, sample_image, tmp_path / "db", method, operands, parameters)
    assert rows or method == "verify" or operands == [1] or "scan" in parameters


def test_every_command_has_a_method_that_is_tested(backlog):
    listing = run("backref-query", "--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    commands = set(re.findall(r"^  (\w+)", listing, re.M)) - {"browse"}
    assert commands == {name for name in vars(backlog.Volume) if not name.startswith("_")}
    assert commands == {case[0] for case in ON_THE_SAMPLE} | {"defrag", "map"}


def test_the_map_on_the_sample(backlog, sample_image, tmp_path):
    volume = backlog.open(sample_image)
    volume.map(output=tmp_path / "map.html")
    page = run("backref-query", "map", sample_image, "--output", "-").stdout
    assert (tmp_path / "map.html").read_text() == page
    with pytest.raises(backlog.InvalidError, match="name a file"):
        volume.map(output="-")


def test_names_are_exact_and_answers_are_fresh(backlog, volume, rng):
    name = b"caf\xe9\n\x1b[1m"
    subvolume = volume.create_subvolume(os.fsdecode(b"sub\xff"))
    path = volume.write(subvolume / os.fsdecode(name), rng.randbytes(MIB))
    volume.commit()
    rows = compare(backlog, volume.top, volume.db, "owners", ["0+1E"], {})
    (owner,) = (row for row in rows if row.kind == "data")
    assert (os.fsencode(owner.path), owner.subvolume_path) == (name, subvolume.name)
    with backlog.open(volume.top, db=volume.db) as opened:
        for spelt in path, os.fsencode(path):
            assert next(opened.sharing(spelt)).size == MIB
        for _ in range(2):
            assert [row.path for row in opened.owners(owner.extent, 4096)] == [owner.path]
        volume.reflink(path, "copy")
        assert {row.path for row in opened.owners(owner.extent)} == {owner.path, "copy"}
    volume.unmount()


def test_only_apply_mends_and_it_needs_no_reader(backlog, volume, rng):
    live = volume.create_subvolume("live")
    for name, blocks in ("scattered", range(0, 256, 2)), ("pinning", range(1, 2048)):
        volume.write(live / name, rng.randbytes((blocks.stop + 1) * 4 * KIB))
        volume.commit()
        for block in blocks:
            volume.write(live / name, rng.randbytes(4 * KIB), block * 4 * KIB)
    volume.snapshot(live, "snapshot")
    volume.snapshot(live, "newest")
    contents = {path: path.read_bytes() for path in live.iterdir()}
    plan = compare(backlog, volume.top, volume.db, "defrag", [live / "scattered"], {})
    assert plan[0].state == "planned" and plan[-1].data_change < 0
    before = volume.data_bytes()
    with backlog.open(volume.top, db=volume.db) as opened:
        assert next(opened.pinned()).state == "planned"
        for wrong in "no", 1, None:
            with pytest.raises(TypeError, match="apply takes True or False"):
                opened.pinned(apply=wrong)
        assert volume.data_bytes() == before
        opened.defrag(live / "scattered", apply=True)
        opened.pinned(live / "pinning", apply=True)
        assert list(opened.fragmented(min_fragments=10)) == []
        assert volume.data_bytes() <= before - 7 * MIB
        spared = opened.reclaim(need=1, older_than=timedelta(days=1))
        assert list(spared) == [] and spared.negative
    assert {path: path.read_bytes() for path in live.iterdir()} == contents


@pytest.mark.root
def test_shrinking(backlog):
    with scratch_volume() as volume, backlog.open(volume.top, db=volume.db) as opened:
        size = opened.shrink(-100 * MIB).one().size
        assert opened.shrink(-100 * MIB, apply=True).one().target == size - 100 * MIB
        assert opened.shrink("smallest").one().size == size - 100 * MIB
