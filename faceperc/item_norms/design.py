"""The regression of θ on age and sex, with the terms and the priors of the norm model.

The sample's means of μ and log σ are fixed at 0, so the unit of θ is a typical SD within an age.
"""

from dataclasses import dataclass, replace

import numpy as np

from faceperc.base.arrays import Floats, Mask
from faceperc.norms.blocks import CoefficientBlock
from faceperc.norms.candidates import Candidate
from faceperc.norms.curves.spline import SplineCurve
from faceperc.norms.design import NormDesign, build_design
from faceperc.norms.families.interface import LOCATION_INDEX, SPREAD_INDEX
from faceperc.norms.families.normal import Normal
from faceperc.norms.model import ScoreScale
from faceperc.norms.sample import NormSample
from faceperc.norms.terms import FactorTerm

# The SD of θ over all ages that the priors are scaled to. Children's tests have about 2 to 6.
PRIOR_THETA_SD = 3.0
# The prior median of τ for the change with age in a difference between the sexes. That difference
# is on the scale of the SD within an age, however much θ grows.
FACTOR_CHANGE_SD = 0.04
_PARAMETER_INDICES = LOCATION_INDEX, SPREAD_INDEX


@dataclass(frozen=True, eq=False)
class LatentDesign:
    """A normal norm model of θ, without the two intercepts that the scale fixes.

    Attributes
    ----------
    norm_design : NormDesign
        The terms and their priors.
    is_free : ndarray, (all coefficients,)
    mean_design, spread_design : ndarray, (people, free coefficients)
        The centred columns of μ and of log σ. The first of μ is the trend in age.
    expansion, offset : ndarray, (all coefficients, free coefficients) and (all coefficients,)
    """

    norm_design: NormDesign
    is_free: Mask
    mean_design: Floats
    spread_design: Floats
    expansion: Floats
    offset: Floats

    def expand_coefficients(self, coefficients: Floats) -> Floats:
        """Convert free `coefficients`, (..., free), to those of `norm_design`."""
        return np.asarray(coefficients @ self.expansion.T + self.offset)


def build_latent_design(sample: NormSample) -> LatentDesign:
    """Build the design of μ and log σ on the predictors of `sample`. Its scores are not used."""
    root_ages = np.sqrt(sample.age)
    trend = PRIOR_THETA_SD * (root_ages - root_ages.mean()) / root_ages.std()
    design = build_design(
        replace(sample, raw_scores=trend, scale=ScoreScale()), Candidate(SplineCurve(), Normal())
    )
    blocks = tuple(
        _penalize_change(block) if isinstance(block.term, FactorTerm) else block
        for block in design.blocks
        if not (block.parameter_index == SPREAD_INDEX and isinstance(block.term, FactorTerm))
    )
    design = replace(design, blocks=blocks)
    intercepts = [design.get_intercept_index(index) for index in _PARAMETER_INDICES]
    is_free = ~np.isin(np.arange(design.coefficient_count), intercepts)
    columns = [design.compute_weights(index, sample.predictors) for index in _PARAMETER_INDICES]
    free_columns = np.stack(columns)[..., is_free]
    means = free_columns.mean(axis=1)
    expansion = np.eye(design.coefficient_count)[:, is_free]
    expansion[intercepts] = -means
    centre, unit = design.likelihood.centre, design.likelihood.spread
    offset = np.zeros(design.coefficient_count)
    offset[intercepts] = -centre / unit, -np.log(unit)
    mean_design, spread_design = free_columns - means[:, np.newaxis]
    return LatentDesign(design, is_free, unit * mean_design, spread_design, expansion, offset)


def _penalize_change(block: CoefficientBlock) -> CoefficientBlock:
    """Shrink a factor's trend in age with its bends, as model averaging does for a total."""
    penalty_sd = FACTOR_CHANGE_SD / PRIOR_THETA_SD
    return replace(block, fixed_precisions=block.fixed_precisions[:1], penalty_sd=penalty_sd)
