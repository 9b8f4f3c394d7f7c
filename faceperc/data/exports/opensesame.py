"""OpenSesame. The logger writes every variable on every row, so old values stay filled in."""

import numpy as np
import pandas as pd

from faceperc.data.exports.labels import is_accuracy_column
from faceperc.data.exports.layout import (
    Labels,
    ResponseColumns,
    Slot,
    TrialLayout,
    find_changes,
    find_columns,
    read_numbers,
    read_texts,
)
from faceperc.data.exports.response_columns import (
    find_filled_rows,
    find_response_columns,
    find_shown_rows,
)
from faceperc.data.source import Source


def is_export(source: Source) -> bool:
    """Return whether the table has OpenSesame's subject number, and a counter of its own."""
    has_counter = any(
        column.casefold().startswith(("count_", "live_row", "opensesame_"))
        for column in source.columns
    )
    return has_counter and bool(find_columns(source, "subjectnr"))


def build_layout(source: Source) -> TrialLayout:
    """Read `correct`, or with several response items each one's accuracy where it ran."""
    subjects = read_texts(source, "subjectnr") + read_texts(source, "sourcefile")
    items = [
        column.removeprefix("correct_")
        for column in source.columns
        if column.startswith("correct_")
        and column.replace("correct_", "count_", 1) in source.columns
        and is_accuracy_column(source, column)
        and (read_numbers(source, column) == 1).any()
    ]
    loops = _find_loops(source, subjects)
    slots = [
        Slot(columns, find_shown_rows(source, columns, loops))
        for columns in find_response_columns(source)
    ]
    stated = source.options.response, source.options.key, source.options.key_column
    if len(items) > 1 and all(value is None for value in stated):
        slots = []
        for item in items:
            columns = ResponseColumns(f"correct_{item}")
            has_run = find_changes(subjects, read_numbers(source, f"count_{item}"))
            slots.append(Slot(columns, has_run & find_filled_rows(source, columns)))
    return TrialLayout("OpenSesame", slots, loops)


def _find_loops(source: Source, subjects: Labels) -> Labels:
    """Name each pass through a loop after the `live_row_<loop>` that follows `live_row` in it."""
    loops = np.full(len(subjects), "", dtype=object)
    if "live_row" in source.columns:
        live_row = read_numbers(source, "live_row")
        passes = (find_changes(subjects) | (np.diff(live_row, prepend=0) < 0)).cumsum()
        for column in source.columns:
            if column.startswith("live_row_"):
                is_current_loop = (
                    pd.Series(read_numbers(source, column) == live_row)
                    .groupby(passes)
                    .transform("all")
                )
                loops[is_current_loop.to_numpy()] = column.removeprefix("live_row_")
    return loops
