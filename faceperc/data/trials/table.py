"""Recognises a table of trials, and lists its test trials and its people."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from faceperc.base.arrays import Mask
from faceperc.data.exports import eprime, generic, gorilla, inquisit, jspsych, opensesame, psychopy
from faceperc.data.exports.layout import Labels, Slot, TrialLayout
from faceperc.data.rows import find_id_column
from faceperc.data.source import Source
from faceperc.data.trials.blocks import label_blocks
from faceperc.data.trials.people import assign_runs, merge_runs, summarize_people
from faceperc.data.trials.practice import find_practice_rows
from faceperc.data.trials.slots import select_slots

PROGRAMS = (psychopy, jspsych, gorilla, eprime, inquisit, opensesame, generic)


@dataclass(frozen=True, eq=False)
class TrialTable:
    """The trials of `source`, and the table of its `people`.

    `trials` has a row for each response, in the order given: its `row` in the table, `person`,
    `slot`, the program's `loop` and `block`, the `label` by which users select it, the layout's
    `index`, and whether it `is_selected` by the conditions on rows. `practice` lists the `row` and
    `person` of the rows that were set aside.
    """

    source: Source
    layout: TrialLayout
    trials: pd.DataFrame
    practice: pd.DataFrame
    people: pd.DataFrame
    id_column: str


def find_trials(source: Source, is_selected: Mask, default_id: str) -> TrialTable | None:
    """Find the trials in the rows of `is_selected`. Return None for a table of people."""
    program = next((program for program in PROGRAMS if program.is_export(source)), None)
    if program is None:
        return None
    layout: TrialLayout = program.build_layout(source)
    if stated_item := source.get_stated_column("trial"):
        layout = replace(layout, item_column=stated_item) if layout.program else layout
    id_column = source.get_stated_column("id") or layout.id_column or find_id_column(source)
    runs, ids = assign_runs(source, layout, id_column, default_id)
    if layout.program and runs.max() + 1 == len(runs):
        return None
    loops = np.full(len(runs), "", dtype=object) if layout.loops is None else layout.loops
    is_practice = find_practice_rows(source, runs, loops, _find_trial_rows(layout, len(runs)))
    slots = [Slot(slot.columns, slot.rows & ~is_practice) for slot in layout.slots]
    layout = replace(layout, slots=select_slots(source, slots))
    is_trial = _find_trial_rows(layout, len(runs))
    trials = _list_trials(layout, loops, label_blocks(source, layout, loops, runs, is_trial))
    runs = merge_runs(runs, ids, trials[["row", "label", "index"]])

    is_retained = np.isin(runs, runs[is_selected])
    person_indices = np.full(len(runs), -1)
    person_indices[is_retained] = pd.factorize(runs[is_retained])[0]
    trials = trials.assign(
        person=person_indices[trials["row"]], is_selected=is_selected[trials["row"]]
    )
    other_rows = np.flatnonzero(~is_trial & is_retained)
    practice = pd.DataFrame({"row": other_rows, "person": person_indices[other_rows]})
    response_columns = [
        column
        for slot in layout.slots
        for column in (slot.columns.accuracy, slot.columns.chosen)
        if column
    ]
    table = source.table[is_selected].drop(
        columns=[*response_columns, id_column or ""], errors="ignore"
    )
    people = summarize_people(table.reset_index(drop=True), person_indices[is_selected])
    id_column = id_column or "id"
    people.insert(0, id_column, ids[is_retained].groupby(person_indices[is_retained]).first())
    return TrialTable(source, layout, trials[trials["person"] >= 0], practice, people, id_column)


def _find_trial_rows(layout: TrialLayout, row_count: int) -> Mask:
    rows: Mask = np.any(
        [np.zeros(row_count, dtype=bool), *(slot.rows for slot in layout.slots)], axis=0
    )
    return rows


def _list_trials(layout: TrialLayout, loops: Labels, labels: Labels) -> pd.DataFrame:
    rows, slots = np.nonzero(np.reshape([slot.rows for slot in layout.slots], (-1, len(loops))).T)
    return pd.DataFrame(
        {
            "row": rows,
            "slot": slots,
            "loop": loops[rows],
            "block": 0 if layout.blocks is None else np.nan_to_num(layout.blocks[rows]),
            "label": labels[rows],
            "index": np.nan if layout.index is None else layout.index[rows],
        }
    )
