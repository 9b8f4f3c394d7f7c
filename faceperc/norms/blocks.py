"""Blocks of coefficients: a term, the coordinates that it is fitted in, and their prior."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from faceperc.base.arrays import Floats
from faceperc.norms.age_limits import round_knots
from faceperc.norms.curves.interface import AgeCurve
from faceperc.norms.families.interface import LOCATION_INDEX
from faceperc.norms.predictors import AGE, Predictors
from faceperc.norms.priors import CurvePrior
from faceperc.norms.sample import NormSample
from faceperc.norms.terms import FactorTerm, LinearTerm, RandomInterceptTerm, SmoothTerm, Term

# The knots of the spread and the shape exclude this many of the youngest and of the oldest people.
# A knot at one isolated age would let the spread there shrink to zero.
TRIMMED_PERSON_COUNT = 2
# This many quantiles of age represent the sample, so that a large sample costs no more.
AGE_QUANTILE_COUNT = 200


@dataclass(frozen=True, eq=False)
class CoefficientBlock:
    """The coefficients of one term. Each has a normal prior with mean 0.

    Attributes
    ----------
    parameter_index
        The family parameter that the term adds to.
    term
        The term.
    loadings
        (values, coefficients): converts the coefficients to the term's values.
    fixed_precisions
        The prior precisions of the leading coefficients. Any intercept is the first.
    penalty_sd
        The prior median of τ, the estimated SD of the remaining, penalised, coefficients.
    penalty_key
        Blocks with one key share one τ. With None, the block has its own.
    """

    parameter_index: int
    term: Term
    loadings: Floats
    fixed_precisions: Floats
    penalty_sd: float = 0.0
    penalty_key: Hashable = None

    @property
    def coefficient_count(self) -> int:
        return int(self.loadings.shape[1])

    @property
    def is_penalized(self) -> bool:
        return self.coefficient_count > len(self.fixed_precisions)

    def penalize_all(self, penalty_key: Hashable = None) -> Self:
        """Return the block with every coefficient penalised, by the τ of `penalty_key`."""
        return replace(self, fixed_precisions=np.empty(0), penalty_key=penalty_key)

    def compute_columns(self, predictors: Predictors) -> Floats:
        """Return the block's (rows, coefficients) columns of the design matrix at `predictors`."""
        columns: Floats = self.term.compute_basis(predictors) @ self.loadings
        return columns


def build_smooth_block(
    parameter_index: int,
    curve: AgeCurve,
    sample: NormSample,
    prior: CurvePrior,
    factor: str | None = None,
) -> CoefficientBlock:
    """Build the block of a `curve` of age, or of the curve by which `factor`'s levels differ.

    The coefficients are the mean level over the ages, the standardised trend, and any bends, which
    are orthogonal to both and have a root mean square of 1.
    """
    ages = sample.age
    knot_ages = ages if parameter_index == LOCATION_INDEX else _trim_ages(ages)
    max_knots = prior.max_knots if len(ages) >= prior.min_sample_size_for_bends else 2
    knots = round_knots(curve.select_knots(knot_ages, max_knots), knot_ages, sample.age_unit)
    term = SmoothTerm(AGE, curve, tuple(knots.tolist()))
    basis = term.compute_basis({AGE: np.quantile(ages, np.linspace(0, 1, AGE_QUANTILE_COUNT))})
    trend = curve.compute_trend(knots, ages.mean())
    sample_trend = basis @ trend
    trend = (trend - sample_trend.mean(axis=0)) / sample_trend.std(axis=0)
    loadings = np.column_stack([np.ones(len(knots)), trend])
    if (bends := curve.compute_bends(term.knots)).size:
        bends -= loadings @ np.linalg.lstsq(basis @ loadings, basis @ bends)[0]
        bends /= np.sqrt(((basis @ bends) ** 2).sum(axis=1).mean())
        loadings = np.hstack([loadings, bends])
    prior_sds = np.array([prior.level_sd, *[prior.slope_sd] * trend.shape[1]])
    return CoefficientBlock(
        parameter_index,
        term if factor is None else FactorTerm(factor, term),
        loadings,
        prior_sds**-2.0,
        prior.bend_sd,
    )


def build_linear_block(parameter_index: int, predictor: str, prior_sd: float) -> CoefficientBlock:
    """Build the block of the slope of `predictor`."""
    return CoefficientBlock(
        parameter_index, LinearTerm(predictor), np.ones((1, 1)), np.array([prior_sd**-2])
    )


def build_random_intercept_block(
    parameter_index: int, predictor: str, level_count: int, median_sd: float
) -> CoefficientBlock:
    """Build the block of a shift for each level of `predictor`. Their SD has this prior median."""
    term = RandomInterceptTerm(predictor, level_count)
    loadings = np.eye(level_count + 1)[:, 1:]
    return CoefficientBlock(parameter_index, term, loadings, np.empty(0), median_sd)


def _trim_ages(ages: Floats) -> Floats:
    """Clip the most extreme `ages`, unless only one age would remain."""
    ranks = [TRIMMED_PERSON_COUNT, -1 - TRIMMED_PERSON_COUNT]
    trimmed_ages = np.clip(ages, *np.partition(ages, ranks)[ranks])
    return trimmed_ages if np.ptp(trimmed_ages) else ages
