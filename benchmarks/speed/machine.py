"""The hardware, the library versions and the commit of a benchmark run."""

import os
import platform
import re
import subprocess
from datetime import date
from importlib.metadata import version
from pathlib import Path

LIBRARIES = ("numpy", "scipy", "pandas", "emcee", "streamlit", "joblib")


def describe_machine():
    """Return the hardware and the versions of faceperc's dependencies, by row label."""
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    gigabytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 1e9
    return {
        "Processor": processor[1] if processor else platform.machine(),
        "Cores": str(len(os.sched_getaffinity(0))),
        "Memory": f"{gigabytes:.0f} GB",
        "System": platform.freedesktop_os_release()["PRETTY_NAME"],
        "Python": platform.python_version(),
        "Libraries": ", ".join(f"{name} {version(name)}" for name in LIBRARIES),
    }


def describe_run():
    """Return the date and the commit that is being measured."""
    command = ["git", "-C", Path(__file__).parent, "describe", "--always", "--dirty", "--exclude=*"]
    commit = subprocess.run(command, capture_output=True, text=True).stdout.strip()
    return f"{date.today()}, commit {commit or 'unknown'}"
