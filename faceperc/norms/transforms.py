"""The scale on which a family describes scores: raw, log or logit.

Times and counts spread out as they rise, and totals are compressed at both ends. On a log or a
logit scale they keep nearly one shape at every age, which takes far fewer people to estimate.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Self, override

import numpy as np
from scipy.special import expit

from faceperc.base.arrays import Floats, Mask

if TYPE_CHECKING:
    from faceperc.norms.model import ScoreScale

# As a proportion of the margin: keeps the log of a score at the end of its range finite.
MIN_RELATIVE_DISTANCE = 1e-12
# For a continuous score, at most this proportion of the SD stands for half a step.
MAX_MARGIN_IN_SDS = 0.01
# Within this many steps of either end, a log or a logit is far from linear across one step.
NONLINEAR_STEP_COUNT = 10
# Keeps the inverse of a log, and its square, finite.
MAX_LOG_SCORE = 300


@dataclass(frozen=True)
class ScoreTransform(ABC):
    """An increasing function of the raw score.

    Attributes
    ----------
    name
        The key in `SCORE_TRANSFORMS`.
    verdict_suffix
        Follows the family's description in a verdict, such as ", on a log scale".
    value_name
        What the transformed scores are called, such as "log scores".
    coefficient_units
        The units of a coefficient on this scale. Reports take `ScoreFamily.get_coefficient_units`.
    margin
        Added to the distance from each end of the range, so that its log is finite.
    maximum
        The highest possible raw score.
    """

    name: ClassVar[str]
    verdict_suffix: ClassVar[str]
    value_name: ClassVar[str]
    coefficient_units: ClassVar[str]

    margin: float = 0.0
    maximum: float = np.inf

    @classmethod
    @abstractmethod
    def is_suitable(cls, scale: ScoreScale) -> bool:
        """Return whether the transform is defined for every score of `scale`."""

    @classmethod
    @abstractmethod
    def from_scores(cls, raw_scores: Floats, scale: ScoreScale) -> Self:
        """Build the transform for a sample's `raw_scores`."""

    @abstractmethod
    def transform_scores(self, raw_scores: Floats) -> Floats:
        """Return the transformed `raw_scores`."""

    @abstractmethod
    def to_raw_scores(self, transformed_scores: Floats) -> Floats:
        """Return the raw scores of `transformed_scores`."""

    @abstractmethod
    def compute_derivative(self, raw_scores: Floats) -> Floats:
        """Return the derivative of `transform_scores` at `raw_scores`."""

    @abstractmethod
    def is_nonlinear_within_step(self, raw_scores: Floats, step: float) -> Mask:
        """Return where derivative × `step` misstates the transformed width of a score."""


class RawTransform(ScoreTransform):
    """The identity."""

    name = "raw"
    verdict_suffix = ""
    value_name = "scores"
    coefficient_units = "raw points"

    @classmethod
    @override
    def is_suitable(cls, scale: ScoreScale) -> bool:
        return True

    @classmethod
    @override
    def from_scores(cls, raw_scores: Floats, scale: ScoreScale) -> Self:
        return cls()

    @override
    def transform_scores(self, raw_scores: Floats) -> Floats:
        return raw_scores

    @override
    def to_raw_scores(self, transformed_scores: Floats) -> Floats:
        return transformed_scores

    @override
    def compute_derivative(self, raw_scores: Floats) -> Floats:
        return np.ones_like(raw_scores)

    @override
    def is_nonlinear_within_step(self, raw_scores: Floats, step: float) -> Mask:
        return np.zeros(len(raw_scores), dtype=bool)


class _LogarithmicTransform(ScoreTransform):
    """A function of the logs of a score's distances from the ends of its range."""

    @classmethod
    @override
    def from_scores(cls, raw_scores: Floats, scale: ScoreScale) -> Self:
        if scale.step:
            return cls(scale.step / 2, scale.maximum)
        distances = np.minimum(raw_scores, scale.maximum - raw_scores)
        margin = min(MAX_MARGIN_IN_SDS * raw_scores.std(), distances[distances > 0].min() / 2)
        return cls(float(margin), scale.maximum)

    @override
    def is_nonlinear_within_step(self, raw_scores: Floats, step: float) -> Mask:
        distances = np.minimum(raw_scores, self.maximum - raw_scores)
        # The tolerance keeps a change of unit from altering the comparison by rounding.
        return distances < NONLINEAR_STEP_COUNT * step * (1 - 1e-9)

    def _add_margin(self, distances: Floats) -> Floats:
        return np.maximum(distances + self.margin, MIN_RELATIVE_DISTANCE * self.margin)


class LogTransform(_LogarithmicTransform):
    """log(raw + `margin`)."""

    name = "log"
    verdict_suffix = ", on a log scale"
    value_name = "log scores"
    coefficient_units = "logs of the score"

    @classmethod
    @override
    def is_suitable(cls, scale: ScoreScale) -> bool:
        return scale.minimum == 0

    @override
    def transform_scores(self, raw_scores: Floats) -> Floats:
        return np.log(self._add_margin(raw_scores))

    @override
    def to_raw_scores(self, transformed_scores: Floats) -> Floats:
        return np.exp(np.minimum(transformed_scores, MAX_LOG_SCORE)) - self.margin

    @override
    def compute_derivative(self, raw_scores: Floats) -> Floats:
        return 1 / self._add_margin(raw_scores)


class LogitTransform(_LogarithmicTransform):
    """log(raw + `margin`) − log(`maximum` − raw + `margin`)."""

    name = "logit"
    verdict_suffix = ", on a logit scale"
    value_name = "logits"
    coefficient_units = "logits of the share of the maximum"

    @classmethod
    @override
    def is_suitable(cls, scale: ScoreScale) -> bool:
        return scale.minimum == 0 and bool(np.isfinite(scale.maximum))

    @override
    def transform_scores(self, raw_scores: Floats) -> Floats:
        return np.log(self._add_margin(raw_scores) / self._add_margin(self.maximum - raw_scores))

    @override
    def to_raw_scores(self, transformed_scores: Floats) -> Floats:
        width = self.maximum + 2 * self.margin
        return np.asarray(width * expit(transformed_scores) - self.margin)

    @override
    def compute_derivative(self, raw_scores: Floats) -> Floats:
        return 1 / self._add_margin(raw_scores) + 1 / self._add_margin(self.maximum - raw_scores)


SCORE_TRANSFORMS: dict[str, type[ScoreTransform]] = {
    RawTransform.name: RawTransform,
    LogTransform.name: LogTransform,
    LogitTransform.name: LogitTransform,
}
