"""Prints the microseconds that the package adds to a call on 16 items.

whole     the call through the package
in C      the same call with its operands ready: the library, and the extension's entry to it
added     the difference, which is the sum of the next two
results   the array library's own making, cutting and freeing of the results, timed alone
ours      the rest
with out  what is added when `out=` is passed, which includes slicing `out` to a count

Arrays of PyTorch and CuPy are timed too, where those are installed.
"""

import functools
import importlib
import importlib.util
import operator
import timeit
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple
from unittest import mock

import numpy as np

import parprim
from parprim import _native

N = 16
Timed = Callable[[], object]


class Library(NamedTuple):
    """Functions of the array library. `cut` shortens a new result as the package does."""

    name: str
    array: Callable[..., Any]
    empty: Callable[..., Any]
    cut: Callable[[Any], Any] = operator.itemgetter(slice(N - 1))


class Case(NamedTuple):
    name: str
    arguments: tuple[Any, ...]
    make_results: Timed | None = None
    out: object = None


def libraries() -> Iterator[Library]:
    yield Library("NumPy", np.array, np.empty)
    if importlib.util.find_spec("torch"):
        torch = importlib.import_module("torch")
        for name, kind in [("CPU", "cpu"), ("GPU", "cuda:0")][: 1 + torch.cuda.is_available()]:
            yield Library(
                f"PyTorch, {name}",
                functools.partial(torch.tensor, device=kind),
                functools.partial(torch.empty, device=torch.device(kind)),
                operator.methodcaller("resize_", N - 1),
            )
    if importlib.util.find_spec("cupy"):
        cupy = importlib.import_module("cupy")
        yield Library(
            "CuPy",
            cupy.array,
            cupy.ndarray,
            lambda array: cupy.ndarray((N - 1,), array.dtype, array.data),
        )


def cases(library: Library) -> list[Case]:
    _, array, empty, cut = library
    keys, values = array(np.arange(N, dtype=np.int32)), array(np.ones(N))
    offsets = array(np.array([0, 4, N]))
    new_keys, new_values, new_index = (
        functools.partial(empty, N, dtype=like.dtype) for like in (keys, values, offsets)
    )
    # PyTorch is slow to parse a shape that is passed by position.
    no_axes: dict[str, object] = {"size" if "PyTorch" in library.name else "shape": ()}
    new_total = functools.partial(empty, **no_axes, dtype=values.dtype)
    return [
        Case("sort", (keys,)),
        Case("segmented_sort_by_key", (keys, values, offsets)),
        Case("reduce", (values,), new_total, new_total()),
        Case("inclusive_scan", (values,), new_values, new_values()),
        Case("copy_if", (values, keys), lambda: cut(new_values()), new_values()),
        Case(
            "reduce_by_key",
            (keys, values),
            lambda: (cut(new_keys()), cut(new_values())),
            (new_keys(), new_values()),
        ),
        Case("argsort_columns", ([keys, values],), new_index, new_index()),
    ]


def microseconds(*calls: Timed) -> list[float]:
    """The best of 30 rounds of 100. The calls take turns, so that drift affects them alike."""
    rounds = [[timeit.timeit(call, number=100) for call in calls] for _ in range(30)]
    return [min(seconds) / 100 * 1e6 for seconds in zip(*rounds, strict=True)]


def native_part(name: str, whole: Timed) -> Timed:
    """The call that `whole` makes into C. Its operands keep their memory valid."""
    native = getattr(_native, name)
    with mock.patch.object(_native, name, wraps=native) as spy:
        whole()
    return functools.partial(native, *spy.call_args.args)


def measure(case: Case) -> list[float]:
    call = functools.partial(getattr(parprim, case.name), *case.arguments)
    bare = native_part(case.name, call)
    if case.make_results is None:
        whole, in_c = microseconds(call, bare)
        with_out, results = whole, 0.0
    else:
        into_out = functools.partial(call, out=case.out)
        whole, in_c, with_out, results = microseconds(call, bare, into_out, case.make_results)
    return [whole, in_c, whole - in_c, results, whole - in_c - results, with_out - in_c]


def main() -> None:
    headings = ("whole", "in C", "added", "results", "ours", "with out")
    print(f"{'arrays':14}{'call':22}" + "".join(f"{heading:>9}" for heading in headings))
    for library in libraries():
        for case in cases(library):
            figures = "".join(f"{figure:9.1f}" for figure in measure(case))
            print(f"{library.name:14}{case.name:22}{figures}")


if __name__ == "__main__":
    main()
