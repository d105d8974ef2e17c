"""Sorts and searches. All sorts are stable; -0 ties with +0, and NaNs are above infinity."""

from typing import Any

from . import _native
from ._constants import DESCENDING
from ._operands import (
    Array,
    ArrayLike,
    expect_same_items,
    numbers,
    output,
    rows,
    run,
    segment_offsets,
)
from ._policy import PolicyLike


def _direction(descending: bool) -> int:
    return DESCENDING if descending else 0


def sort(keys: Array, *, descending: bool = False, policy: PolicyLike = None) -> None:
    """Sorts the keys in place."""
    run(_native.sort, policy, (numbers("keys", keys, written=True),), flags=_direction(descending))


def sort_by_key(
    keys: Array, values: Array, *, descending: bool = False, policy: PolicyLike = None
) -> None:
    """Sorts the keys in place, and moves values[i], of any type and shape, with keys[i]."""
    order = numbers("keys", keys, written=True)
    payload = rows("values", values, order.n, written=True)
    run(_native.sort_by_key, policy, (order, payload), flags=_direction(descending))


def segmented_sort(
    keys: Array, offsets: ArrayLike, *, descending: bool = False, policy: PolicyLike = None
) -> None:
    """Sorts each keys[offsets[s]:offsets[s + 1]] in place."""
    order, segments = numbers("keys", keys, written=True), segment_offsets(offsets)
    run(_native.segmented_sort, policy, (order, segments), flags=_direction(descending))


def segmented_sort_by_key(
    keys: Array,
    values: Array,
    offsets: ArrayLike,
    *,
    descending: bool = False,
    policy: PolicyLike = None,
) -> None:
    """Sorts each segment in place, as `sort_by_key` does."""
    order, segments = numbers("keys", keys, written=True), segment_offsets(offsets)
    payload = rows("values", values, order.n, written=True)
    flags = _direction(descending)
    run(_native.segmented_sort_by_key, policy, (order, payload, segments), flags=flags)


def argsort(
    keys: ArrayLike,
    *,
    descending: bool = False,
    dtype: object = None,
    out: Array | None = None,
    policy: PolicyLike = None,
) -> Any:
    """The positions of the keys in sorted order, int64 by default."""
    order = numbers("keys", keys)
    index = output(order, order.n, dtype, out)
    run(_native.argsort, policy, (order, index), flags=_direction(descending))
    return index.array


def _search(
    call: "_native.Call",
    keys: ArrayLike,
    needles: ArrayLike,
    descending: bool,
    dtype: object,
    out: Array | None,
    policy: PolicyLike,
) -> Any:
    order = numbers("keys", keys)
    sought = numbers("needles", needles)
    expect_same_items(sought, order)
    index = output(order, sought.n, dtype, out)
    run(call, policy, (order, sought, index), flags=_direction(descending))
    return index.array


def lower_bound(
    keys: ArrayLike,
    needles: ArrayLike,
    *,
    descending: bool = False,
    dtype: object = None,
    out: Array | None = None,
    policy: PolicyLike = None,
) -> Any:
    """The first place at which each needle could go into the sorted keys."""
    return _search(_native.lower_bound, keys, needles, descending, dtype, out, policy)


def upper_bound(
    keys: ArrayLike,
    needles: ArrayLike,
    *,
    descending: bool = False,
    dtype: object = None,
    out: Array | None = None,
    policy: PolicyLike = None,
) -> Any:
    """The last place at which each needle could go into the sorted keys."""
    return _search(_native.upper_bound, keys, needles, descending, dtype, out, policy)


def argmin(values: ArrayLike, *, policy: PolicyLike = None) -> int:
    """The position of the first NaN or, if there is none, of the first least value."""
    return run(_native.argmin, policy, (numbers("values", values),))


def argmax(values: ArrayLike, *, policy: PolicyLike = None) -> int:
    """The position of the first NaN or, if there is none, of the first greatest value."""
    return run(_native.argmax, policy, (numbers("values", values),))
