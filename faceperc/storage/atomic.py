"""Atomic file writes that leave no partial file, even if the process is killed.

Linux writes to an unnamed file, and Windows to one that the system deletes when the process ends.
The file is linked into the directory once it is complete. macOS has neither, nor do some file
systems (FAT, NFS). There the temporary file has a name, and SIGKILL can leave it behind. That name
is visible, and a later write to the same path deletes the file.
"""

import glob
import os
import secrets
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path
from typing import BinaryIO

from faceperc.base.errors import InputError

PARTIAL_SUFFIX = ".partial"
_TOKEN_BYTES = 8
# With the token and the suffix, a name stays under 255 bytes in UTF-8.
_MAX_PREFIX_LENGTH = 56
# A temporary file that was modified more recently may belong to a running process.
_MAX_IDLE_SECONDS = 60
_TERMINATION_SIGNALS = [s for s in signal.Signals if s.name in ("SIGTERM", "SIGHUP", "SIGQUIT")]


def expand_home(path: str | PathLike[str]) -> Path:
    """Expand a leading `~`, which cmd.exe, `--out=~/x` and Python callers pass unexpanded."""
    # Path.expanduser raises for an unknown user.
    return Path(os.path.expanduser(path))  # noqa: PTH111


def write_atomically(path: Path, content: bytes) -> None:
    """Create or replace `path`, so that a reader sees either the old or the new `content`."""
    # A replaced file keeps its permissions, so that private scores stay private.
    mode = path.stat().st_mode & 0o777 | 0o200 if path.is_file() else 0o666
    temporary_path = _build_temporary_path(path)
    with _remove_on_exit(temporary_path):
        complete_path = _write_self_deleting(path, temporary_path, content, mode)
        if complete_path is None:
            with open(_create_file(temporary_path, mode), "wb") as file:
                _write_content(file, content)
        if complete_path != path:
            temporary_path.replace(path)


def write_output(path: Path, content: bytes) -> None:
    """Write a file that the user asked for, or raise an `InputError` with the cause."""
    try:
        path = expand_home(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        _remove_abandoned_files(path)
        write_atomically(path, content)
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror}. Close the file, or choose another path.",
            code="file-access",
        ) from error


def _write_self_deleting(
    path: Path, temporary_path: Path, content: bytes, mode: int
) -> Path | None:
    """Write a file that ends with the process, and hard-link it once it is complete.

    Return the link, which is `path` or else `temporary_path`, or None if that is not supported.
    """
    try:
        if sys.platform == "win32":
            source = _build_temporary_path(path)
            descriptor = _create_file(source, mode, os.O_TEMPORARY)
        elif sys.platform == "linux":
            descriptor = os.open(path.parent, os.O_TMPFILE | os.O_WRONLY, mode)
            source = Path(f"/proc/self/fd/{descriptor}")
        else:
            return None
    except OSError, AttributeError:
        # Builds of Python against an old glibc have no O_TMPFILE.
        return None
    # A link cannot replace a file, and Windows must close the source before others can read it.
    link = temporary_path if os.path.lexists(path) or sys.platform == "win32" else path
    with open(descriptor, "wb") as file:  # noqa: PTH123
        _write_content(file, content)
        try:
            if sys.platform == "win32":
                os.link(source, link)
            else:
                os.link(source, link, follow_symlinks=True)
        except OSError:
            return None
    return link if link.exists() else None


def _create_file(path: Path, mode: int, flags: int = 0) -> int:
    flags |= os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
    return os.open(path, flags, mode)


def _write_content(file: BinaryIO, content: bytes) -> None:
    file.write(content)
    file.flush()


def _build_temporary_path(path: Path) -> Path:
    token = secrets.token_hex(_TOKEN_BYTES)
    return path.with_name(f"{path.name[:_MAX_PREFIX_LENGTH]}.{token}{PARTIAL_SUFFIX}")


def _remove_abandoned_files(path: Path) -> None:
    """Delete the temporary files of earlier writes to `path` that were killed."""
    token_pattern = "[0-9a-f]" * 2 * _TOKEN_BYTES
    prefix = glob.escape(path.name[:_MAX_PREFIX_LENGTH])
    for abandoned_path in path.parent.glob(f"{prefix}.{token_pattern}{PARTIAL_SUFFIX}"):
        with suppress(OSError):
            if time.time() - abandoned_path.stat().st_mtime > _MAX_IDLE_SECONDS:
                abandoned_path.unlink()


@contextmanager
def _remove_on_exit(path: Path) -> Iterator[None]:
    """Delete `path` when the block ends, or when a signal is about to terminate the process."""

    def handle_signal(signal_number: int, _frame: object) -> None:
        path.unlink(missing_ok=True)
        signal.signal(signal_number, signal.SIG_DFL)
        signal.raise_signal(signal_number)

    is_main_thread = threading.current_thread() is threading.main_thread()
    handled_signals = [
        s for s in _TERMINATION_SIGNALS if is_main_thread and signal.getsignal(s) == signal.SIG_DFL
    ]
    for handled_signal in handled_signals:
        signal.signal(handled_signal, handle_signal)
    try:
        yield
    finally:
        for handled_signal in handled_signals:
            signal.signal(handled_signal, signal.SIG_DFL)
        path.unlink(missing_ok=True)
