"""The residuals of a latent regression of θ, in bins of a covariate."""

from dataclasses import dataclass

import numpy as np

from faceperc.base.arrays import Floats, Ints

MAX_BIN_COUNT = 10
# The mean θ of a smaller bin is mostly sampling error.
MEAN_BIN_SIZE = 40
# Prevents a division by zero in a bin whose responses hold no information.
MIN_RELIABILITY = 1e-6


@dataclass(frozen=True, eq=False)
class BinnedResiduals:
    """Each bin's number of people, mean covariate and mean residual of θ, each (bins,)."""

    sizes: Ints
    covariate_means: Floats
    residuals: Floats


def compute_binned_residuals(
    covariate: Floats, predicted_theta: Floats, theta: Floats, theta_se: Floats
) -> BinnedResiduals:
    """Estimate how far the mean θ in each bin of `covariate` is from `predicted_theta`.

    `theta` and `theta_se` are EAP estimates under a standard normal prior. All arguments are
    (people,). A residual is one Newton step for the bin's mean, so unlike `theta` it is not shrunk.
    """
    reliability = np.maximum(1 - theta_se**2, MIN_RELIABILITY)
    gradient = theta - reliability * predicted_theta
    bin_indices = _assign_bins(covariate)
    sizes = np.bincount(bin_indices)
    return BinnedResiduals(
        sizes,
        np.bincount(bin_indices, covariate) / sizes,
        np.bincount(bin_indices, gradient) / np.bincount(bin_indices, reliability),
    )


def _assign_bins(values: Floats) -> Ints:
    """Return a bin index for each of `values`. Ties share a bin, and the end bins are smallest."""
    bin_count = int(np.clip(len(values) // MEAN_BIN_SIZE, 1, MAX_BIN_COUNT))
    edges = np.quantile(values, (1 - np.cos(np.pi * np.arange(1, bin_count) / bin_count)) / 2)
    return np.unique(np.searchsorted(edges, values), return_inverse=True)[1]
