"""Every dependency has a wheel for the Python in .python-version, so no user needs a compiler."""

import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.install
ROOT = Path(__file__).parents[2]
PLATFORMS = [
    "x86_64-pc-windows-msvc",
    "aarch64-apple-darwin",
    "x86_64-apple-darwin",
    "x86_64-manylinux_2_28",
]


@pytest.mark.parametrize("platform", PLATFORMS)
@pytest.mark.parametrize("constraints", [[], ["-c", "requirements.txt"]], ids=["latest", "pinned"])
def test_dependencies_resolve_to_wheels(platform, constraints):
    python_version = (ROOT / ".python-version").read_text().strip()
    command = [sys.executable, "-m", "uv", "pip", "compile", "pyproject.toml", *constraints]
    command += ["--only-binary=:all:", f"--python-version={python_version}"]
    command += [f"--python-platform={platform}"]
    process = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    assert "clevercsv==" in process.stdout
