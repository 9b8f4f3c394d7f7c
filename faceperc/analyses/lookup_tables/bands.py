"""Age bands that cover the range of the norms with no gap and no overlap."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from faceperc.analyses.lookup_tables.age_notation import AgeNotation
from faceperc.base.arrays import Floats, Ints
from faceperc.norms.model import NormModel
from faceperc.norms.prediction import Prediction, compute_centiles, predict_scores
from faceperc.stats.score_scales import STANDARD_SCALE

# In standard-score points: the most by which a band's edge may differ from its middle.
MAX_EDGE_ERROR = 2.0
# The error is measured at the median, and at one and two SDs on each side of it.
PROBE_PERCENTILES = (2.275, 15.87, 50, 84.13, 97.725)
# As fractions of a band. The inner two detect a curve that turns within it.
_PROBE_POSITIONS = np.array([0, 0.25, 0.75, 1])


def select_band_edges(models: Sequence[NormModel], notation: AgeNotation) -> Ints:
    """Select the edges, in ticks, of the widest bands within `MAX_EDGE_ERROR` in all `models`.

    The bands in one of the notation's periods are equal. The narrowest may exceed the error.
    """
    first_tick, stop_tick = notation.to_tick_range(models[0].age_range)
    is_covered = np.zeros(stop_tick - first_tick, dtype=bool)
    starts = []
    for index, width in reversed(list(enumerate(notation.band_widths))):
        edges = build_regular_edges(models[0], notation, width)
        is_free = ~np.logical_or.reduceat(is_covered, edges[:-1] - first_tick)
        narrower_limit = notation.get_max_start(notation.band_widths[index - 1]) if index else 0
        is_tested = is_free & (edges[:-1] < narrower_limit) & (index > 0)
        errors = np.zeros(len(is_free))
        errors[is_tested] = _compute_max_errors(
            models, notation, edges[:-1][is_tested], edges[1:][is_tested]
        )
        periods = edges[:-1] // next(period for period in notation.periods if period >= width)
        is_accepted = is_free & ~np.isin(periods, periods[errors > MAX_EDGE_ERROR])
        starts.append(edges[:-1][is_accepted])
        is_covered |= np.repeat(is_accepted, np.diff(edges))
    return np.append(np.sort(np.concatenate(starts)), stop_tick)


def build_regular_edges(model: NormModel, notation: AgeNotation, width: int) -> Ints:
    """Build the edges of bands of `width` ticks. The range of `model` cuts the outer two short."""
    first_tick, stop_tick = notation.to_tick_range(model.age_range)
    multiples = width * np.arange(first_tick // width + 1, -(-stop_tick // width))
    return np.concatenate([[first_tick], multiples, [stop_tick]])


def build_group_bands(
    model: NormModel, group_index: int, notation: AgeNotation, edges: Ints
) -> pd.DataFrame:
    """Build `sex`, `ages` (a label), `age_from`, `age_to` and the middle `age` of a group's bands.

    `age_to` is the next band's `age_from`, except for whole ages, where it is inclusive. A table
    of norms has its own bands, and `edges` do not apply.
    """
    group = model.groups[group_index]
    if group.bands:
        min_ages, max_ages = np.transpose(group.covered_ranges)
        labels = [band.label or "Any age" for band in group.bands]
    else:
        edges = np.unique(np.clip(edges, *notation.to_tick_range(group.age_range)))
        min_ages, max_ages = notation.to_age_limits(edges[:-1], edges[1:], group.age_range)
        labels = [
            notation.format_band(min_age, max_age, is_last=index == len(min_ages) - 1)
            for index, (min_age, max_age) in enumerate(zip(min_ages, max_ages, strict=True))
        ]
    return pd.DataFrame(
        {
            "sex": group.label,
            "ages": labels,
            "age_from": min_ages,
            "age_to": max_ages,
            "age": (min_ages + max_ages) / 2,
        }
    )


def compute_edge_errors(
    model: NormModel, group_index: int, min_ages: Floats, max_ages: Floats
) -> Floats:
    """Compute each band's largest difference from its middle, in standard-score points."""
    middles = (min_ages + max_ages) / 2
    raw_scores = compute_probe_scores(model, group_index, middles, PROBE_PERCENTILES)
    ages = min_ages[:, None] + np.append(0.5, _PROBE_POSITIONS) * (max_ages - min_ages)[:, None]
    ages, raw_scores = np.broadcast_arrays(ages[:, :, None], raw_scores[:, None])
    z = predict_group_scores(model, group_index, ages, raw_scores).z.reshape(ages.shape)
    return np.asarray(STANDARD_SCALE.sd * np.abs(z - z[:, :1]).max(axis=(1, 2)))


def compute_probe_scores(
    model: NormModel, group_index: int, ages: Floats, percentiles: Sequence[float]
) -> Floats:
    """Compute the (ages, percentiles) possible raw scores that are nearest to the centiles."""
    scale, raw_scores = model.scale, compute_centiles(model, ages, group_index, percentiles)
    if scale.step:
        raw_scores = scale.step * np.rint(raw_scores / scale.step)
    return np.clip(raw_scores, max(scale.minimum, scale.floor), min(scale.maximum, scale.ceiling))


def predict_group_scores(
    model: NormModel, group_index: int, ages: Floats, raw_scores: Floats
) -> Prediction:
    """Score the flattened `ages` and `raw_scores` on the norms of the group at `group_index`."""
    sex_codes = np.full(ages.size, model.get_sex_code(group_index))
    return predict_scores(model, ages.ravel(), sex_codes, raw_scores.ravel())


def _compute_max_errors(
    models: Sequence[NormModel], notation: AgeNotation, starts: Ints, stops: Ints
) -> Floats:
    """Compute each band's largest edge error over the groups of `models` that it overlaps."""
    errors = np.zeros(len(starts))
    for model in models:
        for index, group in enumerate(model.groups):
            min_ages, max_ages = notation.to_age_limits(starts, stops, group.age_range)
            if (rows := min_ages < max_ages).any():
                group_errors = compute_edge_errors(model, index, min_ages[rows], max_ages[rows])
                errors[rows] = np.maximum(errors[rows], group_errors)
    return errors
