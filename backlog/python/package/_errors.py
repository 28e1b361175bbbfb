"""A class for each status of backlog.h, and the causes of btrfs.h."""

import enum


class Cause(enum.IntFlag):
    """What a failure is about, so that a program can offer the remedy in its own terms."""

    VOLUME_DAMAGED = 1
    INDEX_DAMAGED = 2
    LOST_BLOCK = 4
    DEVICES = 8
    DATABASE = 16
    FEED = 32
    NOT_REFRESHED = 64
    UNCOMMITTED = 128
    UNUSED_PART = 256
    NO_PATH = 512


class Error(Exception):
    """Its wording may change; its class and its causes do not."""

    causes = Cause(0)


class InvalidError(Error, ValueError):
    """A bad argument, or a call at the wrong time."""


class NotFoundError(Error, LookupError):
    """No such source, index, subvolume, path, line or snapshot."""


class ExistsError(Error):
    """The line, snapshot or address is taken."""


class BusyError(Error):
    """Something else is at work on the index or the volume."""


class DamagedError(Error):
    """Stored bytes are wrong or missing. `causes` says whether the volume's or the index's."""


class UnsupportedError(Error):
    """A newer format, or a feature that is not handled."""


class PermissionDeniedError(Error):
    """Reading a volume's devices usually takes root."""


class NoSpaceError(Error):
    """A disk is full."""


class NoMemoryError(Error):
    """Memory has run out."""


class InputOutputError(Error):
    """A read or a write has failed."""


class StoppedError(Error):
    """The command was cancelled."""


class InternalError(Error):
    """A fault of Backlog's own."""


BY_STATUS = {
    1: InvalidError,
    2: NotFoundError,
    3: ExistsError,
    4: BusyError,
    5: DamagedError,
    6: UnsupportedError,
    7: PermissionDeniedError,
    8: NoSpaceError,
    9: NoMemoryError,
    10: InputOutputError,
    11: StoppedError,
    12: InternalError,
}


def error_of(status: int, message: str, causes: int) -> Error:
    error = BY_STATUS.get(status, Error)(message)
    error.causes = Cause(causes)
    return error
