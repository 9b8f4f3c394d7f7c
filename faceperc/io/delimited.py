"""CSV and TSV files, with any common separator."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, cast

import numpy as np
import pandas as pd

from faceperc.base.errors import InputError
from faceperc.io.body import clean_body
from faceperc.io.cells import BLANK_LABELS, format_cell, is_numeric, quote_values
from faceperc.io.column_types import convert_to_text, is_blank_or_number, is_identifier
from faceperc.io.header import MAX_HEADER_SEARCH_ROWS, Header, find_header
from faceperc.io.limits import check_shape
from faceperc.io.metadata import UNREAD_CELLS, TableMetadata
from faceperc.io.short_rows import ShortRowValidator

SEPARATORS = [",", ";", "\t", "|"]
LARGE_FILE_BYTES = 2**21
"""Above this size, columns that start with numbers are parsed as numbers, and downcast."""
# Bounds the memory of one chunk before its digits are narrowed.
CHUNK_CELLS = 1_500_000

type _Part = pd.Series[Any] | np.ndarray
_BLANK_DIGIT = -128


def read_delimited(
    text: io.TextIOWrapper, data: bytes, start: str
) -> tuple[pd.DataFrame, TableMetadata]:
    """Read `text`, which decodes `data` and begins with `start`."""
    separator = _find_separator(start) or (" " if _is_space_separated(text) else ",")
    return read_separated(text, data, separator)


def _find_separator(start: str) -> str | None:
    present = [separator for separator in SEPARATORS if separator in start]
    if len(present) == 1 and present[0] in start.partition("\n")[0]:
        return present[0]
    # Imported only when there is a choice, as it adds a fifth to the time of scoring a small file.
    import clevercsv

    dialect = clevercsv.Sniffer().sniff(start, delimiters=SEPARATORS)
    return dialect.delimiter if dialect else None


def _is_space_separated(text: io.TextIOWrapper) -> bool:
    """Return whether spaces make a table of a text with no other separator, as R writes one."""
    header, *rows = [*filter(any, read_top_rows(text, " "))] or [[]]
    widths = {sum(map(bool, row)) - sum(map(bool, header)) for row in rows}
    return len(header) > 1 and widths in ({0}, {1}) and any(map(str.isdecimal, "".join(rows[0])))


def read_separated(
    text: io.TextIOWrapper, data: bytes, separator: str
) -> tuple[pd.DataFrame, TableMetadata]:
    """Read `text`, which decodes `data`, with a known `separator`."""
    top_rows = read_top_rows(text, separator)
    if separator != "," and _has_row_names(top_rows):
        top_rows[0].insert(0, "")
    header = find_header(top_rows)
    _check_widths(top_rows, header)
    read_top_rows(text, separator, header.row_count)
    is_large = len(data) > LARGE_FILE_BYTES
    numeric_columns = (
        _find_numeric_columns(top_rows[header.row_count :], header.names) if is_large else []
    )
    body = _read_body(text, separator, header, numeric_columns)
    _check_quotes(body, separator)
    expected_separators = (len(body) + 1) * (len(top_rows[header.row]) - 1)
    if not is_large or data.count(separator.encode()) != expected_separators:
        body = _mask_ambiguous_cells(body, _iterate_rows(text, separator), top_rows, header)
    table, notes = clean_body(body, "." if separator == "," else ",")
    if UNREAD_CELLS in table and table[UNREAD_CELLS].isna().all():
        table = table.drop(columns=UNREAD_CELLS)
    return table, header.metadata | {"notes": [*header.metadata["notes"], *notes]}


def read_top_rows(
    text: io.TextIOWrapper, separator: str, row_count: int = MAX_HEADER_SEARCH_ROWS
) -> list[list[str]]:
    """Read `row_count` rows from the start, and leave `text` at the next row."""
    top_rows = []
    for row in islice(_iterate_rows(text, separator), row_count):
        check_shape(0, len(row))
        top_rows.append([format_cell(cell) for cell in row])
    return top_rows


def _iterate_rows(text: io.TextIOWrapper, separator: str) -> Iterator[list[str]]:
    text.seek(0)
    # jsPsych writes whole pages of HTML into a cell.
    csv.field_size_limit(2**28)
    return csv.reader(iter(text.readline, ""), delimiter=separator, skipinitialspace=True)


def _has_row_names(top_rows: list[list[str]]) -> bool:
    """Return whether rows start with a number that has no header, as R's write.table writes."""
    is_numbered = all(
        len(row) == len(top_rows[0]) + 1 and row[0].isdecimal() for row in top_rows[1:]
    )
    return is_numbered and any(row[-1] for row in top_rows[1:])


def _check_widths(top_rows: list[list[str]], header: Header) -> None:
    for line, row in enumerate(top_rows[header.row_count :], start=header.row_count + 1):
        if any(row[len(top_rows[header.row]) :]):
            raise _build_width_error(line)


