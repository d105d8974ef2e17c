"""Errors, policies, memory and threads."""

import gc
import importlib.metadata
import importlib.resources
import os
import subprocess
import sys
import threading

import numpy as np
import pytest

import parprim


def test_the_package_has_its_version_and_types():
    assert parprim.__version__ == importlib.metadata.version("parprim")
    assert (importlib.resources.files("parprim") / "py.typed").is_file()


def test_a_status_becomes_an_exception_with_the_message():
    keys = np.array([3, 2, 1])
    with pytest.raises(parprim.ArgumentError, match=r"segmented_sort: offsets\[1\] is 4") as error:
        parprim.segmented_sort(keys, [0, 4])
    assert isinstance(error.value, ValueError) and keys.tolist() == [3, 2, 1]
    with pytest.raises(parprim.ArgumentError, match="-1"):
        parprim.gather(keys, [-1])
    with pytest.raises(parprim.RangeError, match="does not fit"):
        parprim.counts_to_offsets([2**30, 2**30], dtype="i4")
    with pytest.raises(parprim.OutOfMemoryError, match="parprim_alloc"):
        parprim.empty(2**62, "u1", "host")


def test_a_policy_is_a_name_or_an_object():
    assert "3 threads" in parprim.describe("omp:3")
    assert parprim.describe(parprim.Policy("serial", staging=False)) == parprim.describe("serial")
    with pytest.raises(parprim.ArgumentError, match="use auto, serial"):
        parprim.Policy("é" * 99)
    with pytest.raises(TypeError, match="policy is 3"):
        parprim.reduce([1], policy=3)
    with pytest.raises(parprim.UnavailableError, match="cuda backend cannot run"):
        parprim.reduce([1], policy="cuda:9999")


def test_the_variable_chooses_the_backend():
    code = "import parprim; parprim.reduce([1, 2])"
    environment = os.environ | {"PARPRIM_BACKEND": "omp", "PARPRIM_LOG": "1"}
    run = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True)
    assert b"parprim_reduce: 2 items on omp" in run.stderr


@pytest.mark.parametrize("memory", ["host", "pinned", "managed"])
def test_allocated_memory_lasts_as_long_as_a_view_of_it(memory):
    view = parprim.empty(100_000, "i4", memory)[1:]
    gc.collect()
    parprim.sequence(view)
    parprim.wait()
    parprim.trim()
    assert np.array_equal(view, np.arange(99_999))
    assert parprim.empty(0, memory=memory).shape == (0,)
    with pytest.raises(ValueError, match="n is -1"):
        parprim.empty(-1, memory=memory)


def test_a_call_keeps_no_reference_to_its_arrays():
    keys = np.array([2, 1])
    before = sys.getrefcount(keys)
    parprim.sort(keys)
    parprim.argsort_columns([keys])
    assert sys.getrefcount(keys) == before


def test_other_threads_run_during_a_call(rng):
    keys, go, has_run = rng.random(500_000), threading.Event(), []
    other = threading.Thread(target=lambda: has_run.append(go.wait()))
    interval = sys.getswitchinterval()
    # Now the other thread gets the GIL only if this one gives it up.
    sys.setswitchinterval(1000)
    try:
        other.start()
        go.set()
        for _ in range(1000):
            if not has_run:
                parprim.sort(keys, policy="serial")
        assert has_run
    finally:
        sys.setswitchinterval(interval)
        other.join()
