"""The interface of a curve of age.

Code outside this package reads attributes and never compares names: `model.curve.name` for a
table, `.description` for a sentence, `.is_parametric`, `.coefficient_note`. `AGE_CURVES[name]()`
builds a curve from a user's choice. No curve depends on the unit of age.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from faceperc.base.arrays import Floats


@dataclass(frozen=True)
class AgeCurve(ABC):
    """A linear space of functions of age. A term supplies the knots.

    Attributes
    ----------
    name
        The key in `AGE_CURVES`, and the value of the `curve` option.
    description
        The phrase in a verdict, such as "a straight line in age".
    requirement
        Completes "The <name> curve ..." for ages that fail `is_suitable`.
    is_parametric
        Whether it is reported by regression coefficients, in the family's coefficient units.
        Otherwise it is reported by its values at a few ages, in raw points.
    trend_names
        The names of the columns of `compute_trend`, in a table of coefficients.
    coefficient_note
        A sentence that a reader of the coefficients needs, or "".
    complexity
        The approximate number of parameters that it adds to a straight line.
    slope_prior_sd
        The prior SD of each trend column's coefficient, in SDs of the score and of the column.
    age_power
        The power of age in which the curve is a polynomial or a spline.
    min_age
        The lowest age at which it is defined.
    """

    name: ClassVar[str]
    description: ClassVar[str]
    requirement: ClassVar[str] = "does not suit these ages"
    is_parametric: ClassVar[bool] = True
    trend_names: ClassVar[tuple[str, ...]] = ()
    coefficient_note: ClassVar[str] = ""
    complexity: ClassVar[int] = 0
    # The N(0, 3) on age of Wang et al. (2020), in the SDs of their sample.
    slope_prior_sd: ClassVar[float] = 4.0
    age_power: ClassVar[float] = 1.0
    min_age: ClassVar[float] = -np.inf

    def is_suitable(self, ages: Floats) -> bool:
        """Return whether the curve can be fitted to a sample of these `ages`."""
        return bool(ages.min() >= self.min_age)

    @abstractmethod
    def get_knot_count(self, requested_count: int) -> int:
        """Return the valid number of knots that is nearest to `requested_count`."""

    @abstractmethod
    def select_knots(self, ages: Floats, max_knots: int) -> Floats:
        """Return increasing knots that span `ages`. Only a spline is limited by `max_knots`."""

    @abstractmethod
    def compute_features(self, ages: Floats, knots: tuple[float, ...]) -> Floats:
        """Return the (ages, features) functions whose weighted sum is the curve."""

    @abstractmethod
    def compute_trend(self, ages: Floats, mean_age: float) -> Floats:
        """Return the (ages, columns) unpenalised columns, without the intercept."""

    def compute_interpolator(self, knots: tuple[float, ...]) -> Floats:
        """Return the (features, knots) matrix from values at `knots` to the features' weights."""
        return np.linalg.inv(self.compute_features(np.array(knots), knots)).astype(float)

    def compute_bends(self, knots: tuple[float, ...]) -> Floats:
        """Return (knots, bends): values at `knots` of the penalised curves, of unit roughness."""
        return np.empty((len(knots), 0))

    def _normalize_ages(self, ages: Floats, knots: tuple[float, ...]) -> Floats:
        """Return `ages` to the `age_power`, scaled from 0 at the first knot to 1 at the last."""
        first, last = knots[0] ** self.age_power, knots[-1] ** self.age_power
        positions: Floats = (ages**self.age_power - first) / (last - first)
        return positions
