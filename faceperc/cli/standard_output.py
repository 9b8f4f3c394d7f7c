"""Conversion of a failed write to standard output, as on a full disk, into one message."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any, TextIO, cast

from faceperc.base.errors import InputError


class _GuardedStream:
    """A proxy of `stream`, through which `print`, Rich and Typer all write."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        with self._convert_errors():
            return self._stream.write(text)

    def flush(self) -> None:
        with self._convert_errors():
            self._stream.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    @contextmanager
    def _convert_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            # Python flushes the buffered text again at exit, and would print a second error.
            with open(os.devnull, "wb") as null_device:  # noqa: PTH123
                os.dup2(null_device.fileno(), self._stream.fileno())
            if isinstance(error, BrokenPipeError):
                # The reader, such as `head`, has all that it asked for.
                raise SystemExit(1) from error
            raise InputError(
                f"Cannot write to standard output: {error.strerror}. The output is incomplete.",
                code="file-access",
            ) from error


@contextmanager
def guard_standard_output() -> Iterator[None]:
    """Raise an `InputError` if a write to standard output fails, including the final flush."""
    if sys.stdout is None:
        raise InputError("Cannot write to standard output: it is closed.", code="file-access")
    stream = _GuardedStream(sys.stdout)
    with redirect_stdout(cast(TextIO, stream)):
        try:
            yield
        finally:
            stream.flush()
