"""Recognition of an earlier output of `faceperc simulate`, which may be replaced."""

import csv
from collections.abc import Iterator, Sequence
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook

from faceperc.analyses.simulate.api import format_simulated_id, list_simulated_headers

_SHEET_NAMES = ["people", "notes"]


def is_simulated_file(path: Path) -> bool:
    """Return whether `path` has exactly the simulated columns, and a simulated ID on each row."""
    try:
        if path.suffix.lower() == ".xlsx":
            with CalamineWorkbook.from_path(path) as workbook:
                return workbook.sheet_names == _SHEET_NAMES and _has_simulated_rows(
                    workbook.get_sheet_by_index(0, load_merged_cells=False).iter_rows()
                )
        with path.open(encoding="utf-8", newline="") as file:
            return _has_simulated_rows(csv.reader(file))
    except OSError, UnicodeError, csv.Error, CalamineError:
        return False


def _has_simulated_rows(rows: Iterator[Sequence[object]]) -> bool:
    if list(next(rows, ())) not in list_simulated_headers():
        return False
    row_count = 0
    for row_count, row in enumerate(rows, 1):
        if not row or row[0] != format_simulated_id(row_count):
            return False
    return row_count > 0
