"""Finds the columns that hold a trial's response: its accuracy, and the option chosen."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd

from faceperc.base.arrays import Floats, Mask
from faceperc.data.exports.key_columns import add_keys
from faceperc.data.exports.labels import (
    DESIGN_PREFIX,
    decode_accuracy,
    find_by_attribute,
    is_accuracy_column,
    read_labels,
    split_column_name,
)
from faceperc.data.exports.layout import Labels, ResponseColumns
from faceperc.data.options import split_names
from faceperc.data.source import Source, require_column, require_single_column
from faceperc.io.cells import Cells

# Each list is in order of preference.
_ACCURACY_NAMES = (
    "correct iscorrect corr acc accuracy responsecorrect respcorrect answercorrect trialcorrect "
    "wascorrect accurate"
)
_CHOSEN_NAMES = "response resp keys keypress buttonpressed choice chosen answer key clickedname"
# In a loop that is answered this often, the blank rows are timeouts.
_MIN_ANSWERED_PROPORTION = 0.75


def find_filled_rows(source: Source, columns: ResponseColumns) -> Mask:
    """Find the rows in which the program wrote the response's column."""
    return Cells(source.table[columns.name]).row_filled


def find_shown_rows(source: Source, columns: ResponseColumns, loops: Labels) -> Mask:
    """Find the filled rows, and the timeouts: the other rows of a loop that is mostly filled."""
    is_filled = find_filled_rows(source, columns)
    proportions = pd.Series(is_filled).groupby(loops).transform("mean").to_numpy()
    return is_filled | (proportions >= _MIN_ANSWERED_PROPORTION)


def find_response_columns(source: Source) -> list[ResponseColumns]:
    """Find the columns of each response that was stated, or else of all, in the table's order."""
    uses_options = source.options.key is not None or source.options.key_column is not None
    if stated := split_names(source.options.response, source.columns):
        columns = [require_column(source.columns, name, "response") for name in stated]
        responses = [
            ResponseColumns(chosen=column)
            if uses_options or not is_accuracy_column(source, column)
            else ResponseColumns(column)
            for column in columns
        ]
        return add_keys(source, responses)
    components: dict[str, list[str]] = defaultdict(list)
    for column in source.columns:
        if not column.startswith(DESIGN_PREFIX):
            components[split_column_name(column)[0]].append(column)
    responses = [
        response for columns in components.values() for response in _pair_columns(source, columns)
    ]
    if uses_options and any(response.chosen for response in responses):
        responses = [replace(response, accuracy=None) for response in responses if response.chosen]
    # PsychoPy may write a response twice: under the component's name, and under the loop's.
    names = [response.name for response in responses if "." in response.name]
    responses = [
        response
        for response in responses
        if not any(response.name.endswith(f".{name}") for name in names)
    ]
    return add_keys(source, responses)


def _pair_columns(source: Source, columns: list[str]) -> list[ResponseColumns]:
    """Pair a component's accuracy with its option. Accuracy on other rows is another task's."""
    candidates = find_by_attribute(source, columns, _CHOSEN_NAMES)
    varied = (column for column in candidates if len(set(read_labels(source, column)) - {""}) > 1)
    chosen = next(varied, next(iter(candidates), None))
    accuracy: dict[str, Floats] = {}
    for column in find_by_attribute(source, columns, _ACCURACY_NAMES):
        if not is_accuracy_column(source, column):
            continue
        values = decode_accuracy(read_labels(source, column))
        overlapping = [other for other in accuracy if np.isfinite(values + accuracy[other]).any()]
        if not overlapping:
            accuracy[column] = values
        elif (abs(values - accuracy[overlapping[0]]) > 0).any():
            require_single_column([overlapping[0], column], "the response's mark", "response")
    if accuracy:
        return [ResponseColumns(column, chosen) for column in accuracy]
    return [ResponseColumns(chosen=chosen)] if chosen else []
