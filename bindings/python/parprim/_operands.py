"""Checks a call's arrays, makes its outputs, and runs it in the order of their stream."""

import functools
import os
import struct
from collections.abc import Sequence
from typing import Any, Protocol, TypeAlias, TypeVar

import numpy as np

from . import _native
from ._constants import BOOL, DTYPES, I64, TYPES, U8
from ._libraries import DType, library_of
from ._native import Operand
from ._policy import PolicyLike, describe, policy_fields


class Array(Protocol):
    """An array of NumPy, CuPy or PyTorch."""

    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def dtype(self) -> Any: ...


ArrayT = TypeVar("ArrayT", bound=Array)
ArrayLike: TypeAlias = Array | Sequence[float]
Number: TypeAlias = float | np.number[Any] | np.bool_


def numbers(name: str, array: Any, n: int | None = None, written: bool = False) -> Operand:
    """An array, of length n if that is given, whose items the call compares or computes with."""
    operand = library_of(array.__class__).operand(name, array, written, True)
    if operand.packed.ndim != 1:
        raise ValueError(f"{name} has {operand.packed.ndim} dimensions; pass an array of one")
    if not operand.type:
        raise TypeError(
            f"{name} is of {operand.array.dtype}; convert it to an integer type, float32 or float64"
        )
    if n is not None and operand.n != n:
        raise _wrong_length(operand, n)
    return operand


def rows(name: str, array: Any, n: int | None = None, written: bool = False) -> Operand:
    """An array whose items, of any type and shape, the call only moves."""
    operand = library_of(array.__class__).operand(name, array, written, False)
    if operand.packed.ndim == 0:
        raise ValueError(f"{name} has 0 dimensions; pass an array of one or more")
    if n is not None and operand.n != n:
        raise _wrong_length(operand, n)
    return operand


def _wrong_length(operand: Operand, n: int) -> ValueError:
    return ValueError(f"{operand.name} has {operand.n} items, and the call needs {n}")


def expect_same_items(first: Operand, second: Operand) -> None:
    if first.dtype != second.dtype:
        raise TypeError(
            f"{first.name} is of {first.array.dtype}, and {second.name} of {second.array.dtype}; "
            "convert one of them"
        )
    if first.packed.shape[1:] != second.packed.shape[1:]:
        raise ValueError(f"{first.name} and {second.name} have rows of different shapes")


def segment_offsets(array: object) -> Operand:
    offsets = numbers("offsets", array)
    if offsets.n == 0:
        raise ValueError("offsets is empty; pass one more offset than there are segments")
    return offsets


def host_bytes(data: bytes, beside: Operand) -> Operand:
    """Something other than an array for C to read."""
    return Operand("bytes", beside.library, data, data, data, DTYPES[U8], U8, False)


def single(name: str, value: Number, like: Operand) -> Operand:
    """`value` in the operand's type. An integer type must hold it exactly."""
    dtype = DTYPES[like.type]
    try:
        data = struct.pack(dtype.char, int(value) if type(value) is np.bool_ else value)
    except struct.error:
        raise ValueError(f"{name} is {value!r}, which {like.name} of {dtype} cannot hold") from None
    return host_bytes(data, like)


def written_numbers(array: object, n: int | None = None) -> Operand:
    out = numbers("out", array, n, written=True)
    if out.dtype == BOOL:
        raise TypeError("out is of bool, and the call writes numbers; pass an array of those")
    return out


def chosen_dtype(source: Operand, dtype: object, default: int) -> DType:
    if dtype is None:
        return DTYPES[default]
    chosen = source.library.numpy_dtype(dtype)
    if chosen not in TYPES:
        raise TypeError(f"dtype is {dtype}; use an integer type, float32 or float64")
    return chosen


def output(
    source: Operand, n: int, dtype: object, out: object, default: int = I64, zeroed: bool = False
) -> Operand:
    """`out` if there is one, and otherwise n new numbers beside `source`."""
    if out is None:
        return source.library.new(source, (n,), chosen_dtype(source, dtype, default), zeroed)
    result = written_numbers(out, n)
    if dtype is not None and result.dtype != chosen_dtype(result, dtype, default):
        raise TypeError(f"dtype is {dtype}, and out is of {result.dtype}; leave dtype out")
    return result


def new_like(source: Operand, n: int) -> Operand:
    """An output for n of the source's items."""
    row_shape = source.packed.shape[1:] if source.packed.ndim > 1 else ()
    return source.library.new(source, (n, *row_shape), source.dtype)


@functools.cache
def _require_cuda() -> None:
    """Without its CUDA backend, the library would take a GPU's memory for the host's."""
    describe("cuda")


os.register_at_fork(after_in_child=_require_cuda.cache_clear)


def common_stream(operands: Sequence[Operand]) -> int:
    """The stream that the arrays' libraries are using, so that the call is in order with theirs."""
    first, stream = None, 0
    for operand in operands:
        if operand.gpu < 0:
            continue
        if first is None:
            _require_cuda()
            first, stream = operand, operand.library.stream(operand.gpu)
        elif operand.gpu != first.gpu:
            raise ValueError(f"{first.name} and {operand.name} are on different GPUs; move one")
        elif operand.library is not first.library and operand.library.stream(first.gpu) != stream:
            raise ValueError(
                f"the libraries of {first.name} and {operand.name} have different current "
                "streams; make one stream current in both"
            )
    return stream


def run(
    call: "_native.Call", policy: PolicyLike, *operands: Operand, option: int = 0, flags: int = 0
) -> int:
    result = call(policy_fields(policy), common_stream(operands), option, flags, operands)
    for operand in operands:
        if operand.written:
            operand.library.publish(operand)
    return result
