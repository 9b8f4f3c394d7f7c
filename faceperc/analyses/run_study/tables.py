"""The tables of `run_study`."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

import pandas as pd

from faceperc.analyses.items.totals import compute_prorated_totals
from faceperc.analyses.run_study.crossed_sample import (
    EVERYONE,
    build_crossed_table,
    describe_members,
)
from faceperc.analyses.run_study.steps import StepName, StudyStep
from faceperc.base.arrays import BLANK, Mask
from faceperc.base.errors import InputError
from faceperc.data.groups import Groups
from faceperc.data.responses import ResponseData
from faceperc.data.sample import Sample

MAIN_TABLE_NAME = f"{StepName.CALIBRATE}_items"


def merge_step_tables(steps: Iterable[StudyStep]) -> dict[str, pd.DataFrame]:
    """Collect the tables of `steps` under prefixed names, and stack those of the DIF steps."""
    tables_by_name: dict[str, list[pd.DataFrame]] = {MAIN_TABLE_NAME: []}
    for step in steps:
        if step.result is None:
            continue
        for name, table in step.result.tables.items():
            labelled_table = table.assign(grouping=step.grouping) if step.grouping else table
            tables_by_name.setdefault(f"{step.name}_{name}", []).append(labelled_table)
    return {name: pd.concat(tables, ignore_index=True) for name, tables in tables_by_name.items()}


def build_sample_tables(
    sample: Sample, data: ResponseData, groupings: Sequence[Groups], is_selected: Mask
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Tabulate the people with any response in `data`, as in Table 1 of Cho et al. (2015).

    `is_selected` marks one row of each person.

    Returns
    -------
    marginal : DataFrame
        The size, totals and ages of everyone, and then of each group of `groupings`.
    crossed : DataFrame
        The same within each group of the first grouping that is neither the sex nor the age, for
        the sexes, the other groupings and the ages. Empty if there is nothing to cross.
    """
    measures = pd.DataFrame({"total": compute_prorated_totals(data.values, data.rating_scale)[0]})
    person_columns, all_groupings = set(), list(groupings)
    with suppress(InputError):
        ages = sample.read_ages()
        measures["age"], person_columns = ages.values, {ages.column}
    with suppress(InputError):
        sexes = sample.read_groups("sex")
        person_columns.add(sexes.column)
        if all(groups.column != sexes.column for groups in groupings):
            all_groupings.append(sexes)
    has_response = is_selected & (data.values.max(axis=1) != BLANK)
    memberships = {EVERYONE: has_response} | {
        f"{groups.column}: {level}": has_response & (groups.codes == code)
        for groups in groupings
        for code, level in enumerate(groups.levels)
    }
    marginal = pd.DataFrame(
        {"group": label} | describe_members(measures, is_member, int(has_response.sum()))
        for label, is_member in memberships.items()
    )
    if not all_groupings:
        return marginal, pd.DataFrame()
    samples, *others = sorted(all_groupings, key=lambda groups: groups.column in person_columns)
    crossed = build_crossed_table(measures, samples, others, has_response)
    return marginal, crossed if len(crossed) > len(samples.levels) else pd.DataFrame()
