"""Errors, streaming, threads, signals and types."""

import contextlib
import fcntl
import inspect
import os
import pickle
import re
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime
from pathlib import Path

import pytest
from harness import MIB, PROJECT, deadline, execute, query, shell, sparse_image

REPORT = 13631488


def test_errors_have_classes_and_causes(backlog, sample_image, tmp_path):
    with pytest.raises(backlog.NotFoundError, match="absent"):
        backlog.open(tmp_path / "absent")
    with pytest.raises(backlog.NotFoundError) as raised:
        backlog.open(sample_image, no_refresh=True).usage()
    assert pickle.loads(pickle.dumps(raised.value)).causes == backlog.Cause.NOT_REFRESHED
    with backlog.open(sample_image) as volume:
        with pytest.raises(backlog.InvalidError, match="`depth` applies to the ranking of `files`"):
            volume.usage(depth=1)
        with pytest.raises(backlog.InvalidError, match="zero byte"):
            volume.sharing("home\0/other")
        with pytest.raises(backlog.InvalidError, match="more than one row"):
            volume.usage().one()
        for wrong in 1.5, True, range(0, 9, 2), [None]:
            with pytest.raises(TypeError):
                volume.owners(wrong)
        with pytest.raises(TypeError):
            volume.sharing(None)
        with pytest.raises(backlog.InvalidError, match="`of` is empty"):
            volume.reclaim(need="12M", of=iter([]))
    with pytest.raises(backlog.InvalidError, match="closed"):
        volume.usage()


def test_the_constants_are_those_of_the_headers(backlog):
    text = "".join(path.read_text() for path in PROJECT.glob("backlog/include/backlog/*.h"))
    values = {name: int(value) for name, value in re.findall(r"BACKLOG_(\w+) = (\d+)", text)}
    causes = {name: value for name, value in values.items() if name.startswith("BTRFS_CAUSE_")}
    assert {f"BTRFS_CAUSE_{cause.name}": cause.value for cause in backlog.Cause} == causes
    for name in "COMPRESSED", "PREALLOCATED", "METADATA":
        assert getattr(backlog, name) == values[name]
    statuses = text.split("enum backlog_status {")[1].split("}")[0]
    for name, value in re.findall(r"BACKLOG_(?!OK)(\w+) = (\d+)", statuses):
        error = backlog._errors.error_of(int(value), "", 0)
        stem = name.replace("_", "").replace("IO", "INPUTOUTPUT", name == "IO")
        assert type(error).__name__.upper().startswith(stem)


def test_values_are_spelt_as_the_program_takes_them(backlog, sample_image, monkeypatch):
    monkeypatch.chdir(sample_image.parent)
    volume = backlog.open(sample_image.name)
    monkeypatch.chdir("/")
    rows = list(volume.owners(f"{REPORT}+128K"))
    assert rows == list(volume.owners(range(REPORT, REPORT + 128 * 1024))) != []
    assert rows == list(volume.owners(iter([REPORT]), "128K")) == pickle.loads(pickle.dumps(rows))
    assert list(volume.reclaim(need=1, older_than=date(2001, 1, 1))) == []
    assert list(volume.reclaim(need=1, older_than=datetime(2100, 1, 1, tzinfo=UTC))) != []


def test_notices_are_kept_and_logged(backlog, sample_image, caplog):
    rows = backlog.open(sample_image).owners(1)
    assert rows.negative and rows.notices == caplog.messages == [
        "1 has no owner: it is in no chunk"
    ]


def test_a_million_owners_stream_in_bounded_memory(backlog, volume, rng):
    live = volume.create_subvolume("live")
    for number in range(10_000):
        (live / f"{number:050}").write_bytes(rng.randbytes(4096))
    for number in range(99):
        volume.snapshot(live, f"snapshot{number}")
    volume.query("index")
    program = """if True:
        import backlog, re, sys
        def peak():
            return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) << 10
        with backlog.open(sys.argv[1], db=sys.argv[2]) as volume:
            volume.stats()
            before = peak()
            print(sum(row.kind == "data" for row in volume.owners("0+1E")), peak() - before)
    """
    count, growth = map(int, shell(sys.executable, "-c", program, volume.top, volume.db).split())
    print(f"the peak grew by {growth / MIB:.1f} MiB")
    assert count == 1_000_000 and growth < 16 * MIB


