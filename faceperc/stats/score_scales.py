"""The scales on which a normal deviate z is reported."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from faceperc.base.arrays import Floats, Ints
from faceperc.base.formatting import format_standard_score


@dataclass(frozen=True)
class LinearScale:
    """Scores with this `mean` and `sd` in the norm population."""

    mean: float
    sd: float

    def from_z[Values: (float, Floats)](self, z: Values) -> Values:
        """Convert normal deviates to scores."""
        return self.mean + self.sd * z

    def to_z[Values: (float, Floats)](self, scores: Values) -> Values:
        """Convert scores to normal deviates."""
        return (scores - self.mean) / self.sd


@dataclass(frozen=True, kw_only=True)
class ReportingScale(LinearScale):
    """A scale whose scores are printed as integers from `minimum` to `maximum`.

    Attributes
    ----------
    column, noun
        The score's name in a table, and in a sentence.
    is_bounded
        Whether `minimum` and `maximum` include every score beyond them. Otherwise those scores
        are the levels `minimum` − 1 and `maximum` + 1, printed as "< 40" and "> 160".
    """

    column: str
    noun: str
    minimum: int
    maximum: int
    is_bounded: bool = False

    @property
    def levels(self) -> Ints:
        """The values of `to_level`, in ascending order."""
        margin = int(not self.is_bounded)
        return np.arange(self.minimum - margin, self.maximum + margin + 1)

    def to_level(self, z: Floats) -> Ints:
        """Convert normal deviates to rounded scores, clipped to `levels`."""
        lowest, highest = self.levels[[0, -1]]
        return np.asarray(np.clip(np.rint(self.from_z(z)), lowest, highest), dtype=np.int64)

    def format_level(self, level: int) -> str:
        """Format one of `levels`, such as "97" or "< 40"."""
        return format_standard_score(level, 0, self.mean, self.sd)


# Beyond ±4 SDs a score is an extrapolation, so only the bound is printed.
STANDARD_SCALE = ReportingScale(
    100, 15, column="standard_score", noun="standard score", minimum=40, maximum=160
)
T_SCALE = ReportingScale(50, 10, column="t_score", noun="T score", minimum=10, maximum=90)
SCALED_SCALE = ReportingScale(
    10, 3, column="scaled_score", noun="scaled score", minimum=1, maximum=19, is_bounded=True
)
STANINE_SCALE = ReportingScale(
    5, 2, column="stanine", noun="stanine", minimum=1, maximum=9, is_bounded=True
)
REPORTING_SCALES = {
    "standard": STANDARD_SCALE,
    "t": T_SCALE,
    "scaled": SCALED_SCALE,
    "stanine": STANINE_SCALE,
}

SCORE_LABELS = {
    130: "exceptionally high",
    120: "above average",
    110: "high average",
    90: "average",
    80: "low average",
    70: "below average",
    0: "exceptionally low",
}
"""The labels of Guilmette et al. (2020), by the lowest whole standard score of each."""


def get_score_label(z: float) -> str:
    """Return the label of the standard score of `z`, rounded as a report prints it."""
    level = STANDARD_SCALE.to_level(np.asarray(z))
    return next(label for minimum, label in SCORE_LABELS.items() if level >= minimum)


def format_label_range(label: str) -> str:
    """Format the whole standard scores that have `label`, as "70 to 79" or "under 70"."""
    minimums = list(SCORE_LABELS)
    index = list(SCORE_LABELS.values()).index(label)
    if index == 0:
        return f"{minimums[0]} and over"
    if index == len(minimums) - 1:
        return f"under {minimums[-2]}"
    return f"{minimums[index]} to {minimums[index - 1] - 1}"


def to_percentile(z: Floats) -> Floats:
    """Return 100 Φ(z), kept below 100 where a float would round to it."""
    return np.minimum(100 * ndtr(z), np.nextafter(100, 0))
