"""Finds the columns of ratings in a table with one row a person, by their names and values."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import groupby

from faceperc.base.errors import Question
from faceperc.base.formatting import format_list
from faceperc.data.accuracy import MAX_SAMPLED_ROWS, is_accuracy_coded
from faceperc.data.item_columns import MINOR_SERIES_RATIO, PERSON_WORDS
from faceperc.data.item_names import format_selection, format_span, may_be_item, parse_numbers
from faceperc.data.rating_cells import RATING_MISSING_CODES, RatingColumn, parse_rating_column
from faceperc.data.source import Source
from faceperc.io.cells import quote_values
from faceperc.io.column_names import build_vocabulary, get_stem, has_word, split_words
from faceperc.io.rating_labels import is_known_label
from faceperc.irt.rating_scale import MAX_CATEGORIES

MIN_RATED_ITEMS = 3
# Fewer columns of small numbers may be covariates or subtotals.
_MIN_EVIDENT_ITEMS = 8
# A column whose numbers are all larger, such as ages, is an item only if that is stated.
_MAX_LOWEST_RATING = 10
# A column with more different texts holds free text.
_MAX_LABEL_COUNT = 11
# The other values of a column of ratings may be typing errors.
_MIN_VALID_PROPORTION = 0.8
# A header with more words is the wording of a question, which any word may be part of.
_MAX_NAME_WORDS = 4
_PERSON_WORDS = PERSON_WORDS | build_vocabulary(
    "education edu grade class year income ses country region visit order version mean average"
)
_REVERSAL_SUFFIX = re.compile(r"(?<=#)(r|rev|reverse|reversed|rec|recoded)$")


def find_rating_columns(source: Source, excluded: Collection[str]) -> list[str]:
    """Find the items of the table's questionnaire, in the table's order. Ask if it has several."""
    # In a survey's export, only its label shows that a column such as Q2 is the sex.
    excluded = {*excluded, *source.find_role_columns("sex")}
    candidates = [
        column
        for column in source.columns
        if column not in excluded and (may_be_item(column) or _is_wording(column))
    ]
    samples = {column: _sample_column(source, column) for column in candidates}
    rated = [column for column in candidates if _has_ratings(samples[column], MAX_CATEGORIES)]
    by_stem = defaultdict(list)
    for column in rated:
        by_stem[_REVERSAL_SUFFIX.sub("", get_stem(column))].append(column)
    series = [
        _drop_other_text(members, samples)
        for stem, members in by_stem.items()
        if "#" in stem and len(members) >= MIN_RATED_ITEMS
    ]
    in_series = {column for members in series for column in members}
    # Without a series to vouch for it, a column of larger numbers is a count or a subtotal.
    unnumbered = {
        column
        for column in rated
        if _has_ratings(samples[column], _MAX_LOWEST_RATING)
        if column not in in_series and (_is_wording(column) or not has_word(column, _PERSON_WORDS))
    }
    runs = [
        _trim_run(source, _drop_other_text(list(run), samples))
        for is_rated, run in groupby(candidates, unnumbered.__contains__)
        if is_rated
    ]
    groups = [
        members
        for members in series + runs
        if len(members) >= MIN_RATED_ITEMS and not _is_binary(source, members)
    ]
    max_length = max(map(len, groups), default=0)
    groups = [members for members in groups if len(members) * MINOR_SERIES_RATIO > max_length]
    if len(groups) > 1:
        raise _build_series_question(source, groups)
    if groups:
        _check_recoded_copies(source, groups[0])
    return groups[0] if groups else []


def find_evident_ratings(source: Source, excluded: Collection[str]) -> list[str]:
    """Find a questionnaire that no option states: one with known labels, or with many items."""
    with suppress(Question):
        columns = find_rating_columns(source, excluded)
        if len(columns) >= _MIN_EVIDENT_ITEMS or has_rating_labels(source, columns):
            return columns
    return []


def has_rating_labels(source: Source, columns: Sequence[str]) -> bool:
    """Return whether most responses in `columns` carry the labels of a common ordered scale."""
    samples = [_sample_column(source, column) for column in columns]
    known_count = sum(map(_count_known_labels, samples))
    return known_count > _MIN_VALID_PROPORTION * sum(sample.count for sample in samples)


def _sample_column(source: Source, column: str) -> RatingColumn:
    return parse_rating_column(source, column, max(1, len(source.table) // MAX_SAMPLED_ROWS))


def _is_wording(column: str) -> bool:
    return len(split_words(column)) > _MAX_NAME_WORDS and " " in column


def _is_binary(source: Source, columns: Sequence[str]) -> bool:
    return all(is_accuracy_coded(source, [column]) for column in columns)


def _count_known_labels(column: RatingColumn) -> int:
    return sum(value.count for value in column.values if is_known_label(value.label))


def _has_ratings(column: RatingColumn, max_rating: int) -> bool:
    if column.is_text:
        return len({value.label for value in column.values}) <= _MAX_LABEL_COUNT
    valid_count = sum(
        count
        for number, count in column.number_counts.items()
        if abs(number) <= max_rating or number in RATING_MISSING_CODES
    )
    is_valid = valid_count > _MIN_VALID_PROPORTION * column.count
    return is_valid and min(column.number_counts) <= _MAX_LOWEST_RATING


def _drop_other_text(columns: list[str], samples: dict[str, RatingColumn]) -> list[str]:
    """Drop each column of text, such as a sex, that shares no label with a scale or a column."""
    labels = {
        column: {value.label for value in samples[column].values}
        for column in columns
        if samples[column].is_text
    }
    return [
        column
        for column in columns
        if column not in labels
        or _count_known_labels(samples[column])
        or any(labels[column] & labels[other] for other in labels if other != column)
    ]


def _trim_run(source: Source, columns: list[str]) -> list[str]:
    """Drop the columns of 0 and 1 at either end of a run, which are more often flags than items."""
    indices = [index for index, name in enumerate(columns) if not _is_binary(source, [name])]
    return columns[indices[0] : indices[-1] + 1] if indices else []


def _build_series_question(source: Source, groups: list[list[str]]) -> Question:
    columns = [column for column in source.columns if any(column in group for group in groups)]
    choices = {format_selection(group, source.columns): f"{len(group)} items" for group in groups}
    return Question(
        f"The table has {len(groups)} sets of ratings: {format_list(map(format_span, groups), 6)}. "
        "Which columns are the items?",
        code="ambiguous-column",
        parameter="items",
        choices=choices | {format_selection(columns, source.columns): "all, as one scale"},
    )


def _check_recoded_copies(source: Source, columns: list[str]) -> None:
    """Ask which column to use where an item has two, such as q8 and q8_r."""
    recoded = [column for column in columns if _REVERSAL_SUFFIX.search(get_stem(column))]
    by_number = {parse_numbers(column): column for column in columns if column not in recoded}
    copies = [column for column in recoded if parse_numbers(column) in by_number]
    if not copies:
        return
    originals = [by_number[parse_numbers(column)] for column in copies]
    raise Question(
        f"Columns {quote_values(copies)} seem to be recoded copies of {quote_values(originals)}. "
        "Which columns are the items?",
        code="ambiguous-column",
        parameter="items",
        choices={
            format_selection(
                [name for name in columns if name not in dropped], source.columns
            ): text
            for dropped, text in ((originals, "with the copies"), (copies, "with the originals"))
        },
    )
