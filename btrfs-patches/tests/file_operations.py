"""The calls that change a btrfs file's extents, for programs that run in the guest.

Offsets and lengths count blocks.
"""

import ctypes
import fcntl
import mmap
import os
import signal
import struct
import subprocess
from contextlib import contextmanager
from pathlib import Path

BLOCK = 4096
KEEP_SIZE, PUNCH_HOLE, ZERO_RANGE = 0x1, 0x3, 0x10
FICLONERANGE, FIDEDUPERANGE = 0x4020940D, 0xC0189436
FS_IOC_SETFLAGS, FS_COMPR_FL, FS_NOCOW_FL = 0x40086602, 0x4, 0x800000
BTRFS_IOC_SYNC, BTRFS_IOC_DEFRAG_RANGE = 0x9408, 0x40309410
BTRFS_IOC_SUBVOL_CREATE, BTRFS_IOC_BACKLOG_RELEASE = 0x5000940E, 0x401094C8

libc = ctypes.CDLL(None, use_errno=True)
libc.fallocate.argtypes = [ctypes.c_int, ctypes.c_int, ctypes.c_long, ctypes.c_long]


@contextmanager
def opened(path, flags=os.O_RDWR | os.O_CREAT):
    descriptor = os.open(path, flags)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def write(path, offset, length, flags=0):
    """All blocks are equal, so that they compress and any two ranges can be deduplicated."""
    with (
        opened(path, os.O_RDWR | os.O_CREAT | flags) as file,
        mmap.mmap(-1, length * BLOCK) as data,
    ):
        data.write(b"x" * len(data))
        os.pwrite(file, data, offset * BLOCK)


def write_direct(path, offset, length):
    write(path, offset, length, os.O_DIRECT)


def allocate(path, offset, length, mode=0):
    with opened(path) as file:
        if libc.fallocate(file, mode, offset * BLOCK, length * BLOCK):
            raise OSError(ctypes.get_errno(), "fallocate")


def reflink(source, source_offset, path, offset, length):
    with opened(source, os.O_RDONLY) as origin, opened(path) as file:
        request = struct.pack("4Q", origin, source_offset * BLOCK, length * BLOCK, offset * BLOCK)
        fcntl.ioctl(file, FICLONERANGE, request)


def dedupe(source, source_offset, path, offset, length):
    with opened(source, os.O_RDONLY) as origin, opened(path, os.O_RDONLY) as file:
        request = struct.pack(
            "2QH6x2Q16x", source_offset * BLOCK, length * BLOCK, 1, file, offset * BLOCK
        )
        (status,) = struct.unpack_from("i", fcntl.ioctl(origin, FIDEDUPERANGE, request), 48)
        if status:
            raise OSError(-status if status < 0 else 22, "dedupe")


def defragment(path, compress):
    with opened(path, os.O_RDWR) as file:
        request = struct.pack("3Q2I16x", 0, 2**64 - 1, 2 | compress, 1 << 20, 3 * compress)
        fcntl.ioctl(file, BTRFS_IOC_DEFRAG_RANGE, request)


def set_flags(path, flags):
    with opened(path) as file:
        fcntl.ioctl(file, FS_IOC_SETFLAGS, struct.pack("Q", flags))


def fsync(path):
    with opened(path, os.O_RDONLY) as file:
        os.fsync(file)


def commit():
    with opened("/mnt", os.O_RDONLY) as top:
        fcntl.ioctl(top, BTRFS_IOC_SYNC)


def cut_power():
    Path("/proc/sysrq-trigger").write_text("o")
    signal.pause()


def release(before, flags=0):
    with opened("/mnt", os.O_RDONLY) as top:
        fcntl.ioctl(top, BTRFS_IOC_BACKLOG_RELEASE, struct.pack("2Q", before, flags))


def btrfs(*arguments):
    subprocess.run(["btrfs", *map(str, arguments)], check=True, capture_output=True)


def create_subvolume(name):
    """In the current directory, without the cost of starting a program."""
    with opened(".", os.O_RDONLY) as directory:
        fcntl.ioctl(
            directory, BTRFS_IOC_SUBVOL_CREATE, bytearray(struct.pack("8x4088s", name.encode()))
        )
