"""The disk cache of fits: posterior draws and item parameters, and never a participant's row.

The cache only saves time. An entry that cannot be read or written is fitted again.
"""

import hashlib
import inspect
import io
import json
import os
import threading
import time
import weakref
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

import numpy as np
import platformdirs
from numpy.typing import NDArray

from faceperc.base.version import VERSION
from faceperc.storage.atomic import PARTIAL_SUFFIX, write_atomically
from faceperc.storage.cache_codec import decode_value, encode_value

MAX_CACHE_BYTES = 256 * 2**20
# A partial file of this age belongs to a process that was killed while writing it.
MAX_PARTIAL_AGE_SECONDS = 3600
_CHECKSUM_BYTES = 32
_PACKAGE_DIRECTORY = Path(__file__).resolve().parents[1]

_entry_locks: weakref.WeakValueDictionary[str, threading.Lock] = weakref.WeakValueDictionary()
_entry_locks_guard = threading.Lock()


def get_cache_directory() -> Path:
    """Return `FACEPERC_CACHE`, else `norms_cache` in a checkout or in the user's cache."""
    if configured_directory := os.environ.get("FACEPERC_CACHE"):
        return Path(configured_directory)
    checkout = _PACKAGE_DIRECTORY.parent
    if (checkout / "pyproject.toml").is_file() and (checkout / "app.py").is_file():
        return checkout / "norms_cache"
    return platformdirs.user_cache_path("faceperc") / "norms_cache"


def load_or_compute[**P, R](function: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
    """Return `function(*args, **kwargs)`, from the disk if the same call has run before.

    The key is the function's name and every argument except `progress`. A random generator counts
    by its state and is not advanced on a hit, so pass a new one. The result must hold no value of
    any one person. Concurrent identical calls run once. `cache_codec` lists the supported types.
    """
    key = _compute_key(function, inspect.signature(function).bind(*args, **kwargs))
    path = get_cache_directory() / f"faceperc-{key}.fit"
    with _entry_locks_guard:
        lock = _entry_locks.setdefault(key, threading.Lock())
    with lock:
        if (body := _read_entry(path)) is not None:
            return cast(R, _deserialize_result(body))
        result = function(*args, **kwargs)
        with suppress(OSError):
            _write_entry(path, _serialize_result(result))
        return result


def _compute_key(function: Callable[..., object], call: inspect.BoundArguments) -> str:
    name = f"{function.__module__}:{function.__qualname__}"
    if "<" in name or inspect.ismethod(function):
        raise TypeError(f"function must be defined at module level, got {name}.")
    call.apply_defaults()
    arguments = {
        parameter: value.bit_generator.state if isinstance(value, np.random.Generator) else value
        for parameter, value in call.arguments.items()
        if parameter != "progress"
    }
    arrays: list[NDArray[Any]] = []
    encoded = encode_value(arguments, arrays)
    layouts = [(array.dtype.str, array.shape) for array in arrays]
    digest = hashlib.sha256(json.dumps([_hash_source(), name, encoded, layouts]).encode())
    for array in arrays:
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


@cache
def _hash_source() -> str:
    """Hash the package's source, which an install from git changes without changing VERSION."""
    sources = b"".join(path.read_bytes() for path in sorted(_PACKAGE_DIRECTORY.rglob("*.py")))
    return VERSION + hashlib.sha256(sources).hexdigest()


def _serialize_result(result: object) -> bytes:
    arrays: list[NDArray[Any]] = []
    manifest = json.dumps(encode_value(result, arrays)).encode()
    body = io.BytesIO()
    np.savez(body, *arrays, allow_pickle=False, manifest=np.frombuffer(manifest, np.uint8))
    return body.getvalue()


def _deserialize_result(body: bytes) -> object:
    with np.load(io.BytesIO(body), allow_pickle=False) as archive:
        arrays = [archive[f"arr_{index}"] for index in range(len(archive) - 1)]
        return decode_value(json.loads(archive["manifest"].tobytes()), arrays)


def _compute_checksum(path: Path, body: bytes) -> bytes:
    """Hash the file name with `body`, so that a renamed entry is rejected."""
    return hashlib.sha256(path.name.encode() + body).digest()


def _read_entry(path: Path) -> bytes | None:
    """Return the entry's body, or None if it is missing or corrupt."""
    try:
        content = path.read_bytes()
    except OSError:
        return None
    checksum, body = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
    if _compute_checksum(path, body) != checksum:
        return None
    with suppress(OSError):
        os.utime(path)
    return body


def _write_entry(path: Path, body: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, _compute_checksum(path, body) + body)
    _evict_entries(path.parent)


def _evict_entries(directory: Path) -> None:
    """Delete abandoned partial files, and the least recently used entries over MAX_CACHE_BYTES."""
    for path in directory.glob(f"faceperc-*{PARTIAL_SUFFIX}"):
        if time.time() - path.stat().st_mtime > MAX_PARTIAL_AGE_SECONDS:
            path.unlink(missing_ok=True)
    entries = [(path.stat(), path) for path in directory.glob("faceperc-*.fit")]
    remaining_bytes = MAX_CACHE_BYTES
    for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
        remaining_bytes -= status.st_size
        if remaining_bytes < 0:
            path.unlink(missing_ok=True)
