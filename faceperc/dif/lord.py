"""Lord's (1980) χ²: a Wald test that an item's parameters are equal in two groups.

    χ² = v′ Σ⁻¹ v,  v = focal − reference

The parameters are the slope and each intercept d = −ab, which is nearer to normal than b is for
easy items. Σ includes the covariance between the groups, from the shared scale and parameters.
"""

import numpy as np

from faceperc.base.arrays import Floats, Mask
from faceperc.dif.significance import ItemTest, build_chi_square_test, compute_quadratic_form


def compute_lord_test(items: Floats, covariance: Floats, is_tested: Mask) -> ItemTest:
    """Test each item.

    Parameters
    ----------
    items : ndarray, (2, items, parameters)
        The estimates in the reference and in the focal group.
    covariance : ndarray, (items, 2 × parameters, 2 × parameters)
        Of each item's estimates, the reference group's first.
    is_tested : ndarray, (items, parameters) or (parameters,)
    """
    differences, covariances = items[1] - items[0], compute_difference_covariance(covariance)
    # A parameter that is on a bound in both groups has no variance, and no difference to test.
    is_included = is_tested & (np.diagonal(covariances, axis1=1, axis2=2) != 0)
    statistic = [
        compute_quadratic_form(difference[mask], matrix[np.ix_(mask, mask)])
        for difference, matrix, mask in zip(differences, covariances, is_included, strict=True)
    ]
    return build_chi_square_test(np.array(statistic), is_included.sum(axis=1))


def compute_difference_covariance(covariance: Floats) -> Floats:
    """Return the covariance of focal − reference, from the joint `covariance` of both groups."""
    identity = np.eye(covariance.shape[-1] // 2)
    contrast = np.hstack([-identity, identity])
    return np.asarray(contrast @ covariance @ contrast.T)
