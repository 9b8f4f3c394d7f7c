"""PsychoPy and Pavlovia. Each loop and each response component has columns of its own."""

import re

import numpy as np
import pandas as pd

from faceperc.base.arrays import Floats
from faceperc.data.exports.layout import Slot, TrialLayout, find_changes, find_columns, read_numbers
from faceperc.data.exports.response_columns import find_response_columns, find_shown_rows
from faceperc.data.source import Source

_LOOP_COLUMN = re.compile(r"(.+)\.this(Index|N|TrialN)", re.I)


def is_export(source: Source) -> bool:
    """Return whether the table has a loop's counters."""
    return any(map(_LOOP_COLUMN.fullmatch, source.columns))


def build_layout(source: Source) -> TrialLayout:
    """Assign each row to its innermost loop, and to the conditions of the loops around that."""
    counters: dict[str, dict[str, Floats]] = {}
    for column in source.columns:
        if match := _LOOP_COLUMN.fullmatch(column):
            counters.setdefault(match[1], {})[match[2].casefold()] = read_numbers(source, column)
    row_count = len(source.table)
    loops = np.full(row_count, "", dtype=object)
    index, blocks = np.full(row_count, np.nan), np.full(row_count, np.nan)
    position = index.copy()
    for name in sorted(counters, key=lambda name: _compute_change_rate(counters[name])):
        rows = np.isfinite(next(iter(counters[name].values())))
        is_nested = rows & (loops != "")
        # An outer loop with no list of conditions tells its blocks apart only by its count.
        has_conditions = pd.Series(index).groupby(loops).transform("nunique").to_numpy() > 1
        outer = np.nan_to_num(np.where(has_conditions, index, position))
        blocks[is_nested] = np.nan_to_num(blocks[is_nested]) * (outer.max() + 1) + outer[is_nested]
        loops[rows] = name
        for values, counter in ((index, "index"), (position, "n")):
            values[rows] = counters[name][counter][rows] if counter in counters[name] else np.nan
    slots = [
        Slot(columns, find_shown_rows(source, columns, loops) & (loops != ""))
        for columns in find_response_columns(source)
    ]
    runs = find_columns(source, "session", "date")
    return TrialLayout("PsychoPy", slots, loops, blocks, index, run_columns=runs)


def _compute_change_rate(counters: dict[str, Floats]) -> float:
    """Compute the proportion of rows in which a counter changes. Inner loops have the highest."""
    counter = counters.get("n", next(iter(counters.values())))
    counter = counter[np.isfinite(counter)]
    return float(find_changes(counter).mean()) if len(counter) else 0.0
