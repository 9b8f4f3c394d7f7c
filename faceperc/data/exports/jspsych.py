"""jsPsych, also as saved by cognition.run and JATOS. Each screen is a row, answered or not."""

import numpy as np
import pandas as pd

from faceperc.base.arrays import Mask
from faceperc.data.exports.layout import Slot, TrialLayout, find_columns, read_numbers, read_texts
from faceperc.data.exports.response_columns import find_filled_rows, find_response_columns
from faceperc.data.rows import find_id_column
from faceperc.data.source import Source
from faceperc.io.cells import Cells
from faceperc.io.column_names import build_vocabulary, has_word

_SCREEN_WORDS = build_vocabulary("type task screen routine part phase")
# A kind of screen that is answered this often is a trial, and its blanks are timeouts.
_MIN_ANSWERED_PROPORTION = 0.8


def is_export(source: Source) -> bool:
    """Return whether the table has the columns that every jsPsych plugin writes."""
    return len(find_columns(source, "trialtype", "trialindex")) == 2


def build_layout(source: Source) -> TrialLayout:
    """Take as trials the kinds of screen that are answered, so that a timeout shifts nothing."""
    cells = [
        Cells(source.table[column]) for column in source.columns if has_word(column, _SCREEN_WORDS)
    ]
    kinds = [
        column_cells.row_texts
        for column_cells in cells
        if not np.isfinite(column_cells.numbers).any()
    ]
    kinds = kinds or [np.zeros(len(source.table), dtype=object)]
    trial_index = read_numbers(source, find_columns(source, "trialindex")[0])
    slots = []
    for columns in find_response_columns(source):
        is_answered = find_filled_rows(source, columns)
        if columns.key and not columns.accuracy:
            # A timeout has a key and no response, but so may a rating screen of the same trial.
            is_response_screen = pd.Series(is_answered).groupby(kinds).transform("any").to_numpy()
            is_answered = Cells(source.table[columns.key]).row_filled & is_response_screen
        slots.append(Slot(columns, _find_trial_rows(source, is_answered, kinds, trial_index)))
    runs = find_columns(source, "runid")
    has_no_id = not runs and find_id_column(source) is None
    run_starts = np.diff(trial_index, prepend=np.inf) < 0 if has_no_id else None
    return TrialLayout("jsPsych", slots, run_columns=runs, run_starts=run_starts)


def _find_trial_rows(
    source: Source, is_answered: Mask, kinds: list[np.ndarray], trial_index: np.ndarray
) -> Mask:
    """Add the unanswered rows of each kind of screen, or else of each stimulus, that is a trial."""
    stimuli = read_texts(source, "stimulus")
    rows = is_answered.copy()
    for keys in (kinds, [*kinds, stimuli], [*kinds, np.nan_to_num(trial_index)]):
        proportions = pd.Series(is_answered).groupby(keys).transform("mean").to_numpy()
        if ((proportions == 0) | (proportions > _MIN_ANSWERED_PROPORTION)).all() and keys is kinds:
            return proportions > 0
        rows |= (proportions >= 0.5) & (keys is not kinds)
    return rows
