"""Finds the item columns of a table with one row a person, by their names and values."""

from collections.abc import Collection

from faceperc.data.accuracy import MAX_SAMPLED_ROWS, is_accuracy_coded
from faceperc.data.item_names import may_be_item
from faceperc.data.source import Source
from faceperc.io.cells import Cells
from faceperc.io.column_names import (
    build_vocabulary,
    find_named_tests,
    find_series,
    has_word,
    is_test_name,
)

PERSON_WORDS = build_vocabulary(
    "id group condition major control patient case diagnosis dx site school session wave "
    "finished complete completed status progress include included exclude excluded valid "
    "handedness handed glasses vision native bilingual student online migration race ethnicity "
    "score total raw sum filter med meds medication language"
)
_ACCURACY_WORDS = build_vocabulary("corr correct acc accuracy")
_OPTION_WORDS = build_vocabulary("resp response key keys answer ans choice")
"""Beside columns that say they are scored, these hold the button pressed."""
MINOR_SERIES_RATIO = 4
"""A series this many times shorter than the longest, such as med_1 and med_2, is not the test."""
# A series with more distinct values is not multiple choice.
_MAX_OPTION_COUNT = 12


def find_accuracy_columns(source: Source, excluded: Collection[str], test: str) -> list[str]:
    """Find the columns of correct and incorrect responses, in the table's order."""
    candidate_columns = _list_candidate_columns(source, excluded, test)
    all_series = find_series(candidate_columns)
    series = [members for members in all_series if is_accuracy_coded(source, members)]
    series = [
        members
        for members in series
        if not has_word(members[0], PERSON_WORDS) or len(members) > MINOR_SERIES_RATIO
    ]
    series = [members for members in series if not has_word(members[0], PERSON_WORDS)] or series
    if any(has_word(members[0], _ACCURACY_WORDS) for members in series):
        series = [
            members for members in series if not has_word(members[0], _OPTION_WORDS)
        ] or series
    max_length = max(map(len, series), default=0)
    selected_columns = {
        column
        for members in series
        if len(members) * MINOR_SERIES_RATIO > max_length
        for column in members
    }
    in_series = {column for members in all_series for column in members}
    run = _find_longest_run(
        source,
        {
            column
            for column in candidate_columns
            if column not in in_series and not has_word(column, PERSON_WORDS)
        },
    )
    if len(run) > max(2, len(selected_columns)) and max_length <= MINOR_SERIES_RATIO:
        return run
    return [column for column in candidate_columns if column in selected_columns]


def find_option_columns(source: Source, excluded: Collection[str], test: str) -> list[str]:
    """Find the longest series of columns that holds a few options, such as 1 to 3 or A to D."""
    for members in sorted(
        find_series(_list_candidate_columns(source, excluded, test)), key=len, reverse=True
    ):
        if len(members) <= 3 or is_accuracy_coded(source, members):
            continue
        labels: set[str] = set()
        for column in members[:: len(members) // 100 + 1]:
            labels |= set(Cells(source.table[column].iloc[:MAX_SAMPLED_ROWS]).get_levels())
        if 1 < len(labels) <= _MAX_OPTION_COUNT:
            return members
    return []


def _list_candidate_columns(source: Source, excluded: Collection[str], test: str) -> list[str]:
    candidate_columns = [
        column for column in source.columns if column not in excluded and may_be_item(column)
    ]
    return [
        column
        for column in candidate_columns
        if not is_test_name(test) or find_named_tests(column) <= {test}
    ]


def _find_longest_run(source: Source, candidates: set[str]) -> list[str]:
    """Find the longest run of adjacent `candidates`, for items whose names have no numbers."""
    runs: list[list[str]] = [[]]
    for column in source.columns:
        if column in candidates and is_accuracy_coded(source, [column]):
            runs[-1].append(column)
        elif may_be_item(column):
            runs.append([])
    return max(runs, key=len)
