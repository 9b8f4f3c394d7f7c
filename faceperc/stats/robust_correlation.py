"""The Bayesian correlation of two measures, from a bivariate t distribution.

Its heavy tails keep a few outliers from creating or hiding a correlation. The prior of ρ is
uniform, and ν − 1 is exponential, as in `best`.
"""

import numpy as np

from faceperc.base.arrays import Floats
from faceperc.stats.best import NORMALITY_PRIOR_MEAN
from faceperc.stats.sampler import sample_posterior

# Where many values tie, a scale would shrink to 0.
MIN_SCALE_IN_SDS = 0.1


def sample_correlation(
    first_values: Floats, second_values: Floats, generator: np.random.Generator
) -> Floats:
    """Draw from the posterior of ρ between the paired `first_values` and `second_values`.

    With x and y the standardised values, and u and v their deviations from the centres in units of
    the scales, each of the n pairs has a density proportional to

        (1 + ((u − ρ v)² / (1 − ρ²) + v²) / ν) ^ −(ν / 2 + 1) / (σx σy √(1 − ρ²))
    """
    x, y = ((values - values.mean()) / values.std() for values in (first_values, second_values))
    n = len(x)

    def compute_log_probability(points: Floats) -> Floats:
        centres, scales = points[:, :2], MIN_SCALE_IN_SDS + np.exp(points[:, 2:4])
        rho, df = np.tanh(points[:, 4:5]), 1 + np.exp(points[:, 5:6])
        u, v = (x - centres[:, :1]) / scales[:, :1], (y - centres[:, 1:]) / scales[:, 1:]
        squared_distances = (u - rho * v) ** 2 / (1 - rho**2) + v**2
        log_kernel = np.log1p(squared_distances / df).sum(axis=1, keepdims=True)
        # In two dimensions, the t's normalising constant does not depend on ν.
        log_density = (1 - n / 2) * np.log1p(-(rho**2)) - (df / 2 + 1) * log_kernel
        log_density -= df / NORMALITY_PRIOR_MEAN
        log_jacobian = points[:, [2, 3, 5]].sum(axis=1)
        return np.asarray(log_density[:, 0] - n * np.log(scales).sum(axis=1) + log_jacobian)

    centre = np.array([0, 0, -0.2, -0.2, np.arctanh(0.999 * np.mean(x * y)), 2.5])
    covariance = np.diag([*[4 / n + 0.005] * 5, 0.5])
    posterior = sample_posterior(
        compute_log_probability,
        centre,
        covariance,
        generator,
        compute_quantities=lambda points: points[:, 4:5],
    )
    return np.tanh(posterior.draws[:, 4])