def test_rows_that_are_dropped_stop_their_command(backlog, tmp_path):
    with backlog.Index(tmp_path / "db", "create") as index:
        index.add(backlog.Reference(number, 1, number) for number in range(50_000))
        index.commit()

    def count_open():
        links = [path.resolve() for path in Path("/proc/self/fd").iterdir()]
        return sum(tmp_path in link.parents for link in links)

    volume = backlog.open(tmp_path / "db")
    rows = volume.owners("0+1E")
    assert next(rows).inode == 0 and count_open() > 0
    with pytest.raises(backlog.InvalidError, match="has not ended"):
        assert rows.negative
    del rows
    assert count_open() == 0
    with volume.owners("0+1E") as rows:
        assert volume.stats().one().heads == 1 == next(rows).length
    assert count_open() == 0
    with pytest.raises(backlog.InvalidError, match="rows are missing"):
        list(rows)
    # Nor does one that is left keep the interpreter from ending.
    shell(sys.executable, "-c", f"import backlog; a = backlog.open('{tmp_path}/db').owners('0+1E')")


@contextlib.contextmanager
def locked(db):
    """Whatever would build the index there has to wait."""
    db.mkdir(0o700)
    folder = os.open(db, os.O_RDONLY)
    fcntl.flock(folder, fcntl.LOCK_EX)
    try:
        yield
    finally:
        os.close(folder)


def test_other_threads_run_during_a_call(backlog, sample_image, tmp_path):
    waiting = threading.Event()

    def progress(stage, done, total):
        if stage.startswith("waiting"):
            waiting.set()

    volume = backlog.open(sample_image, db=tmp_path / "db", progress=progress)
    with ThreadPoolExecutor() as pool, deadline("the rows"):
        with locked(tmp_path / "db"):
            calls = [pool.submit(lambda: len(list(volume.usage()))) for _ in range(3)]
            waiting.wait()
        assert [call.result() for call in calls] == [len(query("usage", sample_image))] * 3


def test_the_gil_is_free_while_a_command_waits(backlog, sample_image, tmp_path):
    """No Python code runs in the caller meanwhile, so nothing else could hand the GIL over."""
    os.mkfifo(tmp_path / "pipe")
    with ThreadPoolExecutor() as pool, deadline("the rows"):
        call = pool.submit(backlog.open(sample_image).owners, from_file=tmp_path / "pipe")
        (tmp_path / "pipe").write_text(f"{REPORT}\n")
        assert next(call.result()).path == "documents/report.pdf"


def test_an_exception_in_progress_cancels(backlog, sample_image, tmp_path):
    volume = backlog.open(sample_image, db=tmp_path / "db", progress=lambda *_: 1 / 0)
    with locked(tmp_path / "db"), pytest.raises(ZeroDivisionError):
        volume.usage()


def test_ctrl_c_stops_a_call_and_the_volume_stays_usable(backlog, sample_image, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    program = """if True:
        import backlog, signal, sys
        signal.signal(signal.SIGINT, signal.default_int_handler)
        volume = backlog.open(sys.argv[1])
        try:
            volume.owners(from_file=sys.argv[2])
        except KeyboardInterrupt:
            print("interrupted", volume.stats().one().label)
    """
    command = [sys.executable, "-c", program, sample_image, tmp_path / "pipe"]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process,
        deadline("the end"),
        open(tmp_path / "pipe", "w"),  # This returns once the command has begun to read.
    ):
        process.send_signal(signal.SIGINT)
        assert process.communicate()[0] == "interrupted sample\n"


def test_a_volume_survives_fork(backlog, sample_image):
    program = f"""if True:
        import backlog, os, sys
        volume = backlog.open(sys.argv[1])
        before = list(volume.owners({REPORT}))
        if os.fork() == 0:
            sys.exit(list(volume.owners({REPORT})) != before)
        print(os.wait()[1], list(volume.owners({REPORT})) == before != [])
    """
    assert shell(sys.executable, "-c", program, sample_image) == "0 True\n"


def test_a_child_leaves_its_parents_index_and_lock_alone(backlog, tmp_path):
    program = """if True:
        import backlog, os, sys
        index = backlog.Index(sys.argv[1], "create")
        index.add(backlog.Reference(number, 1, number) for number in range(50_000))
        next(index.query(0, 1))  # So many go to the log first.
        if os.fork() == 0:
            try:
                index.commit()
            except backlog.InvalidError as error:
                sys.exit(print(error))
        os.wait()
        index.commit()
        waiting, done = os.pipe()
        if os.fork() == 0:
            os.close(done)
            os._exit(len(os.read(waiting, 1)))
        index.close()
        print(sum(1 for _ in backlog.Index(sys.argv[1], "write").query(0, 50_000)))
    """
    said = shell(sys.executable, "-c", program, tmp_path / "db")
    assert said == "the index was opened before fork(); open it again\n50000\n"


