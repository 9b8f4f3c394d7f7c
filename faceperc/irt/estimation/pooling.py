"""A fit of several groups that share their items, as a fit of the pooled population."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from faceperc.base.arrays import Floats, Ints
from faceperc.irt.estimation.fit import IrtFit
from faceperc.irt.estimation.parameters import ParameterVector
from faceperc.irt.families.interface import FINITE_DIFFERENCE_STEP, SLOPE


def compute_pooled_moments(means: Floats, sds: Floats, sizes: Ints) -> tuple[float, float]:
    """Return the mean and the SD of a mixture of groups with `means`, `sds` and `sizes`."""
    mean = np.average(means, weights=sizes)
    return float(mean), float(np.sqrt(np.average(sds**2 + (means - mean) ** 2, weights=sizes)))


def pool_groups(fit: IrtFit, sizes: Ints) -> IrtFit:
    """Return `fit` as a fit of one group, the mixture of its groups of `sizes` people.

    With anchors, that group has the mixture's mean and SD. Without, the items move to the scale on
    which those are 0 and 1. Any covariance follows by the delta method.
    """
    constraints = fit.constraints
    is_anchored = constraints.anchors is not None

    def pool_vector(vector: Floats) -> ParameterVector:
        moved = replace(fit, parameters=fit.parameters.replace_vector(vector))
        mean, sd = compute_pooled_moments(moved.means, moved.sds, sizes)
        items = moved.parameters.items[:1].copy()
        codes, variances = moved.parameters.testlet_codes, moved.testlet_variances
        if is_anchored:
            pooled = ParameterVector.from_parts(items, np.array([mean]), np.log([sd]))
            return pooled.with_testlets(codes, variances)
        items += items[..., [SLOPE]] * mean * (fit.family.is_intercept & constraints.is_estimated)
        items[..., SLOPE] *= sd
        pooled = ParameterVector.from_parts(items, np.empty(0), np.zeros(1))
        return pooled.with_testlets(codes, variances / sd**2)

    return replace(
        fit,
        constraints=replace(constraints, group_count=1, coefficient_count=int(is_anchored)),
        parameters=pool_vector(fit.parameters.vector),
        covariance=None if fit.covariance is None else _transform_covariance(fit, pool_vector),
    )


def _transform_covariance(fit: IrtFit, transform: Callable[[Floats], ParameterVector]) -> Floats:
    """Return the covariance of `transform` of the parameters of `fit`, by finite differences."""
    vector, covariance = fit.parameters.vector, fit.get_covariance()
    pooled = transform(vector)
    jacobian = np.zeros((pooled.vector.size, vector.size))
    # The later groups' copies of the items are tied to the first's, and have no effect.
    for index in (*range(pooled.items.size), *range(fit.parameters.items.size, vector.size)):
        step = FINITE_DIFFERENCE_STEP * (np.arange(vector.size) == index)
        jacobian[:, index] = (transform(vector + step).vector - pooled.vector) / step[index]
    transformed: Floats = jacobian @ np.nan_to_num(covariance) @ jacobian.T
    retained = np.concatenate([pooled.item_indices.ravel(), fit.parameters.variance_indices])
    undefined = np.flatnonzero(np.isnan(covariance.diagonal()[retained]))
    transformed[undefined], transformed[:, undefined] = np.nan, np.nan
    return transformed
