"""Text formats that store each row as names and values: JSON, and E-Prime's log."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd

from faceperc.base.errors import InputError
from faceperc.io.body import EmptyFileError
from faceperc.io.cells import format_cell
from faceperc.io.column_types import infer_type, make_names_unique
from faceperc.io.limits import check_shape
from faceperc.io.metadata import TableMetadata

EPRIME_LOG_START = "*** Header Start ***"
MAX_CELLS = 20_000_000
"""Each cell is a Python object while the table is built."""

EPRIME_LEVELS = (
    "Session",
    "Block",
    "Trial",
    "SubTrial",
    *(f"LogLevel{level}" for level in range(5, 11)),
)


def read_json(text: str) -> tuple[pd.DataFrame, TableMetadata]:
    """Read arrays of objects, as jsPsych and JATOS save trials, or one object a line."""
    records = [record for value in _decode_values(text) for record in _find_records(value)]
    return _build_table(records), {}


def _decode_values(text: str) -> Iterator[Any]:
    """Decode consecutive JSON values. JATOS writes one for each component and participant."""
    decoder, position = json.JSONDecoder(), 0
    while position < len(text):
        if text[position].isspace():
            position += 1
            continue
        try:
            value, position = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            raise InputError(
                f"It is not valid JSON at line {error.lineno}, column {error.colno}.",
                code="unreadable-file",
            ) from None
        yield value


def _find_records(value: Any) -> list[dict[str, Any]]:
    """Find the records in `value`. A wrapper object's scalar fields are added to each one."""
    if isinstance(value, list):
        return [record for record in value if isinstance(record, dict)]
    if not isinstance(value, dict):
        return []
    nested_records = max(
        (_find_records(child) for child in value.values() if isinstance(child, list)),
        key=len,
        default=[],
    )
    scalars = {name: child for name, child in value.items() if not isinstance(child, list | dict)}
    return [scalars | record for record in nested_records] or [value]


def read_eprime_log(lines: Iterable[str]) -> tuple[pd.DataFrame, TableMetadata]:
    """Read the .txt file that E-Run writes, into rows like those that E-DataAid exports.

    A frame is logged when it ends, so it follows the deeper frames that it contains. A frame that
    contains none is a row, and has the attributes of the frames around it.
    """
    header: dict[str, Any] = {}
    frame, level = header, 1
    rows: list[dict[str, Any]] = []
    first_rows: dict[int, int] = {}  # By level, of the frames whose parent has not ended.
    for line in map(str.strip, lines):
        name, colon, value = line.partition(":")
        if line == "*** LogFrame Start ***":
            frame = {}
        elif line == "*** LogFrame End ***":
            children = [first_rows.pop(deeper) for deeper in list(first_rows) if deeper > level]
            first_row = min(children, default=len(rows))
            first_rows.setdefault(level, first_row)
            if not children:
                rows.append({})
                check_shape(len(rows), len(frame), MAX_CELLS)
            suffix = f"[{EPRIME_LEVELS[min(level, len(EPRIME_LEVELS)) - 1]}]" * (level > 1)
            for row in rows[first_row:]:
                row |= {key + suffix * (key in row): text for key, text in frame.items()}
        elif name == "Level" and value.strip().isdecimal():
            level = max(int(value), 1)
        elif colon:
            frame[name] = value.strip()
    session = {"ExperimentName": header.pop("Experiment", ""), "Subject": ""} | header
    session.pop("LevelName", None)
    return _build_table([session | row for row in rows]), {}


def _build_table(records: list[dict[str, Any]]) -> pd.DataFrame:
    names = list(dict.fromkeys(name for record in records for name in record))
    if not names:
        raise EmptyFileError
    check_shape(len(records), len(names), MAX_CELLS)
    columns = {
        unique_name: pd.Series(
            [format_cell(record.get(name)) for record in records], name=unique_name, dtype="str"
        )
        for name, unique_name in zip(names, make_names_unique(names), strict=True)
    }
    return pd.DataFrame({name: infer_type(column) for name, column in columns.items()})
