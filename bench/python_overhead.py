"""Prints the time of a call on 16 items, through the package and with its checks already done.

The second is the time in C: the library's, and the extension's entry to it. The difference is what
the Python code adds. Arrays of PyTorch and CuPy are timed too, where those are installed.
"""

import functools
import importlib
import importlib.util
import timeit
from collections.abc import Callable, Iterator
from typing import Any
from unittest import mock

import numpy as np

import parprim
from parprim import _native

Maker = Callable[[Any], Any]


def makers() -> Iterator[tuple[str, Maker]]:
    yield "NumPy", np.array
    if importlib.util.find_spec("torch"):
        torch = importlib.import_module("torch")
        yield "PyTorch, CPU", torch.tensor
        if torch.cuda.is_available():
            yield "PyTorch, GPU", functools.partial(torch.tensor, device="cuda")
    if importlib.util.find_spec("cupy"):
        yield "CuPy", importlib.import_module("cupy").array


def microseconds(call: Callable[[], object]) -> float:
    return min(timeit.repeat(call, number=200, repeat=25)) / 200 * 1e6


def time_call(name: str, arrays: tuple[Any, ...]) -> tuple[float, float]:
    whole = functools.partial(getattr(parprim, name), *arrays)
    native = getattr(_native, name)
    bare_times = []

    # Timed from inside a call, while the addresses that it passes are valid.
    def time_native(*arguments: object) -> object:
        bare_times.append(microseconds(functools.partial(native, *arguments)))
        return native(*arguments)

    with mock.patch.object(_native, name, time_native):
        whole()
    return microseconds(whole), bare_times[0]


def main() -> None:
    print(f"{'arrays':14}{'call':23}{'whole, us':>10}{'in C':>8}{'added':>8}")
    for library, make in makers():
        keys, values = make(np.arange(16, dtype=np.int32)), make(np.ones(16))
        offsets = make(np.array([0, 4, 16]))
        for name, arrays in {
            "sort": (keys,),
            "reduce": (values,),
            "inclusive_scan": (values,),
            "segmented_sort_by_key": (keys, values, offsets),
            "reduce_by_key": (keys, values),
            "copy_if": (values, keys),
            "argsort_columns": ([keys, values],),
        }.items():
            whole, bare = time_call(name, arrays)
            print(f"{library:14}{name:23}{whole:10.1f}{bare:8.1f}{whole - bare:8.1f}")


if __name__ == "__main__":
    main()
