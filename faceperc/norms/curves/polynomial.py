"""The curves of Wang et al. (2020), which are polynomials in age or in 1 / age."""

from typing import override

import numpy as np

from faceperc.base.arrays import Floats
from faceperc.norms.curves.interface import AgeCurve


class PolynomialCurve(AgeCurve):
    """A polynomial with one knot for the intercept and one for each of `trend_names`."""

    @override
    def get_knot_count(self, requested_count: int) -> int:
        return 1 + len(self.trend_names)

    @override
    def select_knots(self, ages: Floats, max_knots: int) -> Floats:
        return np.linspace(ages.min(), ages.max(), self.get_knot_count(max_knots))

    @override
    def compute_features(self, ages: Floats, knots: tuple[float, ...]) -> Floats:
        return np.vander(self._normalize_ages(ages, knots), len(knots), increasing=True)


class ConstantCurve(PolynomialCurve):
    """One value at every age. It is not offered for the centre, so it is not registered."""

    name = "constant"
    description = "a constant"

    @override
    def select_knots(self, ages: Floats, max_knots: int) -> Floats:
        return np.zeros(1)

    @override
    def compute_features(self, ages: Floats, knots: tuple[float, ...]) -> Floats:
        return np.ones((len(ages), 1))

    @override
    def compute_trend(self, ages: Floats, mean_age: float) -> Floats:
        return np.empty((len(ages), 0))


class LinearCurve(PolynomialCurve):
    """A straight line."""

    name = "linear"
    description = "a straight line in age"
    trend_names = ("age",)

    @override
    def compute_trend(self, ages: Floats, mean_age: float) -> Floats:
        return ages[:, None]


class QuadraticCurve(PolynomialCurve):
    """A parabola. As in the paper, age is centred before it is squared."""

    name = "quadratic"
    description = "a quadratic curve of age"
    requirement = "needs three different ages"
    trend_names = ("age", "age^2")
    coefficient_note = "Age is centred on the sample's mean before it is squared."
    complexity = 1

    @override
    def is_suitable(self, ages: Floats) -> bool:
        return len(np.unique(ages)) > 2

    @override
    def compute_trend(self, ages: Floats, mean_age: float) -> Floats:
        return np.column_stack([ages, (ages - mean_age) ** 2])


class InverseCurve(PolynomialCurve):
    """A straight line in 1 / age."""

    name = "inverse"
    description = "an inverse curve of age"
    requirement = "cannot take an age of 0"
    trend_names = ("1/age",)
    # The paper's N(0, 150) on 1 / age, in the SDs of its sample.
    slope_prior_sd = 0.86
    age_power = -1.0
    # Below this age, 1 / age is effectively infinite.
    min_age = 1e-3

    @override
    def compute_trend(self, ages: Floats, mean_age: float) -> Floats:
        return 1 / ages[:, None]
