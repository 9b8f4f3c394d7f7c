"""A finished fit of the EM engine."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from faceperc.base.arrays import Floats, Mask
from faceperc.irt.estimation.parameters import ParameterConstraints, ParameterVector
from faceperc.irt.families.interface import SLOPE, ItemFamily
from faceperc.irt.model import ItemModel


@dataclass(frozen=True, eq=False)
class IrtFit:
    """Estimates on the scale where the first group's θ has mean 0 and residual SD 1.

    With anchors, the scale is theirs.

    Attributes
    ----------
    constraints : ParameterConstraints
    parameters : ParameterVector
    log_likelihood : float
        The marginal log-likelihood at the estimates, without the priors.
    converged : bool
    iteration_count : int
    covariance : ndarray or None
        Of `parameters.vector`, if it was requested. NaN for an unidentified parameter.
    """

    constraints: ParameterConstraints
    parameters: ParameterVector
    log_likelihood: float
    converged: bool
    iteration_count: int
    covariance: Floats | None = None

    @property
    def family(self) -> ItemFamily:
        """The item family."""
        return self.constraints.family

    @property
    def has_unbounded_slope(self) -> Mask:
        """(items,): which slopes reached their bound, and so have no finite estimate."""
        max_slope = self.family.parameters[SLOPE].upper_bound
        return np.asarray((np.abs(self.parameters.items[..., SLOPE]) >= max_slope).any(axis=0))

    @property
    def means(self) -> Floats:
        """(groups,): the mean of θ."""
        free_count = self.constraints.free_group_count
        fixed_count = self.constraints.group_count - free_count
        return np.pad(self.parameters.coefficients[:free_count], (fixed_count, 0))

    @property
    def sds(self) -> Floats:
        """(groups,): the SD of θ."""
        return np.exp(self.parameters.log_sd)

    @property
    def coefficient_covariance(self) -> Floats:
        """The covariance of `parameters.coefficients`, with the uncertainty of the items."""
        indices = self.parameters.coefficient_indices
        return self.get_covariance()[np.ix_(indices, indices)]

    @property
    def testlet_variances(self) -> Floats:
        """(testlets,): the variance of each testlet's effect."""
        return self.parameters.variances

    @property
    def testlet_variance_errors(self) -> Floats:
        """(testlets,): the standard errors of `testlet_variances`, NaN for one on a bound."""
        squares = np.diag(self.get_covariance())[self.parameters.variance_indices]
        return np.sqrt(np.where(squares > 0, squares, np.nan))

    def get_covariance(self) -> Floats:
        """Return `covariance`, or raise ValueError if the fit has none."""
        if self.covariance is None:
            raise ValueError("covariance is None. Call fit_items with covariance=True.")
        return self.covariance

    def to_item_model(self, names: Sequence[str], group: int = 0) -> ItemModel:
        """Return the items of `group`, under `names`."""
        model = ItemModel.from_items(names, self.parameters.items[group], self.family)
        return replace(model, testlets=self.parameters.testlets)

    def compute_standard_errors(self, group: int = 0) -> Floats:
        """Return the standard errors of the reported parameters of `group`, by the delta method.

        Returns
        -------
        ndarray, (parameters, items)
            A row for each of `family.parameters`: a, b and c in a logistic family. NaN for a
            parameter that is fixed, on a bound or unidentified.
        """
        indices = self.parameters.item_indices[group]
        blocks = self.get_covariance()[indices[:, :, np.newaxis], indices[:, np.newaxis]]
        jacobian = self.family.compute_reported_jacobian(self.parameters.items[group])
        gradients = jacobian.swapaxes(0, 1)
        return np.array([compute_delta_errors(gradient, blocks) for gradient in gradients])


def compute_delta_errors(gradients: Floats, covariances: Floats) -> Floats:
    """Return √(g′ Σ g) for `gradients`, (items, k), and `covariances`, (items, k, k).

    The result is NaN unless the variance is positive. A parameter on which no gradient depends is
    omitted, so that a NaN in its covariance does not propagate.
    """
    is_used = gradients.any(axis=0)
    gradients, covariances = gradients[:, is_used], covariances[:, is_used][:, :, is_used]
    variances = np.einsum("ik,ikl,il->i", gradients, covariances, gradients)
    return np.asarray(np.sqrt(np.where(variances > 0, variances, np.nan)))
