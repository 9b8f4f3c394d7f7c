"""The raw scores that a person's report quotes: attainable ones, at the test's own precision."""

import math
from bisect import bisect_left
from decimal import Decimal

import numpy as np

from faceperc.analyses.score.cutoffs import ResolvedCutoff
from faceperc.analyses.score.instrument_scores import InstrumentScores
from faceperc.base.formatting import format_significant_digits
from faceperc.norms.prediction import predict_scores

MIN_SEARCH_STEP_COUNT = 3
"""The steps that are searched on each side of a cut-off, besides its distance from the mean."""


def find_raw_cutoff(scores: InstrumentScores, resolved: ResolvedCutoff, row: int) -> float:
    """Return the mildest attainable raw score that reaches the cut-off for `row`, or NaN if none.

    Each candidate is scored, as rounding the continuous position would ignore the ties in a
    mid-rank percentile.
    """
    position = float(np.broadcast_to(resolved.raw, scores.z.shape)[row])
    model = scores.get_person_norms(row)
    if model is None or not resolved.cutoff.is_in_sds or np.isnan(position):
        return position
    raw, step = float(scores.raw[row]), _get_step(scores, row, position)
    centre = _round_to_step(scores, row, position)
    # Candidates run from the mildest score to the most extreme.
    sign = -1 if selects_low_raw(scores, resolved) else 1

    def get_candidate(offset: int) -> float:
        return min(max(centre + sign * step * offset, model.scale.minimum), model.scale.maximum)

    def is_beyond(offset: int) -> bool:
        candidate = np.array([get_candidate(offset)])
        z = predict_scores(model, scores.age[[row]], scores.female[[row]], candidate).z[0]
        return bool(z <= resolved.z if resolved.is_lower_tail else z >= resolved.z)

    distance = abs(position - scores.model_columns["expected"][row])
    max_offset = MIN_SEARCH_STEP_COUNT + int(distance / step)
    offset = bisect_left(range(-max_offset, max_offset + 1), True, key=is_beyond) - max_offset
    if offset > max_offset and get_candidate(offset) == get_candidate(max_offset):
        return np.nan
    cutoff_raw = round(get_candidate(offset), 10)
    # Scores on adjusted norms are interpolated, so the person's own result takes precedence.
    if resolved.is_beyond[row] != (sign * raw >= sign * cutoff_raw):
        return raw if resolved.is_beyond[row] else round(raw + sign * step, 10)
    return cutoff_raw


def selects_low_raw(scores: InstrumentScores, resolved: ResolvedCutoff) -> bool:
    """Return whether the raw scores that reach the cut-off are those at or under it."""
    return resolved.is_lower_tail != scores.lower_is_better


def format_expected_score(scores: InstrumentScores, row: int) -> str:
    """Format the attainable raw score that is nearest to the mean of the norms for `row`."""
    expected = float(scores.model_columns["expected"][row])
    return format_raw_score(_round_to_step(scores, row, expected))


def format_raw_score(raw: float) -> str:
    """Format `raw` in full, without the error of floating-point arithmetic."""
    return format_significant_digits(raw + 0.0, 10)


def _round_to_step(scores: InstrumentScores, row: int, value: float) -> float:
    """Return the attainable score that is nearest to `value`."""
    step = _get_step(scores, row, value)
    origin = 0 if scores.max_score else float(scores.raw[row])
    return round(origin + step * round((value - origin) / step), 10)


def _get_step(scores: InstrumentScores, row: int, value: float) -> float:
    """Return the distance between the attainable scores near `value`."""
    assert scores.norm_model is not None
    if scores.max_score:
        return 1
    return scores.norm_model.scale.step or _infer_step(float(scores.raw[row]), value)


def _infer_step(raw: float, value: float) -> float:
    """Return the last decimal of `raw`, for norms without a step. `value` keeps two digits."""
    decimal_count = -int(Decimal(format_significant_digits(abs(raw))).as_tuple().exponent)
    if value:
        decimal_count = max(decimal_count, 1 - math.floor(math.log10(abs(value))))
    return float(10.0**-decimal_count)
