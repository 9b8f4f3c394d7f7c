"""The findings, notes and reasons about change. They describe, and never diagnose."""

from typing import Any

import numpy as np
import pandas as pd

from faceperc.analyses.score.change_options import ChangeSettings
from faceperc.analyses.score.instrument_scores import InstrumentScores
from faceperc.analyses.score.messages import format_percentage
from faceperc.analyses.score.visit_pairs import BASELINE_LABELS, FIRST_VISIT, SAME_ROW
from faceperc.analyses.score.visits import Visits
from faceperc.base.formatting import format_count, format_signed, format_standard_score
from faceperc.base.message import Message, Option
from faceperc.base.result import Note
from faceperc.norms.retest import get_interval_range
from faceperc.stats.significance import SIGNIFICANCE_LEVEL

TAIL_PERCENT = 100 * SIGNIFICANCE_LEVEL / 2
"""A change is called unusual if its percentile is within this of either end."""

EARLIER_RETEST_REASON = "The age is under that of the first test."
GROWTH_REASON = (
    "This test's scores are not adjusted for a child's age, so the change includes ordinary growth."
)


def is_unusual(percentile: Any) -> Any:
    """Return whether a change's `percentile`, or each in a column, is in either tail."""
    return np.abs(percentile - 50) > 50 - TAIL_PERCENT


def format_correlation_reason(scores: InstrumentScores) -> str:
    """State why a change on the test of `scores` has no retest correlation."""
    if not (saved := scores.instrument.model.retest):
        return "How much scores usually change is unknown, as the norms have no retest correlation."
    shortest, longest = get_interval_range(saved)
    span = f"{shortest:.2g} to {round(longest, 2):g}"
    span += f" in {scores.age_column}" if scores.age_column else " years"
    return f"The norms' retest correlations hold only for intervals of {span}."


def format_latest_change(pairs: pd.DataFrame, label: str, visits: Visits | None) -> str:
    """Describe the changes that end at the last of one person's `pairs`.

    `label` names the test in a battery, and is otherwise empty.
    """
    latest = pairs[pairs["row"] == pairs["row"].iloc[-1]]
    return " ".join(
        _format_change(pair, label, _format_period(pair, visits)) for _, pair in latest.iterrows()
    )


def _format_period(pair: pd.Series[Any], visits: Visits | None) -> str:
    """Name the start of the change, or number both visits if a missing score has moved either."""
    if visits and pair["baseline"] != SAME_ROW:
        rows = visits.get_rows(pair["row"]).tolist()
        start, end = (rows.index(pair[column]) + 1 for column in ("from_row", "row"))
        if (start, end) != (1 if pair["baseline"] == FIRST_VISIT else len(rows) - 1, len(rows)):
            return f"From visit {start} to visit {end}"
    return f"Since the {BASELINE_LABELS[pair['baseline']]}"


def _format_change(pair: pd.Series[Any], label: str, period: str) -> str:
    start, end = (format_standard_score(pair[f"{x}_standard_score"], 0) for x in ("from", "to"))
    movement = f"{'rose' if pair['change'] > 0 else 'fell'} from {start} to {end}"
    text = (
        f"{period}, the {label}{' ' * bool(label)}standard "
        f"score {f'stayed at {end}' if start == end else movement}."
    )
    if np.isnan(percentile := pair["change_percentile"]):
        return text
    percent, side = (percentile, "low") if percentile < 50 else (100 - percentile, "high")
    return (
        f"{text} That is {'unusual' if is_unusual(percentile) else 'within the usual range'}: "
        f"{format_percentage(percent)} of people who start at {start} then score this {side} or "
        f"{side}er."
    )


def format_cohort_changes(pairs: pd.DataFrame, label: str) -> str:
    """Count the unusual changes among `pairs`, which are between consecutive scores."""
    test_clause = f" on the {label}" if label else ""
    percentiles = pairs["change_percentile"].dropna()
    if percentiles.empty:
        return (
            f"The mean of {format_count(len(pairs), 'change')}{test_clause} from one score to the "
            f"next is {format_signed(pairs['change'].mean(), 1)} standard-score points."
        )
    unusual = percentiles[is_unusual(percentiles)]
    low, high = (
        f"{is_member.sum():,} ({is_member.sum() / len(percentiles):.1%})"
        for is_member in (unusual < 50, unusual > 50)
    )
    return (
        f"Of {format_count(len(percentiles), 'change')}{test_clause} from one score to the next, "
        f"{low} ended unusually low and {high} unusually high; {TAIL_PERCENT:g}% of each is "
        "expected."
    )


def format_method(scores: InstrumentScores, settings: ChangeSettings) -> str:
    """State the source of the correlation, and the allowance for practice."""
    source = "the retest correlation that the norms found over a similar interval"
    if settings.correlation is not None:
        source = f"a retest correlation of {settings.correlation:g}, as given"
    if gain := settings.practice_gain:
        practice = f"It allows {format_signed(gain, 1)} points for having taken the test before."
    elif scores.instrument.model.retest:
        practice = "The norms come from repeated visits, so they include their sample's practice."
    else:
        practice = "It does not allow for practice."
    return f"A change's percentile uses {source}. {practice}"


def list_change_notes(
    pairs: pd.DataFrame, scores: InstrumentScores, settings: ChangeSettings
) -> list[Note]:
    """List the notes on one test's `pairs`: the method, and why any percentile is blank."""
    notes = []
    if pairs["change_percentile"].notna().any():
        notes.append(Note(format_method(scores, settings), code="change-method"))
        notes += map(Note, list_method_limits(pairs, scores, settings))
    advice = Message(t"Give the correlation for your interval with {Option('retest_correlation')}.")
    for reason, count in pairs["reason"].value_counts().items():
        text = f"There is no percentile for {format_count(count, 'change')}. {reason}"
        is_fixable = reason != GROWTH_REASON
        notes.append(Note(text, code="missing-option", advice=advice) if is_fixable else Note(text))
    return notes


def list_method_limits(
    pairs: pd.DataFrame, scores: InstrumentScores, settings: ChangeSettings
) -> list[str]:
    """List what could bias the percentiles of `pairs`, which are on the test of `scores`."""
    limits = []
    if settings.correlation is not None and (pairs["baseline"] == FIRST_VISIT).any():
        limits.append(
            "That one correlation serves every interval. Correlations usually fall with time, so "
            "a change over a longer interval may be less unusual than it seems."
        )
    if settings.practice_gain and scores.instrument.model.retest:
        limits.append(
            "The norms come from repeated visits, and already include their sample's practice. "
            "The gain given is added to that."
        )
    if scores.norm_model is None and scores.instrument.ability_regression is None:
        limits.append("These scores are not adjusted for age, so a change includes any growth.")
    return limits


def list_retest_notes(*, has_age: bool, is_error_only: bool) -> list[Note]:
    """State the age that a retest was scored at, and whether error alone was the standard."""
    notes = []
    if not has_age:
        advice = Message(t"If time had passed, give {Option('retest_age')}.")
        notes.append(Note("The retest was scored at the same age.", advice=advice))
    if is_error_only:
        text = (
            "A retest at the same age, with no retest correlation, is judged against measurement "
            "error alone. After months or years, ordinary changes are larger than that."
        )
        notes.append(Note(text))
    return notes
