"""The distinct values of a column of ratings, each as a number, a label or both."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import pandas as pd

from faceperc.data.source import Source
from faceperc.io.accuracy_codes import ACCURACY_CODES
from faceperc.io.cells import (
    MISSING_CODES,
    Cells,
    format_cell,
    is_number,
    normalize_label,
    parse_number,
)
from faceperc.io.rating_labels import is_non_response, normalize_rating_label, split_numbered_label
from faceperc.irt.rating_scale import ItemScale

RATING_MISSING_CODES = frozenset({*MISSING_CODES, -98, -7, 97, 98, 997, 998})
"""Numbers that mean no rating, if they lie outside the scale."""


@dataclass(frozen=True)
class RatingValue:
    """One distinct value of a column.

    Attributes
    ----------
    index, count : int
        Its index in the column's `Cells`, and its number of rows.
    number : float
        The number that the cell or its value label gives, or NaN.
    text, label : str
        Its text apart from any number, as written and normalized, or "".
    """

    index: int
    count: int
    number: float
    text: str
    label: str

    @property
    def is_numbered(self) -> bool:
        """Whether the value has a number."""
        return not math.isnan(self.number)


@dataclass(frozen=True, eq=False)
class RatingColumn:
    """A column's values.

    Attributes
    ----------
    cells : Cells
    values : tuple of RatingValue
        Those that are neither blank nor among the `non_responses`.
    non_responses : tuple of RatingValue
        Those whose label declines to rate.
    declared_labels : dict
        The text of each rating that the file's value labels declare, by its number.
    """

    cells: Cells
    values: tuple[RatingValue, ...]
    non_responses: tuple[RatingValue, ...]
    declared_labels: dict[int, str]

    @property
    def count(self) -> int:
        """The number of rows that hold one of `values`."""
        return sum(value.count for value in self.values)

    @property
    def is_text(self) -> bool:
        """Whether most values have no number, so that only their labels order them."""
        return 2 * sum(value.count for value in self.values if value.is_numbered) < self.count

    @property
    def number_counts(self) -> dict[int, int]:
        """The number of rows that hold each whole number."""
        counts: dict[int, int] = {}
        for value in self.values:
            if value.number.is_integer():
                counts[int(value.number)] = counts.get(int(value.number), 0) + value.count
        return counts

    def get_rating(self, value: RatingValue, scale: ItemScale) -> int | None:
        """Return the rating that `value` is on `scale`, by its label or else by its number."""
        labels = _normalize_labels(scale.labels)
        # Codes such as 0, 25 and 50 can be stated as labels.
        for label in (value.label, self.cells.labels[value.index]):
            if label in labels:
                return scale.minimum + labels.index(label)
        is_coded = bool(labels) and all(map(is_number, labels))
        is_rating = value.number.is_integer() and scale.minimum <= value.number <= scale.maximum
        return int(value.number) if is_rating and not is_coded else None


@lru_cache(16)
def _normalize_labels(labels: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(
        normalize_label(label) if is_number(label) else normalize_rating_label(label)
        for label in labels
    )


def parse_rating_column(source: Source, column: str, row_step: int = 1) -> RatingColumn:
    """Parse every `row_step`th row of `column`."""
    cells = Cells(source.table[column].iloc[::row_step], source.get_missing_codes(column))
    value_labels = _get_value_labels(source, column)
    texts = {
        parse_number(code): split_numbered_label(text)[1] for code, text in value_labels.items()
    }
    values = list(_parse_values(cells, value_labels, texts))
    return RatingColumn(
        cells,
        values=tuple(value for value in values if not is_non_response(value.label)),
        non_responses=tuple(value for value in values if is_non_response(value.label)),
        declared_labels={
            int(number): text
            for number, text in texts.items()
            if number.is_integer()
            and not is_non_response(normalize_rating_label(text))
            and format_cell(number) not in source.get_missing_codes(column)
        },
    )


def _get_value_labels(source: Source, column: str) -> dict[str, str]:
    """Return each code's label: the file's, or an ordered categorical's, counted from 1."""
    dtype = source.table[column].dtype
    if isinstance(dtype, pd.CategoricalDtype) and dtype.ordered:
        texts = list(map(format_cell, dtype.categories))
        if not any(is_number(text) or split_numbered_label(text)[1] != text for text in texts):
            return {str(code): text for code, text in enumerate(texts, start=1)}
    return source.metadata.get("value_labels", {}).get(column, {})


def _parse_values(
    cells: Cells, value_labels: dict[str, str], texts: dict[float, str]
) -> Iterator[RatingValue]:
    # The reader replaces the codes of some columns by their value labels.
    codes = {format_cell(text): parse_number(code) for code, text in value_labels.items()}
    is_yes_no = all(
        is_blank or label in ACCURACY_CODES or is_non_response(normalize_rating_label(label))
        for label, is_blank in zip(cells.labels, cells.is_blank, strict=True)
    )
    for index, cell_text in enumerate(cells.texts):
        if cells.is_blank[index]:
            continue
        number = codes.get(cell_text, float(cells.numbers[index]))
        if not math.isnan(number):
            text = texts.get(number, "")
        elif is_yes_no:
            number, text = float(ACCURACY_CODES.get(cells.labels[index], math.nan)), cell_text
        else:
            number, text = split_numbered_label(cell_text)
        count = int(cells.counts[index])
        yield RatingValue(index, count, number, text, normalize_rating_label(text))
