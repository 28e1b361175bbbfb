"""Times backref-query and its peers on one aged volume. Each time is the best of a few tries."""

import bisect
import json
import os
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from aging import AgedVolume
from harness import BIN, KIB, MIB, Row, execute, run, shell

PEERS = "backlog-volume-peers"
ADDRESSES = 3000
SINGLE_ADDRESSES = 15
NODE_BYTES = 16 * KIB
ADDRESS_SPACE_STEP = 8 * MIB


@dataclass(frozen=True)
class Run:
    seconds: float
    output: bytes

    @property
    def summary(self) -> Row:
        row: Row = json.loads(self.output)
        return row

    @property
    def stored_bytes(self) -> int:
        return int(self.summary["index_bytes"] + self.summary["catalog_bytes"])


@dataclass(frozen=True)
class Comparison:
    work: str
    seconds: float
    peer: str
    peer_seconds: float

    @property
    def shown_ratio(self) -> str:
        ratio = self.seconds / self.peer_seconds
        return f"{ratio:.2f}" if ratio > 0.1 else f"1/{1 / ratio:,.0f}"


@dataclass(frozen=True)
class Cost:
    """What the index of one volume takes. The tree blocks are the subvolumes' distinct ones."""

    tree_blocks: int
    tree_bytes: int
    first_seconds: float
    memory_bytes: int
    address_space_bytes: int
    stored_bytes: int
    refresh_seconds: float
    owners_seconds: float


def timed(*command: object, status: int = 0) -> Run:
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        done = subprocess.run([str(word) for word in command], stdout=output, check=False)
        seconds = time.perf_counter() - start
        if done.returncode != status:
            raise subprocess.CalledProcessError(done.returncode, done.args)
        output.seek(0)
        return Run(seconds, output.read())


def require_equal(what: str, ours: object, theirs: object) -> None:
    if ours != theirs:
        raise AssertionError(f"{what}: Backlog says {ours}, and its peer {theirs}")


