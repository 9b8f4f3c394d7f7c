"""Percentiles and centiles from a norm model's posterior predictive distribution.

Averaging over every draw for every person would be slow. So each person gets an exact normal
deviate under the posterior mean, the plug-in z, and a small, smooth correction converts it to the
predictive z. The correction is tabulated on a grid that depends only on the model, so no score
depends on another row.

In a model average the plug-in z is the selected component's, and the correction pools the draws of
every component at the same raw score. The floor and the ceiling are the selected component's.

A table of norms has no draws, and its z is exact. An adaptation converts either kind of z last.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from faceperc.base.arrays import Floats, Ints, Mask
from faceperc.norms.age_grid import build_age_grid
from faceperc.norms.families.interface import MAX_ABS_Z
from faceperc.norms.model import NormGroup, NormModel
from faceperc.norms.tabulated import TabulatedNorms, locate_bands
from faceperc.stats.score_scales import STANDARD_SCALE, to_percentile
from faceperc.stats.significance import CONFIDENCE_LEVEL

GRID_AGE_COUNT = 33
# Norms with adjustments or sites have a correction for each profile, on a coarser grid.
PROFILE_GRID_AGE_COUNT = 17
# Dense near 0, where most people are, and as wide as a float's probabilities allow.
GRID_Z = np.sinh(np.linspace(-1, 1, 41) * np.arcsinh(MAX_ABS_Z))
# Pooled components make the correction less linear, so an average halves the spacing up to z = 5.
AVERAGE_GRID_Z = np.union1d(GRID_Z, (GRID_Z[9:31] + GRID_Z[10:32]) / 2)
# A centile is smooth in age, so it is computed at this many ages and interpolated.
INTERPOLATION_AGE_COUNT = 129
# An adapted model's mean score is the average of its centiles at these deviates.
MEAN_QUADRATURE_Z = np.linspace(-4, 4, 81)
# People in one batch, so that memory does not grow with the table.
BATCH_SIZE = 4096
# One draw in this many lies beyond each limit of an interval.
_DRAWS_PER_TAIL_DRAW = round(2 / (1 - CONFIDENCE_LEVEL))


@dataclass(frozen=True, eq=False)
class Prediction:
    """People's standing, with higher always better. NaN where the norms do not apply.

    Attributes
    ----------
    expected
        The mean raw score at the person's age and sex.
    z
        The normal deviate of the percentile.
    z_lower, z_upper
        Its 95% interval for the norms' own uncertainty, without the person's measurement error.
    """

    expected: Floats
    z: Floats
    z_lower: Floats
    z_upper: Floats

    @property
    def percentile(self) -> Floats:
        return to_percentile(self.z)

    @property
    def standard_score(self) -> Floats:
        return STANDARD_SCALE.from_z(self.z)


def predict_scores(model: NormModel, age: Floats, female: Floats, raw: Floats) -> Prediction:
    """Score people on `model`. A percentile counts everyone worse, and half of those who tie.

    Parameters
    ----------
    age, raw
        (people,): the ages, in the model's unit, and the raw scores.
    female
        (people,): 1, 0, or NaN for the average over both sexes' norms.
    """
    is_valid = np.isfinite(raw) & (raw >= model.scale.minimum) & (raw <= model.scale.maximum)
    raw = np.where(is_valid, raw, model.to_raw_scores(np.zeros(1)))
    # The expected score, z, and the two limits of z.
    values = np.full((4, len(age)), np.nan)
    is_covered = model.is_in_range(age, female)
    for group_index, rows, eta in _iterate_batches(model, age, female, is_covered):
        mid_rank_z = _compute_mid_rank_z(model, group_index, age[rows], eta, raw[rows])
        means = _compute_mean_scores(model, group_index, age[rows], eta)
        group_values = np.vstack([means, mid_rank_z])
        is_in_both = ~np.isnan(values[0, rows])
        pairs = np.stack([values[:, rows[is_in_both]], group_values[:, is_in_both]], axis=-1)
        group_values[:, is_in_both] = np.vstack([pairs[0].mean(axis=-1), _average_z(pairs[1:])])
        values[:, rows] = group_values
    values[1:, ~is_valid] = np.nan
    expected, z, z_lower, z_upper = values
    if model.scale.lower_is_better:
        z, z_lower, z_upper = -z, -z_upper, -z_lower
    return Prediction(expected, z, np.minimum(z_lower, z), np.maximum(z_upper, z))


def compute_expected_scores(model: NormModel, age: Floats, female: Floats) -> Floats:
    """Return the (people,) mean raw scores at each `age`. `female` has no NaN."""
    expected = np.empty(len(age))
    for group_index, rows, eta in _iterate_batches(model, age, female):
        expected[rows] = _compute_mean_scores(model, group_index, age[rows], eta)
    return expected


def compute_percentile_bounds(model: NormModel, age: Floats, female: Floats, raw: Floats) -> Floats:
    """Return the (people, 2) percentiles that each score in `raw` spans.

    Each `age` is within the norms, and `female` has no NaN if the model has both sexes.
    """
    z = np.empty((len(age), 2))
    for group_index, rows, eta in _iterate_batches(model, age, female):
        z[rows] = _compute_edge_z(model, group_index, age[rows], eta, raw[rows])[0]
    return to_percentile(-z[:, ::-1] if model.scale.lower_is_better else z)


def compute_centiles(
    model: NormModel, age: Floats, group_index: int, percentiles: Sequence[float]
) -> Floats:
    """Return the (ages, percentiles) raw scores of one group, clipped to the score's range."""
    scale = model.scale
    predictive_z = ndtri(np.asarray(percentiles) / 100) * _get_sign(model)
    if model.adaptation:
        predictive_z = _get_sign(model) * model.adaptation.to_reference(
            _get_sign(model) * predictive_z
        )
    z = predictive_z[None]
    if not model.is_tabulated:
        grid, nodes, fractions = _build_correction_grid(model, group_index, age)
        corrections = grid[0, nodes] + fractions[:, None] * (grid[0, nodes + 1] - grid[0, nodes])
        grid_z = _get_grid_z(model)
        z = np.array([np.interp(predictive_z, correction, grid_z) for correction in corrections])
    eta = model.compute_group_parameters(age, group_index, use_posterior_mean=True)
    raw = model.to_raw_scores(model.family.compute_quantile(eta, z))
    return np.clip(raw, max(scale.minimum, scale.floor), min(scale.maximum, scale.ceiling))