def _mask_ambiguous_cells(
    body: pd.DataFrame, rows: Iterator[list[str]], top_rows: list[list[str]], header: Header
) -> pd.DataFrame:
    """Move the cells of short lines that may be in the wrong columns into `UNREAD_CELLS`."""
    width = max(position for position, name in enumerate(top_rows[header.row], start=1) if name)
    if not (body.iloc[:, width - 1].isna() | (body.iloc[:, width - 1] == "")).any():
        return body
    validator = None
    first_ambiguous, reasons = np.full(len(body), width), np.full(len(body), "", dtype=object)
    lines = islice(enumerate(rows, start=1), header.row_count, None)
    # pandas skips the lines that hold only white space.
    nonblank_lines = ((line, row) for line, row in lines if len(row) > 1 or "".join(row).strip())
    for index, (line, row) in enumerate(islice(nonblank_lines, len(body))):
        if not 1 < len(row) < width:
            continue
        validator = validator or ShortRowValidator(top_rows[header.row_count :], width)
        cells = [format_cell(cell) for cell in row]
        if any(cells) and (first := validator.find_first_ambiguous_cell(cells)) is not None:
            first_ambiguous[index] = first
            reasons[index] = (
                f"Line {line:,} has {len(row)} cells for {width} columns, so it is not known "
                f"which columns from '{header.names[first]}' on hold "
                f"{quote_values(cells[first:], len(cells))}."
            )
    if not reasons.any():
        return body
    # The ID stays, so that the person can be found.
    masked = {
        name: body[name].mask(first_ambiguous <= position)
        for position, name in enumerate(header.names[:width])
        if not is_identifier(name)
    }
    return pd.DataFrame(dict(body) | masked | {UNREAD_CELLS: pd.array(reasons, dtype="str")})


def _check_quotes(body: pd.DataFrame, separator: str) -> None:
    """Reject an unmatched quotation mark that has merged several rows into one cell."""
    for index, (name, column) in enumerate(body.items()):
        if (
            column.dtype != "str"
            or not (is_multiline := column.str.contains("\n", regex=False)).any()
        ):
            continue
        for row, cell in column[is_multiline].items():
            first, *_, last = (line.count(separator) for line in cell.split("\n"))
            if (last, first) == (index, body.shape[1] - 1 - index) and first + last > 1:
                raise InputError(
                    f"A quotation mark in row {cast(int, row) + 1:,} of column '{name}' runs on "
                    "into the next rows. Remove it.",
                    code="unbalanced-quote",
                )


def _build_width_error(line: int) -> InputError:
    return InputError(
        f"Line {line:,} has more cells than there are column names, so its values may be in the "
        "wrong columns. Name every column, and put quotes round any cell that holds a comma.",
        code="row-too-wide",
    )


def _find_numeric_columns(rows: list[list[str]], names: list[str]) -> list[str]:
    return [
        name
        for index, name in enumerate(names)
        if not is_identifier(name)
        and all(
            is_blank_or_number(cell, ".")
            for cell in {row[index] for row in rows if index < len(row)}
        )
    ]


def _read_body(
    text: io.TextIOWrapper, separator: str, header: Header, numeric_columns: list[str]
) -> pd.DataFrame:
    """Read the rows under the header in chunks, so that a limit stops the reading early."""
    blank_labels = [*BLANK_LABELS, *map(str.upper, BLANK_LABELS), "NaN"]
    parts: dict[str, list[_Part]] = {name: [] for name in header.names}
    row_count = 0
    try:
        for chunk in pd.read_csv(
            text,
            sep=separator,
            names=header.names,
            dtype=dict.fromkeys(set(header.names) - set(numeric_columns), "str"),
            na_values=dict.fromkeys(numeric_columns, blank_labels),
            keep_default_na=False,
            skipinitialspace=True,
            low_memory=False,
            chunksize=CHUNK_CELLS // len(header.names),
        ):
            if not isinstance(chunk.index, pd.RangeIndex):
                raise _build_width_error(header.row_count + row_count + 1)
            row_count += len(chunk)
            check_shape(row_count, len(header.names))
            for name, column in chunk.items():
                parts[str(name)].append(_narrow_digits(column))
    except pd.errors.ParserError as error:
        if line := re.search(r"fields in line (\d+)", str(error)):
            raise _build_width_error(header.row_count + int(line[1])) from error
        message = "A quotation mark is opened and never closed. Remove it."
        raise InputError(message, code="unbalanced-quote") from error
    columns = {name: _concatenate_parts(parts.pop(name)) for name in header.names}
    return pd.DataFrame(columns, copy=False)


def _narrow_digits(column: pd.Series[Any]) -> _Part:
    """Store single digits in one byte each, so that 1,000,000 × 72 responses take 72 MB."""
    if not is_numeric(column):
        return column
    values = column.to_numpy()
    if not (np.fmin.reduce(values, initial=0) > -10 and np.fmax.reduce(values, initial=0) < 10):
        return column.copy()
    if values.dtype.kind != "f":
        return values.astype(np.int8)
    filled = np.where(np.isnan(values), _BLANK_DIGIT, values)
    digits = filled.astype(np.int8)
    return digits if (digits == filled).all() else column.copy()


def _concatenate_parts(parts: list[_Part]) -> pd.Series[Any]:
    if all(isinstance(part, np.ndarray) for part in parts):
        return _convert_digits(np.concatenate(parts))
    columns = [_convert_digits(part) if isinstance(part, np.ndarray) else part for part in parts]
    if not all(map(is_numeric, columns)):
        columns = [part if part.dtype == "str" else convert_to_text(part) for part in columns]
    column = pd.concat(columns, ignore_index=True)
    return column.astype(float) if column.dtype.kind == "f" else column


def _convert_digits(digits: np.ndarray) -> pd.Series[Any]:
    is_blank = digits == _BLANK_DIGIT
    return pd.Series(
        pd.arrays.IntegerArray(digits, is_blank) if is_blank.any() else digits, copy=False
    )
