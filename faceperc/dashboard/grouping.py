"""The controls that split a sample into groups: a column, a cut, and the reference."""

from typing import TypedDict

import numpy as np
import streamlit as st

from faceperc.base.errors import InputError
from faceperc.dashboard.upload import Dataset
from faceperc.io.cells import format_cell
from faceperc.io.column_names import find_first_column, find_role_columns

# A number with more values than this is a measure to cut, not a set of codes.
MAX_CODES = 8


class Grouping(TypedDict):
    """The `group` and `reference` options of an analysis."""

    group: str
    reference: str


def list_levels(data: Dataset, group: str | None) -> tuple[str, ...]:
    """List the levels of `group`. If it has none, record why as an error of the settings."""
    try:
        return data.sample.read_groups(group).levels if group else ()
    except InputError as error:
        data.settings.errors.append(error)
        return ()


def choose_groups(
    data: Dataset, name: str = "group", *, is_optional: bool = False
) -> Grouping | None:
    """Draw the controls of one grouping, which starts at a column with a usual name."""
    settings, columns = data.settings, data.sample.person_columns
    default_column = find_first_column(columns, "group diagnosis") or next(
        iter(find_role_columns(columns, "sex")), None
    )
    with st.container(horizontal=True):
        label = "Second group" if is_optional else "Group"
        group = settings.ask_choice(name, columns, label, None if is_optional else default_column)
        if group is None:
            return None
        if (median := _compute_median(data, group)) is not None:
            cut = settings.ask_number(
                f"{name} cut {group}",
                "Cut at",
                placeholder=format_cell(median),
                help="One group is up to this value, and the other is over it.",
            )
            group = f"{group}:{format_cell(median if cut is None else cut)}"
        levels = list_levels(data, group)
        if not levels:
            return {"group": group, "reference": ""}
        reference = settings.ask_choice(
            f"{name} reference {group}",
            levels,
            "Reference",
            levels[0],
            placeholder=levels[0],
            help="The group that the others are compared with.",
        )
    return {"group": group, "reference": reference or levels[0]}


def _compute_median(data: Dataset, column: str) -> float | None:
    """Return the median of a measure, such as age in any spelling, or None for codes and words."""
    try:
        covariate = data.sample.read_covariate(column)
    except InputError:
        return None
    values = covariate.values[np.isfinite(covariate.values)]
    is_measure = not covariate.levels and len(np.unique(values)) > MAX_CODES
    return round(float(np.median(values)), 2) if is_measure else None
