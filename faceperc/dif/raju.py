"""Raju's (1990) test of the signed area between an item's two curves.

With c shared the area is (1 − c)(b_focal − b_reference), so z = Δb / SE(Δb). A positive z means
that the item is harder for the focal group. With c free the area is infinite, and z still tests Δb.
For ratings, the area between the curves of the expected category is Σ Δb_k (Cohen, Kim and Baker,
1993), so b is the mean of the item's thresholds.
"""

import numpy as np

from faceperc.base.arrays import Floats
from faceperc.dif.significance import ItemTest
from faceperc.irt.estimation.fit import compute_delta_errors
from faceperc.irt.families.interface import ItemFamily
from faceperc.stats.significance import compute_two_sided_p


def compute_raju_test(items: Floats, covariance: Floats, family: ItemFamily) -> ItemTest:
    """Test each item of `family`. The result is NaN unless the variance of Δb is positive.

    `items` and `covariance` are as in `compute_lord_test`.
    """
    jacobian = family.compute_reported_jacobian(items)
    weights = _compute_threshold_weights(items, family)
    reference, focal = np.einsum("gik,gikp->gip", weights, jacobian[:, :, family.is_intercept])
    errors = compute_delta_errors(np.hstack([-reference, focal]), covariance)
    z = compute_difficulty_shift(items, family) / errors
    return ItemTest(z, compute_two_sided_p(z))


def compute_difficulty_shift(items: Floats, family: ItemFamily) -> Floats:
    """Return Δb, (items,), for `items`, (2, items, parameters), of `family`."""
    thresholds = family.to_reported(items)[..., family.is_intercept]
    weights = _compute_threshold_weights(items, family)
    reference, focal = np.sum(weights * np.where(weights > 0, thresholds, 0), axis=-1)
    return np.asarray(focal - reference)


def _compute_threshold_weights(items: Floats, family: ItemFamily) -> Floats:
    """Return the weights that average each item's thresholds: 0 for one that the item lacks."""
    is_absent = np.isnan(family.to_reported(items)) & ~np.isnan(items)
    is_present = ~is_absent[..., family.is_intercept]
    return np.asarray(is_present / is_present.sum(axis=-1, keepdims=True))
