"""The penalised spline."""

from typing import override

import numpy as np

from faceperc.base.arrays import Floats
from faceperc.norms.age_grid import build_age_grid
from faceperc.norms.curves.interface import AgeCurve

# A sample larger than this can resolve more bends, and gets this many times as many knots.
LARGE_SAMPLE_SIZE, LARGE_SAMPLE_KNOT_FACTOR = 10_000, 1.6


class SplineCurve(AgeCurve):
    """A natural cubic spline in the square root of age, in the mixed-model form of Wood (2004).

    That form is a straight line plus bends whose SD τ is estimated. The square root gives more
    flexibility to childhood, when scores change fastest.
    """

    name = "spline"
    description = "a smooth curve of age (a spline)"
    is_parametric = False
    complexity = 4
    age_power = 0.5

    @override
    def get_knot_count(self, requested_count: int) -> int:
        return max(requested_count, 2)

    @override
    def select_knots(self, ages: Floats, max_knots: int) -> Floats:
        """Return knots halfway between even spacing and the quantiles of the distinct `ages`."""
        distinct_ages = np.unique(ages)
        if len(ages) > LARGE_SAMPLE_SIZE:
            max_knots = round(max_knots * LARGE_SAMPLE_KNOT_FACTOR)
        if (
            len(distinct_ages) <= max_knots
            and np.diff(distinct_ages).min() > np.ptp(distinct_ages) / 100
        ):
            return distinct_ages
        probabilities = np.linspace(0, 1, max_knots)
        quantiles = np.quantile(distinct_ages, probabilities)
        grid = np.union1d(quantiles, build_age_grid(distinct_ages[0], distinct_ages[-1], 50))
        root_offsets = np.sqrt(grid) - np.sqrt(grid[0])
        positions = root_offsets / root_offsets[-1] + np.interp(grid, quantiles, probabilities)
        return np.interp(np.linspace(0, 2, max_knots), positions, grid)

    @override
    def compute_features(self, ages: Floats, knots: tuple[float, ...]) -> Floats:
        positions = self._normalize_ages(ages, knots)
        distances = np.abs(positions[:, None] - self._normalize_ages(np.array(knots), knots))
        line = np.vander(positions, 2, increasing=True)
        return np.hstack([distances * distances * distances, line])

    @override
    def compute_trend(self, ages: Floats, mean_age: float) -> Floats:
        return np.sqrt(ages)[:, None]

    @override
    def compute_interpolator(self, knots: tuple[float, ...]) -> Floats:
        features = self.compute_features(np.array(knots), knots)
        # These two rows make the spline linear beyond its end knots.
        constraints = np.hstack([features[:, -2:].T, np.zeros((2, 2))])
        return np.linalg.inv(np.vstack([features, constraints])).astype(float)[:, : len(knots)]

    @override
    def compute_bends(self, knots: tuple[float, ...]) -> Floats:
        # The integrated squared second derivative, up to a factor. Its null space is the line.
        penalty = self.compute_interpolator(knots)[: len(knots)]
        roughness, directions = np.linalg.eigh(penalty)
        # Each direction's sign is fixed, or a change of unit could flip it and change the draws.
        bends: Floats = directions[:, 2:] * np.sign(directions[-1, 2:]) / np.sqrt(roughness[2:])
        return bends
