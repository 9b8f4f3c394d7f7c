"""Applies a `RatingScale` to columns of ratings, to give their points."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from faceperc.base.arrays import BLANK, Responses
from faceperc.base.errors import Question
from faceperc.base.formatting import format_count, format_list
from faceperc.base.message import Message, Option
from faceperc.base.result import Note
from faceperc.data.item_names import MAX_LISTED_ITEMS, format_span
from faceperc.data.rating_cells import RATING_MISSING_CODES, RatingValue, parse_rating_column
from faceperc.data.source import Source
from faceperc.io.cells import Reasons, quote_values
from faceperc.irt.rating_scale import ItemScale, RatingScale

# Up to this many rows, or this proportion of them, with one invalid value may be typing errors.
_MAX_TYPO_ROWS, _MAX_TYPO_PROPORTION = 2, 0.05


def read_ratings(
    source: Source, columns: Mapping[str, str], scale: RatingScale
) -> tuple[Responses, Reasons, list[Note]]:
    """Read each item's column in `columns`, and ask about a frequent value that is no rating.

    Returns
    -------
    points : ndarray, (people, items)
        `BLANK` where a cell holds no rating.
    reasons : ndarray of str, (people,)
        The first value of each row that is neither a rating nor a code for none, or "".
    notes : list of Note
    """
    row_count = len(source.table)
    points = np.empty((row_count, len(columns)), dtype=np.int8)
    reasons = np.full(row_count, "", dtype=object)
    code_counts = Counter[str]()
    invalid_rows: dict[str, set[int]] = defaultdict(set)
    examples: dict[str, tuple[str, ItemScale]] = {}
    for index, (name, column_name) in enumerate(columns.items()):
        item, column = scale.get_item(name), parse_rating_column(source, column_name)
        cells = column.cells
        distinct = np.full(len(cells.is_blank), BLANK, dtype=np.int8)
        for value in (*column.values, *column.non_responses):
            text, rating = cells.texts[value.index], column.get_rating(value, item)
            is_declined = value in column.non_responses
            # A label that the scale lists is a rating, whatever it says.
            if rating is not None and not (is_declined and value.is_numbered):
                distinct[value.index] = item.to_points(rating)
            elif is_declined or _is_missing_code(value, item):
                code_counts[text] += value.count
            else:
                rows = np.flatnonzero(cells.codes == value.index)
                invalid_rows[text].update(rows.tolist())
                examples.setdefault(text, (cells.format_value(value.index), item))
                reasons[rows[reasons[rows] == ""]] = (
                    f"The response {quote_values([text])} to {column_name} is not one of the "
                    f"ratings {format_ratings(item)}."
                )
        points[:, index] = distinct[cells.codes]
    for text, rows_with_text in invalid_rows.items():
        if len(rows_with_text) > max(_MAX_TYPO_ROWS, _MAX_TYPO_PROPORTION * row_count):
            raise _build_value_question(text, len(rows_with_text), *examples[text])
    notes = _describe_scale(columns, scale)
    if code_counts:
        text = (
            f"Read {quote_values(code_counts)} as no response, in "
            f"{format_count(code_counts.total(), 'cell')}."
        )
        notes.append(Note(text, code="missing-ratings"))
    if examples:
        locations = format_list((location for location, _ in examples.values()), 5)
        text = f"These responses are outside the rating scale, and were not used: {locations}."
        advice = Message(t"Correct them, or state the scale with {Option('rating_scale')}.")
        notes.append(Note(text, "warning", code="invalid-ratings", advice=advice))
    return points, reasons, notes


def format_ratings(item: ItemScale) -> str:
    """Format the ratings that `item` offers, as "1 to 5", with any labels."""
    labels = f" ({', '.join(item.labels)})" if item.labels else ""
    return f"{item.minimum} to {item.maximum}{labels}"


def _is_missing_code(value: RatingValue, item: ItemScale) -> bool:
    # The number after the highest rating may belong to a longer scale.
    return value.number in RATING_MISSING_CODES and value.number != item.maximum + 1


def _build_value_question(text: str, row_count: int, location: str, item: ItemScale) -> Question:
    return Question(
        t"The response {location} is not one of the ratings {format_ratings(item)}, and "
        t"{row_count:,} rows have it. If it is a rating, state the scale with "
        t"{Option('rating_scale')}.",
        code="response-code",
        parameter="missing",
        choices={text[:60]: "it means no response"},
    )


def _describe_scale(columns: Mapping[str, str], scale: RatingScale) -> list[Note]:
    columns_by_scale = defaultdict(list)
    for name, column in columns.items():
        columns_by_scale[replace(scale.get_item(name), name="", is_reversed=False)].append(column)
    descriptions = [
        format_ratings(item) + (f" for {_format_columns(names)}" * (len(columns_by_scale) > 1))
        for item, names in columns_by_scale.items()
    ]
    advice = Message(t"If the form offers others, set {Option('rating_scale')}.")
    text = f"Ratings: {'; '.join(descriptions)}."
    notes = [Note(text, "read", code="rating-scale", advice=advice)]
    if reversed_columns := [columns[name] for name in scale.reversed_items if name in columns]:
        text = (
            f"Reversed the ratings of {format_count(len(reversed_columns), 'item')}: "
            f"{format_list(reversed_columns, MAX_LISTED_ITEMS)}."
        )
        notes.append(Note(text, code="reversed-items"))
    return notes


def _format_columns(columns: list[str]) -> str:
    if len(columns) <= 6:
        return quote_values(columns)
    return f"{len(columns)} items from {format_span(columns)}"
