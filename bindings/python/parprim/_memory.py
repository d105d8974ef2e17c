"""Memory and ordering."""

import operator
import sys
from typing import Any, cast

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _native
from ._constants import MEMORIES, Memory, choose
from ._operands import Array, rows, run
from ._policy import PolicyLike, policy_fields


class ForeignBytes:
    """Shows NumPy the bytes at an address. The array that it makes keeps `owner` alive."""

    def __init__(self, address: int, size: int, owner: object):
        self.owner = owner
        self.__array_interface__ = {
            "version": 3,
            "typestr": "|u1",
            "shape": (size,),
            "data": (address, False),
        }


def empty(
    n: int, dtype: DTypeLike = float, memory: Memory = "pinned", *, policy: PolicyLike = None
) -> NDArray[Any]:
    """A NumPy array in memory that the GPU can reach, or on the heap where there is no GPU."""
    size = operator.index(n) * np.dtype(dtype).itemsize
    if not 0 <= size <= sys.maxsize:
        raise ValueError(f"n is {n}; it must not be negative, nor its size overflow")
    kind = choose("memory", memory, MEMORIES)
    address, owner = _native.allocate(policy_fields(policy), kind, size)
    return np.asarray(ForeignBytes(address, size, owner)).view(dtype)


def wait(array: Array | None = None, *, policy: PolicyLike = None) -> None:
    """Waits for the current stream of the array's library, or for the default stream.

    Raises a fault that an asynchronous call on that stream met, such as bad offsets.
    """
    # An empty view has the same GPU, and needs no copy.
    operands = () if array is None else (rows("array", cast(Any, array)[None][:0]),)
    run(_native.wait, policy, operands)


def trim(*, policy: PolicyLike = None) -> None:
    """Gives cached scratch memory back to the system."""
    run(_native.trim, policy, ())