def test_a_daemon_thread_does_not_spoil_the_exit(backlog, sample_image):
    program = """if True:
        import backlog, logging, sys, threading, time
        def linger(_):
            for _ in range(20):
                time.sleep(0.0001)
        logging.getLogger("backlog").addFilter(linger)
        volume, busy = backlog.open(sys.argv[1]), threading.Event()
        def watch():
            while True:
                list(volume.owners(1))  # It has no owner, and a notice says so.
                busy.set()
        for _ in range(4):
            threading.Thread(target=watch, daemon=True).start()
        busy.wait()
    """
    for _ in range(5):
        shell(sys.executable, "-c", program, sample_image)


def test_a_command_stays_where_it_was_started(backlog, sample_image, tmp_path, monkeypatch):
    """It waits for the lock, and opens its output only after the caller has moved on."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "elsewhere").mkdir()
    with contextlib.ExitStack() as lock:
        lock.enter_context(locked(tmp_path / "db"))

        def move_on(*_):
            os.chdir(tmp_path / "elsewhere")
            lock.close()

        backlog.open(sample_image, db="db", progress=move_on).map(output="page.html")
    assert list(tmp_path.rglob("page.html")) == [tmp_path / "page.html"]


def test_a_dot_only_names_the_volume_where_one_stands(backlog, volume, monkeypatch):
    here, there = volume.create_subvolume("here"), volume.create_subvolume("there")
    with backlog.open(f"{here}/.", db=volume.db) as opened:
        with pytest.raises(backlog.InvalidError, match="comes first"):
            opened.sharing(there)
        monkeypatch.chdir(here)
        assert ". only names the volume, and does not count" in opened.sharing(there).notices
        monkeypatch.chdir("/")


def test_a_source_that_is_replaced(backlog, sample_image, tmp_path):
    image = tmp_path / "volume.img"
    shell("cp", sample_image, image)
    with backlog.open(image) as volume:
        assert next(volume.owners(REPORT)).path == "documents/report.pdf"
        shell("mkfs.btrfs", "--quiet", sparse_image(tmp_path / "empty.img", 128 * MIB))
        (tmp_path / "empty.img").rename(image)
        assert list(volume.owners(REPORT)) == []


def test_what_can_be_given_by_position(backlog):
    """These names come from usage lines, and are promised all the same."""
    functions = {"open": backlog.open, **vars(backlog.Volume)}
    leading = {
        name: [each.name for each in parameters if each.kind == each.POSITIONAL_OR_KEYWORD]
        for name, function in functions.items()
        if callable(function) and (parameters := inspect.signature(function).parameters.values())
    }
    assert {name: each for name, each in leading.items() if each != ["self"]} == {
        "open": ["source", "db"],
        "owners": ["self", "ranges", "length"],
        "shrink": ["self", "size"],
        **dict.fromkeys(["usage", "map", "fragmented"], ["self", "path"]),
    }


def manual_examples():
    page = (PROJECT / "docs/manual/python.md").read_text()
    return "\n".join(re.findall(r"^```python\n(.*?)^```", page, re.M | re.S))


def test_the_manuals_examples_run(backlog, sample_image, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    output = shell(sys.executable, "-c", manual_examples().replace('"/mnt"', f'"{sample_image}"'))
    assert "documents/report.pdf" in output and "Holder(line=0, version=1)" in output


def test_the_package_and_all_that_uses_it_pass_mypy(backlog, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MYPYPATH", f"{PROJECT}/support/python:{PROJECT}/bench/volume")
    mypy = ["/usr/bin/mypy", "--strict", "--scripts-are-modules"]
    shell(*mypy, "--package", "backlog")
    (tmp_path / "manual.py").write_text(manual_examples())
    shell(*mypy, "manual.py", *PROJECT.glob("examples/*.py"), PROJECT / "bench/volume/from-python")
    wrong = [
        "volume.usage().one().share",
        "volume.usage(files=True).one().referenced",
        "volume.reclaim(need='1G').one().held",
        "volume.owners(1).one().path.upper()",
        "volume.usage(sort='age')",
    ]
    lines = ["import backlog", "volume = backlog.open('.')", *wrong]
    (tmp_path / "wrong.py").write_text("\n".join(lines))
    report = execute(*mypy, "wrong.py", ok=(1,)).stdout
    assert set(re.findall(r"^wrong.py:(\d+): error", report, re.M)) == set("34567")
