"""Gorilla's two task builders. Each event of a screen is a row, and few of them are responses."""

import numpy as np
import pandas as pd

from faceperc.base.arrays import Floats, Mask
from faceperc.data.exports.labels import decode_accuracy, read_labels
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
from faceperc.data.exports.response_columns import find_response_columns
from faceperc.data.source import Source

# Fewer responses than this can be identical by chance.
_MIN_CONSTANT_RESPONSES = 8


def is_export(source: Source) -> bool:
    """Return whether the table has Gorilla's trial number and its kind of row."""
    return len(find_columns(source, "trialnumber", "zonetype responsetype")) == 2


def build_layout(source: Source) -> TrialLayout:
    """Take the first response to each screen that is answered."""
    id_column, runs = _find_id_column(source), find_columns(source, "participantprivateid")
    person_keys = read_texts(source, "participantprivateid participantpublicid id") + read_texts(
        source, "sourcefile"
    )
    tasks, displays = read_texts(source, "taskname"), read_texts(source, "display")
    loops = tasks + " " + displays if len(set(tasks) - {""}) > 1 else displays
    keys = [read_texts(source, name) for name in ("trialnumber", "spreadsheetrow")]
    trials = find_changes(person_keys, loops, *keys).cumsum()
    responses = find_response_columns(source)
    if not responses:
        return TrialLayout("Gorilla", [], id_column=id_column, run_columns=runs)
    columns = responses[0]
    screens = read_texts(source, "screen screenname screennumber")
    is_response = _find_response_rows(source)
    is_blank_incorrect = None
    if columns.accuracy:
        accuracy = decode_accuracy(read_labels(source, columns.accuracy))
        is_response &= (
            pd.Series(np.isfinite(accuracy) & is_response)
            .groupby([loops, screens])
            .transform("any")
            .to_numpy()
        )
        # Recent releases write 1 or nothing.
        is_blank_incorrect = is_response & ~np.isin(
            person_keys, person_keys[is_response & (accuracy == 0)]
        )
    loops = _separate_unvarying_screens(source, columns, is_response, loops, screens)
    is_correct = read_texts(source, "correct") == "1"
    events = pd.DataFrame({"trial": trials, "loop": loops, "screen": screens})
    events = events.assign(is_response=is_response, is_correct=is_response & is_correct)
    slots = [Slot(columns, rows) for rows in _select_trial_rows(events)]
    return TrialLayout(
        "Gorilla",
        slots,
        loops,
        index=_read_spreadsheet_rows(source, person_keys, loops, slots),
        id_column=id_column,
        run_columns=runs,
        is_unanswered=~is_response,
        is_blank_incorrect=is_blank_incorrect,
    )


def _find_id_column(source: Source) -> str | None:
    """Prefer the public ID, unless it is blank or blinded for anyone."""
    columns = find_columns(source, "participantpublicid", "participantprivateid")
    if len(columns) < 2:
        return None
    public, private = (source.table[column] for column in columns)
    is_blinded = (
        public.nunique() == 1 < private.nunique() or public.isin(["BLIND", "BLINDED"]).any()
    )
    return columns[1] if is_blinded or (public.isna() & private.notna()).any() else columns[0]


def _find_response_rows(source: Source) -> Mask:
    """Find the responses by zone type, as the first builder also numbers audio attempts."""
    zones = pd.Series(read_texts(source, "zonetype")).str.casefold()
    is_response = zones.str.startswith("response") | (
        pd.Series(read_texts(source, "responsetype")).str.casefold() == "response"
    )
    if attempts := find_columns(source, "attempt"):
        is_response &= (zones == "") | (read_numbers(source, attempts[0]) > 0)
    return is_response.to_numpy(bool, copy=True)


def _separate_unvarying_screens(
    source: Source, columns: ResponseColumns, is_response: Mask, loops: Labels, screens: Labels
) -> Labels:
    """Make a loop of each screen whose response never varies, such as a confirmation button."""
    if not (response_columns := find_columns(source, "response")):
        return loops
    values = (read_labels(source, response_columns[0]) + "\n" + read_labels(source, columns.name))[
        is_response
    ]
    groups = pd.Series(values).groupby([loops[is_response], screens[is_response]])
    is_constant = (groups.transform("nunique") == 1) & (
        groups.transform("size") >= _MIN_CONSTANT_RESPONSES
    )
    has_others = (~is_constant).groupby(loops[is_response]).transform("any")
    rows = np.flatnonzero(is_response)[is_constant & has_others]
    loops = loops.copy()
    loops[rows] += " " + screens[rows]
    return loops


def _select_trial_rows(events: pd.DataFrame) -> list[Mask]:
    """Select a row for each trial of each slot: its first response, or any row if it timed out."""
    slots: list[Mask] = []
    for _, rows in events.groupby("loop", sort=False):
        for position, part in enumerate(_split_screens(rows)):
            first = part.sort_values("is_response", ascending=False, kind="stable")
            first = first.drop_duplicates("trial")
            if first["is_response"].mean() < 0.5:
                first = first[first["is_response"]]
            if position == len(slots):
                slots.append(np.zeros(len(events), dtype=bool))
            slots[position][first.index] = True
    return slots


def _split_screens(rows: pd.DataFrame) -> list[pd.DataFrame]:
    """Split a loop's events into those of each response that a trial takes."""
    answered = rows[rows["is_response"]].drop_duplicates(["trial", "screen"])
    if answered.empty:
        return []
    counts = answered.groupby("screen", sort=False).size()
    if answered.groupby("trial").size().median() >= 2:
        return [rows[rows["screen"] == name] for name in counts.index[counts > counts.max() / 2]]
    # One response a trial. It may come early, on another screen that can be answered correctly.
    is_scored = rows["screen"].isin(rows["screen"][rows["is_correct"]]) & rows["is_response"]
    is_preferred = is_scored | (rows["screen"] == counts.idxmax())
    return [rows.iloc[np.argsort(~is_preferred, kind="stable")]]


def _read_spreadsheet_rows(
    source: Source, person_keys: Labels, loops: Labels, slots: list[Slot]
) -> Floats | None:
    """Rank the spreadsheet's rows within each loop, if they show that the trials were shuffled."""
    if not (columns := find_columns(source, "spreadsheetrow")) or not slots:
        return None
    rows = pd.Series(read_numbers(source, columns[0])).where(
        np.any([slot.rows for slot in slots], axis=0)
    )
    if not (
        rows.dropna().groupby([person_keys[rows.notna()], loops[rows.notna()]]).diff() < 0
    ).any():
        return None
    return np.asarray(rows.groupby(loops).rank(method="dense") - 1, dtype=np.float64)
