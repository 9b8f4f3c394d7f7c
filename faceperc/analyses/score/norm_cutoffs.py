"""Cut-offs on age norms, where either the raw score or the z of each differs between people."""

from functools import partial

import numpy as np
from scipy.special import ndtr

from faceperc.analyses.score.cutoffs import Cutoff, ResolvedCutoff
from faceperc.base.arrays import Floats
from faceperc.norms.model import NormModel
from faceperc.norms.prediction import compute_centiles, interpolate_by_age, predict_scores
from faceperc.norms.profiles import ProfileGrid
from faceperc.stats.true_score import compute_probability_below

TAIL_CHECK_AGE_COUNT = 9
"""The ages at which a raw cut-off is compared with the median, to infer its tail."""


def resolve_norm_cutoff(
    cutoff: Cutoff,
    grid: ProfileGrid,
    *,
    score_step: float,
    age: Floats,
    female: Floats,
    z: Floats,
    reliability: float | None,
) -> ResolvedCutoff:
    """Locate `cutoff` on the norms in `grid` for each person, and compare the observed `z` with it.

    `score_step` is the distance between adjacent raw scores, or 0 for a continuous score.
    """
    model = grid.model
    scale = model.scale
    cutoff.check_range(scale.minimum, scale.maximum)

    def predict_z(raw: float | Floats) -> Floats:
        return grid.predict_scores(age, female, np.where(np.isfinite(z), raw, np.nan)).z

    is_lower_tail = _is_lower_tail(cutoff, model)
    sign = 1 if is_lower_tail else -1
    selects_high_raw = is_lower_tail == scale.lower_is_better
    cutoff_z: float | Floats
    cutoff_raw: float | Floats
    if cutoff.is_in_sds:
        cutoff_z = cutoff.value
        cutoff_raw = grid.evaluate(
            lambda norms, rows: _interpolate_raw(norms, age[rows], female[rows], cutoff.value)
        )
        bound = scale.maximum if selects_high_raw else scale.minimum
        is_at_bound = np.abs(cutoff_raw - bound) <= score_step
        if is_at_bound.any():
            bound_z = predict_z(np.where(is_at_bound, bound, np.nan))
            cutoff_raw[sign * bound_z > sign * cutoff_z] = np.nan
        expected_proportion = np.where(np.isnan(cutoff_raw), 0, ndtr(sign * cutoff_z))
    else:
        cutoff_raw, cutoff_z = cutoff.value, predict_z(cutoff.value)
        # A mid-rank counts half of the ties at the cut-off. The adjacent score's adds the rest.
        adjacent_raw = cutoff_raw - score_step if selects_high_raw else cutoff_raw + score_step
        adjacent_z = predict_z(np.clip(adjacent_raw, scale.minimum, scale.maximum))
        expected_proportion = (ndtr(sign * cutoff_z) + ndtr(sign * adjacent_z)) / 2
    probability = None
    if reliability is not None:
        probability_below = compute_probability_below(z, reliability, np.asarray(cutoff_z))
        probability = probability_below if is_lower_tail else 1 - probability_below
    return ResolvedCutoff(
        cutoff=cutoff,
        is_lower_tail=is_lower_tail,
        z=cutoff_z,
        raw=cutoff_raw,
        is_beyond=sign * z <= sign * cutoff_z,
        probability=probability,
        expected_proportion=expected_proportion,
    )


def _is_lower_tail(cutoff: Cutoff, model: NormModel) -> bool:
    """Infer the tail of `cutoff` from `model` alone, so that it depends on no row of the table.

    A raw cut-off without a sign selects the upper tail only if its z is positive at every age.
    """
    if cutoff.is_in_sds:
        return cutoff.is_lower_tail(default=cutoff.value <= 0)
    ages = model.groups[0].select_probe_ages(TAIL_CHECK_AGE_COUNT, is_even=True)
    female, raw = np.full(len(ages), model.get_sex_code(0)), np.full(len(ages), cutoff.value)
    min_z = predict_scores(model, ages, female, raw).z.min()
    return cutoff.is_lower_tail(
        default=bool(min_z <= 0), lower_is_better=model.scale.lower_is_better
    )


def _interpolate_raw(model: NormModel, age: Floats, female: Floats, z: float) -> Floats:
    """Return the raw score at `z` for each person, averaged over both sexes if `female` is NaN."""

    def compute_curve(group_index: int, ages: Floats) -> Floats:
        return compute_centiles(model, ages, group_index, [100 * ndtr(z)])[:, 0]

    raw_sums, group_counts = np.zeros(len(age)), np.zeros(len(age))
    for group_index, is_member in enumerate(model.match_groups(female)):
        is_included = is_member & (np.isfinite(age) | (not model.needs_age))
        raw_sums[is_included] += interpolate_by_age(
            model.groups[group_index], age[is_included], partial(compute_curve, group_index)
        )
        group_counts += is_member
    return raw_sums / group_counts
