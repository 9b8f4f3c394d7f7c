"""Resolves which column, or which sum of columns, holds a test's total."""

import re
from itertools import groupby

import numpy as np

from faceperc.base.arrays import Floats
from faceperc.base.errors import InputError, Question
from faceperc.base.message import Option
from faceperc.data.request import MeasureRequest
from faceperc.data.source import (
    Source,
    build_column_question,
    require_column,
    require_single_column,
)
from faceperc.io.cells import MISSING_CODES, Cells, quote_values
from faceperc.io.column_names import (
    NON_ITEM_WORDS,
    OTHER_TEST,
    PERCENT,
    RAW,
    SCORE,
    STOP_WORDS,
    build_vocabulary,
    find_named_tests,
    find_series,
    get_stem,
    get_test_label,
    has_word,
    is_test_name,
    load_instrument_words,
    load_vocabularies,
    match_column,
    normalize_name,
    split_words,
    strip_copy_number,
)

PART_WORDS = build_vocabulary("block stage part learn learning intro introduction novel noise")
"""Words that name one part of a test."""

_NEUTRAL_WORDS = (
    SCORE
    | PERCENT
    | STOP_WORDS
    | build_vocabulary("n num number out max overall proportion prop test")
)
_OCCASION_WORDS = build_vocabulary(
    "pre post baseline retest followup follow up wave visit session v"
)
_NON_TOTAL_WORDS = NON_ITEM_WORDS | build_vocabulary(
    "date z t percentile ile standard scaled ss theta se block item trial id group version notes "
    "inverted errors error"
)
# How well a header names the total, from best to worst.
_EXACT, _NAMES_TEST, _NAMES_OCCASION, _HAS_OTHER_WORDS, _GENERIC = range(5)
# Enough rows to compare columns, at a bounded cost.
_MAX_SAMPLED_ROWS = 2000
# A longer series holds items, not the subtotals of parts.
_MAX_PARTS = 6


def find_score_candidates(source: Source, request: MeasureRequest) -> dict[str, int]:
    """Rank the columns whose headers could name the total. A lower rank is better."""
    ranks = {}
    for column in source.columns:
        rank = _rank_by_alias(column, request)
        if rank is None and (is_test_name(request.test) or not request.is_in_battery):
            rank = _rank_header(column, source.get_label(column), request.test)
        if rank is not None:
            ranks[column] = rank
    in_series = {column for members in find_series(ranks) if len(members) > 2 for column in members}
    return {
        column: rank
        for column, rank in ranks.items()
        if (rank != _HAS_OTHER_WORDS and column not in in_series)
        or _is_total_column(source, column, request)
    }


def resolve_score_columns(source: Source, request: MeasureRequest) -> tuple[str, ...]:
    """Return the stated columns, or the one whose header names the total unambiguously."""
    if (stated := request.column or source.options.score) is not None:
        return _parse_sum(source, str(stated))
    ranks = find_score_candidates(source, request)
    is_named = is_test_name(request.test) or request.is_in_battery
    description = f"the {get_test_label(request.test)} score" if is_named else "the score"
    if not ranks:
        raise _build_absence_question(source, request, description)
    best_rank = min(ranks.values())
    if best_rank == _HAS_OTHER_WORDS:
        raise Question(
            f"No header says plainly that it is {description}, and "
            f"{quote_values(ranks, joiner='or')} could be it, or another measure.",
            code="ambiguous-column",
            parameter="score",
            choices=_find_stage_sums(source, request) | {column: column for column in ranks},
        )
    candidates = sorted(
        (column for column in ranks if ranks[column] == best_rank),
        key=lambda name: _rank_unit(source, name),
    )
    first = candidates[0]
    candidates = [
        column
        for column in candidates
        if column == first or _is_competing_column(source, first, column, request, best_rank)
    ]
    require_single_column(candidates, description, "score")
    return (first,)


def _parse_sum(source: Source, stated: str) -> tuple[str, ...]:
    is_sum = "+" in stated.strip("+") and match_column(source.columns, stated) is None
    parts = stated.split("+") if is_sum else [stated]
    columns = tuple(require_column(source.columns, part.strip(), "score") for part in parts)
    if len(set(columns)) < len(columns):
        raise InputError(t"{Option('score', stated)} adds a column twice.", code="invalid-option")
    return columns


def _rank_by_alias(column: str, request: MeasureRequest) -> int | None:
    """Rank a header that is one of `request.aliases`, alone or with words such as "total"."""
    name = strip_copy_number(column)
    if normalize_name(name) in map(normalize_name, request.aliases):
        return (
            _EXACT if normalize_name(name) == normalize_name(request.score_column) else _NAMES_TEST
        )
    words = set(split_words(name))
    for alias_words in map(set, map(split_words, request.aliases)):
        if alias_words - _NEUTRAL_WORDS and words - _NEUTRAL_WORDS == alias_words - _NEUTRAL_WORDS:
            return _NAMES_TEST
    return None


