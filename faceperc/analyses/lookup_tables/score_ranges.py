"""The raw scores that give each score of a reporting scale, in each age band."""

import numpy as np
import pandas as pd

from faceperc.analyses.lookup_tables.bands import predict_group_scores
from faceperc.analyses.lookup_tables.raw_grid import RawGrid
from faceperc.base.arrays import Floats, Ints
from faceperc.norms.model import NormModel
from faceperc.stats.score_scales import ReportingScale, to_percentile
from faceperc.stats.true_score import compute_true_score_interval


def find_thresholds(
    model: NormModel, group_index: int, ages: Floats, grid: RawGrid, scale: ReportingScale
) -> Ints:
    """Find the (ages, levels + 1) first indices of `grid` that reach each level of `scale`.

    Level k holds the indices from column k to the exclusive column k + 1. The search bisects the
    function that `score` calls, so the two agree at every possible raw score.
    """
    levels = np.tile(scale.levels[1:], len(ages))
    age_indices = np.arange(len(ages)).repeat(len(scale.levels) - 1)
    index_count = grid.last_index + 1 - grid.first_index
    lower, upper = np.zeros(len(levels), np.int64), np.full(len(levels), index_count)
    while (rows := np.flatnonzero(lower < upper)).size:
        middles = (lower[rows] + upper[rows]) // 2
        # Adjacent levels share their probes until the search separates them.
        keys, inverse = np.unique(age_indices[rows] * index_count + middles, return_inverse=True)
        raw_scores = grid.to_raw_scores(keys % index_count + grid.first_index)
        z = predict_group_scores(model, group_index, ages[keys // index_count], raw_scores).z
        is_reached = scale.to_level(z)[inverse] >= levels[rows]
        upper[rows[is_reached]] = middles[is_reached]
        lower[rows[~is_reached]] = middles[~is_reached] + 1
    padding = ((0, 0), (1, 1))
    thresholds = np.pad(lower.reshape(len(ages), -1), padding, constant_values=(0, index_count))
    return thresholds + grid.first_index


def build_range_table(
    bands: pd.DataFrame, thresholds: Ints, grid: RawGrid, scale_table: pd.DataFrame
) -> pd.DataFrame:
    """Build a row for each of `bands` and each row of `scale_table` that a raw score gives."""
    band_indices, level_indices = np.nonzero(np.diff(thresholds))
    parts = [
        bands[["sex", "ages", "age"]].iloc[band_indices],
        scale_table[["score", "label"]].iloc[level_indices],
        grid.build_ranges(*(thresholds[band_indices, level_indices + shift] for shift in (0, 1))),
    ]
    return pd.concat([part.reset_index(drop=True) for part in parts], axis="columns")


def build_scale_table(scale: ReportingScale, reliability: float | None) -> pd.DataFrame:
    """Build each level's `score`, `label` and percentiles, and the limits of its true score.

    `score` is missing for "< 40" and "> 160", and so are the limits.
    """
    levels = scale.levels
    is_beyond = (levels < scale.minimum) | (levels > scale.maximum)
    z = np.where(is_beyond, np.nan, scale.to_z(levels.astype(float)))
    edges = np.concatenate([[0], to_percentile(scale.to_z(levels[1:] - 0.5)), [100]])
    table = pd.DataFrame(
        {
            "score": pd.Series(levels, dtype="Int64").mask(is_beyond),
            "label": list(map(scale.format_level, levels.tolist())),
            "percentile": to_percentile(z),
            "percentile_from": edges[:-1],
            "percentile_to": edges[1:],
        }
    )
    if reliability is None:
        return table
    lower, upper = map(scale.from_z, compute_true_score_interval(z, reliability))
    if scale.is_bounded:
        # An end score includes every score beyond it, so its interval reaches the end.
        lower[0], upper[-1] = scale.minimum, scale.maximum
        lower, upper = np.clip([lower, upper], scale.minimum, scale.maximum)
    return table.assign(true_score_lower=lower, true_score_upper=upper)
