"""The beta-binomial family."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self, override

import numpy as np
from scipy.special import expit, gammaln, logit, ndtri

from faceperc.base.arrays import Floats
from faceperc.norms.families.interface import MAX_ABS_Z, ScoreFamily, ScoreMapping
from faceperc.norms.transforms import LogitTransform, ScoreTransform

if TYPE_CHECKING:
    from faceperc.norms.model import ScoreScale
    from faceperc.norms.sample import NormSample

# The distribution function is a sum over every possible score.
MAX_TRIALS = 1000
# In steps: admits percentages of a total that were rounded.
_COUNT_TOLERANCE = 0.05
# Beyond α + β = 1e5 the family is the binomial, and differences of log-gammas lose precision.
_MIN_INVERSE_CONCENTRATION = 1e-5


@dataclass(frozen=True)
class BetaBinomial(ScoreFamily):
    """Successes in `trial_count` trials, when people differ in their probability of success.

    Parameters: the logit of the mean probability, and −½ log(α + β), which rises with the spread.
    z is exact at the edges between scores (k + ½) and linear between them, so centiles are smooth.
    `adapt_to_scale` sets `trial_count`.
    """

    name = "beta-binomial"
    description = "beta-binomial scores"
    spread_name = "dispersion"
    shape_caption = (
        "The dispersion is how much people differ beyond the luck of the items: 1 / √(α + β)."
    )
    requirement = f"is for points counted from 0 to a maximum, in up to {MAX_TRIALS:,} steps"
    requires_maximum = True
    is_discrete = True
    is_location_scale = False

    trial_count: int = 0

    @override
    def compute_z(self, eta: Floats, scores: Floats) -> Floats:
        """Return z for `eta` of (2, rows, 1) and `scores` of (rows, scores) or (1, scores)."""
        tails = self._compute_tails(eta)
        position = np.clip(scores - 0.5, 0, self.trial_count - 1)
        lower_z, upper_z = (
            _to_z(*(np.take_along_axis(tail, edge.astype(int), axis=1) for tail in tails))
            for edge in (np.floor(position), np.ceil(position))
        )
        return lower_z + (upper_z - lower_z) * (position % 1) + (scores - 0.5 - position)

    @override
    def compute_quantile(self, eta: Floats, z: Floats) -> Floats:
        """Return scores for `eta` of (2, rows, 1) and `z` of (rows, deviates) or (1, deviates)."""
        edge_z = _to_z(*self._compute_tails(eta))
        z = np.broadcast_to(z, (len(edge_z), z.shape[1]))
        edges = np.arange(self.trial_count) + 0.5
        scores = [np.interp(row_z, nodes, edges) for row_z, nodes in zip(z, edge_z, strict=True)]
        return np.asarray(scores + z - np.clip(z, edge_z[:, :1], edge_z[:, -1:]))

    @override
    def compute_log_density(self, eta: Floats, scores: Floats) -> Floats:
        alpha, beta = _compute_beta_shapes(eta)
        failures = self.trial_count - scores
        log_binomial = gammaln(self.trial_count + 1) - gammaln(scores + 1) - gammaln(failures + 1)
        log_density: Floats = (
            log_binomial
            + _compute_log_rising_factorial(alpha, scores)
            + _compute_log_rising_factorial(beta, failures)
            - _compute_log_rising_factorial(alpha + beta, self.trial_count)
        )
        return log_density

    @override
    def is_suitable(self, sample: NormSample) -> bool:
        scale = sample.scale
        if not (scale.step and scale.minimum == 0 and np.isfinite(scale.maximum)):
            return False
        counts = np.array([sample.raw_scores.min(), scale.maximum]) / scale.step
        is_integral = np.abs(counts - counts.round()).max() < _COUNT_TOLERANCE
        return bool(is_integral and 0.5 < counts[1] < MAX_TRIALS + 0.5)

    @override
    def adapt_to_scale(self, scale: ScoreScale) -> Self:
        return replace(self, trial_count=round(scale.maximum / scale.step))

    @override
    def compute_standardization(self, scores: Floats, scale: ScoreScale) -> tuple[float, float]:
        return 0.0, scale.maximum / self.trial_count

    @override
    def to_location_scale(self, scores: Floats) -> Floats:
        return logit((scores + 0.5) / (self.trial_count + 1))

    @override
    def compute_initial_spread(self, residual_sd: float) -> float:
        # A probability near ½ has an SD of 2 / √(α + β) in logits.
        return float(np.log(residual_sd / 2))

    @override
    def compute_mean(self, eta: Floats, mapping: ScoreMapping) -> Floats:
        return np.asarray(mapping.scale.maximum * expit(eta[0, :, 0]))

    @override
    def compute_average_centre(self, locations: Floats, mapping: ScoreMapping) -> Floats:
        return np.asarray(mapping.scale.maximum * expit(locations).mean(axis=0))

    @override
    def get_coefficient_units(self, transform: ScoreTransform) -> str:
        return LogitTransform.coefficient_units

    def _compute_tails(self, eta: Floats) -> tuple[Floats, Floats]:
        """Return the (rows, trials) probabilities below and above each edge, summed inwards."""
        alpha, beta = _compute_beta_shapes(eta)
        successes, trial_count = np.arange(self.trial_count), self.trial_count
        mass_ratios = (
            (successes + alpha)
            / (trial_count - 1 - successes + beta)
            * ((trial_count - successes) / (successes + 1))
        )
        log_mass = np.pad(np.log(mass_ratios).cumsum(axis=1), ((0, 0), (1, 0)))
        mass = np.exp(log_mass - log_mass.max(axis=1, keepdims=True))
        mass /= mass.sum(axis=1, keepdims=True)
        return mass.cumsum(axis=1)[:, :-1], mass[:, ::-1].cumsum(axis=1)[:, -2::-1]


def _compute_beta_shapes(eta: Floats) -> tuple[Floats, Floats]:
    """Return α and β."""
    concentration = 1 / (np.exp(2 * eta[1], dtype=float) + _MIN_INVERSE_CONCENTRATION)
    return concentration * expit(eta[0]), concentration * expit(-eta[0])


def _to_z(lower_tail: Floats, upper_tail: Floats) -> Floats:
    """Convert complementary probabilities to z through the smaller, which is the more precise."""
    abs_z = np.minimum(-ndtri(np.minimum(lower_tail, upper_tail)), MAX_ABS_Z)
    return np.where(lower_tail < upper_tail, -abs_z, abs_z)


def _compute_log_rising_factorial(base: Floats, factor_count: Floats | int) -> Floats:
    return gammaln(base + factor_count) - gammaln(base)
