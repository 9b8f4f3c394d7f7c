"""SPSS and Stata files, with their variable labels, value labels and date formats."""

import io
import re
from collections import Counter
from datetime import datetime, timedelta
from typing import Any

import pandas as pd
import pyreadstat

from faceperc.io.accuracy_codes import ACCURACY_CODES
from faceperc.io.cells import format_cell, is_numeric, normalize_label, quote_values
from faceperc.io.column_names import find_role_columns
from faceperc.io.column_types import convert_to_text, infer_type, is_identifier
from faceperc.io.limits import MAX_ROWS, check_shape
from faceperc.io.metadata import TableMetadata

MAX_CELLS = 20_000_000
"""pyreadstat holds each cell as a Python object while it reads."""
MIN_SCALE_COLUMNS = 3
"""Value labels on this many columns are those of a response scale, whose codes are the data."""
MAX_SCALE_LABELS = 30
"""More value labels are those of a list, such as countries, and not of ratings."""

_DATE_FORMATS = {
    r"%-?t?d": (datetime(1960, 1, 1), timedelta(days=1)),
    r"%-?t[cC]": (datetime(1960, 1, 1), timedelta(milliseconds=1)),
    r"[AEJS]?DATE|YMDHMS": (datetime(1582, 10, 14), timedelta(seconds=1)),
}
"""The epoch and the unit of each display format. pyreadstat converts only the commonest ones."""


def read_spss_stata(
    data: bytes, encoding: str | None, *, is_stata: bool
) -> tuple[pd.DataFrame, TableMetadata]:
    """Read the table, with labels for codes, ISO dates, and user-missing codes blank."""
    read_file = pyreadstat.read_dta if is_stata else pyreadstat.read_sav
    _, file_metadata = read_file(io.BytesIO(data), metadataonly=True, encoding=encoding)
    check_shape(file_metadata.number_rows or 0, file_metadata.number_columns, MAX_CELLS)
    # A compressed file need not state its rows.
    max_rows = min(MAX_ROWS, MAX_CELLS // max(file_metadata.number_columns, 1))
    table, file_metadata = read_file(
        io.BytesIO(data),
        row_limit=max_rows + 1,
        disable_datetime_conversion=True,
        encoding=encoding,
    )
    check_shape(len(table), table.shape[1], MAX_CELLS)
    value_labels = file_metadata.variable_value_labels
    column_counts = Counter(str(labels) for labels in value_labels.values())
    relabeled_columns = []
    for name, labels in value_labels.items():
        if replacements := _select_labels(table[name], labels, column_counts[str(labels)]):
            table[name] = table[name].astype(object).replace(replacements)
            relabeled_columns.append(name)
    formats = file_metadata.original_variable_types
    columns = {name: _convert_column(table[name], formats.get(name) or "") for name in table}
    variable_labels = file_metadata.column_names_to_labels.items()
    return pd.DataFrame(columns), {
        "notes": [f"Used the value labels of {quote_values(relabeled_columns)}."]
        if relabeled_columns
        else [],
        "labels": {name: label for name, label in variable_labels if label and label != name},
        "value_labels": {
            name: {format_cell(code): label for code, label in labels.items()}
            for name, labels in value_labels.items()
            if len(labels) <= MAX_SCALE_LABELS and not any(isinstance(c, str) for c in labels)
        },
    }


def _select_labels(
    column: pd.Series[Any], labels: dict[Any, str], column_count: int
) -> dict[Any, str]:
    """Select the value `labels` that should replace their codes. `column_count` share them."""
    is_sex = bool(find_role_columns([str(column.name)], "sex"))
    accuracy_labels = {
        code: label for code, label in labels.items() if normalize_label(label) in ACCURACY_CODES
    }
    if len(accuracy_labels) > 1 and not is_sex:
        is_recoded = any(
            ACCURACY_CODES[normalize_label(label)] != code
            for code, label in accuracy_labels.items()
        )
        return accuracy_labels if is_recoded else {}
    covers_values = set(column.dropna().unique()) <= set(labels)
    return labels if is_sex or (covers_values and column_count < MIN_SCALE_COLUMNS) else {}


def _convert_column(column: pd.Series[Any], display_format: str) -> pd.Series[Any]:
    if is_numeric(column):
        for pattern, (epoch, unit) in _DATE_FORMATS.items():
            if re.match(pattern, display_format):
                dates = {
                    number: _format_date(number, epoch, unit)
                    for number in column.dropna().unique().tolist()
                }
                return column.map(dates).astype("str")
        if not is_identifier(str(column.name)):
            return infer_type(column)
    return infer_type(convert_to_text(column))


def _format_date(number: float, epoch: datetime, unit: timedelta) -> str:
    try:
        return format_cell(epoch + number * unit)
    except OverflowError:
        return format_cell(number)
