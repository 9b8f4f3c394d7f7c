"""One person's headline on one test, as a report prints it."""

from dataclasses import dataclass

import numpy as np

from faceperc.analyses.score.instrument_scores import InstrumentScores
from faceperc.base.formatting import (
    format_percentile,
    format_significant_digits,
    format_standard_score,
)
from faceperc.stats.score_scales import STANDARD_SCALE, get_score_label, to_percentile

LABEL_SOURCE = (
    "The labels are those of the American Academy of Clinical Neuropsychology (Guilmette et al., "
    "2020). They describe a score, not a person."
)


@dataclass(frozen=True, kw_only=True)
class Headline:
    """The formatted scores of one row.

    Attributes
    ----------
    raw
        The raw score, with the maximum if there is one: "32 of 54".
    interval, lower, upper
        The 95% interval of the true standard score, which allows for measurement error: as text,
        and unrounded. They are "" and NaN if the measurement error is unknown.
    label
        The description of the rounded standard score, or "" for a rating scale: the convention
        covers tests of performance only.
    """

    raw: str
    standard_score: str
    percentile: str
    label: str
    interval: str
    lower: float
    upper: float


def build_headline(scores: InstrumentScores, row: int) -> Headline:
    """Format the scores of `row`, which must have a score."""
    z = scores.z[row]
    lower, upper = _get_true_score_limits(scores, row)
    return Headline(
        raw=_format_raw_score(scores, row),
        standard_score=format_standard_score(STANDARD_SCALE.from_z(z), 0),
        percentile=format_percentile(float(to_percentile(z))),
        label="" if is_rated(scores) else get_score_label(z),
        interval="" if np.isnan(lower) else _format_score_interval(lower, upper),
        lower=lower,
        upper=upper,
    )


def is_rated(scores: InstrumentScores) -> bool:
    """Return whether the items are ratings, which are neither correct nor incorrect."""
    return scores.rating_scale is not None


def count_blanks(scores: InstrumentScores, row: int) -> int:
    """Count the items that `row` left blank. A total has none."""
    if not scores.has_responses or scores.item_count is None:
        return 0
    return int(scores.item_count - scores.model_columns["answered"][row])


def _format_raw_score(scores: InstrumentScores, row: int) -> str:
    raw_text, maximum = format_significant_digits(scores.raw[row]), scores.max_score
    if blank_count := count_blanks(scores, row):
        maximum = None if is_rated(scores) or maximum is None else maximum - blank_count
    return f"{raw_text} of {maximum:g}" if maximum else raw_text


def _get_true_score_limits(scores: InstrumentScores, row: int) -> tuple[float, float]:
    columns = scores.model_columns
    if "theta_lower" in columns:
        lower, upper = float(columns["theta_lower"][row]), float(columns["theta_upper"][row])
        if scores.is_reversed:
            lower, upper = -upper, -lower
        return STANDARD_SCALE.from_z(lower), STANDARD_SCALE.from_z(upper)
    name = "standard_score" if scores.has_item_norms else "true_score"
    if f"{name}_lower" in columns:
        return float(columns[f"{name}_lower"][row]), float(columns[f"{name}_upper"][row])
    return np.nan, np.nan


def _format_score_interval(lower: float, upper: float) -> str:
    """Format an interval of standard scores. One wholly beyond the scale is a single bound."""
    lower_text, upper_text = format_standard_score(lower, 0), format_standard_score(upper, 0)
    return lower_text if lower_text == upper_text else f"{lower_text} to {upper_text}"
