"""Cell values as text, labels and numbers, parsed once for each distinct value of a column."""

import math
import re
import unicodedata
from collections.abc import Collection, Iterable
from datetime import datetime, time
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from faceperc.base.arrays import Floats, Mask
from faceperc.base.formatting import format_list

type Reasons = NDArray[np.object_]
"""For each row, the reason that its value is unusable, or "" if it is usable."""

# cognition.run writes a lone quotation mark in each empty cell.
BLANK_LABELS = frozenset(
    {"", ".", "-", "--", "–", "—", "?", "na", "n/a", "n.a.", "nan", "null", "<na>", "missing"}
    | {"#n/a", "#null!", "#div/0!", "#value!", "#ref!", "undefined", '"'}
)
MISSING_CODES = (-9999, -999, -99, -88, -77, -9, -8, -1, 8, 9, 77, 88, 99, 888, 999, 9999)
"""Numbers that labs commonly write for a missing value."""

_UNGROUPED_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,3})?")
_GROUPED_NUMBER = re.compile(r"[+-]?[1-9]\d{0,2}([ ,.'’])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?")


def format_cell(value: object) -> str:
    """Return a value as text, with whitespace collapsed and no ".0" on a whole number."""
    if isinstance(value, str):
        return " ".join(value.replace("\u200b", "").replace("\ufeff", "").split())
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    if isinstance(value, float | np.floating):
        return "" if math.isnan(value) else str(value).removesuffix(".0")
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return str(value)


def parse_number(text: str) -> float:
    """Parse a number with a decimal point or comma. Return NaN for any other text."""
    text = text.replace("−", "-").replace("．", ".").removeprefix("'")
    if not _UNGROUPED_NUMBER.fullmatch(text):
        grouped = _GROUPED_NUMBER.fullmatch(text)
        if not grouped:
            return math.nan
        text = text.replace(grouped[1], "")
    number = float(text.replace(",", "."))
    return number if math.isfinite(number) else math.nan


def is_number(text: str) -> bool:
    """Return whether `parse_number` accepts `text`."""
    return not math.isnan(parse_number(text))


def normalize_label(value: object) -> str:
    """Return a spelling under which equal codes are equal: "F" and "f", or 1, 1.0 and "1"."""
    text = format_cell(value)
    number = parse_number(text)
    if not math.isnan(number):
        return format_cell(number + 0)
    label = unicodedata.normalize("NFKC", text).casefold()
    return label[:-1] if label.endswith(".") and label[:-1].isalpha() else label


def quote_values(values: Iterable[object], max_count: int = 6, joiner: str = "and") -> str:
    """Quote and list up to `max_count` of `values`, each truncated to 60 characters."""
    return format_list((f"'{str(value)[:60]}'" for value in values), max_count, joiner)


def is_numeric(column: pd.Series[Any]) -> bool:
    """Return whether the dtype is an integer or a float."""
    return column.dtype.kind in "iuf"


class Cells:
    """A factorized column.

    `texts`, `labels`, `numbers` and `is_blank` have an entry for each distinct value, and a last
    one for the empty cell. Indexing one of them by `codes` gives an entry for each row.
    """

    def __init__(self, column: pd.Series[Any], missing: Collection[str] = ()) -> None:
        self.name = str(column.name)
        self.index = column.index
        try:
            self.codes, self._distinct = pd.factorize(column)
        except TypeError, NotImplementedError:  # Lists in cells cannot be hashed.
            self.codes, self._distinct = pd.factorize(column.map(format_cell))
        self.is_numeric = is_numeric(column)
        if self.is_numeric:
            numbers = np.append(self._distinct.to_numpy(dtype=float), np.nan)
            is_blank = np.isnan(numbers) | np.isin(
                numbers, [parse_number(code) for code in missing]
            )
        else:
            numbers = np.array([parse_number(text) for text in self.texts])
            is_blank = np.array(
                [label in BLANK_LABELS or label in missing for label in self.labels]
            )
        self.is_blank: Mask = is_blank
        self.numbers: Floats = np.where(is_blank | np.isinf(numbers), np.nan, numbers)

    @cached_property
    def texts(self) -> list[str]:
        return [*map(format_cell, self._distinct.tolist()), ""]

    @cached_property
    def labels(self) -> list[str]:
        return [normalize_label(text) for text in self.texts]

    @cached_property
    def counts(self) -> NDArray[np.intp]:
        """The number of rows that hold each value."""
        return np.roll(np.bincount(self.codes + 1, minlength=len(self.is_blank)), -1)

    @property
    def text_indices(self) -> list[int]:
        """The indices of the values that are neither blank nor a number."""
        return np.flatnonzero(np.isnan(self.numbers) & ~self.is_blank).tolist()

    @property
    def row_numbers(self) -> Floats:
        """Each row's number, or NaN."""
        return self.numbers[self.codes]

    @property
    def row_filled(self) -> Mask:
        """Whether each row has a value."""
        return ~self.is_blank[self.codes]

    @property
    def row_texts(self) -> NDArray[np.object_]:
        """Each row's text, or "" if it is blank."""
        return np.where(self.is_blank, "", np.array(self.texts, dtype=object))[self.codes]

    def get_levels(self) -> dict[str, str]:
        """Map each label that is not blank to its commonest spelling, the commonest label first."""
        levels: dict[str, str] = {}
        for index in np.argsort(-self.counts, kind="stable"):
            if not self.is_blank[index]:
                levels.setdefault(self.labels[index], self.texts[index])
        return levels

    def format_value(self, index: int) -> str:
        """Format the value `index` with its first location: "'x' in row 3 of column 'age'"."""
        row = self.index[int(np.argmax(self.codes == index))] + 1
        return f"{quote_values([self.texts[index]])} in row {row:,} of column '{self.name}'"
