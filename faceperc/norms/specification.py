"""The terms that a candidate model has, and their priors.

The order of the blocks is the order of the coefficients, on which the random draws depend.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from faceperc.base.arrays import Floats
from faceperc.norms.blocks import (
    CoefficientBlock,
    build_linear_block,
    build_random_intercept_block,
    build_smooth_block,
)
from faceperc.norms.curves.interface import AgeCurve
from faceperc.norms.curves.polynomial import ConstantCurve, LinearCurve
from faceperc.norms.curves.spline import LARGE_SAMPLE_SIZE, SplineCurve
from faceperc.norms.families.interface import (
    FIRST_SHAPE_INDEX,
    LOCATION_INDEX,
    SPREAD_INDEX,
    ScoreFamily,
)
from faceperc.norms.predictors import SITE
from faceperc.norms.priors import INTERCEPT_PRIOR_SD, CurvePrior
from faceperc.norms.sample import NormSample

# The priors of the location are in SDs of the score. The curve supplies the slope's.
LOCATION_PRIOR = CurvePrior(INTERCEPT_PRIOR_SD, bend_sd=0.2, max_knots=12)
# The N(0, 3) on sex of Wang et al. (2020), in the SDs of their sample.
FACTOR_PRIOR_SD = 0.57
# Under a spline, a factor's levels may differ by age and in spread, shrunk towards no difference.
SMOOTH_FACTOR_PRIOR = CurvePrior(1.0, slope_sd=0.25, bend_sd=0.03, max_knots=6)
SPREAD_FACTOR_PRIOR = CurvePrior(0.25, slope_sd=0.1)
# One SD of a covariate is unlikely to move the score by much over one SD.
COVARIATE_PRIOR_SD = 1.0
# The prior median of the SD between sites.
SITE_PRIOR_SD = 0.25
# The prior median of τ, which a family's penalised parameters share.
PENALIZED_LEVEL_SD = 0.1
# Over `LARGE_SAMPLE_SIZE`, this many of them change with age. The others describe finer detail.
AGE_VARYING_PARAMETER_COUNT = 6
# Those changes, and any in a shape parameter that is otherwise constant.
SHAPE_CHANGE_PRIOR = CurvePrior(1.0, slope_sd=1.0, bend_sd=0.03, max_knots=4)
# Over `LARGE_SAMPLE_SIZE`, a factor's further effects on the spread and the shape.
SHAPE_FACTOR_PRIOR = CurvePrior(1.0, slope_sd=1.0, bend_sd=0.01, max_knots=2)


def build_blocks(
    curve: AgeCurve,
    family: ScoreFamily,
    sample: NormSample,
    location_scores: Floats,
    *,
    covariate_names: Sequence[str],
    has_interaction: bool,
) -> tuple[CoefficientBlock, ...]:
    """Build the blocks of a model with this `curve` and `family`.

    Under a parametric curve, each of the sample's factors is a constant shift of the location,
    unless `has_interaction`. Its covariates and those in `covariate_names` are linear in the
    location, and its sites shift it. `location_scores` are its scores on the location's scale.
    """
    score_sd = float(location_scores.std())
    prior = replace(LOCATION_PRIOR, slope_sd=curve.slope_prior_sd).scale_sds(score_sd)
    prior = replace(prior, level_sd=prior.level_sd + abs(float(np.median(location_scores))))
    blocks = [build_smooth_block(LOCATION_INDEX, curve, sample, prior)]

    blocks += [
        build_linear_block(LOCATION_INDEX, name, COVARIATE_PRIOR_SD * score_sd)
        for name in sample.covariates
    ]
    if sample.site_codes is not None:
        site_count, median_sd = int(sample.site_codes.max()), SITE_PRIOR_SD * score_sd
        blocks.append(build_random_intercept_block(LOCATION_INDEX, SITE, site_count, median_sd))
    factor_effects: list[tuple[int, AgeCurve, CurvePrior]]
    if curve.is_parametric:
        prior = CurvePrior(FACTOR_PRIOR_SD, curve.slope_prior_sd).scale_sds(score_sd)
        factor_effects = [(LOCATION_INDEX, curve if has_interaction else ConstantCurve(), prior)]
    else:
        factor_effects = [
            (LOCATION_INDEX, curve, SMOOTH_FACTOR_PRIOR.scale_sds(score_sd)),
            (SPREAD_INDEX, LinearCurve(), SPREAD_FACTOR_PRIOR),
        ]
    blocks += [
        build_smooth_block(parameter_index, factor_curve, sample, factor_prior, factor)
        for parameter_index, factor_curve, factor_prior in factor_effects
        for factor in sample.factor_names
    ]

    blocks.append(_build_family_block(SPREAD_INDEX, sample, family.spread_prior))
    blocks += [
        _build_family_block(parameter_index, sample, parameter.prior)
        for parameter_index, parameter in enumerate(family.shape_parameters, FIRST_SHAPE_INDEX)
    ]
    blocks += _build_penalized_blocks(family, sample)
    blocks += [
        build_linear_block(LOCATION_INDEX, name, COVARIATE_PRIOR_SD * score_sd)
        for name in covariate_names
    ]
    return tuple(blocks)


def build_constant_blocks(family: ScoreFamily, sample: NormSample) -> tuple[CoefficientBlock, ...]:
    """Build one constant for each parameter of `family`."""
    return tuple(
        build_smooth_block(parameter_index, ConstantCurve(), sample, CurvePrior(INTERCEPT_PRIOR_SD))
        for parameter_index in range(family.parameter_count)
    )


def _build_family_block(
    parameter_index: int, sample: NormSample, prior: CurvePrior
) -> CoefficientBlock:
    curve = ConstantCurve() if prior.is_constant else SplineCurve()
    return build_smooth_block(parameter_index, curve, sample, prior)


def _build_penalized_blocks(family: ScoreFamily, sample: NormSample) -> list[CoefficientBlock]:
    """Build the blocks of a family with penalised parameters. Each is shrunk towards 0.

    The parameters are constants, except in a large sample, where the shape also changes with age
    and differs by each factor.
    """
    first_index = family.parameter_count - family.penalized_parameter_count
    indices = range(first_index, family.parameter_count)
    level_prior = CurvePrior(1.0, bend_sd=PENALIZED_LEVEL_SD)
    blocks = [
        _build_family_block(index, sample, level_prior).penalize_all(level_prior)
        for index in indices
    ]
    if not indices or sample.effective_size <= LARGE_SAMPLE_SIZE:
        return blocks
    change = _build_family_block(first_index, sample, SHAPE_CHANGE_PRIOR)
    change = replace(change, loadings=change.loadings[:, 1:])
    blocks += [
        replace(change, parameter_index=index).penalize_all(SHAPE_CHANGE_PRIOR)
        for index in indices[:AGE_VARYING_PARAMETER_COUNT]
    ]
    blocks += [
        replace(change, parameter_index=index).penalize_all()
        for index, parameter in enumerate(family.shape_parameters, FIRST_SHAPE_INDEX)
        if parameter.prior.is_constant
    ]
    return blocks + [
        build_smooth_block(index, SplineCurve(), sample, SHAPE_FACTOR_PRIOR, factor).penalize_all(
            factor
        )
        for factor in sample.factor_names
        for index in range(SPREAD_INDEX, first_index)
    ]
