"""The size of DIF, and the size that a sample could detect.

NCDIF (Raju, van der Linden and Fleer, 1995) is the mean, over the focal group, of the squared
difference between an item's two curves of expected score.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri, chndtrinc

from faceperc.base.arrays import Floats, Mask
from faceperc.dif.significance import compute_quadratic_form
from faceperc.irt.families.interface import ItemFamily
from faceperc.irt.posterior import compute_normal_weights
from faceperc.stats.significance import SIGNIFICANCE_LEVEL

# Under this NCDIF, Cho et al. (2015) call the DIF of a binary item negligible. For ratings it
# is multiplied by the square of the item's range in points, which gives 0.096 for five categories.
NEGLIGIBLE_NCDIF = 0.006
POWER = 0.8
_STANDARD_NODES = np.linspace(-5, 5, 201)


@dataclass(frozen=True, eq=False)
class EffectSizes:
    """The size of each item's DIF.

    Attributes
    ----------
    ncdif : ndarray, (items,)
    difference : ndarray, (items,)
        The mean difference in expected score. A positive value favours the focal group.
    """

    ncdif: Floats
    difference: Floats


def compute_expected_points(
    items: Floats, theta: Floats, family: ItemFamily, points: Floats
) -> Floats:
    """Return the mean score, (..., items, nodes), of `items` of `family` at each of `theta`.

    `points`, (items, K or more), is the score of each category.
    """
    gains = points[:, np.newaxis, 1 : family.category_count] - points[:, :1, np.newaxis]
    return np.asarray(
        points[:, :1] + (gains @ family.compute_probabilities(items, theta))[..., 0, :]
    )


def compute_effect_sizes(
    items: Floats, mean: float, sd: float, family: ItemFamily, points: Floats
) -> EffectSizes:
    """Compute the effects of `items`, (2, items, parameters), of `family`, in `points`.

    `mean` and `sd` are those of θ in the focal group.
    """
    reference, focal = compute_expected_points(items, mean + sd * _STANDARD_NODES, family, points)
    weights = compute_normal_weights(_STANDARD_NODES)
    return EffectSizes((focal - reference) ** 2 @ weights, (focal - reference) @ weights)


def compute_detectable_shifts(
    slopes: Floats, covariance: Floats, is_tested: Mask, is_intercept: Mask
) -> Floats:
    """Return the shift in each item's difficulty that a Wald test detects with `POWER`.

    A shift δ changes each intercept by −aδ, so the noncentrality of the χ² grows as δ².

    Parameters
    ----------
    slopes : ndarray, (items,)
    covariance : ndarray, (items, k, k)
        Of the differences between the groups in k parameters.
    is_tested : ndarray, (items, k) or (k,)
    is_intercept : ndarray, (k,)
    """
    is_tested = np.broadcast_to(is_tested, covariance.shape[:2])
    df = is_tested.sum(axis=1)
    noncentrality = chndtrinc(chdtri(df, SIGNIFICANCE_LEVEL), df, 1 - POWER)
    precisions = [
        compute_quadratic_form(is_intercept[mask].astype(float), matrix[np.ix_(mask, mask)])
        for matrix, mask in zip(covariance, is_tested, strict=True)
    ]
    return np.asarray(np.sqrt(noncentrality / np.array(precisions)) / np.abs(slopes))
