"""Resolves a `TrialPlan`, and applies it to give a column for each item."""

import re
from typing import cast

import numpy as np
import pandas as pd

from faceperc.base.errors import InputError, Question
from faceperc.base.message import Option
from faceperc.data.exports.key_columns import check_key, read_key
from faceperc.data.exports.labels import decode_accuracy, read_labels
from faceperc.data.exports.layout import Labels, TrialLayout
from faceperc.data.item_tables import ITEM_MAP_SCHEMA, KEY_SCHEMA, load_item_table
from faceperc.data.questions import QuestionCollector
from faceperc.data.request import MeasureRequest
from faceperc.data.source import Source, build_column_question
from faceperc.data.trials.identity import ItemIdentity, identify_items, number_trials
from faceperc.data.trials.loops import count_loop_trials, resolve_loops
from faceperc.data.trials.plan import TrialItems, TrialPlan
from faceperc.data.trials.stimuli import find_stimuli
from faceperc.data.trials.table import TrialTable
from faceperc.io.cells import Cells
from faceperc.io.column_names import build_vocabulary, find_first_column, has_word
from faceperc.io.limits import MAX_COLUMNS, LimitError, check_shape

_NAME_WORDS = build_vocabulary("exp experiment task title form version category condition script")
"""Columns with these words may name the test or its form."""


def pivot_trials(
    table: TrialTable, request: MeasureRequest, collector: QuestionCollector
) -> tuple[TrialPlan, TrialItems, pd.DataFrame]:
    """Return the plan, the items, and a table with a row for each person and a column an item.

    If the result rests on a provisional answer, its question is added to `collector`.
    """
    source, layout = table.source, table.layout
    if not layout.slots:
        raise build_column_question(source.columns, "the response of a trial", "response")
    trials = _list_responses(table)
    key = load_item_table(source.options.key, KEY_SCHEMA)
    item_map = load_item_table(source.options.item_map, ITEM_MAP_SCHEMA)
    model = request.model
    item_counts = {len(request.all_items), len(model.all_names)} if model else {len(key)} - {0}
    trial_counts = count_loop_trials(trials)
    selected_labels = resolve_loops(source, trials, trial_counts, item_counts, collector)
    trials = trials[trials["label"].isin(selected_labels)].reset_index(drop=True)
    for index, rows in trials["row"].groupby(trials["slot"]):
        check_key(source, layout.slots[cast(int, index)].columns, rows.to_numpy())
    trials = trials.assign(stimulus=find_stimuli(table, trials, [*(item_map or key)]))
    identity = identify_items(table, trials)
    _check_items(table, trials, identity)
    slots = [layout.slots[index].columns for index in trials["slot"].unique()]
    columns = _build_columns(table, trials, identity, all(columns.is_scored for columns in slots))
    plan = TrialPlan(
        program=layout.program,
        response_columns=tuple(dict.fromkeys(columns.name for columns in slots)),
        loops={label: trial_counts[label] for label in selected_labels},
        skipped_loops={
            label: size for label, size in trial_counts.items() if label not in selected_labels
        },
        identity=identity.description,
        trial_count=len(trials),
        person_count=trials["person"].nunique(),
        practice_count=len(table.practice),
    )
    context = (*_list_context(source, trials), *selected_labels)
    is_named = bool(layout.item_column)
    return plan, TrialItems(tuple(identity.names), identity.is_ordered, is_named, context), columns


def _list_responses(table: TrialTable) -> pd.DataFrame:
    """Number the selected trials, and add each one's `response`, `accuracy` and `position`."""
    labels = _read_responses(table.source, table.layout, table.trials)
    # Components and numbered columns are one task's responses, and other names are other tasks'.
    names = [slot.columns.name for slot in table.layout.slots]
    task_columns = np.array(
        ["" if re.search(r"\.|\d$|^correct_", name) else name for name in names]
    )
    trials = table.trials.assign(
        response=labels,
        accuracy=decode_accuracy(labels),
        accuracy_column=task_columns[table.trials["slot"]],
        position=table.trials.groupby("person").cumcount(),
    )
    trials = number_trials(table, trials.reset_index(drop=True))
    if not trials["is_selected"].any():
        raise InputError(t"No row that meets {Option('where')} is a test trial.", code="no-rows")
    return trials[trials["is_selected"]]


