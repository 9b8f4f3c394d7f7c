"""The tests' side of `probe/sitecustomize.py`."""

import json
import os
import time
from collections import Counter
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

from benchmarks.harness.server import serve_dashboard

TIMEOUT_SECONDS = 30


def wait_until(condition):
    """Return whether `condition()` becomes true within TIMEOUT_SECONDS."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.1)
    return True


@dataclass(frozen=True)
class ServerProbe:
    """A server's probe. `directory` is also the server's home and temporary directory."""

    directory: Path

    @contextmanager
    def patch_environment(self):
        """Make each Python process that starts within this block load the probe."""
        with pytest.MonkeyPatch.context() as patch:
            # The checkout precedes site-packages, where another copy may be installed.
            import_paths = Path(__file__).with_name("probe"), Path(__file__).parents[2]
            patch.setenv("PYTHONPATH", os.pathsep.join(map(str, import_paths)))
            for name in ("PROBE_DIRECTORY", "HOME", "TMPDIR"):
                patch.setenv(name, str(self.directory))
            patch.setattr("tempfile.tempdir", str(self.directory))
            yield

    @contextmanager
    def start_server(self, *options):
        """Yield the address of a probed `faceperc app`, and assert that it made no request."""
        with ExitStack() as stack:
            with self.patch_environment():
                address = stack.enter_context(serve_dashboard(*options))
            yield address
        assert self.list_events("outside") == []

    @property
    def log(self):
        path = self.directory / "log"
        return path.read_text() if path.exists() else ""

    def list_events(self, kind):
        prefix = f"PROBE {kind}"
        return [
            line.partition(prefix)[2].strip() for line in self.log.splitlines() if prefix in line
        ]

    @contextmanager
    def set_signal(self, signal, text=""):
        """Set `signal` ("hold", "fault" or "expire") within this block."""
        (self.directory / signal).write_text(text)
        try:
            yield
        finally:
            (self.directory / signal).unlink()

    def count_objects(self):
        """Count the server's objects of each type, garbage included."""
        (self.directory / "census").touch()
        assert wait_until(lambda: not (self.directory / "census").exists())
        return Counter(json.loads(self.list_events("census")[-1]))
