"""Reductions and scans.

Each computes in `dtype`, or in the type of `out`. The default is the input's type, except that sums
of integers have 64 bits, as in NumPy.
"""

from typing import Any

from . import _native
from ._constants import BOOL, F32, I64, OPS, U8, U64, Op, choose
from ._native import Operand
from ._operands import (
    Array,
    ArrayLike,
    ArrayT,
    Number,
    chosen_dtype,
    expect_same_items,
    new_like,
    numbers,
    output,
    run,
    segment_offsets,
    single,
)
from ._policy import PolicyLike


def _default_type(source: Operand, op: Op) -> int:
    if op != "sum" or source.type >= F32:
        return source.type
    return I64 if source.type < U8 or source.dtype == BOOL else U64


def _total(source: Operand, op: Op, dtype: object) -> Operand:
    return source.library.new(source, (), chosen_dtype(source, dtype, _default_type(source, op)))


def reduce(
    values: ArrayLike, op: Op = "sum", *, dtype: object = None, policy: PolicyLike = None
) -> Any:
    """Combines all values. The result is a NumPy scalar, or a 0-d array of CuPy or PyTorch."""
    source = numbers("values", values)
    total = _total(source, op, dtype)
    run(_native.reduce, policy, source, total, option=choose("op", op, OPS))
    return total.library.scalar(total.array)


def dot(x: ArrayLike, y: ArrayLike, *, dtype: object = None, policy: PolicyLike = None) -> Any:
    """The sum of x[i] * y[i], as `reduce` would give it."""
    left = numbers("x", x)
    right = numbers("y", y, left.n)
    expect_same_items(right, left)
    total = _total(left, "sum", dtype)
    run(_native.dot, policy, left, right, total)
    return total.library.scalar(total.array)


def inclusive_scan(
    values: ArrayLike,
    op: Op = "sum",
    *,
    dtype: object = None,
    out: Array | None = None,
    policy: PolicyLike = None,
) -> Any:
    """Item i of the result combines values[:i + 1]."""
    source = numbers("values", values)
    result = output(source, source.n, dtype, out, _default_type(source, op))
    run(_native.inclusive_scan, policy, source, result, option=choose("op", op, OPS))
    return result.array


def exclusive_scan(
    values: ArrayLike,
    op: Op = "sum",
    *,
    init: Number | None = None,
    dtype: object = None,
    out: Array | None = None,
    policy: PolicyLike = None,
) -> Any:
    """Item i of the result combines `init`, or the identity, with values[:i]."""
    source = numbers("values", values)
    result = output(source, source.n, dtype, out, _default_type(source, op))
    start = () if init is None else (single("init", init, result),)
    run(_native.exclusive_scan, policy, source, result, *start, option=choose("op", op, OPS))
    return result.array


def counts_to_offsets(
    counts: ArrayLike, *, dtype: object = None, out: Array | None = None, policy: PolicyLike = None
) -> Any:
    """The len(counts) + 1 offsets of segments with these lengths, int64 by default."""
    source = numbers("counts", counts)
    result = output(source, source.n + 1, dtype, out)
    run(_native.counts_to_offsets, policy, source, result)
    return result.array


def segmented_reduce(
    values: ArrayLike,
    offsets: ArrayLike,
    op: Op = "sum",
    *,
    dtype: object = None,
    out: Array | None = None,
    policy: PolicyLike = None,
) -> Any:
    """Item s of the result combines values[offsets[s]:offsets[s + 1]]."""
    source, segments = numbers("values", values), segment_offsets(offsets)
    result = output(source, segments.n - 1, dtype, out, _default_type(source, op))
    run(_native.segmented_reduce, policy, source, segments, result, option=choose("op", op, OPS))
    return result.array


def _segmented_scan(
    call: "_native.Call",
    values: ArrayLike,
    offsets: ArrayLike,
    op: Op,
    dtype: object,
    out: Array | None,
    policy: PolicyLike,
) -> Any:
    source, segments = numbers("values", values), segment_offsets(offsets)
    result = output(source, source.n, dtype, out, _default_type(source, op), zeroed=True)
    run(call, policy, source, segments, result, option=choose("op", op, OPS))
    return result.array


def segmented_inclusive_scan(
    values: ArrayLike,
    offsets: ArrayLike,
    op: Op = "sum",
    *,
    dtype: object = None,
    out: Array | None = None,
    policy: PolicyLike = None,
) -> Any:
    """Scans each segment. Outside them, `out` stays as it is and a new array is zero."""
    call = _native.segmented_inclusive_scan
    return _segmented_scan(call, values, offsets, op, dtype, out, policy)


def segmented_exclusive_scan(
    values: ArrayLike,
    offsets: ArrayLike,
    op: Op = "sum",
    *,
    dtype: object = None,
    out: Array | None = None,
    policy: PolicyLike = None,
) -> Any:
    """As `segmented_inclusive_scan`, but each segment starts from the identity."""
    call = _native.segmented_exclusive_scan
    return _segmented_scan(call, values, offsets, op, dtype, out, policy)


def reduce_by_key(
    keys: ArrayT,
    values: ArrayLike,
    op: Op = "sum",
    *,
    dtype: object = None,
    policy: PolicyLike = None,
) -> tuple[ArrayT, Any]:
    """The first key of each run of equal neighbours, and the reduction of the run's values."""
    labels = numbers("keys", keys)
    source = numbers("values", values, labels.n)
    firsts = new_like(labels, labels.n)
    totals = output(source, source.n, dtype, None, _default_type(source, op))
    option = choose("op", op, OPS)
    count = run(_native.reduce_by_key, policy, labels, source, firsts, totals, option=option)
    return firsts.array[:count], totals.array[:count]
