"""Converts a workbook's sheets to CSV text. It runs as a script, in a process of its own.

Calamine holds a sheet as one rectangle, so a single far-off cell asks for gigabytes, and a failed
allocation aborts the process. `workbook.py` monitors this process, and kills it at a memory limit.
"""

import contextlib
import csv
import io
import json
import sys
from typing import TypedDict

from python_calamine import CalamineWorkbook, MergedCellsNotSupported, SheetVisibleEnum

MAX_CELLS = 10_000_000
MAX_CHARACTERS = 100 * 2**20
EXIT_DAMAGED, EXIT_TOO_LARGE = 3, 4


class Sheet(TypedDict):
    """A sheet as CSV `text`, and its `merged` ranges as (top, left, bottom, right)."""

    text: str
    merged: list[tuple[int, int, int, int]]


def convert_sheets(data: bytes) -> dict[str, Sheet]:
    """Convert each visible sheet that has any cells. Rows count from the sheet's first."""
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    sheets, cell_count, character_count = {}, 0, 0
    for metadata in book.sheets_metadata:
        if metadata.visible != SheetVisibleEnum.Visible:
            continue
        try:
            sheet = book.get_sheet_by_name(metadata.name, load_merged_cells=True)
            merged_ranges = sheet.merged_cell_ranges
        except MergedCellsNotSupported:  # In ODS.
            sheet = book.get_sheet_by_name(metadata.name, load_merged_cells=False)
            merged_ranges = []
        cell_count += sheet.height * sheet.width
        if cell_count > MAX_CELLS:
            raise MemoryError
        if sheet.start is None:
            continue
        text = io.StringIO()
        writer = csv.writer(text)
        for row in sheet.iter_rows():
            character_count += writer.writerow([_format_cell(cell) for cell in row])
            if character_count > MAX_CHARACTERS:
                raise MemoryError
        left = sheet.start[1]
        merged = [
            (top, first - left, bottom, last - left)
            for (top, first), (bottom, last) in merged_ranges
            if first >= left
        ]
        sheets[metadata.name] = Sheet(text=text.getvalue(), merged=merged)
    return sheets


def _format_cell(cell: object) -> object:
    if isinstance(cell, bool):
        return str(cell).upper()
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell


def main() -> None:
    """Convert a workbook on standard input to JSON on standard output."""
    with contextlib.suppress(ImportError):  # Windows has no core dumps.
        import resource

        # A core dump would put participants' rows on the disk.
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    try:
        sheets = convert_sheets(sys.stdin.buffer.read())
    except Exception as error:
        is_large = isinstance(error, MemoryError) or "limit exceeded" in str(error).lower()
        sys.exit(EXIT_TOO_LARGE if is_large else EXIT_DAMAGED)
    sys.stdout.buffer.write(json.dumps(sheets, ensure_ascii=False).encode())


if __name__ == "__main__":
    main()