def _rank_header(column: str, label: str, test: str) -> int | None:
    column = strip_copy_number(column)
    if test and not is_test_name(test) and normalize_name(column) == normalize_name(test):
        return _EXACT
    # T1 and "time 2" are occasions, whereas a bare T is a T score.
    name = re.sub(r"\b(t|time) \d+\b", "visit", " ".join(split_words(column)))
    words = {word for word in name.split() if not word.isdigit()}
    named_tests, expected_tests = find_named_tests(column), find_named_tests(test)
    if not named_tests and (named_tests := find_named_tests(label)) and not words <= _NEUTRAL_WORDS:
        # A code such as v12, which the label explains.
        return None if has_word(column, _NON_TOTAL_WORDS) else _rank_header(label, "", test)
    if (
        words & _NON_TOTAL_WORDS
        or OTHER_TEST in named_tests
        or (test and named_tests and named_tests != expected_tests)
    ):
        return None
    extra_words = words - _NEUTRAL_WORDS - load_instrument_words()
    if named_tests and test:
        # Any other word beside a test's name could make it errors, a scaled score or another form.
        extra_words -= load_vocabularies()[min(named_tests)].header_words
        if "+" in column or not extra_words <= _OCCASION_WORDS:
            return _HAS_OTHER_WORDS
        return _NAMES_OCCASION if extra_words else _NAMES_TEST
    return _GENERIC if not extra_words and (named_tests or words & (SCORE | PERCENT)) else None


def _rank_unit(source: Source, column: str) -> tuple[bool, bool]:
    heading = source.get_heading(column)
    return has_word(heading, PERCENT), not has_word(heading, RAW)


def _is_competing_column(
    source: Source, first: str, other: str, request: MeasureRequest, rank: int
) -> bool:
    """Return whether `other` could be the total as well as `first`, with different scores."""
    numbers, other_numbers = _sample_numbers(source, first), _sample_numbers(source, other)
    if np.array_equal(numbers, other_numbers, equal_nan=True) and np.isfinite(numbers).any():
        return False
    if _rank_unit(source, first) == _rank_unit(source, other):
        return True
    is_percent = _rank_unit(source, other)[0]
    return rank != _GENERIC and not is_percent and _is_total_column(source, other, request)


def _sample_numbers(source: Source, column: str) -> Floats:
    return Cells(
        source.table[column].iloc[:_MAX_SAMPLED_ROWS], source.get_missing_codes(column)
    ).row_numbers


def _is_total_column(source: Source, column: str, request: MeasureRequest) -> bool:
    """Return whether most values are in the test's range, and too high for a flag or an item."""
    numbers = _sample_numbers(source, column)
    numbers = numbers[
        np.isfinite(numbers) & ~np.isin(numbers, [code for code in MISSING_CODES if code < 0])
    ]
    if not len(numbers):
        return False
    limit = 100 if has_word(column, PERCENT) else request.maximum or np.inf
    return bool(np.median(numbers) > 6 and np.mean(numbers <= limit) >= 0.8)


def _find_stage_sums(source: Source, request: MeasureRequest) -> dict[str, str]:
    """Find adjacent columns that are named as parts or as a series, and whose sum is in range."""

    def get_group(column: str) -> str:
        stem = re.sub(r"#(st|nd|rd|th)", "#", get_stem(strip_copy_number(column)))
        return "part" if has_word(column, PART_WORDS) else stem

    sums = {}
    for _, group in groupby(source.columns, get_group):
        columns = [column for column in group if not has_word(column, NON_ITEM_WORDS | PERCENT)]
        if 1 < len(columns) <= _MAX_PARTS:
            totals = np.sum([_sample_numbers(source, column) for column in columns], axis=0)
            totals = totals[np.isfinite(totals)]
            # A sum that is the same for everyone counts the trials.
            is_varying = len(totals) < 3 or np.ptp(totals) > 0
            if (
                len(totals)
                and is_varying
                and len(columns) < np.median(totals) <= (request.maximum or np.inf)
            ):
                sums["+".join(columns)] = "the sum of these parts"
    return sums


def _build_absence_question(source: Source, request: MeasureRequest, description: str) -> Question:
    question = build_column_question(source.columns, description, "score")
    if sums := _find_stage_sums(source, request):
        # In a battery the stages may be another test's.
        choices = sums | {column: column for column in source.columns if request.is_in_battery}
        return Question(question.message, code=question.code, parameter="score", choices=choices)
    return question