def interpolate_by_age(
    group: NormGroup, age: Floats, function: Callable[[Floats], Floats]
) -> Floats:
    """Approximate `function(age)` from its values on a grid of ages, or at each of the bands.

    The nodes depend only on `group`. Those that are adjacent to no `age` are not evaluated.
    """
    grid = group.select_probe_ages(INTERPOLATION_AGE_COUNT)
    if group.bands:
        return function(grid)[locate_bands(group, age)]
    upper_indices = np.clip(np.searchsorted(grid, age), 1, len(grid) - 1)
    nodes = grid[np.union1d(upper_indices - 1, upper_indices)]
    return np.interp(age, nodes, function(nodes)) if len(nodes) else np.empty(0)


def compute_corrections(model: NormModel) -> Floats:
    """Return the whole correction, (groups, 3, grid ages, grid z). It is slow enough to cache."""
    ages = _build_grid_ages(model)
    return np.array(
        [_build_correction_grid(model, index, ages)[0] for index in range(len(model.groups))]
    )


def preload_corrections(model: NormModel, corrections: Floats) -> None:
    """Store `corrections`, the result of `compute_corrections`, in the cache of `model`."""
    for group_index, node in np.ndindex(len(corrections), corrections.shape[2]):
        model.correction_cache[group_index, node] = corrections[group_index, :, node]


def _iterate_batches(
    model: NormModel, age: Floats, female: Floats, is_included: Mask | bool = True
) -> Iterator[tuple[int, Ints, Floats]]:
    """Yield a group's index, a batch of its included rows, and their posterior mean `eta`."""
    for group_index, is_member in enumerate(model.match_groups(female)):
        member_rows = np.flatnonzero(is_member & is_included)
        for start in range(0, len(member_rows), BATCH_SIZE):
            rows = member_rows[start : start + BATCH_SIZE]
            eta = model.compute_group_parameters(age[rows], group_index, use_posterior_mean=True)
            yield group_index, rows, eta


