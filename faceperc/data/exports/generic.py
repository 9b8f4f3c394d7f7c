"""A table of trials from no known program: an item or a trial counter, and a response."""

import numpy as np

from faceperc.data.exports.labels import is_accuracy_column
from faceperc.data.exports.layout import (
    ResponseColumns,
    Slot,
    TrialLayout,
    find_columns,
    read_numbers,
)
from faceperc.data.exports.response_columns import find_response_columns
from faceperc.data.source import Source, build_column_question, require_single_column
from faceperc.io.cells import Cells

ITEM_NAMES = "item itemid itemnumber itemnum itemno itemname question"
_COUNTER_NAMES = (
    "trial trialnumber trialnum trialno trialnr trialn trialid thisn thistrialn trialindex"
)
_STIMULUS_NAMES = "stimulus stim image spreadsheetrow"


def is_export(source: Source) -> bool:
    """Return whether the table has a column for the item and one for its response."""
    options = source.options
    if any(value is not None for value in (options.trial, options.response, options.key_column)):
        return True
    has_item = find_columns(source, f"{ITEM_NAMES} {_COUNTER_NAMES} {_STIMULUS_NAMES}")
    return bool(has_item and _find_responses(source))


def build_layout(source: Source) -> TrialLayout:
    """Identify the item by a column of items if there is one, and else by the counter."""
    responses = _find_responses(source)
    stated = source.get_stated_column("trial")
    items = (stated,) if stated else find_columns(source, f"{ITEM_NAMES} spreadsheetrow")
    columns = items or find_columns(source, f"{_COUNTER_NAMES} {_STIMULUS_NAMES}")
    if not columns:
        raise build_column_question(source.columns, "the item of a trial", "trial")
    cells = Cells(source.table[columns[0]])
    slots = [Slot(columns, cells.row_filled) for columns in responses]
    if cells.text_indices or (cells.numbers % 1 > 0).any():
        return TrialLayout("", slots, item_column=columns[0])
    index = read_numbers(source, columns[0])
    is_counter = not items or find_columns(source, _COUNTER_NAMES) == (stated,)
    index = index - (np.nanmin(index, initial=1) > 0)
    return TrialLayout("", slots, index=index, index_kind="counter" if is_counter else "item")


def _find_responses(source: Source) -> list[ResponseColumns]:
    responses = find_response_columns(source)
    if source.options.response is not None:
        return responses
    # Without a program's conventions, a numbered column is an item of a table of people.
    responses = [columns for columns in responses if not columns.name[-1].isdigit()]
    if source.options.key is None:
        accuracy = [
            ResponseColumns(columns.chosen)
            for columns in responses
            if columns.chosen and is_accuracy_column(source, columns.chosen)
        ]
        scores = [
            ResponseColumns(column)
            for column in find_columns(source, "score")
            if is_accuracy_column(source, column)
        ]
        responses = (
            [columns for columns in responses if columns.is_scored]
            or accuracy
            or scores
            or responses
        )
    require_single_column(
        [columns.name for columns in responses], "the response of a trial", "response"
    )
    return responses
