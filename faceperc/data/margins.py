"""Reads a table of population margins, and matches a sample's rows to their levels."""

import re
from dataclasses import dataclass
from os import PathLike

import numpy as np
import pandas as pd

from faceperc.base.arrays import Floats, Ints
from faceperc.base.errors import InputError
from faceperc.base.message import MessageSource, Option
from faceperc.data.groups import Covariate
from faceperc.data.sample import Sample
from faceperc.data.sexes import FEMALE, MALE
from faceperc.io.cells import format_cell, normalize_label, parse_number, quote_values
from faceperc.io.column_names import find_first_column
from faceperc.io.reading import read_table

# For each column of the table, the names that it may have.
_HEADERS = (
    "column variable var factor",
    "value level category group",
    "share proportion prop percent percentage count n population total frequency freq",
)
# Rounded proportions and percentages sum to 1 and 100 within this relative error.
MAX_ROUNDING_ERROR = 0.03
_THOUSANDS_PATTERN = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_RANGE_PATTERN = re.compile(r"(-?[\d.,]+) *(?:(?:-|–|to) *([\d.,]+)|\+)")


@dataclass(frozen=True, eq=False)
class Margin:
    """The population `proportions` of the `levels` of `column`.

    `codes` is each row's index into `levels`, or −1 if its cell is blank.
    """

    column: str
    levels: tuple[str, ...]
    proportions: Floats
    codes: Ints


def read_margins(
    source: pd.DataFrame | str | PathLike[str], sample: Sample, rows: Ints
) -> list[Margin]:
    """Read the margins in `source`, for the `rows` of `sample`. Each is scaled to sum to 1."""
    table = source if isinstance(source, pd.DataFrame) else read_table(source)
    table = table.rename(columns=str).dropna(how="all")
    headers = [find_first_column(list(table.columns), names) for names in _HEADERS]
    if None in headers or table.empty:
        raise _build_error(
            f"has the columns {quote_values(table.columns)}. It requires one row a level, with the "
            "columns column, value and share, such as education, College and 0.3."
        )
    columns, values, shares = (table[header].map(format_cell) for header in headers)
    # A spreadsheet often names each column only on the first of its rows.
    columns = columns.str.strip().replace("", None).ffill().fillna("")
    margins = []
    for _, entries in columns.groupby(columns.map(normalize_label), sort=False):
        column, levels = entries.iloc[0], tuple(values[entries.index].str.strip())
        amounts = _parse_shares([text.strip("% ") for text in shares[entries.index]], column)
        if not (amounts > 0).all():
            level = levels[np.argmin(amounts > 0)]
            raise _build_error(f"needs a share over 0 for '{level}' of '{column}'.")
        codes = _match_levels(sample.read_covariate(column), levels, rows)
        margins.append(Margin(column, levels, amounts / amounts.sum(), codes))
    return margins


def _parse_shares(texts: list[str], column: str) -> Floats:
    """Parse the proportions, percentages or counts of `column`. In counts, 1,234 is 1234."""
    amounts = np.array([parse_number(text) for text in texts])
    is_ambiguous = np.array([bool(_THOUSANDS_PATTERN.fullmatch(text)) for text in texts])
    if np.isclose(amounts.sum(), [1, 100], rtol=MAX_ROUNDING_ERROR).any():
        return amounts
    if not (amounts[~is_ambiguous] % 1 > 0).any():
        return np.where(is_ambiguous, 1000 * amounts, amounts)
    if amounts.sum() > 100:
        raise _build_error(
            f"has shares of '{column}' that are not whole counts, and sum to {amounts.sum():g}. "
            "Give percentages, or counts without separators."
        )
    return amounts


def _match_levels(covariate: Covariate, levels: tuple[str, ...], rows: Ints) -> Ints:
    """Return the index in `levels` of each of `rows`. Every value and every level must match."""
    values, column = covariate.values[rows], covariate.column
    is_member = np.array([_find_members(covariate, values, level, levels) for level in levels])
    match_counts = is_member.sum(axis=0)
    for is_faulty, fault in (
        (np.isfinite(values) & (match_counts == 0), "no level"),
        (match_counts > 1, "more than one level"),
    ):
        if is_faulty.any():
            labels = covariate.format_values(np.unique(values[is_faulty]))
            raise _build_error(f"has {fault} of '{column}' for {quote_values(labels)}.")
    if not (is_sampled := is_member.any(axis=1)).all():
        raise _build_error(
            f"has the level '{levels[is_sampled.argmin()]}' of '{column}', which nobody in the "
            "sample has. Merge it with another level in both files."
        )
    return np.where(match_counts, is_member.argmax(axis=0), -1)


def _find_members(
    covariate: Covariate, values: Floats, level: str, levels: tuple[str, ...]
) -> np.ndarray:
    """Find the `values` that are `level`: a label, a number, or a range such as 5-9 or 65+."""
    if covariate.levels:
        label = normalize_label(level)
        spellings = next((sex for sex in (FEMALE, MALE) if label in sex), {label})
        labels = list(map(normalize_label, covariate.levels))
        spellings = {label} if label in labels else spellings
        return np.isin(values, [index for index, text in enumerate(labels) if text in spellings])
    start, end = _parse_range(level)
    # As in a census, 5-9 runs to the tenth birthday, unless the next range starts at 9.
    later_starts = [
        other for other, _ in map(_parse_range, levels) if other > start and other >= end
    ]
    return (values >= start) & (values < min([np.floor(end) + 1, *later_starts]))


def _parse_range(level: str) -> tuple[float, float]:
    if match := _RANGE_PATTERN.fullmatch(level):
        return parse_number(match[1]), parse_number(match[2]) if match[2] else np.inf
    return parse_number(level), parse_number(level)


def _build_error(fault: MessageSource) -> InputError:
    return InputError(t"{Option('margins')} {fault}", code="invalid-table")
