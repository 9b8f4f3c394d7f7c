"""Terms: linear functions of a few values, evaluated on a table of predictors.

Each parameter of a score family is a sum of terms. A design gives a term's values a prior
(`blocks.CoefficientBlock`), and a model gives them posterior draws (`model.FittedTerm`).
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, override

import numpy as np
from scipy.special import stdtrit

from faceperc.base.arrays import Floats
from faceperc.norms.curves.interface import AgeCurve
from faceperc.norms.predictors import AGE, Predictors
from faceperc.stats.dummy_coding import build_dummy_columns

# Halfway between the codes 0 and 1. At this value a factor's terms contribute nothing.
FACTOR_MIDPOINT = 0.5


class Term(ABC):
    """One addend of a family's parameter.

    Attributes
    ----------
    has_intercept
        Whether the term can represent a constant.
    is_curve
        Whether its values are those of a curve at its knots.
    """

    has_intercept: ClassVar[bool] = False
    is_curve: ClassVar[bool] = False

    @abstractmethod
    def compute_basis(self, predictors: Predictors) -> Floats:
        """Return the (rows, values) weight of each of the term's values in `predictors`' rows."""

    def complete_draws(self, draws: Floats) -> Floats:
        """Return the (draws, values) posterior `draws`, with any value that was not fitted."""
        return draws


@dataclass(frozen=True)
class SmoothTerm(Term):
    """A `curve` of one `predictor`. Its values are the curve's at the `knots`."""

    has_intercept = True
    is_curve = True

    predictor: str
    curve: AgeCurve
    knots: tuple[float, ...]

    @override
    def compute_basis(self, predictors: Predictors) -> Floats:
        features = self.curve.compute_features(predictors[self.predictor], self.knots)
        # Unlike a matrix product, einsum rounds a row identically whatever the other rows are.
        basis: Floats = np.einsum("af,fk->ak", features, self._interpolator)
        return basis

    @cached_property
    def _interpolator(self) -> Floats:
        return self.curve.compute_interpolator(self.knots)


@dataclass(frozen=True)
class FactorTerm(Term):
    """The contrast of a two-level `factor`, ∓½, times `difference`: level 1 minus level 0."""

    is_curve = True

    factor: str
    difference: SmoothTerm

    @override
    def compute_basis(self, predictors: Predictors) -> Floats:
        contrast = predictors[self.factor][:, None] - FACTOR_MIDPOINT
        return self.difference.compute_basis(predictors) * contrast


@dataclass(frozen=True)
class LinearTerm(Term):
    """One `predictor` times the term's only value, its slope. An absent predictor is 0."""

    predictor: str

    @override
    def compute_basis(self, predictors: Predictors) -> Floats:
        return _get_column(predictors, self.predictor)[:, None]


@dataclass(frozen=True)
class RandomInterceptTerm(Term):
    """A shift for each of `level_count` levels of `predictor`, from one normal distribution.

    The levels have the codes from 1. Value 0, which an absent predictor selects too, is the shift
    of a level that the sample did not have.
    """

    predictor: str
    level_count: int

    @override
    def compute_basis(self, predictors: Predictors) -> Floats:
        codes = _get_column(predictors, self.predictor)
        return build_dummy_columns(codes, np.arange(self.level_count + 1))

    @override
    def complete_draws(self, draws: Floats) -> Floats:
        """Draw a new level's shift, which given the known shifts follows Student's t."""
        probabilities = (np.random.default_rng(0).permutation(len(draws)) + 0.5) / len(draws)
        scales = np.sqrt(np.square(draws[:, 1:]).mean(axis=1))
        return np.column_stack([scales * stdtrit(self.level_count, probabilities), draws[:, 1:]])


def _get_column(predictors: Predictors, name: str) -> Floats:
    return predictors[name] if name in predictors else np.zeros(len(predictors[AGE]))
