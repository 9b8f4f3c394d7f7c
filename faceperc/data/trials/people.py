"""Which trials are one person's run of the test, and the columns that describe each person."""

from itertools import chain

import numpy as np
import pandas as pd

from faceperc.base.arrays import Ints
from faceperc.data.exports.layout import TrialLayout
from faceperc.data.source import Source
from faceperc.io.cells import Cells
from faceperc.io.column_names import find_age_columns, find_role_columns
from faceperc.io.metadata import SOURCE_FILE, UNREAD_CELLS


def assign_runs(
    source: Source, layout: TrialLayout, id_column: str | None, default_id: str
) -> tuple[Ints, pd.Series[str]]:
    """Number each row's run, and return the numbers and each row's ID.

    A run is one ID in one file and session. An ID that is written once holds for its whole run.
    """

    def read_filled_column(column: str, groups: Ints) -> pd.Series[str]:
        cells = Cells(source.table[column])
        codes = pd.Series(cells.codes).where(cells.row_filled)
        if codes.hasnans:
            codes = codes.groupby(groups).ffill().groupby(groups).bfill()
        texts = pd.array([*cells.texts[:-1], None], dtype="str")
        return pd.Series(texts[codes.fillna(-1).to_numpy(np.int64)])

    def split_groups(groups: Ints, values: pd.Series[str] | np.ndarray) -> Ints:
        codes = pd.factorize(values, use_na_sentinel=False)[0]
        return pd.factorize(groups * (codes.max() + 1) + codes)[0]

    runs = np.zeros(len(source.table), dtype=np.int64)
    fallback = pd.Series(default_id or "1", index=range(len(runs)), dtype="str")
    if SOURCE_FILE in source.table:
        runs = split_groups(runs, read_filled_column(SOURCE_FILE, runs))
    if layout.run_starts is not None and layout.run_starts.sum() > runs.max() + 1:
        runs = split_groups(runs, layout.run_starts.cumsum())
        fallback += pd.Series(runs + 1).map(" run {}".format)
    for column in layout.run_columns:
        runs = split_groups(runs, values := read_filled_column(column, runs))
        fallback = values.fillna(fallback) if "id" in column.casefold() else fallback
    ids = read_filled_column(id_column, runs).fillna(fallback) if id_column else fallback
    return split_groups(runs, ids), ids


def merge_runs(runs: Ints, ids: pd.Series[str], trials: pd.DataFrame) -> Ints:
    """Merge the runs of an ID if no two have a trial in common, as with one file a block.

    `trials` has the `row` of each trial, and the columns that identify it within a run.
    """
    id_codes = pd.factorize(ids)[0]
    if runs.max() == id_codes.max():
        return runs
    rows = trials["row"].to_numpy()
    distinct = (
        trials.drop(columns="row").assign(run=runs[rows], id=id_codes[rows]).drop_duplicates()
    )
    repeated_ids = distinct["id"][distinct.drop(columns="run").duplicated()]
    return pd.factorize(np.where(np.isin(id_codes, repeated_ids), -1 - runs, id_codes))[0]


def summarize_people(table: pd.DataFrame, person_indices: Ints) -> pd.DataFrame:
    """Keep the columns that hold one value a person, such as their age.

    A person whose rows disagree about their age or sex gets a blank, and affects nobody else.
    """
    columns = list(table.columns)
    person_columns = {*chain(*find_age_columns(columns))}
    person_columns |= {
        column for role in ("sex", "birth", "tested") for column in find_role_columns(columns, role)
    }
    summary = {}
    for name, column in table.drop(columns=UNREAD_CELLS, errors="ignore").items():
        if name in person_columns:
            cells = Cells(column)
            column = column.where(cells.row_filled)
            codes = pd.Series(pd.factorize(np.array(cells.labels))[0][cells.codes])
            value_counts = codes.where(cells.row_filled).groupby(person_indices).nunique()
        elif (value_counts := column.groupby(person_indices).nunique()).max() != 1:
            continue
        summary[name] = column.groupby(person_indices).first().mask(value_counts > 1)
    return pd.DataFrame(summary, index=range(person_indices.max() + 1))
