"""The rows under a header as a typed table, without empty rows, repeated headers and summaries."""

import numpy as np
import pandas as pd

from faceperc.base.arrays import Mask
from faceperc.base.errors import InputError
from faceperc.base.formatting import format_count
from faceperc.io.cells import BLANK_LABELS, format_cell, is_numeric, quote_values
from faceperc.io.column_types import UNNAMED_PREFIX, infer_type
from faceperc.io.summary_rows import find_summary_rows, get_filled_cells

# Bounds the rows that are inspected cell by cell.
_MAX_SAMPLED_ROWS = 200


class EmptyFileError(InputError):
    """A file has no rows of data. Among several files it is named and skipped."""

    def __init__(self, message: str = "It is empty.") -> None:
        super().__init__(message, code="empty-file")


def clean_body(body: pd.DataFrame, decimal: str = ".") -> tuple[pd.DataFrame, list[str]]:
    """Return the data rows of `body` with typed columns, and notes on the rows removed.

    `decimal` is the decimal separator that is accepted besides ".".
    """
    unnamed_columns = [name for name in body.columns if name.startswith(UNNAMED_PREFIX)]
    unused_columns = [name for name in unnamed_columns if _find_empty_rows(body[[name]]).all()]
    body = body.drop(columns=unused_columns).reset_index(drop=True)
    is_empty, is_header = _find_empty_rows(body), _find_repeated_headers(body)
    is_summary = find_summary_rows(body, is_empty)
    is_dropped = (
        is_header | is_summary | (is_empty & ~_find_unanswered_rows(body, is_empty | is_summary))
    )
    notes = []
    if header_count := int(is_header.sum()):
        notes.append(
            f"Set aside {format_count(header_count, 'row')} that repeated the column names."
        )
    if summary_count := int(is_summary.sum()):
        rows = np.flatnonzero(is_summary)[:_MAX_SAMPLED_ROWS].tolist()
        labels = quote_values(dict.fromkeys(get_filled_cells(body, row)[0] for row in rows))
        notes.append(
            f"Set aside {format_count(summary_count, 'row')} of summaries or remarks: {labels}."
        )
    if is_dropped.all():
        raise EmptyFileError("It has column names but no rows of data.")
    if is_dropped.any():
        body = body[~is_dropped].reset_index(drop=True)
    return pd.DataFrame({name: infer_type(body[name], decimal) for name in body}, copy=False), notes


def _find_empty_rows(body: pd.DataFrame) -> Mask:
    rows = np.arange(len(body))
    for name in body.columns:
        if not len(rows):
            break
        cells = body[name] if len(rows) == len(body) else body[name].iloc[rows]
        is_blank = cells.isna() if is_numeric(cells) else cells.fillna("").str.strip() == ""
        rows = rows[is_blank.to_numpy(bool)]
    return np.isin(np.arange(len(body)), rows)


def _find_unanswered_rows(body: pd.DataFrame, is_excluded: Mask) -> Mask:
    """Find the rows that, if empty, are people with no responses: inside a table of 0 and 1."""
    included_rows = np.flatnonzero(~is_excluded)
    rows = np.zeros(len(body), dtype=bool)
    if is_excluded.any() and len(included_rows):
        cells = body.iloc[included_rows[:_MAX_SAMPLED_ROWS]].to_numpy().ravel()
        labels = {format_cell(cell).casefold() for cell in cells}
        rows[included_rows[0] : included_rows[-1]] = labels <= BLANK_LABELS | {"0", "1"}
    return rows


def _find_repeated_headers(body: pd.DataFrame) -> Mask:
    rows = np.ones(len(body), dtype=bool)
    for name, column in body.iloc[:, :3].items():
        rows &= False if is_numeric(column) else (column == name).to_numpy(bool)
    return rows