def _build_columns(
    table: TrialTable, trials: pd.DataFrame, identity: ItemIdentity, is_scored: bool
) -> pd.DataFrame:
    is_numeric = is_scored and (trials["accuracy"].notna() | (trials["response"] == "")).all()
    shape = len(table.people), len(identity.names)
    values = np.full(shape, np.nan, dtype=np.float32 if is_numeric else object)
    values[trials["person"], identity.item] = (
        trials["accuracy"] if is_numeric else trials["response"]
    )
    return pd.DataFrame(values, columns=identity.names).astype("Int8" if is_numeric else "str")


def _read_responses(source: Source, layout: TrialLayout, trials: pd.DataFrame) -> Labels:
    """Read each trial's accuracy, or its option if the file does not score it, or "" for none."""
    responses = np.full(len(trials), "", dtype=object)
    for index, slot in enumerate(layout.slots):
        labels = read_labels(source, slot.columns.name)
        if slot.columns.accuracy and layout.is_blank_incorrect is not None:
            labels[layout.is_blank_incorrect & (labels == "")] = "0"
        elif not slot.columns.accuracy and slot.columns.key:
            key = read_key(source, slot.columns)
            labels = np.where((labels == "") | (key == ""), "", np.where(labels == key, "1", "0"))
        if layout.is_unanswered is not None:
            labels[layout.is_unanswered] = ""
        in_slot = (trials["slot"] == index).to_numpy()
        responses[in_slot] = labels[trials["row"][in_slot]]
    return responses


def _check_items(table: TrialTable, trials: pd.DataFrame, identity: ItemIdentity) -> None:
    source, item_count = table.source, len(identity.names)
    if len(table.people) > 1 and item_count == len(trials) and source.options.id is None:
        raise Question(
            f"No two people in column '{table.id_column}' have an item in common, so it may not "
            "say who they are. Which column does?",
            code="ambiguous-column",
            parameter="id",
        )
    # A program repeats stimuli by design. In a generic table, a repeat is another session.
    if identity.has_repeats and not table.layout.program:
        column = find_first_column(
            source.columns, "session visit wave time timepoint occasion run task test"
        )
        levels = Cells(source.table[column]).get_levels().values() if column else ()
        raise Question(
            t"A person has the same item more than once. If the columns were misread, set "
            t"{Option('id')} and {Option('trial')}. Otherwise, which session or task is to be "
            t"used?",
            code="repeated-item",
            parameter="where",
            choices={f"{column}={level}": f"only '{level}'" for level in levels},
        )
    if item_count > MAX_COLUMNS:
        raise LimitError(
            t"The trials have {item_count:,} different items. Say which column names the item with "
            t"{Option('trial')}."
        )
    check_shape(len(table.people), item_count)


def _list_context(source: Source, trials: pd.DataFrame) -> list[str]:
    """List the experiment's names, the flags that are set, and the first stimuli of each loop."""
    rows = trials["row"].to_numpy()
    texts = trials.drop_duplicates("label")["stimulus"].tolist()
    for column in source.columns:
        if source.table[column].dtype.kind in "iuf":
            continue
        levels = Cells(source.table[column].iloc[rows[:: len(rows) // 1000 + 1]]).get_levels()
        if list(levels) == ["true"]:
            texts.append(column)
        elif has_word(column, _NAME_WORDS) and not has_word(column, frozenset({"path"})):
            texts += list(levels.values())[:10]
    return [text for text in texts if text]
