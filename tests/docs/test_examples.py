"""Every `sh` and `python` block of the manual runs, a page at a time, in an empty directory."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [
    page
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")))
    if BLOCK.search(page.read_text(encoding="utf-8"))
]
REAL_FILES = ("cfmt_percent.tsv", "face_battery.csv", "pi20.csv")


def build_page_script(page):
    """Join the blocks of `page` into one program, so that they share names and files."""
    parts = ["import subprocess as _shell"]
    for language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        shell = f"_shell.run(['bash', '-euo', 'pipefail', '-c', {code!r}], check=True)"
        parts.append(code if language == "python" else shell)
    return "\n".join(parts)


def build_warning_filters(config):
    """Return pytest's filters for built-in categories, the only ones that PYTHONWARNINGS takes.

    pandas' deprecation warnings are subclasses of these.
    """
    return ",".join(entry for entry in config.getini("filterwarnings") if "." not in entry)


@pytest.mark.parametrize(
    "category",
    ["DeprecationWarning", "PendingDeprecationWarning", "FutureWarning", "errors.Pandas4Warning"],
)
def test_deprecation_warning_fails_a_subprocess(category, pytestconfig):
    program = f"import warnings; from pandas import errors; warnings.warn('obsolete', {category})"
    environment = os.environ | {"PYTHONWARNINGS": build_warning_filters(pytestconfig)}
    process = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True)
    assert process.returncode == 1
    assert process.stderr.rstrip().endswith(b"Warning: obsolete")


@pytest.mark.docs
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_page_examples_run_without_error(page, tmp_path, request):
    program = build_page_script(page)
    for name in REAL_FILES:
        if name in program:
            shutil.copy(request.getfixturevalue("shared") / "data" / name, tmp_path)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    process = subprocess.run(
        [sys.executable, "-c", program],
        cwd=tmp_path,
        env=os.environ | {"PATH": path, "PYTHONWARNINGS": build_warning_filters(request.config)},
        capture_output=True,
        text=True,
    )
    assert process.returncode == 0, process.stderr[-3000:]
    # A line that a page quotes after "It says:" must be one that the commands printed.
    for quoted in re.findall(r"It says:\n\n((?:> .*\n)+)", page.read_text(encoding="utf-8")):
        assert " ".join(quoted.replace("> ", " ").split()) in " ".join(process.stdout.split())
