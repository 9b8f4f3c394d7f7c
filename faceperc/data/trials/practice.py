"""Rows that a file marks as practice, instructions or the like."""

import re

import numpy as np
import pandas as pd

from faceperc.base.arrays import Ints, Mask
from faceperc.data.exports.layout import Labels
from faceperc.data.item_names import find_media_name
from faceperc.data.source import Source
from faceperc.io.cells import Cells
from faceperc.io.column_names import build_vocabulary, split_words

_KIND_WORDS = build_vocabulary(
    "type task screen routine phase block blockcode part display procedure running section stage "
    "condition trial trialcode item list"
)
_PRACTICE = re.compile(r"practi[cs]e|\bpract?\b|prac$")
_NON_TEST_PATTERN = re.compile(
    rf"{_PRACTICE.pattern}|instruct|fixation|feedback|example|demo\b|continue"
)
# Bounds the distinct values that are matched against the patterns.
_MAX_KINDS = 2000


def is_practice_name(text: str) -> bool:
    """Return whether the name of a loop or a column says that it is not of the test."""
    return bool(_NON_TEST_PATTERN.search(" ".join(split_words(text))))


def find_practice_rows(
    source: Source, person_indices: Ints, loops: Labels, is_answered: Mask
) -> Mask:
    """Find the practice rows by their loop, a column of kinds, a flag or the stimulus name."""
    loop_names = set(loops[is_answered])
    practice_loops = set(filter(is_practice_name, loop_names))
    is_practice = pd.Index(loops).isin(practice_loops if practice_loops < loop_names else ())
    for column in source.columns:
        words = set(split_words(column))
        is_flag = "practice" in words and words <= {"is", "practice", "trial"}
        if not is_flag and source.table[column].dtype.kind in "biufM":
            continue
        first = source.table[column].first_valid_index()
        if not (
            is_flag or words & _KIND_WORDS or find_media_name(str(source.table[column].get(first)))
        ):
            continue
        cells = Cells(source.table[column])
        if is_flag:
            # E-Prime's list called Practice counts its rows in a column of that name.
            is_binary = not (cells.numbers > 1).any()
            is_practice |= np.isin(cells.labels, ["1", "true", "yes"])[cells.codes] & is_binary
        elif len(cells.texts) <= _MAX_KINDS:
            is_practice |= _match_kinds(
                cells, person_indices, is_answered, is_kind=bool(words & _KIND_WORDS)
            )
    return is_practice


def _match_kinds(cells: Cells, person_indices: Ints, is_answered: Mask, *, is_kind: bool) -> Mask:
    # Only a short text names a kind: a sentence or a page of HTML may hold any word.
    texts = [" ".join(split_words(text)) if len(text) < 80 else "" for text in cells.texts]
    is_practice = np.array([bool(_PRACTICE.search(text)) for text in texts])
    is_other = np.array([is_kind and bool(_NON_TEST_PATTERN.search(text)) for text in texts])
    rows: Mask = (is_practice | is_other)[cells.codes]
    # A word on all of a person's trials, such as "feedback", names their condition.
    has_others = np.isin(person_indices, person_indices[is_answered & ~rows])
    rows &= has_others | np.array([text == "practice" for text in texts])[cells.codes]
    return rows
