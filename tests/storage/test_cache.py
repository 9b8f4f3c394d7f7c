"""`load_or_compute` returns the correct value after any fault of the cache."""

import errno
import io
import json
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import faceperc
from faceperc.base.progress import CancelledError
from faceperc.irt.families.logistic import THREE_PL
from faceperc.storage import cache
from faceperc.storage.cache_codec import decode_value, encode_value
from tests.storage.cached_function import DRAWS, compute_draws

WRITER = """
import os, sys
from faceperc.storage import atomic
from faceperc.storage.cache import load_or_compute
from tests.storage.cached_function import compute_draws

def write_half(file, content):
    file.write(content[: len(content) // 2])
    file.flush()
    os._exit(9)

def wait_for_line():
    print("fitting", flush=True)
    sys.stdin.readline()

if "die" in sys.argv:
    atomic._write_self_deleting = lambda *_: None
    atomic._write_content = write_half
print(load_or_compute(compute_draws, 1, progress=wait_for_line).sum())
"""


@pytest.fixture(autouse=True)
def cache_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("FACEPERC_CACHE", str(tmp_path / "cache"))
    # Otherwise an edit to the source in mid-test would give the two processes different keys.
    cache._hash_source.cache_clear()
    return tmp_path / "cache"


def is_cache_miss(data=1, **keywords):
    """Request the draws, check them, and return whether they had to be computed."""
    calls = []
    draws = cache.load_or_compute(compute_draws, data, **keywords, progress=lambda: calls.append(1))
    assert np.array_equal(draws, DRAWS)
    return bool(calls)


def start_writer(*arguments):
    """Start a process that blocks inside its computation until it reads a line."""
    command = [sys.executable, "-c", WRITER, *arguments]
    process = subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        cwd=Path(__file__).parents[2],
    )
    assert process.stdout.readline() == "fitting\n"
    return process


def test_key_depends_on_arguments_and_source(monkeypatch):
    assert is_cache_miss()
    assert not is_cache_miss()
    assert not is_cache_miss(seed=0)
    other_data = [2, 1.0, "1", [1], (1,), np.array([1]), np.array([1.0]), np.array([[1]])]
    assert all(map(is_cache_miss, other_data))
    assert is_cache_miss(seed=1)
    generators = [np.random.default_rng(seed) for seed in (1, 2, 1)]
    assert [is_cache_miss(seed=generator) for generator in generators] == [True, True, False]
    monkeypatch.setattr(cache, "_hash_source", lambda: "the next version")
    assert is_cache_miss()


def test_killed_writer_leaves_no_entry(cache_directory):
    process = start_writer("die")
    process.communicate("\n")
    assert process.returncode == 9
    (partial_path,) = cache_directory.iterdir()
    assert is_cache_miss()
    assert not is_cache_miss()
    assert partial_path.exists(), "A recent partial file may belong to a running process."
    os.utime(partial_path, (0, 0))
    is_cache_miss(2)
    assert not partial_path.exists()


def test_two_processes_write_one_entry(cache_directory):
    processes = [start_writer(), start_writer()]
    for process in processes:
        process.stdin.write("\n")
        process.stdin.flush()
    assert [float(process.communicate()[0]) for process in processes] == [DRAWS.sum()] * 2
    assert len(list(cache_directory.iterdir())) == 1
    assert not is_cache_miss()


def test_threads_share_one_fit():
    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(is_cache_miss, [1] * 8)) == 1


def test_cancelled_computation_releases_lock_and_writes_nothing(cache_directory):
    started, stop = threading.Event(), threading.Event()

    def wait_and_cancel():
        started.set()
        stop.wait()
        raise CancelledError

    with ThreadPoolExecutor(2) as pool:
        first = pool.submit(cache.load_or_compute, compute_draws, 1, progress=wait_and_cancel)
        started.wait()
        second = pool.submit(is_cache_miss)
        stop.set()
        assert isinstance(first.exception(), CancelledError)
        assert second.result()


@pytest.mark.parametrize(
    "corrupt",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: content[:5000] + bytes([content[5000] ^ 1]) + content[5001:],
        lambda content: bytes(len(content)),
    ],
    ids=["empty", "cut short", "one bit", "zeros"],
)
def test_corrupt_entry_is_recomputed_and_replaced(cache_directory, corrupt):
    is_cache_miss()
    (entry,) = cache_directory.iterdir()
    entry.write_bytes(corrupt(entry.read_bytes()))
    assert is_cache_miss()
    assert not is_cache_miss()


