"""An exception for each status of the C library."""

from typing import NoReturn


class Error(Exception):
    """A failure that the C library reported."""


class ArgumentError(Error, ValueError):
    """An argument is not valid."""


class UnsupportedError(Error, RuntimeError):
    """The call needs a copy that the policy forbids."""


class UnavailableError(Error, RuntimeError):
    """The backend cannot run here."""


class OutOfMemoryError(Error, MemoryError):
    """There is no room for the call's scratch."""


class DeviceError(Error, RuntimeError):
    """The GPU or its driver failed."""


class RangeError(Error, OverflowError):
    """An index or a total does not fit its type."""


def raise_status(status: int, message: str) -> NoReturn:
    kinds = (
        ArgumentError,
        UnsupportedError,
        UnavailableError,
        OutOfMemoryError,
        DeviceError,
        RangeError,
    )
    raise kinds[status - 1](message)
