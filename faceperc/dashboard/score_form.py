"""The form for one person, which asks for what the chosen model needs, in its units."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from faceperc.analyses.score.members import Member
from faceperc.analyses.score.norm_scores import format_age_range, get_max_score, get_sex_labels
from faceperc.dashboard.settings import Settings
from faceperc.dashboard.text import escape_markdown
from faceperc.instruments.adjustments import Adjustment, FactorAdjustment
from faceperc.instruments.schema import Instrument
from faceperc.norms.model import SEXES, NormModel

_OTHER_SEX = "another, or not known"
_YEARS_AND_MONTHS, _DATES = "Years and months", "Dates"


def ask_person(
    person: Settings, scores: Settings, members: Sequence[Member]
) -> dict[str, object] | None:
    """Return the values of `score_person`, or None until all that the norms need is there.

    `person` holds who they are, whichever test is chosen, and `scores` what belongs to the test.
    """
    norms = [member.instrument.model for member in members if member.has_norms]
    age_norms = [model for model in norms if model.parameters.needs_age]
    sex_labels = next(filter(None, (get_sex_labels(model.parameters) for model in norms)), ())
    is_adjusted = any(member.instrument.ability_regression for member in members)
    optional: dict[str, object] = {}
    required: dict[str, object] = {}
    with st.container(border=True):
        with st.container(horizontal=True):
            optional |= {name: person.ask_text(name) for name in ("id", "examiner")}
            if labels := sex_labels or SEXES * is_adjusted:
                choices = [*reversed(labels), _OTHER_SEX]
                sex = person.ask_choice("sex", choices, placeholder="Choose")
                (required if sex_labels else optional)["sex"] = sex
        for column in dict.fromkeys(filter(None, (m.metadata.age_column for m in age_norms))):
            name = column if len(members) > 1 else "age"
            required[name] = scores.ask_text(name, column)
        model = next((model for model in age_norms if not model.metadata.age_column), None)
        if model:
            required |= _ask_age(person, model.parameters, is_whole=model.metadata.has_whole_ages)
        elif is_adjusted:
            optional |= _ask_age(person, None, is_whole=False)
        with st.container(horizontal=True):
            for adjustment in {a.column: a for model in norms for a in model.adjustments}.values():
                required[adjustment.column] = _ask_adjustment(scores, adjustment)
            required["raw"] = _ask_scores(scores, members)
            if len(members) == 1:
                optional["retest"] = scores.ask_text("retest", "Score at a retest, if any")
            if optional.get("retest") and age_norms:
                example = "8;6" if age_norms[0].parameters.age_unit == "years" else "30 months"
                optional["retest_age"] = scores.ask_text(
                    "retest_age", f"Age at the retest, as {example}"
                )
    return None if any(value in (None, "") for value in required.values()) else optional | required


def _ask_age(person: Settings, model: NormModel | None, *, is_whole: bool) -> dict[str, object]:
    unit = model.age_unit if model else "years"
    coverage = "It is needed only for the adjusted score."
    if model:
        ranges = (f"{format_age_range(model, n)} ({g.label})" for n, g in enumerate(model.groups))
        coverage = escape_markdown(f"The norms cover {' and '.join(ranges)}.")
    with st.container(horizontal=True):
        default_format = unit.capitalize() if is_whole or unit != "years" else _YEARS_AND_MONTHS
        age_format = person.ask_choice(
            f"age as {default_format}",
            [default_format, _DATES],
            "Age as",
            default_format,
            placeholder=default_format,
            help=coverage,
        )
        if age_format == _DATES:
            return {
                name: person.ask_text(name, placeholder="YYYY-MM-DD")
                for name in ("birth", "tested")
            }
        if default_format != _YEARS_AND_MONTHS:
            age = person.ask_number(f"age in {unit}", f"Age in {unit}", 0)
            return {"age": None if age is None else f"{age:g} {unit}"}
        years = person.ask_integer("years", "Years", 0, 120)
        months = person.ask_integer("months", "Months", 0, 11)
    return {"age": years if years is None or months is None else f"{years};{months}"}


def _ask_adjustment(scores: Settings, adjustment: Adjustment) -> object:
    """Draw the control of a column that the norms are adjusted for."""
    name, label = f"adjust {adjustment.column}", adjustment.column
    if isinstance(adjustment, FactorAdjustment):
        return scores.ask_choice(name, adjustment.levels, label, placeholder="Choose")
    return scores.ask_text(name, label)


def _ask_scores(scores: Settings, members: Sequence[Member]) -> str | dict[str, str] | None:
    """Return one test's score, or those of a battery by name once there are two."""
    if len(members) == 1:
        instrument = members[0].instrument
        return _ask_score(scores, "raw", instrument.name.upper() or "Raw", instrument)
    texts = {
        m.name: _ask_score(scores, f"raw {m.name}", m.instrument.label, m.instrument)
        for m in members
    }
    entered = {name: text for name, text in texts.items() if text}
    return entered if len(entered) > 1 else None


def _ask_score(scores: Settings, name: str, title: str, instrument: Instrument[Any]) -> str:
    """Return text, so that it is read by the same rules as a file's cell."""
    model = instrument.model.parameters
    if isinstance(model, NormModel):
        maximum = get_max_score(instrument)
    elif model.rating_scale:
        return scores.ask_text(name, f"{title} score, as the sum of ratings after any reversal")
    else:
        maximum = len(model.all_names)
    label = f"{title} score" + (f", out of {maximum:g}" if maximum else "")
    return scores.ask_text(
        name, label, help="For per cent correct, add the sign: 75%." if maximum else None
    )