def _compute_mid_rank_z(
    model: NormModel, group_index: int, age: Floats, eta: Floats, raw: Floats
) -> Floats:
    """Return (3, people): z and its limits, from the mean probability at a score's two edges."""
    clipped = np.clip(raw, model.scale.floor, model.scale.ceiling)
    z = _average_z(_compute_edge_z(model, group_index, age, eta, clipped))
    # A new score can pass a floor or a ceiling that was only inferred, and must rank beyond it.
    for is_beyond, select_extreme in ((raw < clipped, np.minimum), (raw > clipped, np.maximum)):
        if is_beyond.any():
            edge_z = _compute_edge_z(
                model, group_index, age[is_beyond], eta[:, is_beyond], raw[is_beyond]
            )
            z[:, is_beyond] = select_extreme(z[:, is_beyond], _average_z(edge_z))
    return z


def _compute_edge_z(
    model: NormModel, group_index: int, age: Floats, eta: Floats, raw: Floats
) -> Floats:
    """Return (3, people, 2): z and its limits, half a step below and above each score."""
    scale = model.scale
    edges = raw[:, None] + np.array([-0.5, 0.5]) * scale.step
    if isinstance(model, TabulatedNorms):
        z = model.compute_z_with_limits(eta, edges)
    else:
        with np.errstate(over="ignore"):
            plug_in_z = model.family.compute_z(eta, model.standardize_scores(edges))
        z = _correct_z(model, group_index, age, plug_in_z)
    if model.adaptation:
        # An adaptation takes a higher z as better. Reflection also exchanges the limits.
        order = [0, 2, 1] if scale.lower_is_better else [0, 1, 2]
        sign = _get_sign(model)
        z = sign * model.adaptation.to_local_with_limits(sign * z[order])[order]
    z[:, raw == scale.floor, 0] = -MAX_ABS_Z
    z[:, raw == scale.ceiling, 1] = MAX_ABS_Z
    return z


def _correct_z(model: NormModel, group_index: int, age: Floats, plug_in_z: Floats) -> Floats:
    """Return (3, people, scores): the predictive z and its limits, by bilinear interpolation."""
    grid, age_nodes, age_fractions = _build_correction_grid(model, group_index, age)
    z_nodes, z_fractions = _locate_values(_get_grid_z(model), plug_in_z)
    younger, older = (
        grid[:, nodes, z_nodes] * (1 - z_fractions) + grid[:, nodes, z_nodes + 1] * z_fractions
        for nodes in (age_nodes[:, None], age_nodes[:, None] + 1)
    )
    z: Floats = younger + age_fractions[:, None] * (older - younger)
    return z


def _build_correction_grid(
    model: NormModel, group_index: int, age: Floats
) -> tuple[Floats, Ints, Floats]:
    """Return the (3, grid ages, grid z) correction, and `_locate_values` of `age` on its grid.

    Only the grid ages that are adjacent to an `age` are filled in.
    """
    grid_ages = _build_grid_ages(model)
    nodes, fractions = _locate_values(grid_ages, age)
    grid, cache = np.zeros((3, len(grid_ages), len(_get_grid_z(model)))), model.correction_cache
    adjacent_nodes = np.union1d(nodes, nodes + 1).tolist()
    if missing_nodes := [node for node in adjacent_nodes if (group_index, node) not in cache]:
        corrections = _compute_corrections_at(model, group_index, grid_ages[missing_nodes])
        for node, correction in zip(missing_nodes, corrections, strict=True):
            cache[group_index, node] = correction
    for node in adjacent_nodes:
        grid[:, node] = cache[group_index, node]
    return grid, nodes, fractions


def _compute_corrections_at(model: NormModel, group_index: int, age: Floats) -> Floats:
    """Return (ages, 3, grid z): the predictive z and its limits, from every component's draws."""
    with np.errstate(over="ignore"):
        mean_eta = model.compute_group_parameters(age, group_index, use_posterior_mean=True)
        scores = model.family.compute_quantile(mean_eta, _get_grid_z(model)[None])
        z = _compute_draw_z(model, group_index, age, scores)
        if model.alternatives:
            raw, excess_z = _clip_grid_scores(model, mean_eta, scores)
            alternative_z = [
                _compute_draw_z(other, group_index, age, other.standardize_scores(raw)) + excess_z
                for other in model.alternatives
            ]
            z = np.concatenate([z, *alternative_z], axis=-1)
    z = np.sort(np.clip(z, -MAX_ABS_Z, MAX_ABS_Z, order="C"), axis=-1)
    tail_count = z.shape[-1] // _DRAWS_PER_TAIL_DRAW
    return np.stack([_average_z(z), z[..., tail_count], z[..., -1 - tail_count]], axis=1)


