"""Who owns the blocks of a btrfs volume, and where its space goes.

    with backlog.open("/mnt") as volume:
        largest = max(volume.usage(), key=lambda row: row.exclusive)

Each command of backref-query is a method of Volume, and gives the same rows. Nothing changes your
files without apply=True. Index is the back-reference index itself, for any file system.
"""

from . import _native, rows
from ._errors import (
    BusyError,
    Cause,
    DamagedError,
    Error,
    ExistsError,
    InputOutputError,
    InternalError,
    InvalidError,
    NoMemoryError,
    NoSpaceError,
    NotFoundError,
    PermissionDeniedError,
    StoppedError,
    UnsupportedError,
)
from ._index import COMPRESSED, METADATA, PREALLOCATED, Answer, Holder, Index, Move, Reference
from ._running import Rows, printable
from ._volume import Volume, open

__version__ = _native.release
__all__ = [
    "COMPRESSED",
    "METADATA",
    "PREALLOCATED",
    "Answer",
    "BusyError",
    "Cause",
    "DamagedError",
    "Error",
    "ExistsError",
    "Holder",
    "Index",
    "InputOutputError",
    "InternalError",
    "InvalidError",
    "Move",
    "NoMemoryError",
    "NoSpaceError",
    "NotFoundError",
    "PermissionDeniedError",
    "Reference",
    "Rows",
    "StoppedError",
    "UnsupportedError",
    "Volume",
    "open",
    "printable",
    "rows",
]
