"""Equations 1 and 2 of Wang et al. (2020): the paper's own standard score, for a normal fit.

    z = (raw − expected) / sqrt(predictive variance + residual variance)
    SS = 100 + 15 z / SD(z)

The predictive variance already includes the residual variance, so this z has an SD near 0.71. It
is not a normal deviate, and no percentile may be computed from it.
"""

from dataclasses import dataclass

import numpy as np

from faceperc.base.arrays import Floats
from faceperc.norms.age_grid import build_age_grid
from faceperc.norms.families.interface import LOCATION_INDEX
from faceperc.norms.model import NormModel
from faceperc.norms.sample import NormSample
from faceperc.stats.score_scales import STANDARD_SCALE

# The predictive variance is smooth in age, so it is interpolated from this many ages.
VARIANCE_AGE_COUNT = 100


@dataclass(frozen=True, eq=False)
class PaperScores:
    """`z` is equation 1 for each person of the norming sample, and `standard_score` equation 2."""

    z: Floats
    residual_variance: float

    @property
    def z_sd(self) -> float:
        return float(self.z.std(ddof=1))

    @property
    def standard_score(self) -> Floats:
        return STANDARD_SCALE.from_z(self.z / self.z_sd)


def compute_paper_scores(model: NormModel, sample: NormSample) -> PaperScores:
    """Apply the equations to the `sample` that `model` was fitted to. It has the paper's family."""
    residuals, variances = np.empty((2, len(sample)))
    grid_ages = build_age_grid(*model.age_range, VARIANCE_AGE_COUNT)
    for group_index, is_member in enumerate(model.match_groups(sample.female)):
        ages = sample.age[is_member]
        eta = model.compute_group_parameters(ages, group_index, use_posterior_mean=True)
        locations = eta[LOCATION_INDEX, :, 0]
        residuals[is_member] = (
            sample.raw_scores[is_member] - model.centre - model.spread * locations
        )
        means, log_sds = model.compute_group_parameters(grid_ages, group_index)
        grid_variances = means.var(axis=1) + np.exp(2 * log_sds).mean(axis=1)
        variances[is_member] = model.spread**2 * np.interp(ages, grid_ages, grid_variances)
    residual_variance = float(residuals.var(ddof=1))
    z = residuals / np.sqrt(variances + residual_variance)
    return PaperScores(-z if model.scale.lower_is_better else z, residual_variance)
