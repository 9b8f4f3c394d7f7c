"""Loaded into the tests' server before anything else, to watch it from inside.

It logs each file opened for writing, and stops each use of the network beyond loopback. The tests
signal with files in its directory: `hold` keeps fits running, `fault` makes them and the downloads
raise an error with its text, `expire` ends a disconnected session at once, and
`census` asks how many objects of each type are alive.
"""

import gc
import json
import os
import sys
import threading
import time
from collections import Counter
from pathlib import Path

LOOPBACK = (None, "127.0.0.1", "::1", "localhost")


def log_audit_event(event, arguments):
    if event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR):
        if not isinstance(arguments[0], int):
            print(f"PROBE wrote {arguments[0]}", flush=True)
    elif event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0] if "get" in event else arguments[1][0]
        if host not in LOOPBACK:
            print(f"PROBE outside {host}", flush=True)
            raise OSError("The tests allow no request beyond loopback.")


def raise_if_signaled():
    if (directory / "fault").exists():
        raise ValueError((directory / "fault").read_text())


def install_hooks():
    from faceperc.dashboard import serving
    from faceperc.dashboard.jobs import BackgroundJob
    from faceperc.reports import files

    start, report, render = (
        BackgroundJob.__init__,
        BackgroundJob._report_progress,
        files.render_result,
    )

    get_timeout = serving.get_timeout
    serving.get_timeout = lambda session: (
        0 if (directory / "expire").exists() else get_timeout(session)
    )

    def log_and_start(*arguments):
        print("PROBE fit", flush=True)
        start(*arguments)

    def report_or_block(job, step, fraction):
        raise_if_signaled()
        report(job, step, fraction)
        while fraction > 0 and (directory / "hold").exists():
            time.sleep(0.05)
            report(job, step, fraction)

    def render_or_fail(*arguments):
        raise_if_signaled()
        return render(*arguments)

    BackgroundJob.__init__, BackgroundJob._report_progress, files.render_result = (
        log_and_start,
        report_or_block,
        render_or_fail,
    )


def count_objects():
    while True:
        time.sleep(0.1)
        if (directory / "census").exists():
            print(
                "PROBE census",
                json.dumps(Counter(type(tracked).__name__ for tracked in gc.get_objects())),
            )
            sys.stdout.flush()
            (directory / "census").unlink()


# Taken out of the environment, so that the server's own subprocesses keep their output.
if probe_path := os.environ.pop("PROBE_DIRECTORY", ""):
    directory = Path(probe_path)
    log = os.open(directory / "log", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    os.dup2(log, 1)
    os.dup2(log, 2)
    sys.dont_write_bytecode = True
    sys.addaudithook(log_audit_event)
    install_hooks()
    threading.Thread(target=count_objects, daemon=True).start()
