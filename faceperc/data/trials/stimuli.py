"""Finds each trial's stimulus, and the item numbers that the stimuli's names hold."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd

from faceperc.data.exports.layout import Labels
from faceperc.data.item_names import (
    find_media_name,
    normalize_item_name,
    parse_item_numbers,
    parse_numbers,
)
from faceperc.data.trials.table import TrialTable
from faceperc.io.cells import Cells, is_numeric
from faceperc.io.column_names import build_vocabulary, get_stem, has_word
from faceperc.io.metadata import SOURCE_FILE

_STIMULUS_WORDS = build_vocabulary(
    "stimulus stimulusitem stim image img picture pic face word item question probe sound audio"
)
_OTHER_WORDS = build_vocabulary(
    "rt time onset duration started stopped position pos type count response"
)
_LABEL = re.compile(r"[^\W\d][\w-]{0,29}")
# In a shorter run, any column can have distinct values by chance.
_MIN_IDENTIFYING_TRIALS = 6


def find_stimuli(
    table: TrialTable, trials: pd.DataFrame, expected_names: Collection[str]
) -> Labels:
    """Return each trial's stimulus, or "". `expected_names` come from a key or an item map.

    A loop's stimulus is its most varied column of stimuli. If a row has several responses, only
    `expected_names` can say which stimulus belongs to which.
    """
    source, rows = table.source, trials["row"].to_numpy()
    if column := table.layout.item_column:
        return _read_names(Cells(source.table[column].iloc[rows]))
    response_columns = {
        name
        for slot in table.layout.slots
        for name in (slot.columns.accuracy, slot.columns.chosen, slot.columns.key)
    }
    other_columns = source.table.drop(
        columns=[*response_columns, table.id_column, SOURCE_FILE], errors="ignore"
    )
    columns = {
        column: _read_names(Cells(cells))
        for column in other_columns.columns
        if _may_hold_stimuli(cells := other_columns[column].iloc[rows])
    }
    stimuli = np.full(len(rows), "", dtype=object)
    for indices in trials.groupby("label").indices.values():
        if len(set(rows[indices])) < len(indices):
            continue
        candidates = [names[indices] for names in columns.values()]
        candidates = [names for names in candidates if (names != "").mean() > 0.9]
        if not trials["is_stable"].iloc[indices[0]]:
            unnamed_columns = [column for column in other_columns.columns if column not in columns]
            candidates += _find_stimuli_by_values(
                other_columns[unnamed_columns], trials.iloc[indices]
            )
        best_names = max(candidates, key=_rank_candidate, default=None)
        if best_names is not None and len(set(best_names)) > 1:
            stimuli[indices] = best_names
    if names := {normalize_item_name(name) for name in expected_names if not name.isdecimal()}:
        _assign_expected_stimuli(stimuli, trials, columns, names)
    return stimuli


def _may_hold_stimuli(column: pd.Series[Any]) -> bool:
    name = str(column.name)
    if column.dtype.kind in "biufM":
        return (
            has_word(name, _STIMULUS_WORDS) and not has_word(name, _OTHER_WORDS) and "." not in name
        )
    if has_word(name, _STIMULUS_WORDS) and not has_word(name, _OTHER_WORDS):
        return True
    return any(find_media_name(str(value)) for value in column.dropna().iloc[:1].tolist())


def _find_stimuli_by_values(table: pd.DataFrame, trials: pd.DataFrame) -> list[Labels]:
    """Read the columns, of whatever name, in which everyone has the same values once each."""
    rows = trials["row"].to_numpy()
    longest_run = rows[trials["person"] == trials["person"].mode()[0]]
    if len(longest_run) < _MIN_IDENTIFYING_TRIALS:
        return []
    columns = [
        _read_names(Cells(table[name].iloc[rows]))
        for name in table.columns
        if not has_word(name, _OTHER_WORDS) and _are_item_labels(table[name].iloc[longest_run])
    ]
    return [names for names in columns if len(set(names)) < 1.25 * len(longest_run)]


def _are_item_labels(values: pd.Series[Any]) -> bool:
    """Return whether one run has distinct short names, or consecutive numbers in shuffled order."""
    if values.hasnans or not values.is_unique:
        return False
    if is_numeric(values):
        is_sorted = values.is_monotonic_increasing or values.is_monotonic_decreasing
        return not is_sorted and bool(values.max() - values.min() + 1 == len(values))
    return all(_LABEL.fullmatch(str(value)) for value in values.tolist())


def _rank_candidate(names: Labels) -> tuple[int, bool]:
    distinct = set(names)
    return len(distinct), not next(iter(distinct)).isdecimal()


def _read_names(cells: Cells) -> Labels:
    """Shorten paths and HTML to the file's name, where that keeps the stimuli distinct."""
    names = [find_media_name(text) or text for text in cells.texts]
    names = names if len(set(names)) == len(set(cells.texts)) else cells.texts
    return np.where(cells.is_blank, "", np.array(names, dtype=object))[cells.codes]


def _assign_expected_stimuli(
    stimuli: Labels, trials: pd.DataFrame, columns: dict[str, Labels], expected_names: set[str]
) -> None:
    """Give a row's nth response the nth expected name on that row, by the columns' numbers."""
    ranks = trials.groupby("row").cumcount().to_numpy()
    match_counts = np.zeros(len(trials), dtype=np.int64)
    for column in sorted(columns, key=parse_numbers):
        codes, distinct = pd.factorize(columns[column])
        is_expected = np.array([normalize_item_name(name) in expected_names for name in distinct])[
            codes
        ]
        rows = is_expected & (match_counts == ranks)
        stimuli[rows] = columns[column][rows]
        match_counts += is_expected


def rank_by_names(names: Sequence[str], positions: Sequence[float]) -> list[int] | None:
    """Rank a loop's stimuli by the item numbers in their names, or return None if they have none.

    Names that differ only in their numbers form a series. Each series must have been shown in a
    stretch of its own, and be numbered consecutively or have been shown in numerical order.
    """
    series = defaultdict(list)
    for name, _ in sorted(zip(names, positions, strict=True), key=lambda pair: pair[1]):
        series[get_stem(normalize_item_name(name))].append(name)
    position = dict(zip(names, positions, strict=True))
    ordered: list[str] = []
    for members in series.values():
        numbers = parse_item_numbers([normalize_item_name(name) for name in members])
        by_number = sorted(members, key=lambda name: parse_numbers(normalize_item_name(name)))
        if numbers and max(numbers.values()) - min(numbers.values()) + 1 == len(members):
            by_number = sorted(members, key=lambda name: numbers[normalize_item_name(name)])
        elif by_number != members or not parse_numbers(normalize_item_name(members[0])):
            return None
        if len(members) < 2 or (
            ordered and max(map(position.__getitem__, ordered)) > position[members[0]]
        ):
            return None
        ordered += by_number
    ranks = {name: rank for rank, name in enumerate(ordered)}
    return [ranks[name] for name in names] if len(ranks) == len(names) else None