def test_renamed_entry_is_rejected(cache_directory):
    is_cache_miss()
    (entry,) = cache_directory.iterdir()
    is_cache_miss(2)
    (other,) = set(cache_directory.iterdir()) - {entry}
    other.replace(entry)
    assert is_cache_miss()


@pytest.mark.parametrize("error_number", [errno.ENOSPC, errno.EROFS, errno.EACCES])
def test_write_error_falls_back_to_computing(cache_directory, monkeypatch, error_number):
    # Permissions would not stop root, which CI runs as.
    def raise_os_error(*_):
        raise OSError(error_number, os.strerror(error_number))

    is_cache_miss()
    before = list(cache_directory.iterdir())
    monkeypatch.setattr("faceperc.storage.atomic._write_content", raise_os_error)
    monkeypatch.setattr(os, "utime", raise_os_error)
    assert [is_cache_miss(), is_cache_miss(2), is_cache_miss(2)] == [False, True, True]
    assert list(cache_directory.iterdir()) == before


def test_file_at_directory_path_falls_back_to_computing(cache_directory):
    cache_directory.write_text("mine")
    assert [is_cache_miss(), is_cache_miss()] == [True, True]
    assert cache_directory.read_text() == "mine"


def test_least_recently_used_entry_is_evicted_over_size_limit(cache_directory, monkeypatch):
    monkeypatch.setattr(cache, "MAX_CACHE_BYTES", 3.5 * DRAWS.nbytes)
    cache_directory.mkdir()
    (cache_directory / "README.md").write_text("not ours")
    for data in (1, 2, 3):
        before = set(cache_directory.iterdir())
        is_cache_miss(data)
        os.utime(*set(cache_directory.iterdir()) - before, (data, data))
    assert not is_cache_miss(1)
    is_cache_miss(4)
    assert sum(path.stat().st_size for path in cache_directory.iterdir()) <= cache.MAX_CACHE_BYTES
    assert [is_cache_miss(data) for data in (1, 3, 4, 2)] == [False, False, False, True]
    assert (cache_directory / "README.md").exists()


@pytest.mark.parametrize(
    "run_analysis",
    [
        lambda: faceperc.fit_norms(faceperc.simulate("bfrt", 137), curve="linear", family="normal"),
        lambda: faceperc.calibrate(faceperc.simulate("cfmt", 137), model="1pl"),
    ],
    ids=["norms", "items"],
)
def test_analysis_is_identical_with_cold_warm_and_corrupt_cache_and_stores_no_row(
    cache_directory, run_analysis
):
    fresh = run_analysis()
    entries = list(cache_directory.iterdir())
    assert entries
    for entry in entries:
        with np.load(io.BytesIO(cache._read_entry(entry))) as arrays:
            assert all(137 not in array.shape for array in arrays.values())
    cached_result = run_analysis()
    for entry in entries:
        entry.write_bytes(entry.read_bytes()[:-1])
    for result in (cached_result, run_analysis()):
        assert result.notes == fresh.notes
        for name, table in fresh.tables.items():
            pd.testing.assert_frame_equal(result.tables[name], table, check_exact=True)


def test_closure_is_rejected_because_its_inputs_are_not_in_the_key():
    with pytest.raises(TypeError, match="module level"):
        cache.load_or_compute(lambda: DRAWS)


def test_codec_round_trips_nested_values_with_their_types():
    value = {"family": THREE_PL, 1: (None, True, -np.inf, np.int8(3), ["text"])}
    arrays = []
    decoded = decode_value(json.loads(json.dumps(encode_value(value, arrays))), arrays)
    assert decoded == value
    assert list(map(type, decoded[1])) == list(map(type, value[1]))


@pytest.mark.parametrize(
    "class_path", ["pathlib:Path", "faceperc.storage.cache:Path", "faceperc:save_model"]
)
def test_codec_decodes_only_record_classes_of_this_package(class_path):
    with pytest.raises(TypeError, match="cannot decode"):
        decode_value(["object", class_path, {}], [])
