"""A built wheel and a git URL each install outside the checkout, and work there."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from pypdf import PdfReader

from benchmarks.harness.server import serve_dashboard

pytestmark = pytest.mark.install
ROOT = Path(__file__).parents[2]


def run_process(*command, **options):
    subprocess.run(list(map(str, command)), check=True, **options)


def build_wheel(directory):
    # `build` makes the wheel from the source archive, so that is checked too.
    run_process(sys.executable, "-m", "build", "--installer=uv", "--outdir", directory, ROOT)
    return next(directory.glob("*.whl"))


@pytest.mark.parametrize(
    "source", [build_wheel, lambda _: f"git+{ROOT.as_uri()}"], ids=["wheel", "git"]
)
def test_installed_package_scores_and_serves_outside_checkout(source, tmp_path):
    from benchmarks.harness.chromium import Tab, launch_chromium

    python = tmp_path / "venv/bin/python"
    uv = sys.executable, "-m", "uv", "--quiet"
    run_process(*uv, "venv", "--python", sys.executable, tmp_path / "venv")
    run_process(*uv, "pip", "install", "--python", python, source(tmp_path))
    person = ["--with=bfrt", "--age=8;0", "--sex=F", "--raw=30", "--report=child.pdf"]
    run_process(
        python.with_name("faceperc"), "score", *person, cwd=tmp_path, env={"PATH": os.defpath}
    )
    assert "Standard score\n71\n" in PdfReader(tmp_path / "child.pdf").pages[0].extract_text()

    with serve_dashboard(python=python) as address, launch_chromium() as browser:
        tab = Tab(browser, address)
        tab.open_page()
        tab.page.get_by_role("button", name="Try a simulated BFRT sample").click()
        tab.page.get_by_text("60 people scored on the BFRT").wait_for()
        assert tab.list_problems() == []