class Bench:
    def __init__(self, aged: AgedVolume, tries: int, program: Path = BIN / "backref-query") -> None:
        self.aged, self.volume, self.tries, self.program = aged, aged.volume, tries, program
        self.image, self.db = aged.volume.images[0], aged.volume.db
        self.list = self.db.with_name("list")

    def best(self, work: Callable[[], float], before: Callable[[], object] = int) -> float:
        times = []
        for _ in range(self.tries):
            before()
            times.append(work())
        return min(times)

    def in_turns(self, *works: Callable[[], float]) -> list[float]:
        """The best time of each, after a round that warms the caches. A machine's speed drifts."""
        rounds = [[work() for work in works] for _ in range(self.tries + 1)]
        return [min(column) for column in zip(*rounds[1:], strict=True)]

    def typical(self, call: Callable[[str], Run], addresses: list[str]) -> float:
        """The median over some addresses, since the time depends on how many owners there are."""
        return statistics.median(
            min(call(address).seconds for _ in range(self.tries))
            for address in addresses[:SINGLE_ADDRESSES]
        )

    @contextmanager
    def unmounted(self) -> Iterator[None]:
        self.volume.unmount()
        try:
            yield
        finally:
            self.volume.mount("noatime")

    def ours(self, command: str, source: Path, *arguments: object) -> Run:
        return timed(self.program, command, source, *arguments, "--db", self.db)

    def index(self) -> Run:
        return self.ours("index", self.image, "--format", "jsonl")

    def forget(self) -> None:
        shutil.rmtree(self.db, ignore_errors=True)
        shell("sync", "--file-system", self.db.parent)

    def evict(self) -> None:
        self.forget()
        self.evict_image()

    def evict_image(self) -> None:
        with open(self.image, "rb") as image:
            os.fsync(image.fileno())
            os.posix_fadvise(image.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)

    def peer(self, name: str, source: Path, *more: object) -> tuple[float, int]:
        seconds, found = run(PEERS, name, source, self.list, *more).stdout.split()
        return float(seconds), int(found)

    def first_index(self) -> Run:
        """With the image cached. The volume must be unmounted."""
        runs = []
        for _ in range(self.tries + 1):
            self.forget()
            runs.append(self.index())
        return min(runs, key=lambda each: each.seconds)

    def first_index_memory_bytes(self) -> int:
        """GNU time starts it, since a child's peak would include that of this process."""
        self.forget()
        command = [self.program, "index", self.image, "--db", self.db]
        return int(execute("time", "--format", "%M", *command).stderr.split()[-1]) * KIB

    def first_index_address_space_bytes(self) -> int:
        """The least limit, as of `ulimit -v`, under which it succeeds."""

        def succeeds(steps: int) -> bool:
            self.forget()
            limit = f"--as={steps * ADDRESS_SPACE_STEP}"
            command = [self.program, "index", self.image, "--db", self.db]
            return execute("prlimit", "--core=0", limit, *command, ok=None).status == 0

        steps = bisect.bisect_left(range(128), True, key=succeeds)
        if steps == 128:
            raise AssertionError("the first index failed under every limit")
        self.forget()
        self.index()
        return steps * ADDRESS_SPACE_STEP

    def refresh(self) -> float:
        self.aged.churn()
        self.aged.snapshot()
        with self.unmounted():
            return self.index().seconds

    def plain_read(self) -> float:
        return self.peer("read", self.image)[0]

    def list_tree_blocks(self) -> None:
        self.index()
        self.list.write_text(run(PEERS, "blocks", self.db).stdout)

    def verify(self) -> None:
        """Fails unless every reference of the index is what a walk of the trees finds."""
        self.ours("verify", self.image)

    def compare_cached_index(self) -> Iterator[Comparison]:
        def first_index() -> float:
            self.forget()
            return self.index().seconds

        with self.unmounted():
            self.list_tree_blocks()
            first, read = self.in_turns(first_index, self.plain_read)
            self.verify()
        yield Comparison("first index, image cached", first, "plain read", read)

    def compare_indexing(self) -> Iterator[Comparison]:
        with self.unmounted():
            self.list_tree_blocks()
            cold = self.best(lambda: self.index().seconds, self.evict)
            read = self.best(self.plain_read, self.evict)
        yield Comparison("first index, cold", cold, "plain read", read)
        [cached] = self.compare_cached_index()
        yield cached
        refresh = self.best(self.refresh)
        yield Comparison("refresh", refresh, "plain read, cached", cached.peer_seconds)

    def sample_addresses(self) -> list[str]:
        self.ours("index", self.volume.top, "--sync")
        extents = run(PEERS, "extents", self.db).stdout.split()
        return self.aged.rng.sample(extents, min(ADDRESSES, len(extents)))

    def one_owners_call(self, address: str) -> Run:
        return self.ours("owners", self.volume.top, address)

    def compare_lone_owner(self) -> Iterator[Comparison]:
        """The median over some addresses that one file of one subvolume holds."""
        top, resolve = self.volume.top, ["btrfs", "inspect-internal", "logical-resolve"]
        self.ours("index", top, "--sync")
        lone = run(PEERS, "lone", self.db).stdout.split()
        if not lone:
            self.aged.churn()
            self.ours("index", top, "--sync")
            lone = run(PEERS, "lone", self.db).stdout.split()

        def time_both(address: str) -> list[float]:
            [row] = self.volume.query("owners", address)
            require_equal(
                f"the owner of {address}",
                f"inode {row['inode']} offset {row['offset']} root {row['subvolume']}",
                shell(*resolve, "-P", address, top).strip(),
            )
            return self.in_turns(
                lambda: self.one_owners_call(address).seconds,
                lambda: timed(*resolve, address, top).seconds,
            )

        addresses = self.aged.rng.sample(lone, min(SINGLE_ADDRESSES, len(lone)))
        times = [time_both(address) for address in addresses]
        ours, peer = (statistics.median(each[side] for each in times) for side in (0, 1))
        yield Comparison("one owners call, one owner", ours, "logical-resolve", peer)

    def compare_owners(self) -> Iterator[Comparison]:
        top, addresses = self.volume.top, self.sample_addresses()
        self.list.write_text("\n".join(addresses))

        one = self.typical(self.one_owners_call, addresses)
        peer = self.typical(
            lambda at: timed("btrfs", "inspect-internal", "logical-resolve", at, top), addresses
        )
        yield Comparison("one owners call", one, "logical-resolve", peer)

        kernel, owners = min(self.peer("kernel", top) for _ in range(self.tries))
        library, found = min(self.peer("library", top, self.db) for _ in range(self.tries))
        require_equal("the count of owners", found, owners)
        table = self.best(lambda: self.ours("owners", top, "--from-file", self.list).seconds)
        work = f"{len(addresses):,} addresses"
        yield Comparison(f"{work}, table", table, "LOGICAL_INO_V2", kernel)
        yield Comparison(f"{work}, C API", library, "LOGICAL_INO_V2", kernel)

    def compare_files(self) -> Iterator[Comparison]:
        """Each extent is shared out among the paths, so the shares add up to the volume's data."""
        top = self.volume.top
        rows = self.volume.query("usage", "--files", "--depth", 1, "--limit", 0)
        [used] = re.findall(r"^Data.* used=(\d+)", shell("btrfs", "fi", "df", "-b", top), re.M)
        require_equal("the bytes of data", sum(row["share"] for row in rows), int(used))
        ours, peer = self.in_turns(
            lambda: self.ours("usage", top, "--files").seconds,
            lambda: timed("du", "-s", self.aged.live).seconds,
        )
        yield Comparison("usage --files", ours, "du -s", peer)

    def compare_sharing(self, with_du: bool = True) -> Iterator[Comparison]:
        top, snapshot = self.volume.top, self.aged.snapshots[len(self.aged.snapshots) // 2]
        peers = {"filesystem du": ["btrfs", "filesystem", "du", "-s"]} if with_du else {}
        if shutil.which("compsize"):
            peers["compsize"] = ["compsize"]
            rows = self.volume.query("sharing", snapshot, "--limit", 1)
            fields = "algorithm", "size", "uncompressed", "referenced"
            lines = map(str.split, shell("compsize", "-b", snapshot).splitlines()[3:])
            require_equal(
                "the sizes by algorithm",
                [[str(row[field]) for field in fields] for row in rows if row.get("algorithm")],
                [[algorithm, *sizes] for algorithm, _, *sizes in lines],
            )

        def beside(command: list[str]) -> list[float]:
            return self.in_turns(
                lambda: self.ours("sharing", top, snapshot).seconds,
                lambda: timed(*command, snapshot).seconds,
            )

        for name, command in peers.items():
            ours, peer = beside(command)
            yield Comparison("sharing of one snapshot", ours, name, peer)

    def compare_diff(self) -> Iterator[Comparison]:
        """Of two new snapshots, with one round of changes between them."""
        for _ in range(2):
            self.aged.churn()
            self.aged.snapshot(may_be_writable=False)
        top, (old, new) = self.volume.top, self.aged.snapshots[-2:]
        self.ours("index", top)
        ours = self.best(lambda: self.ours("diff", top, old, new, "--limit", 0).seconds)
        plain = self.best(lambda: timed("diff", "-rq", old, new, status=1).seconds)
        yield Comparison("diff of neighbours", ours, "diff -rq", plain)
        send = self.best(lambda: timed("btrfs", "-q", "send", "--no-data", "-p", old, new).seconds)
        yield Comparison("diff of neighbours", ours, "send --no-data", send)

    def compare_scan(self) -> Iterator[Comparison]:
        """With the index built. The scan and the read take turns, since a disk's speed drifts."""
        scan = [self.program, "damage", self.image, "--scan", "--db", self.db]
        works: list[Callable[[], float]] = [
            lambda: timed(*scan, status=1).seconds,
            self.plain_read,
        ]
        with self.unmounted():
            self.index()
            self.list.write_text(run(PEERS, "data", self.db).stdout)
            times: list[list[float]] = [[] for _ in works]
            for _ in range(self.tries):
                for work, own in zip(works, times, strict=True):
                    self.evict_image()
                    own.append(work())
            self.evict_image()
            check = timed("btrfs", "check", "--check-data-csum", self.image).seconds
        ours, plain = (min(own) for own in times)
        yield Comparison("damage --scan, cold", ours, "plain read", plain)
        yield Comparison("damage --scan, cold", ours, "check --check-data-csum", check)

    def compare_build(self, program: Path) -> Iterator[Comparison]:
        """The two take turns at every try, each with a database of its own."""
        other = Bench(self.aged, 1, program)
        other.db = self.db.with_name("other")

        def in_turns(work: Callable[[Bench], float], before: Callable[[], object]) -> list[float]:
            times = []
            for _ in range(self.tries):
                before()
                times.append([work(self), work(other)])
            return [min(column) for column in zip(*times, strict=True)]

        def first_index(bench: Bench) -> float:
            bench.forget()
            return bench.index().seconds

        def change() -> None:
            self.volume.mount("noatime")
            self.aged.churn()
            self.aged.snapshot()
            self.volume.unmount()

        with self.unmounted():
            works = {"first index, image cached": in_turns(first_index, int)}
            works["refresh"] = in_turns(lambda bench: bench.index().seconds, change)
        addresses = self.sample_addresses()
        other.ours("index", self.volume.top)
        works["one owners call"] = in_turns(
            lambda bench: statistics.median(
                bench.one_owners_call(address).seconds for address in addresses[:SINGLE_ADDRESSES]
            ),
            int,
        )
        for work, (ours, theirs) in works.items():
            yield Comparison(work, ours, "the other build", theirs)

    def compare_usage(self) -> Comparison:
        top = self.volume.top
        self.ours("index", top, "--sync")
        usage = self.best(lambda: self.ours("usage", top).seconds)
        rescan = timed("btrfs", "quota", "enable", top).seconds
        rescan += timed("btrfs", "quota", "rescan", "-W", top).seconds
        return Comparison("usage of all subvolumes", usage, "quota rescan", rescan)

    def cost(self) -> Cost:
        with self.unmounted():
            first, memory_bytes = self.first_index(), self.first_index_memory_bytes()
            address_space_bytes = self.first_index_address_space_bytes()
            self.verify()
        blocks = first.summary["tree_blocks"]
        return Cost(
            tree_blocks=blocks,
            tree_bytes=blocks * NODE_BYTES,
            first_seconds=first.seconds,
            memory_bytes=memory_bytes,
            address_space_bytes=address_space_bytes,
            stored_bytes=first.stored_bytes,
            refresh_seconds=self.best(self.refresh),
            owners_seconds=self.typical(self.one_owners_call, self.sample_addresses()),
        )

    def balance(self) -> tuple[Run, Run]:
        """The refresh after a full balance, and a first index then, both with the image cached."""
        self.ours("index", self.volume.top, "--sync")
        stale = self.db.rename(self.db.with_name("stale"))
        shell("btrfs", "balance", "start", "--full-balance", self.volume.top)
        with self.unmounted():
            first, refreshes = self.first_index(), []
            for _ in range(self.tries):
                self.forget()
                shutil.copytree(stale, self.db)
                shell("sync", "--file-system", self.db)
                refreshes.append(self.index())
        return min(refreshes, key=lambda each: each.seconds), first
