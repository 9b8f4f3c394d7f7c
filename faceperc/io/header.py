"""The column names of a sheet or text file, and what its other header rows say of each column."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from faceperc.base.errors import InputError
from faceperc.base.formatting import format_count
from faceperc.io.body import EmptyFileError
from faceperc.io.cells import BLANK_LABELS, is_number, parse_number
from faceperc.io.column_names import MONTHS, PERCENT, YEARS, count_roles, has_word
from faceperc.io.column_types import make_names_unique
from faceperc.io.metadata import TableMetadata

# Enough for any title block, and for a sample of the data below it.
MAX_HEADER_SEARCH_ROWS = 200

type Rows = Sequence[Sequence[str]]

_UNIT = re.compile(r"[(\[].+[)\]]|years|months|points|%|percent|raw|total|score|rt|ms|s|kg|-", re.I)
_AMOUNT = re.compile(r"\d(?!st|nd|rd|th)")
"""The start of a value with a unit, such as "8y 6m", and not of an ordinal."""
_NAMED_UNITS = YEARS | MONTHS | PERCENT
"""Units that become part of a column's name."""
_EPRIME_NAMES = {"ExperimentName", "Subject"}
"""E-DataAid writes up to three rows of types and levels above these."""


@dataclass(frozen=True)
class Header:
    """The column `names`, the index of their `row`, and the `row_count` before the data."""

    names: list[str]
    row: int
    row_count: int
    metadata: TableMetadata


def find_header(top_rows: Rows) -> Header:
    """Find the header in the first rows of a table, between any titles and rows of units."""
    filled_rows = {index: row for index, row in enumerate(top_rows) if any(row)}
    if not filled_rows:
        raise EmptyFileError
    row = _find_name_row(filled_rows)
    if _is_data_row(top_rows[row]):
        raise InputError(
            f"Row {row + 1} holds data, with no name above each column. Add a row of column names. "
            "In a single column of numbers, use a decimal point.",
            code="no-header",
        )
    names, notes = list(top_rows[row]), []
    rows_above = [cells for index, cells in filled_rows.items() if index < row]
    if row and len(set(names)) < len(names):
        names = _prefix_duplicates(names, top_rows[row - 1])
    if rows_above:
        notes.append(
            f"The column names are in row {row + 1}, under {format_count(len(rows_above), 'row')}."
        )
    if extra_count := _count_qualtrics_rows(top_rows[row:]):
        rows_below = [top_rows[row + 1]]
        notes.append(f"Set aside Qualtrics' {format_count(extra_count, 'extra header row')}.")
    else:
        rows_below = []
        while len(rows_below) < 2 and _is_subheader(
            top_rows[row], top_rows[row + 1 + len(rows_below) :]
        ):
            rows_below.append(top_rows[row + 1 + len(rows_below)])
            names = _append_units(names, rows_below[-1])
            notes.append(f"Took row {row + 1 + len(rows_below)} as part of the header.")
        extra_count = len(rows_below)
    names = make_names_unique([*names, *[""] * (max(map(len, top_rows[row:])) - len(names))])
    metadata = _collect_labels(names, rows_above, rows_below) | {"notes": notes}
    return Header(names, row, row + 1 + extra_count, metadata)


def _collect_labels(names: list[str], rows_above: Rows, rows_below: Rows) -> TableMetadata:
    """Collect each column's label from its header cells, and its context from the others.

    The context is any title, and the nearest heading to the left, which may be a merged cell.
    """
    titles = [row for row in rows_above if _is_title(row)]
    headings = [row for row in rows_above if not _is_title(row)]
    title_texts = [cell for row in titles for cell in dict.fromkeys(row)]
    filled_headings = [_forward_fill([*row, *[""] * len(names)]) for row in headings]
    labels, context = {}, {}
    for index, name in enumerate(names):
        column_texts = [row[index] for row in (*headings, *rows_below) if index < len(row)]
        labels[name] = " ".join(filter(None, column_texts))
        inherited = [row[index] for row in filled_headings if row[index] not in column_texts]
        context[name] = " ".join(filter(None, [*title_texts, *inherited]))[:300]
    return {
        "labels": {name: text for name, text in labels.items() if text},
        "context": {name: text for name, text in context.items() if text},
    }


def _is_title(row: Sequence[str]) -> bool:
    """Return whether `row` is one text from the first column, or a setting such as "Site:"."""
    first, *others = dict.fromkeys(filter(None, row))
    return first.endswith(":") or (bool(row[0]) and not others)


