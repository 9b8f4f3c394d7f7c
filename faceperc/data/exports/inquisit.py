"""Inquisit's raw data. Every recorded trial element is a row, and has a `correct` column."""

import numpy as np
import pandas as pd

from faceperc.data.exports.labels import decode_accuracy, read_labels
from faceperc.data.exports.layout import Slot, TrialLayout, find_columns, read_texts
from faceperc.data.exports.response_columns import find_response_columns
from faceperc.data.source import Source


def is_export(source: Source) -> bool:
    """Return whether the table has Inquisit's codes of blocks or trials, and its trial counter."""
    return len(find_columns(source, "blockcode trialcode", "trialnum")) == 2


def build_layout(source: Source) -> TrialLayout:
    """Take each block as a loop. A kind of trial that is never correct is a loop of its own."""
    loops, kinds = read_texts(source, "blockcode"), read_texts(source, "trialcode")
    responses = find_response_columns(source)[:1]
    for columns in responses:
        if columns.accuracy:
            # Study screens and prompts have no correct response, and so are logged as incorrect.
            groups = pd.Series(decode_accuracy(read_labels(source, columns.accuracy))).groupby(
                kinds
            )
            is_unscored = (groups.transform("max") == 0) & (groups.transform("size") > 2)
            loops = np.where(is_unscored, kinds, loops)
    slots = [Slot(columns, np.ones(len(loops), dtype=bool)) for columns in responses]
    return TrialLayout(
        "Inquisit", slots, loops, run_columns=find_columns(source, "session sessionid")
    )
