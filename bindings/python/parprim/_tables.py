"""The sort of a table's rows."""

import operator
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from . import _native
from ._arrow import ArrowTable, Column, is_arrow
from ._native import Operand
from ._operands import Array, host_bytes, numbers, output, run
from ._policy import PolicyLike

Selection = str | int | Sequence[str | int] | None
BOOLS, SEQUENCES = (bool, np.bool_), (list, tuple)


def _position(key: str | int, names: Sequence[object]) -> int:
    if isinstance(key, str):
        if (count := names.count(key)) != 1:
            raise ValueError(f"by has {key!r}, which names {count} of the columns {list(names)}")
        return names.index(key)
    if not 0 <= operator.index(key) < len(names):
        raise ValueError(f"by has {key}, and the table has {len(names)} columns, counted from 0")
    return key


def _positions(by: Selection, names: Sequence[object]) -> Sequence[int]:
    if by is None:
        return range(len(names))
    return [_position(key, names) for key in ([by] if isinstance(by, (str, int)) else by)]


def _array_column(name: object, array: object) -> Column | Operand:
    if is_arrow(array):
        table = ArrowTable(array)
        if len(table.names) != 1:
            raise ValueError(f"column {name!r} is a table; pass one of its columns")
        return table.column(0)
    return numbers(f"column {name!r}", array)


def _columns(table: object, by: Selection) -> list[Column | Operand]:
    if isinstance(table, SEQUENCES):
        return [_array_column(k, table[k]) for k in _positions(by, range(len(table)))]
    if is_arrow(table):
        arrow = ArrowTable(table)
        return [arrow.column(k) for k in _positions(by, arrow.names)]
    if not isinstance(table, Mapping):
        raise TypeError(
            f"table is of type {type(table).__name__}; "
            "pass an Arrow table, or a list or a dict of columns"
        )
    names = list(table)
    return [_array_column(names[k], table[names[k]]) for k in _positions(by, names)]


def _for_each_column(name: str, setting: bool | Sequence[bool], count: int) -> list[bool]:
    if isinstance(setting, BOOLS):
        return [bool(setting)] * count
    if np.shape(setting) != (count,) or not all(isinstance(each, BOOLS) for each in setting):
        raise ValueError(f"{name} is {setting!r}; pass a bool, or one for each of {count} columns")
    return [bool(each) for each in setting]


def argsort_columns(
    table: object,
    by: Selection = None,
    *,
    descending: bool | Sequence[bool] = False,
    nulls_first: bool | Sequence[bool] = False,
    dtype: object = None,
    out: Array | None = None,
    policy: PolicyLike = None,
) -> Any:
    """The positions of the rows, sorted by the first column of `by`, then the second and so on.

    `table` is an Arrow table, or a list or a dict of arrays. `by` has names or positions, and is
    all columns by default. `descending` and `nulls_first` are for all of those, or for each.
    """
    columns = _columns(table, by)
    if not columns:
        raise ValueError("there is no column to sort by; pass one or more")
    n, arrays = columns[0].n, []
    for column in columns:
        if column.n != n:
            lengths = sorted({each.n for each in columns})
            raise ValueError(f"the columns have the lengths {lengths}; they must have one")
        if type(column) is Operand:
            arrays.append(column)

    packed = _native.pack_columns(
        columns,
        _for_each_column("descending", descending, len(columns)),
        _for_each_column("nulls_first", nulls_first, len(columns)),
    )
    index = output(arrays[0] if arrays else numbers("table", ()), n, dtype, out)
    run(_native.argsort_columns, policy, (host_bytes(packed, index), index, *arrays))
    return index.array
