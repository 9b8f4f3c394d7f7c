"""The Score page's optional settings. Only those that apply to the chosen tests are shown."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import streamlit as st

from faceperc.analyses.score.members import Member
from faceperc.analyses.score.options import DIRECTIONS, ScoreOptions
from faceperc.base.parameters import get_option_fields
from faceperc.dashboard.grouping import list_levels
from faceperc.dashboard.option_controls import ask_options
from faceperc.dashboard.score_battery import ask_battery_options
from faceperc.dashboard.settings import Settings
from faceperc.dashboard.upload import Dataset


def ask_score_options(
    settings: Settings, members: Sequence[Member], data: Dataset | None, *, has_retest: bool = False
) -> ScoreOptions:
    """Draw the options of `score`, for the file `data`, or for one person who `has_retest`."""
    normed_members = [member for member in members if member.has_norms]
    with st.expander("Cut-offs, groups and controls" if data else "Cut-offs and reliability"):
        with st.container(horizontal=True):
            values = ask_options(settings, ScoreOptions, "cutoff")
            values |= _ask_test_numbers(
                settings, "reliability", [member for member in members if not member.has_items]
            )
            if len(members) - len(normed_members) == 1:
                values |= ask_options(settings, ScoreOptions, "subset")
            if sites := next(filter(None, (m.instrument.model.sites for m in members)), None):
                choices = [*sites.labels, *(data.sample.person_columns if data else ())]
                values |= ask_options(
                    settings, ScoreOptions, "site", columns=choices, placeholder="A new site"
                )
        if data:
            with st.container(horizontal=True):
                values |= _ask_cohort_options(data, has_retest=len(members) == 1)
        if has_retest or values.get("retest") or (data and data.sample.person_codes is not None):
            for name in ("retest_correlation", "practice_gain"):
                with st.container(horizontal=True):
                    values |= _ask_test_numbers(settings, name, members)
        values |= ask_direction(settings, members)
    if len(members) > 1:
        with st.expander("Correlation between the tests"):
            values |= ask_battery_options(settings, members)
    return ScoreOptions({member.name: member.instrument for member in members}, **values)


def ask_direction(settings: Settings, members: Sequence[Member]) -> dict[str, Any]:
    """Draw the option `direction`, if it applies to any of `members`."""
    undirected_members = [
        member
        for member in members
        if member.instrument.model.metadata.is_direction_assumed
        or (len(members) > 1 and not member.has_norms and not member.instrument.name)
    ]
    if not undirected_members:
        return {}
    labels = {direction: direction.replace("-", " ") for direction in DIRECTIONS}
    if len(members) == 1:
        return {"direction": settings.ask_choice("direction", labels, placeholder="Automatic")}
    choices = {
        f"{member.name}={direction}": f"{member.instrument.label}: {label}"
        for member in undirected_members
        for direction, label in labels.items()
    }
    return {
        "direction": settings.ask_choices("direction", choices, placeholder="Automatic") or None
    }


def _ask_test_numbers(settings: Settings, name: str, members: Sequence[Member]) -> dict[str, Any]:
    """Draw the option `name`, with a field for each of `members`."""
    parameter = get_option_fields(ScoreOptions)[name].parameter
    if len(members) == 1:
        return {name: settings.ask_number(name, help=parameter.description)}
    numbers = {
        member.name: settings.ask_number(
            f"{name} {member.name}",
            f"{parameter.label}: {member.instrument.label}",
        )
        for member in members
    }
    return {name: [f"{test}={n}" for test, n in numbers.items() if n is not None] or None}


def _ask_cohort_options(data: Dataset, *, has_retest: bool) -> dict[str, Any]:
    settings = data.settings
    ask_values = partial(ask_options, settings, ScoreOptions, columns=data.sample.person_columns)
    values = ask_values("group")
    levels = {f"{values['group']}={level}": level for level in list_levels(data, values["group"])}
    values["controls"] = settings.ask_choice(
        "controls", {"all": "Everyone"} | levels, help="Check whether the norms fit these people."
    )
    values |= ask_values("examiner")
    if has_retest:
        values |= ask_values("retest")
        if values["retest"]:
            values |= ask_values("retest_age")
    return values
