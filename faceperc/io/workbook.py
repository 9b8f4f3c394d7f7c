"""Excel and OpenDocument workbooks: the sheet that holds the data, with its merged cells."""

import contextlib
import csv
import io
import json
import subprocess
import sys
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor, wait

import pandas as pd
import psutil

from faceperc.base.errors import InputError
from faceperc.io import sheet_process
from faceperc.io.body import EmptyFileError
from faceperc.io.cells import quote_values
from faceperc.io.column_names import count_roles, find_series
from faceperc.io.delimited import read_separated, read_top_rows
from faceperc.io.header import Header, find_header
from faceperc.io.limits import LimitError
from faceperc.io.metadata import TableMetadata, add_guess
from faceperc.io.sheet_process import Sheet

MAX_UNPACKED_BYTES = 400 * 2**20
"""The approximate size of the largest permitted sheet as XML."""
MAX_MEMORY_BYTES = 1000 * 2**20
TIMEOUT_SECONDS = 120
_POLL_SECONDS = 0.02


def read_workbook(data: bytes, sheet: str | None) -> tuple[pd.DataFrame, TableMetadata]:
    """Read the table on `sheet`, or on the sheet that looks most like data."""
    sheets = _convert_in_subprocess(data)
    if not sheets:
        raise EmptyFileError
    names = [name for name in sheets if sheet is None or name.casefold() == sheet.casefold()]
    if not names:
        raise InputError(
            f"It has no sheet '{sheet}' with data, only {quote_values(sheets)}.",
            code="unknown-sheet",
            parameter="sheet",
            choices={name: name for name in sheets},
        )
    selected_name = max(names, key=lambda name: _rank_sheet(sheets[name]["text"]))
    content = _fill_merged_cells(sheets[selected_name]).encode()
    table, metadata = read_separated(_open_text(content), content, ",")
    if other_names := [name for name in sheets if name != selected_name]:
        add_guess(
            metadata, "sheet", f"Read sheet '{selected_name}', not {quote_values(other_names)}."
        )
    return table, metadata | {"sheets": list(sheets)}


def _convert_in_subprocess(data: bytes) -> dict[str, Sheet]:
    size_error = LimitError(
        f"The workbook is too large: the limit is {sheet_process.MAX_CELLS:,} cells, with the "
        "empty ones between them. Delete any stray cell far from the table, or save it as CSV."
    )
    if data.startswith(b"PK"):
        members = zipfile.ZipFile(io.BytesIO(data)).infolist()
        if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
            raise size_error
    command, pipe = [sys.executable, "-P", sheet_process.__file__], subprocess.PIPE
    deadline = time.monotonic() + TIMEOUT_SECONDS
    with (
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as process,
        ThreadPoolExecutor(1) as pool,
    ):
        output = pool.submit(process.communicate, data)
        while not wait([output], _POLL_SECONDS).done:
            _enforce_limits(process.pid, deadline)
    if process.returncode == sheet_process.EXIT_DAMAGED:
        raise InputError(
            "The workbook is damaged, protected by a password or far too large. Save it as CSV.",
            code="unreadable-file",
        )
    if process.returncode:
        raise size_error
    sheets: dict[str, Sheet] = json.loads(output.result()[0])
    return sheets


def _enforce_limits(pid: int, deadline: float) -> None:
    """Kill a process past the limits. Neither Windows nor macOS enforces `RLIMIT_AS`."""
    with contextlib.suppress(psutil.NoSuchProcess):
        # On Windows, a virtual environment's python.exe starts the interpreter as its child.
        parent = psutil.Process(pid)
        processes = [*parent.children(), parent]
        memory = sum(process.memory_info().rss for process in processes)
        if memory > MAX_MEMORY_BYTES or time.monotonic() > deadline:
            for process in processes:
                process.kill()


def _fill_merged_cells(sheet: Sheet) -> str:
    """Copy a merged cell to each column that it spans above the header, and each row below it."""
    if not sheet["merged"]:
        return sheet["text"]
    header = _find_sheet_header(sheet["text"])
    rows = list(csv.reader(io.StringIO(sheet["text"])))
    for top, left, bottom, right in sheet["merged"]:
        if top >= len(rows) or left >= len(rows[top]):
            continue
        value = rows[top][left]
        if top >= header.row_count or top < header.row <= bottom:
            for row in rows[top : bottom + 1]:
                row[left] = value
        elif top < header.row:
            rows[top][left : right + 1] = [value] * len(rows[top][left : right + 1])
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def _open_text(content: bytes) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(content), "utf-8")


def _find_sheet_header(text: str) -> Header:
    return find_header(read_top_rows(_open_text(text.encode()), ","))


def _rank_sheet(text: str) -> tuple[bool, int]:
    """Rank a sheet: first by conventional names or a series of items, and then by size."""
    try:
        names = _find_sheet_header(text).names
    except InputError:
        return False, 0
    is_data = count_roles(names) > 1 or any(len(series) > 2 for series in find_series(names))
    return is_data, text.count("\n") * len(names)
