"""E-Prime, from E-DataAid's export or from the log. Each row names the list that is running."""

import re

import numpy as np

from faceperc.data.exports.layout import Slot, TrialLayout, find_columns, read_numbers
from faceperc.data.exports.response_columns import find_filled_rows, find_response_columns
from faceperc.data.source import Source
from faceperc.io.cells import Cells
from faceperc.io.records import EPRIME_LEVELS


def is_export(source: Source) -> bool:
    """Return whether the table has E-Prime's session columns or a slide's accuracy."""
    has_accuracy = any(re.search(r"\.ACC(\[\w+\])?$", column) for column in source.columns)
    return bool(find_columns(source, "subject")) and (
        has_accuracy or "ExperimentName" in source.columns
    )


def build_layout(source: Source) -> TrialLayout:
    """Take the innermost running list as the loop. The column of its name holds the list's row."""
    loops = np.full(len(source.table), "", dtype=object)
    # From the outermost level. The log's innermost frame has no suffix.
    for column in (*(f"Running[{level}]" for level in EPRIME_LEVELS), "Running"):
        if column in source.columns:
            running = Cells(source.table[column]).row_texts
            loops = np.where(running != "", running, loops)
    index = np.full(len(loops), np.nan)
    for name in set(loops) & set(source.columns):
        index[loops == name] = read_numbers(source, name)[loops == name] - 1
    slots = []
    for columns in find_response_columns(source):
        rows = find_filled_rows(source, columns)
        # A trial that timed out has no response, but has its key and its reaction time.
        reaction_time = re.sub(r"\.(RESP|ACC)\b", ".RT", columns.name)
        for column in set(source.columns) & {
            reaction_time,
            None if columns.accuracy else columns.key,
        }:
            rows |= Cells(source.table[column]).row_filled
        slots.append(Slot(columns, rows))
    return TrialLayout(
        "E-Prime", slots, loops, index=index, run_columns=find_columns(source, "session")
    )
