"""Runs the project's programs, and makes btrfs volumes to run them on. For tests and benchmarks.

The fixtures `volume`, `seed` and `rng`, and the `root` marker, are in the top-level conftest.py.
"""

import fcntl
import json
import os
import pty
import re
import shlex
import signal
import struct
import subprocess
import tempfile
import termios
import time
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

PROJECT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("BACKLOG_BIN", PROJECT / "build/release/bin")).resolve()
# The folder that has the package `backlog`.
PYTHON_PATH = Path(os.environ.get("BACKLOG_PYTHON_PATH", BIN.parent / "python"))
KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30
# Far past what one step takes on the busiest machine.
HANG_SECONDS = 600

Row = dict[str, Any]


@dataclass(frozen=True)
class Result:
    """Bytes that are not UTF-8 survive in the text as they do in Python's file names."""

    status: int
    stdout: str
    stderr: str


def execute(*command: object, ok: Container[int] | None = (0,), stdin: str | bytes = b"") -> Result:
    """Runs any command. Fails with its output unless `ok` has its exit status, or is None."""
    words = [str(word) for word in command]
    done = subprocess.run(words, input=os.fsencode(stdin), capture_output=True, timeout=1800)
    result = Result(done.returncode, os.fsdecode(done.stdout), os.fsdecode(done.stderr))
    if ok is not None and result.status not in ok:
        output = (done.stdout[-2000:] + done.stderr[-4000:]).decode(errors="replace")
        raise AssertionError(f"{shlex.join(words)!a} exited with {result.status}:\n{output}")
    return result


def shell(*command: object) -> str:
    """The output of a system command that must succeed."""
    return execute(*command).stdout


def run(
    program: str, *arguments: object, ok: Container[int] | None = (0,), stdin: str | bytes = b""
) -> Result:
    """Runs one of the project's programs."""
    return execute(BIN / program, *arguments, ok=ok, stdin=stdin)


def query(*arguments: object, ok: Container[int] = (0,), stdin: str | bytes = b"") -> list[Row]:
    """The rows of a backref-query command."""
    result = run("backref-query", *arguments, "--format", "jsonl", ok=ok, stdin=stdin)
    return [json.loads(line) for line in result.stdout.split("\n") if line]


def refusal(program: str, *arguments: object, stdin: str | bytes = b"") -> str:
    """The message of a program that must exit with status 2 and print no result."""
    result = run(program, *arguments, ok=(2,), stdin=stdin)
    assert result.stdout == "", f"a refusal printed {result.stdout!r}"
    return result.stderr


@contextmanager
def deadline(awaited: str) -> Iterator[None]:
    """Turns a hang into a failure. For the main thread only, and not to be nested."""

    def expire(*_: object) -> None:
        raise AssertionError(f"{awaited} did not come within {HANG_SECONDS} seconds")

    previous = signal.signal(signal.SIGALRM, expire)
    signal.alarm(HANG_SECONDS)
    try:
        yield
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, previous)


def terminal_output(process: subprocess.Popen[bytes], screen: IO[bytes]) -> Iterator[bytes]:
    """What a process sends to its terminal, block by block. One that falls silent is killed."""
    try:
        while True:
            with deadline(f"more output from {process.args!r}"):
                block = screen.read(1 << 16)
            if not block:
                return
            yield block
    except OSError:  # Linux reports the end of a terminal's output as EIO.
        return
    except AssertionError:
        process.kill()
        raise


def on_terminal(program: str, *arguments: object, columns: int = 80) -> str:
    """All that a program sends to a terminal of this width, with its lines ending in LF."""
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, columns))
    command = [str(word) for word in (BIN / program, *arguments)]
    with (
        subprocess.Popen(command, stdout=terminal, stderr=terminal) as process,
        open(screen, "rb", 0) as file,
    ):
        os.close(terminal)
        shown = b"".join(terminal_output(process, file))
    return os.fsdecode(shown).replace("\r\n", "\n")


def under_strace(*options: object) -> list[str]:
    """What to put before a command. LeakSanitizer cannot work in a traced process."""
    return ["strace", "--env=ASAN_OPTIONS=detect_leaks=0", *map(str, options)]


@dataclass(frozen=True)
class Stepper:
    """A program that stops after each use of one system call. So a test can act at an exact point
    of its work, however busy the machine is."""

    process: subprocess.Popen[bytes]
    log: IO[bytes]

    def step(self) -> bool:
        """Runs to the next stop. Returns False if the program ends first."""
        with deadline("the next stop"):
            return any(line.startswith(b"--- stopped by") for line in self.log)

    def run_until(self, condition: Callable[[], object]) -> None:
        """For the first stretch only. The program stays stopped."""
        while self.step():
            if condition():
                return
            self.process.send_signal(signal.SIGCONT)
        raise AssertionError(f"the program ended first: {self.finish()}")

    def finish(self) -> Result:
        self.process.send_signal(signal.SIGCONT)
        while self.step():
            self.process.send_signal(signal.SIGCONT)
        stdout, stderr = self.process.communicate(timeout=HANG_SECONDS)
        return Result(self.process.returncode, os.fsdecode(stdout), os.fsdecode(stderr))