def _find_name_row(filled_rows: dict[int, Sequence[str]]) -> int:
    """Find the row most like a header among the full rows, down to the first with a number."""
    for index, row in list(filled_rows.items())[:5]:
        if set(row) >= _EPRIME_NAMES:
            return index
    fill_counts = Counter(
        index for row in filled_rows.values() for index, cell in enumerate(row) if cell
    )
    used_columns = {
        index
        for index, row_count in fill_counts.items()
        if row_count >= max(fill_counts.values()) / 3
    }
    candidates = {}
    for index, row in filled_rows.items():
        # R and pandas leave the first name blank, above their row numbers.
        coverage = len(
            used_columns & {column for column, cell in enumerate(row) if cell or column == 0}
        )
        is_setting = next(filter(None, row)).endswith(":")
        if (
            is_setting
            or (len(used_columns) > 1 and _is_title(row))
            or coverage < 0.6 * len(used_columns)
        ):
            continue
        if _count_qualtrics_rows(
            [row, filled_rows.get(index + 1, ()), filled_rows.get(index + 2, ())]
        ):
            return index
        numbers = [number for cell in row if not math.isnan(number := parse_number(cell))]
        has_item_numbers = len(numbers) > 2 and bool((np.diff(numbers) == 1).all())
        candidates[index] = (not numbers or has_item_numbers, coverage)
        if numbers:
            break
    indices = [index for index, (has_names, _) in candidates.items() if has_names] or [*candidates]
    if len(indices) < 2:  # Counting roles would import the instruments, which is slow.
        return next(iter(indices), min(filled_rows))
    return max(indices, key=lambda index: (count_roles(filled_rows[index]), candidates[index][1]))


def _is_data_row(row: Sequence[str]) -> bool:
    """Return whether at least half of a row is numbers that cannot be item numbers."""
    numbers = [number for cell in row if not math.isnan(number := parse_number(cell))]
    are_items = 2 < len(numbers) == len({number for number in numbers if number % 1 == 0})
    return 2 * len(numbers) >= sum(map(bool, row)) and not are_items and not count_roles(row)


def _is_subheader(names: Sequence[str], rows: Rows) -> bool:
    """Return whether the first of `rows` holds units, or words above columns of numbers."""
    if not rows or not any(row := rows[0]):
        return False
    cells = {index: cell for index, cell in enumerate(row) if cell}
    if all(_UNIT.fullmatch(cell) for cell in cells.values()):
        # A row of nothing but dashes is a person with no responses.
        return not (set(cells.values()) == {"-"} and all(row))
    if row[0] and row[0] != names[0]:
        return False

    def is_label(index: int, cell: str) -> bool:
        cells_below = [other[index] for other in rows[1:6] if index < len(other) and other[index]]
        is_text = not (_AMOUNT.match(cell) or is_number(cell) or cell.casefold() in BLANK_LABELS)
        return is_text and any(map(is_number, cells_below))

    label_flags = [
        is_label(index, cell)
        for index, cell in cells.items()
        if [cell] != list(names[index : index + 1])
    ]
    return (
        bool(label_flags)
        and all(label_flags)
        and all(other[0] for other in rows[1:3] if any(other))
    )


def _forward_fill(row: Sequence[str]) -> list[str]:
    """Repeat each text over the blanks to its right, as a merged cell is saved in CSV."""
    filled = list(row)
    for index in range(1, len(filled)):
        filled[index] = filled[index] or filled[index - 1]
    return filled


def _prefix_duplicates(names: list[str], above: Sequence[str]) -> list[str]:
    """Prefix each duplicate name, such as "Raw", with its heading in the row `above`."""
    occurrences = Counter(names)
    prefixed = [
        f"{heading} {name}".strip() if name and occurrences[name] > 1 else name
        for name, heading in zip(names, _forward_fill([*above, *[""] * len(names)]), strict=False)
    ]
    return prefixed if len(set(prefixed)) > len(occurrences) else names


def _append_units(names: list[str], units: Sequence[str]) -> list[str]:
    """Append a unit where it changes the reading, or tells apart the columns of a merged name."""
    joined = []
    columns = zip_longest(_forward_fill(names), names, [*names[1:], "last"], units, fillvalue="")
    for heading, name, next_name, unit in columns:
        is_merged = unit.strip("-") and not (name and next_name and names.count(name) == 1)
        if unit != name and (is_merged or has_word(unit, _NAMED_UNITS)):
            name = f"{heading} ({unit.strip('()[]')})".strip()
        joined.append(name)
    return joined[: len(names)]


def _count_qualtrics_rows(rows: Rows) -> int:
    for offset, row in enumerate(rows[1:3], start=1):
        if any(cell.startswith('{"ImportId"') for cell in row):
            return offset if sum(map(bool, rows[0])) >= sum(map(bool, row)) else 0
    pairs = {("StartDate", "Start Date"), ("ResponseId", "Response ID"), ("V1", "ResponseID")}
    return int(len(rows) > 1 and not pairs.isdisjoint(zip(rows[0], rows[1], strict=False)))