def _compute_draw_z(component: NormModel, group_index: int, age: Floats, scores: Floats) -> Floats:
    """Return the (ages, scores, draws) z of standardised `scores`, (ages, scores)."""
    eta = component.compute_group_parameters(age, group_index)
    return np.array(
        [
            component.family.compute_z(eta[:, index, :, None], row[None]).T
            for index, row in enumerate(scores)
        ]
    )


def _clip_grid_scores(model: NormModel, mean_eta: Floats, scores: Floats) -> tuple[Floats, Floats]:
    """Convert the grid's (ages, grid z) `scores` to raw scores that every component can take.

    The grid extends past the outermost edges between scores, where a log or a logit is singular.
    Such a node is clipped to the edge, and the second result, (ages, grid z, 1), is the plug-in z
    that it lost. Adding that continues a component's z smoothly, and keeps it increasing.
    """
    scale = model.scale
    raw = model.to_raw_scores(scores)
    clipped = np.clip(raw, scale.minimum + scale.step / 2, scale.maximum - scale.step / 2)
    clipped_z = model.family.compute_z(mean_eta, model.standardize_scores(clipped))
    excess_z = _get_grid_z(model) - np.clip(clipped_z, -MAX_ABS_Z, MAX_ABS_Z)
    return clipped, np.where(raw == clipped, 0, excess_z)[..., None]


def _compute_mean_scores(model: NormModel, group_index: int, age: Floats, eta: Floats) -> Floats:
    """Return the (people,) mean raw scores, averaged over the components.

    The selected component's is exact at its `eta`. The average's difference from it is small and
    smooth, and is interpolated between the grid ages.
    """
    if model.adaptation:
        percentiles, weights = to_percentile(MEAN_QUADRATURE_Z), np.exp(-(MEAN_QUADRATURE_Z**2) / 2)

        def average_centiles(ages: Floats) -> Floats:
            centiles = compute_centiles(model, ages, group_index, percentiles.tolist())
            return np.asarray((centiles * weights).sum(axis=1) / weights.sum())

        group = model.groups[group_index]
        return interpolate_by_age(group, age, average_centiles)
    means = model.family.compute_mean(eta, model)
    if not model.alternatives:
        return means
    grid_ages = _build_grid_ages(model)
    grid_means = np.array(
        [
            component.family.compute_mean(
                component.compute_group_parameters(grid_ages, group_index, use_posterior_mean=True),
                component,
            )
            for component in model.components
        ]
    )
    means += np.interp(age, grid_ages, model.component_weights @ grid_means - grid_means[0])
    return np.clip(means, model.scale.minimum, model.scale.maximum)


def _get_sign(model: NormModel) -> int:
    """Return 1 if a higher raw score is better, and otherwise −1."""
    return -1 if model.scale.lower_is_better else 1


def _build_grid_ages(model: NormModel) -> Floats:
    count = PROFILE_GRID_AGE_COUNT if model.profile else GRID_AGE_COUNT
    return build_age_grid(*model.age_range, count)


def _get_grid_z(model: NormModel) -> Floats:
    is_irregular = model.alternatives or model.family.penalized_parameter_count
    return AVERAGE_GRID_Z if is_irregular else GRID_Z


def _locate_values(grid: Floats, values: Floats) -> tuple[Ints, Floats]:
    """Return the index in `grid` before each of `values`, and the fraction towards the next."""
    positions = np.interp(values, grid, np.arange(len(grid)))
    indices = np.minimum(positions.astype(np.int64), len(grid) - 2)
    return indices, positions - indices


def _average_z(z: Floats) -> Floats:
    """Return Φ⁻¹ of the mean of Φ(`z`) along the last axis, summed in the smaller tail."""
    signs = np.where(z.sum(axis=-1, keepdims=True) > 0, -1.0, 1.0)
    average: Floats = signs[..., 0] * ndtri(ndtr(signs * z).mean(axis=-1))
    return average
