"""The ages and the raw scores that a printed table of norms lists."""

import numpy as np

from faceperc.base.arrays import Floats, Ints
from faceperc.norms.model import NormModel
from faceperc.norms.prediction import compute_centiles
from faceperc.stats.binning import round_up_step

# A year is split into halves, quarters or months if the median changes by more SDs than this.
MAX_MEDIAN_CHANGE = 0.3
# A wider range of ages than any human life, such as in days, gets intervals of a round width.
MAX_AGE_INTERVALS = 130
MAX_SCORE_ROWS = 300
# A continuous score with a smaller whole maximum is a rating or a proportion, and not a total.
MIN_INTEGER_SCORE_STEPS = 10
# Removes the rounding error from multiples of a step.
_GRID_DIGITS = 9


def select_table_ages(model: NormModel, step: float | None = None) -> Floats:
    """Select the multiples of `step` within the ages of `model`.

    Without a `step`, select every year, and parts of a year where scores change quickly. A table
    of norms has the first age of each band.
    """
    if model.is_tabulated:
        return np.unique([band.age_range[0] for group in model.groups for band in group.bands])
    min_age, max_age = model.age_range
    year = 12 if model.age_unit == "months" else 1
    width = step or max(year, round_up_step((max_age - min_age) / MAX_AGE_INTERVALS))
    ages = width * np.arange(min_age // width, max_age // width + 2)
    if step is None:
        subdivisions = zip(ages[:-1], _count_subdivisions(model, ages, width), strict=True)
        ages = np.hstack([age + width * np.arange(count) / count for age, count in subdivisions])
    ages = ages.round(_GRID_DIGITS)
    # A group whose ages all lie between two grid points still gets a column.
    for group in model.groups:
        if not np.any((ages >= group.age_range[0]) & (ages <= group.age_range[1])):
            ages = np.union1d(ages, group.age_range)
    return ages[(ages >= min_age) & (ages <= max_age)]


def select_table_scores(model: NormModel) -> Floats:
    """Select every possible raw score, or if they are too many, round ones in the likely range."""
    scale = model.scale
    # Published norms may count whole points, and still take their percentiles as continuous.
    step = scale.step or float(np.isfinite(scale.maximum) and scale.maximum % 1 == 0)
    min_step_count = 0 if scale.step else MIN_INTEGER_SCORE_STEPS
    min_score, max_score = scale.minimum, scale.maximum
    if not step or not min_step_count <= (max_score - min_score) / step <= MAX_SCORE_ROWS:
        min_score, max_score = compute_likely_range(model)
        step = scale.step
        if not step or (max_score - min_score) / step > MAX_SCORE_ROWS:
            step = round_up_step((max_score - min_score) / (MAX_SCORE_ROWS / 2))
    scores = step * np.arange(np.floor(min_score / step), np.ceil(max_score / step) + 1)
    scores = scores.round(_GRID_DIGITS - int(np.floor(np.log10(step))))
    return np.unique(np.clip(scores, scale.minimum, scale.maximum))


def _count_subdivisions(model: NormModel, edges: Floats, width: float) -> Ints:
    """Return 1, 2, 4 or 12 for each age interval between `edges`, by the median's change."""
    edges = np.clip(edges, *model.age_range)
    lower, median, upper = compute_centiles(model, edges, 0, (16, 50, 84)).T
    sds = np.maximum(np.abs(upper - lower) / 2, model.scale.step + 1e-9 * np.abs(median).max())
    changes = np.abs(np.diff(median)) / np.minimum(sds[1:], sds[:-1])
    # An interval that the age range cuts short is judged by the same rate over a full `width`.
    changes *= width / np.maximum(np.diff(edges), 1e-9)
    counts: Ints = np.array([1, 2, 4, 12])[np.searchsorted([1, 2, 6], changes / MAX_MEDIAN_CHANGE)]
    return counts


def compute_likely_range(model: NormModel) -> tuple[float, float]:
    """Compute the lowest centile 0.1 and the highest centile 99.9 over all ages and groups."""
    centiles = np.hstack(
        [
            compute_centiles(model, group.select_probe_ages(30, is_even=True), index, (0.1, 99.9))
            for index, group in enumerate(model.groups)
        ]
    )
    return centiles.min(), centiles.max()
