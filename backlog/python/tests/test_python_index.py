"""The index itself, from Python."""

import pytest


@pytest.fixture
def index(backlog, tmp_path):
    with backlog.Index(tmp_path / "db", "create") as opened:
        yield opened


def test_the_life_of_a_host(backlog, index, tmp_path):
    first = backlog.Reference(start=100, length=8, inode=2, flags=backlog.PREALLOCATED)
    index.add([first])
    assert index.checkpoint() == 1 == index.snapshot()
    index.clone(7, origin=0, version=1)
    index.remove([first])
    index.create_line(9)
    index.add([backlog.Reference(200, 4, 3, offset=16, line=9, skip=1, used=2)])
    index.move([backlog.Move(100, 8, target=300)])
    index.commit(b"state\0")
    index.compact(everything=True)
    index.check()
    with backlog.Index(tmp_path / "db") as reader:
        assert reader.host_state() == b"state\0"
        assert list(reader.query(0, 1000)) == [
            (200, 4, 3, 16, 1, 2, 16, 2, 0, ((9, None),)),
            (300, 8, 2, 0, 0, 8, 0, 8, backlog.PREALLOCATED, ((0, 1), (7, None))),
        ]
        assert list(reader.query(200)) == [] != list(reader.query(200, whole_extent=True))
        index.drop_snapshot(0, 1)
        index.drop_line(9)
        index.commit()
        reader.reload()
        assert set(reader.holders()) == {(0, None), (7, None)}
        assert reader.host_state() == b"state\0"
    index.clear()
    assert index.holders() == []


def test_a_long_query_has_each_answer_once(backlog, index, rng):
    """Pages end among the owners of one extent, and inside extents that began earlier."""
    references = [backlog.Reference(10, 10**6, inode) for inode in range(20_000)]
    references += [
        backlog.Reference(rng.randrange(50_000), rng.choice([1, 5000]), 10**6 + number)
        for number in range(40_000)
    ]
    index.add(references)
    start, end = 1000, 45_000
    expected = sorted(
        (at, length, inode, max(start - at, 0), min(at + length, end) - max(at, start))
        for at, length, inode, *_ in references
        if at < end and at + length > start
    )
    assert [
        (*each[:3], each.part_offset, each.part_length) for each in index.query(start, end - start)
    ] == expected


def test_mistakes_are_errors(backlog, index, tmp_path):
    with pytest.raises(backlog.BusyError):
        backlog.Index(tmp_path / "db", "write")
    with pytest.raises(backlog.NotFoundError):
        backlog.Index(tmp_path / "absent")
    with pytest.raises(backlog.ExistsError):
        index.create_line(0)
    with pytest.raises(backlog.InvalidError):
        index.add([backlog.Reference(1, 1, 1), backlog.Reference(5, 0, 1)])
    with pytest.raises(TypeError):
        index.add([backlog.Reference(-1, 1, 1)])
    assert list(index.query(0, 10)) == []
    index.add([backlog.Reference(1, 1, 1), backlog.Reference(2, 1, 1)])
    with pytest.raises(backlog.InvalidError, match="changed during a query"):
        for _ in index.query(0, 10):
            index.create_line(1)
    index.close()
    with pytest.raises(backlog.InvalidError, match="closed"):
        index.checkpoint()
