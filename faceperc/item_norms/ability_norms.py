"""The norms of θ from a latent fit, and the ages at which they put each item."""

from collections.abc import Sequence

import numpy as np

from faceperc.base.arrays import Floats
from faceperc.irt.model import ItemModel
from faceperc.irt.posterior import compute_normal_weights
from faceperc.item_norms.design import LatentDesign
from faceperc.item_norms.estimation import LatentFit
from faceperc.item_norms.scoring import compute_ability_moments
from faceperc.norms.age_grid import build_age_grid
from faceperc.norms.model import NormModel
from faceperc.norms.predictors import AGE, FEMALE

# The norms of θ have this many pairs of antithetic draws.
DRAW_PAIR_COUNT = 100
# An item's mean score is computed at this many ages, and interpolated between them.
AGE_COUNT = 120
_DEVIATES = np.linspace(-4, 4, 17)


def draw_coefficients(fit: LatentFit, design: LatentDesign, seed: int) -> Floats:
    """Draw the coefficients of `design.norm_design` from the normal approximation of `fit`."""
    coefficients = fit.items.parameters.coefficients
    deviates = np.random.default_rng(seed).standard_normal((DRAW_PAIR_COUNT, coefficients.size))
    errors = deviates @ np.linalg.cholesky(fit.conditional_covariance).T
    return design.expand_coefficients(coefficients + np.vstack([errors, -errors]))


def compute_pass_ages(norms: NormModel, items: ItemModel, proportions: Sequence[float]) -> Floats:
    """Return the first age at which each item's pass rate crosses each of `proportions`.

    A rating's pass rate is its mean as a proportion of its range. The result is (items,
    proportions), and is −∞ or ∞ for an item that is over or under a proportion at every age.
    """
    ages = build_age_grid(*norms.age_range, AGE_COUNT)
    means, sds = compute_ability_moments(norms, {AGE: ages, FEMALE: np.full(AGE_COUNT, np.nan)})
    scores = sum(
        weight * items.family.compute_expected_scores(items.to_items(), means + sds * deviate)
        for deviate, weight in zip(_DEVIATES, compute_normal_weights(_DEVIATES), strict=True)
    )
    rates = scores / (items.category_counts[:, np.newaxis] - 1)
    gaps = rates[:, np.newaxis] - np.array(proportions)[:, np.newaxis]
    is_crossed = np.diff(gaps > 0)
    indices = is_crossed.argmax(axis=-1)
    before, after = np.moveaxis(np.take_along_axis(gaps, indices[..., None] + [0, 1], -1), -1, 0)
    has_crossing = is_crossed.any(axis=-1)
    fractions = before / np.where(has_crossing, before - after, 1)
    crossings = ages[indices] + fractions * np.diff(ages)[indices]
    return np.asarray(np.where(has_crossing, crossings, np.where(before > 0, -np.inf, np.inf)))
