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
    expect_same_items,
    numbers,
    output,
    output_like,
    run,
    scalar_output,
    segment_offsets,
    single,
)
from ._policy import PolicyLike


def _default_type(source: Operand, op: Op) -> int:
    if op != "sum" or source.type >= F32:
        return source.type
    return I64 if source.type < U8 or source.dtype == BOOL else U64


def reduce(
    values: ArrayLike,
    op: Op = "sum",
    *,
    dtype: object = None,
    out: Array | None = None,
    policy: PolicyLike = None,
) -> Any:
    """Combines all values. The result is `out`, a NumPy scalar, or a 0-d array on the device."""
    source = numbers("values", values)
    total = scalar_output(source, dtype, out, _default_type(source, op))
    run(_native.reduce, policy, (source, total), choose("op", op, OPS))
    return total.library.scalar(total.array) if out is None else out


def dot(
    x: ArrayLike,
    y: ArrayLike,
    *,
    dtype: object = None,
    out: Array | None = None,
    policy: PolicyLike = None,
) -> Any:
    """The sum of x[i] * y[i], as `reduce` would give it."""
    left = numbers("x", x)
    right = numbers("y", y, left.n)
    expect_same_items(right, left)
    total = scalar_output(left, dtype, out, _default_type(left, "sum"))
    run(_native.dot, policy, (left, right, total))
    return total.library.scalar(total.array) if out is None else out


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
    run(_native.inclusive_scan, policy, (source, result), choose("op", op, OPS))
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
    run(_native.exclusive_scan, policy, (source, result, *start), choose("op", op, OPS))
    return result.array


def counts_to_offsets(
    counts: ArrayLike, *, dtype: object = None, out: Array | None = None, policy: PolicyLike = None
) -> Any:
    """The len(counts) + 1 offsets of segments with these lengths, int64 by default."""
    source = numbers("counts", counts)
    result = output(source, source.n + 1, dtype, out)
    run(_native.counts_to_offsets, policy, (source, result))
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
    run(_native.segmented_reduce, policy, (source, segments, result), choose("op", op, OPS))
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
    run(call, policy, (source, segments, result), choose("op", op, OPS))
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
    out: tuple[ArrayT, Array] | None = None,
    policy: PolicyLike = None,
) -> tuple[ArrayT, Any]:
    """The first key of each run of equal neighbours, and the reduction of the run's values.

    `out` is a pair of arrays as long as the input, and the results are their starts.
    """
    if out is not None and not (isinstance(out, tuple) and len(out) == 2):
        raise TypeError("out is not a pair; pass a tuple of an array for keys and one for values")
    out_keys, out_values = out or (None, None)
    labels = numbers("keys", keys)
    source = numbers("values", values, labels.n)
    firsts = output_like(labels, labels.n, out_keys, True)
    totals = output(source, source.n, dtype, out_values, _default_type(source, op))
    option = choose("op", op, OPS)
    count = run(_native.reduce_by_key, policy, (labels, source, firsts, totals), option)
    return firsts.library.start(firsts, count), totals.library.start(totals, count)
