"""Updates of docs/performance.md, on a copy of it."""

import shutil
from pathlib import Path

from benchmarks.speed.cells import build_row
from benchmarks.speed.performance_page import replace_job_rows

PAGE_PATH = Path(__file__).parents[2] / "docs" / "performance.md"


def test_replace_job_rows_replaces_only_rows_of_that_job(tmp_path):
    path, job_names = Path(shutil.copy(PAGE_PATH, tmp_path)), ["first", "second"]
    stale_rows = [build_row("limits", "stale 1"), build_row("limits", "stale 2")]
    replace_job_rows(path, "second", [build_row("limits", "retained", "")], "Monday", job_names)
    replace_job_rows(path, "first", stale_rows, "Monday", job_names)
    replace_job_rows(path, "first", [build_row("limits", "new")], "Tuesday", job_names)
    text = path.read_text()
    assert "---|\n| `first` | new |\n| `second` | retained |  |\n\n## " in text
    assert text.endswith("---|\n| Tuesday | `first` |\n| Monday | `second` |\n")
    assert text.split("<!-- limits")[0] == PAGE_PATH.read_text().split("<!-- limits")[0]
