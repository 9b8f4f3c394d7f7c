"""A dashboard server on a free loopback port, for browser tests and benchmarks."""

import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from os import environ
from pathlib import Path

HOST = "127.0.0.1"
STARTUP_TIMEOUT_SECONDS = 60


@contextmanager
def serve_dashboard(*options: str, python: str | Path = sys.executable) -> Iterator[str]:
    """Run `faceperc app` with `options` and an empty cache, and yield its address."""
    with run_server(*options, python=python) as (address, _):
        yield address


@contextmanager
def run_server(*options: str, python: str | Path = sys.executable) -> Iterator[tuple[str, int]]:
    """Run the server as `serving` does, and yield its address and its process ID."""
    port = _find_free_port()
    command = [str(python), "-m", "faceperc", "app", "--no-browser", f"--port={port}", *options]
    with tempfile.TemporaryDirectory() as directory:
        server = subprocess.Popen(
            command,
            cwd=directory,
            env=environ | {"FACEPERC_CACHE": directory},
            stdout=subprocess.DEVNULL,
        )
        try:
            _wait_until_listening(server, port)
            yield f"http://{HOST}:{port}", server.pid
        finally:
            server.kill()
            server.wait()


def _find_free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return int(listener.getsockname()[1])


def _wait_until_listening(server: subprocess.Popen[bytes], port: int) -> None:
    deadline = time.monotonic() + STARTUP_TIMEOUT_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        try:
            socket.create_connection((HOST, port), timeout=1).close()
            return
        except OSError:
            time.sleep(0.1)
    raise RuntimeError(
        f"The server did not listen on port {port} within {STARTUP_TIMEOUT_SECONDS} s "
        f"(exit code {server.returncode})."
    )