@contextmanager
def stepping(call: str, program: str, *arguments: object) -> Iterator[Stepper]:
    """For a program that prints little. It is killed if it has not finished by the end."""
    reader, writer = os.pipe()
    options = [f"--output=/dev/fd/{writer}", f"--trace={call}", f"--inject={call}:signal=STOP"]
    command = [*under_strace("--daemonize", *options), *map(str, (BIN / program, *arguments))]
    pipe = subprocess.PIPE
    with (
        open(reader, "rb") as log,
        subprocess.Popen(command, stdout=pipe, stderr=pipe, pass_fds=[writer]) as process,
    ):
        os.close(writer)
        try:
            yield Stepper(process, log)
        finally:
            process.kill()


def sparse_image(path: Path, size: int) -> Path:
    with open(path, "wb") as image:
        image.truncate(size)
    return path


@contextmanager
def loop_device(image: Path) -> Iterator[Path]:
    device = Path(shell("losetup", "--find", "--show", image).strip())
    try:
        yield device
    finally:
        shell("losetup", "--detach", device)


@contextmanager
def swapping(path: Path) -> Iterator[None]:
    """Makes a file that is fit for it an active swap file, of the lowest priority."""
    path.chmod(0o600)
    shell("mkswap", path)
    shell("swapon", path)
    try:
        yield
    finally:
        shell("swapoff", path)


def subvolume_id(path: Path) -> int:
    return int(shell("btrfs", "inspect-internal", "rootid", path))


@dataclass(frozen=True)
class Volume:
    """A btrfs on loop devices. Subvolumes and files are named relative to `top`."""

    top: Path  # The mount point.
    db: Path  # A free name outside the volume, for --db.
    images: Sequence[Path]
    devices: Sequence[Path]

    def mount(self, *options: str) -> None:
        # Naming the devices keeps the kernel from using stale ones on recycled loop devices.
        # And with the usual timer, a slow test would meet commits that a quick one does not.
        every = ["commit=300", *options, *(f"device={device}" for device in self.devices)]
        shell("mount", "-t", "btrfs", "-o", ",".join(every), self.devices[0], self.top)

    def unmount(self) -> None:
        """Does nothing if the volume is not mounted."""
        if os.path.ismount(self.top):
            shell("umount", self.top)

    def commit(self) -> None:
        shell("btrfs", "filesystem", "sync", self.top)

    def create_subvolume(self, name: str | Path) -> Path:
        shell("btrfs", "subvolume", "create", self.top / name)
        return self.top / name

    def snapshot(self, origin: str | Path, name: str | Path, writable: bool = False) -> Path:
        flags = [] if writable else ["-r"]
        shell("btrfs", "subvolume", "snapshot", *flags, self.top / origin, self.top / name)
        return self.top / name

    def delete_subvolumes(self, *names: str | Path) -> None:
        """Returns once their space is free."""
        shell("btrfs", "subvolume", "delete", "--commit-after", *(self.top / n for n in names))
        self.await_cleanup()

    def await_cleanup(self) -> None:
        """Returns once the space of deleted subvolumes is free."""
        self.commit()
        while shell("btrfs", "subvolume", "list", "-d", self.top):
            time.sleep(0.05)
            self.commit()  # This also wakes the cleaner.
        self.commit()

    def enable_simple_quotas(self) -> bool:
        """Returns whether the kernel has them. Debian 12's btrfs-progs cannot ask."""
        quota_control, enable_simple = 0xC0109428, 4
        top = os.open(self.top, os.O_RDONLY)
        try:
            fcntl.ioctl(top, quota_control, struct.pack("QQ", enable_simple, 0))
        except OSError:
            return False
        finally:
            os.close(top)
        return True

    def data_bytes(self) -> int:
        """The data extents that the kernel counts as in use."""
        listing = shell("btrfs", "filesystem", "df", "--raw", self.top)
        return sum(map(int, re.findall(r"^Data,.*used=(\d+)", listing, re.MULTILINE)))

    def write(self, name: str | Path, data: bytes, offset: int = 0) -> Path:
        """Writes into a file, which is created with its folders if need be, and never cut short."""
        path = self.top / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(os.open(path, os.O_WRONLY | os.O_CREAT, 0o644), "wb") as file:
            file.seek(offset)
            file.write(data)
        return path

    def reflink(self, origin: str | Path, name: str | Path) -> Path:
        shell("cp", "--reflink=always", self.top / origin, self.top / name)
        return self.top / name

    def query(self, command: str, *arguments: object, ok: Container[int] = (0,)) -> list[Row]:
        """The rows of a backref-query command on the mounted volume, as last committed."""
        return query(command, self.top, *arguments, "--db", self.db, ok=ok)


@contextmanager
def scratch_volume(
    size: int = GIB, device_count: int = 1, mkfs: Sequence[str] = (), mount: Sequence[str] = ()
) -> Iterator[Volume]:
    """A new, mounted volume of sparse images of `size` bytes each, all removed afterwards."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="backlog-")))
        images = [sparse_image(folder / f"{n + 1}.img", size) for n in range(device_count)]
        devices = [stack.enter_context(loop_device(image)) for image in images]
        shell("mkfs.btrfs", "--quiet", *mkfs, *devices)
        volume = Volume(folder / "mnt", folder / "index", images, devices)
        volume.top.mkdir()
        volume.mount(*mount)
        stack.callback(volume.unmount)
        yield volume
