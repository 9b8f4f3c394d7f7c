"""Applies a `ScorePlan`."""

from dataclasses import dataclass

import numpy as np

from faceperc.base.arrays import Floats, Mask
from faceperc.data.score_plan import (
    MAX_SCORE_BY_UNIT,
    ScorePlan,
    parse_fractions,
    parse_percentages,
)
from faceperc.data.segments import Segments, apply_segments
from faceperc.data.source import Source
from faceperc.io.cells import MISSING_CODES, Cells, Reasons, format_cell, quote_values

NO_SCORE = "No score."


@dataclass(frozen=True)
class TotalScores:
    """The total score of each row.

    Attributes
    ----------
    values : array of float
        The raw score, or NaN.
    reasons : array of str
        The reason for each NaN, and "" elsewhere.
    column : str
        The column that was read, or several joined by "+".
    unit : str
        The unit that the column was converted from: "raw", "percent" or "proportion".
    """

    values: Floats
    reasons: Reasons
    column: str
    unit: str = "raw"


def apply_score_plan(source: Source, segments: Segments[ScorePlan]) -> TotalScores:
    """Read the totals: whole numbers up to the maximum, or any numbers if there is none."""
    values, reasons = apply_segments(source, segments, _read_totals, NO_SCORE)
    first = segments[0].plan
    return TotalScores(values, reasons, "+".join(first.columns), first.unit)


def _read_totals(source: Source, plan: ScorePlan) -> tuple[Floats, Reasons]:
    parts = [_read_column(source.get_cells(column), plan) for column in plan.columns]
    if len(parts) == 1:
        return parts[0]
    totals = np.sum([values for values, _ in parts], axis=0)
    reasons = np.full(len(totals), "", dtype=object)
    for column, (values, part_reasons) in zip(plan.columns, parts, strict=True):
        rows = np.isnan(values) & (reasons == "")
        reasons[rows] = f"In column '{column}': " + part_reasons[rows]
    reasons[np.all([part_reasons == NO_SCORE for _, part_reasons in parts], axis=0)] = NO_SCORE
    if plan.maximum:
        reasons[totals > plan.maximum] = f"The parts add up to over {format_cell(plan.maximum)}."
    return np.where(reasons == "", totals, np.nan), reasons


def _read_column(cells: Cells, plan: ScorePlan) -> tuple[Floats, Reasons]:
    maximum = plan.maximum
    numbers, fractions = parse_percentages(cells)[0], parse_fractions(cells, maximum)
    reasons = np.where(cells.is_blank, NO_SCORE, "").astype(object)

    def reject_values(is_invalid: Mask, problem: str) -> None:
        for index in np.flatnonzero(is_invalid & (reasons == "")):
            reasons[index] = f"The score {quote_values([cells.texts[index]])} {problem}."

    reject_values(np.isnan(numbers) & np.isnan(fractions), "is not a number")
    if maximum is None:
        reject_values(_find_missing_codes(numbers), "looks like a code for no score")
    elif plan.unit == "raw":
        numbers = np.fmax(numbers, fractions)
        reject_values(
            (numbers < 0) | (numbers > maximum), f"is outside 0 to {format_cell(maximum)}"
        )
        reject_values(abs(numbers - np.rint(numbers)) > 1e-6, "is not a whole number")
        numbers = np.rint(numbers)
    else:
        unit_maximum = MAX_SCORE_BY_UNIT[plan.unit]
        reject_values((numbers < 0) | (numbers > unit_maximum), f"is outside 0 to {unit_maximum}")
        reject_values(
            (fractions < 0) | (fractions > maximum) | (fractions % 1 > 0), "is not a possible total"
        )
        numbers = np.fmax(np.floor(numbers * maximum / unit_maximum + 0.5), fractions)
    return np.where(reasons == "", numbers, np.nan)[cells.codes], reasons[cells.codes]


def _find_missing_codes(numbers: Floats) -> Mask:
    """Find conventional missing codes, such as −99 and 999, that are far from all scores."""
    is_code = np.isin(numbers, MISSING_CODES) & ((numbers < 0) | (numbers >= 77))
    other_scores = numbers[~is_code & np.isfinite(numbers)]
    if len(other_scores) < 5:
        return np.zeros_like(is_code)
    low, high = other_scores.min(), other_scores.max()
    # −1 is also an ordinary score on a scale that comes near 0, and −9 on one that passes it.
    lower_bound = min(0, 2 * low - high) if low >= 0 else -np.inf
    is_below = np.where(
        numbers == -1, numbers < lower_bound, (low >= 0) | (numbers < min(-9, low * 3))
    )
    is_far: Mask = ((numbers < 0) & is_below) | (numbers > 2 * high - low)
    return is_code & is_far
