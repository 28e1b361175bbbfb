"""Times backref-query and its peers on one aged volume. Each time is the best of a few tries."""

import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from aging import AgedVolume
from harness import BIN, KIB, Row, execute, query, run, shell

PEERS = "backlog-volume-peers"
ADDRESSES = 3000


@dataclass(frozen=True)
class Run:
    seconds: float
    output: bytes

    @property
    def summary(self) -> Row:
        row: Row = json.loads(self.output)
        return row


@dataclass(frozen=True)
class Comparison:
    work: str
    seconds: float
    peer: str
    peer_seconds: float


def timed(*command: object) -> Run:
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        subprocess.run([str(word) for word in command], stdout=output, check=True)
        seconds = time.perf_counter() - start
        output.seek(0)
        return Run(seconds, output.read())


def best(work: Callable[[], float], before: Callable[[], object] = int, tries: int = 5) -> float:
    times = []
    for _ in range(tries):
        before()
        times.append(work())
    return min(times)


class Bench:
    def __init__(self, aged: AgedVolume) -> None:
        self.aged, self.volume = aged, aged.volume
        self.image, self.db = aged.volume.images[0], aged.volume.db
        self.list = self.db.with_name("list")

    @contextmanager
    def unmounted(self) -> Iterator[None]:
        self.volume.unmount()
        try:
            yield
        finally:
            self.volume.mount("noatime")

    def ours(self, command: str, source: Path, *arguments: object) -> Run:
        return timed(BIN / "backref-query", command, source, *arguments, "--db", self.db)

    def index(self) -> Run:
        return self.ours("index", self.image, "--format", "jsonl")

    def forget(self) -> None:
        shutil.rmtree(self.db, ignore_errors=True)
        shell("sync", "--file-system", self.db.parent)

    def evict(self) -> None:
        self.forget()
        with open(self.image, "rb") as image:
            os.fsync(image.fileno())
            os.posix_fadvise(image.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)

    def peer(self, name: str, source: Path, *more: object) -> tuple[float, int]:
        seconds, found = run(PEERS, name, source, self.list, *more).stdout.split()
        return float(seconds), int(found)

    def first_index(self, tries: int = 3) -> Run:
        """With the image cached. The volume must be unmounted."""
        runs = []
        for _ in range(tries + 1):
            self.forget()
            runs.append(self.index())
        return min(runs, key=lambda each: each.seconds)

    def first_index_memory_bytes(self) -> int:
        """GNU time starts it, since a child's peak would include that of this process."""
        self.forget()
        command = [BIN / "backref-query", "index", self.image, "--db", self.db]
        return int(execute("time", "--format", "%M", *command).stderr.split()[-1]) * KIB

    def refresh(self) -> float:
        self.aged.churn()
        self.aged.snapshot()
        with self.unmounted():
            return self.index().seconds

    def compare_indexing(self) -> Iterator[Comparison]:
        def read() -> float:
            return self.peer("read", self.image)[0]

        with self.unmounted():
            self.index()
            self.list.write_text(run(PEERS, "blocks", self.db).stdout)
            cold = best(lambda: self.index().seconds, self.evict, 3)
            yield Comparison("first index, cold", cold, "plain read", best(read, self.evict, 3))
            cached = best(read)
            first = self.first_index().seconds
            yield Comparison("first index, image cached", first, "plain read", cached)
        yield Comparison("refresh", best(self.refresh, tries=3), "plain read, cached", cached)

    def compare_owners(self) -> Iterator[Comparison]:
        top = self.volume.top
        self.ours("index", top, "--sync")
        extents = run(PEERS, "extents", self.db).stdout.split()
        addresses = self.aged.rng.sample(extents, min(ADDRESSES, len(extents)))
        self.list.write_text("\n".join(addresses))

        resolve = ("btrfs", "inspect-internal", "logical-resolve", addresses[0], top)
        one = best(lambda: self.ours("owners", top, addresses[0]).seconds, tries=20)
        peer = best(lambda: timed(*resolve).seconds, tries=20)
        yield Comparison("one owners call", one, "logical-resolve", peer)

        kernel, owners = min(self.peer("kernel", top) for _ in range(3))
        library, found = min(self.peer("library", top, self.db) for _ in range(5))
        if found != owners:
            raise AssertionError(f"the kernel finds {owners} owners, and the library {found}")
        table = best(lambda: self.ours("owners", top, "--from-file", self.list).seconds)
        work = f"{len(addresses):,} addresses"
        yield Comparison(f"{work}, table", table, "LOGICAL_INO_V2", kernel)
        yield Comparison(f"{work}, C API", library, "LOGICAL_INO_V2", kernel)

    def compare_space(self, with_quotas: bool) -> Iterator[Comparison]:
        top, snapshot = self.volume.top, self.aged.snapshots[len(self.aged.snapshots) // 2]
        sharing = best(lambda: self.ours("sharing", top, snapshot).seconds, tries=3)
        peers = {"filesystem du": ["btrfs", "filesystem", "du", "-s"], "compsize": ["compsize"]}
        for name, command in peers.items():
            if shutil.which(command[0]):
                peer = min(timed(*command, snapshot).seconds for _ in range(2))
                yield Comparison("sharing of one snapshot", sharing, name, peer)
        if with_quotas:
            usage = best(lambda: self.ours("usage", top).seconds)
            rescan = timed("btrfs", "quota", "enable", top).seconds
            rescan += timed("btrfs", "quota", "rescan", "-W", top).seconds
            shell("btrfs", "quota", "disable", top)
            yield Comparison("usage of all subvolumes", usage, "quota rescan", rescan)

    def balance(self) -> Run:
        """The refresh after a full balance, with the image cached."""
        self.ours("index", self.volume.top, "--sync")
        shell("btrfs", "balance", "start", "--full-balance", self.volume.top)
        with self.unmounted():
            query("index", self.image, "--db", self.db.with_name("warming"))
            shell("sync", "--file-system", self.db.parent)
            return self.index()
