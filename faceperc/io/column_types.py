"""Unique column names, and columns as numbers where no information is lost."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from faceperc.io.cells import BLANK_LABELS, Cells, format_cell, is_numeric, parse_number
from faceperc.io.column_names import find_age_columns, find_role_columns

UNNAMED_PREFIX = "column "

# No leading zero and at most 15 digits before the point: anything else is a code, and stays text.
_LOSSLESS = re.compile(r"-?(0|[1-9][0-9]{0,14})?(\.[0-9]+)?(?<=[0-9])([eE][+-][0-9]{1,3})?")
YEARS_DOT_MONTHS = re.compile(r"([0-9]{1,3})(?:[.,](0?[0-9]|1[01]))?")
"""An age that may have months after the point. As a number, 6.10 would equal 6.1."""


def make_names_unique(names: Iterable[object]) -> list[str]:
    """Return column names as text, with a name for each blank and a number on each duplicate."""
    unique_names: dict[str, None] = {}
    copy_counts: Counter[str] = Counter()
    for position, raw_name in enumerate(names, start=1):
        name = base = format_cell(raw_name) or f"{UNNAMED_PREFIX}{position}"
        while name in unique_names:
            copy_counts[base] += 1
            name = f"{base} ({copy_counts[base] + 1})"
        unique_names[name] = None
    return list(unique_names)


def infer_type(column: pd.Series[Any], decimal: str = ".") -> pd.Series[Any]:
    """Convert a column to numbers if every cell is one, and else to stripped text."""
    if is_numeric(column):
        return _convert_to_integers(column)
    texts = (column if column.dtype == "str" else convert_to_text(column)).str.strip()
    if not is_identifier(str(column.name)):
        codes, distinct = pd.factorize(texts)
        is_convertible = any(
            all(is_blank_or_number(text, separator) for text in distinct)
            for separator in {".", decimal}
        )
        if is_convertible and not _has_ten_months(str(column.name), distinct):
            numbers = np.array([*map(parse_number, distinct), np.nan])[codes]
            return _convert_to_integers(pd.Series(numbers, column.index, name=column.name))
    return texts.mask(texts == "")


def convert_to_text(column: pd.Series[Any]) -> pd.Series[str]:
    """Apply `format_cell` to a column."""
    cells = Cells(column)
    texts = pd.array(cells.texts, dtype="str")[cells.codes]
    return pd.Series(texts, column.index, name=column.name)


def is_identifier(name: str) -> bool:
    """Return whether a column is named as an ID, and so stays text even when it is all digits."""
    return bool(find_role_columns([name], "id"))


def is_blank_or_number(text: str, decimal: str) -> bool:
    """Return whether `text` converts to a number or NaN without loss, with separator `decimal`."""
    if ("," if decimal == "." else ".") not in text and _LOSSLESS.fullmatch(text.replace(",", ".")):
        return True
    return text.casefold() in BLANK_LABELS


def _has_ten_months(name: str, texts: Iterable[str]) -> bool:
    if not find_age_columns([name])[0]:
        return False
    matches = [
        YEARS_DOT_MONTHS.fullmatch(text) for text in texts if text.casefold() not in BLANK_LABELS
    ]
    return all(matches) and any(match and match[2] == "10" for match in matches)


def _convert_to_integers(column: pd.Series[Any]) -> pd.Series[Any]:
    if column.dtype != np.float64:
        return column
    values = column.to_numpy()
    is_blank = np.isnan(values)
    if (
        is_blank.all()
        or not (is_blank | ((values == np.rint(values)) & (abs(values) < 1e15))).all()
    ):
        return column
    integers = np.where(is_blank, 0, values).astype(np.int64)
    cells = pd.arrays.IntegerArray(integers, is_blank) if is_blank.any() else integers
    return pd.Series(cells, column.index, name=column.name)
