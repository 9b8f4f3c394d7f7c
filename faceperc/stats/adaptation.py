"""A shift and a scale that move norms to a lab's own level, estimated from its controls.

A control's deviate on the norms is z ~ N(shift, (scale × reference SD)²), with the priors

    shift ~ N(0, 0.5²)        log scale ~ N(0, 0.25²)

Given the scale, the shift's posterior is normal, so the posterior is a mixture over a grid of
scales. A person's local deviate is Φ⁻¹ of the posterior predictive distribution function at z.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr, logsumexp, ndtr, ndtri, ndtri_exp

from faceperc.base.arrays import Floats, Mask
from faceperc.stats.significance import SIGNIFICANCE_LEVEL

# Saved models are scored with these priors, so a change needs a new field in the file.
SHIFT_PRIOR_SD, LOG_SCALE_PRIOR_SD = 0.5, 0.25
# Fewer controls say little beyond the priors, and their mean would be close to one person's value.
MIN_CONTROL_COUNT = 5
# The probability that screening excludes anyone from a lab like the norms' sample. A higher one
# narrows a wide lab's scale by excluding its ordinary extremes.
SCREENING_LEVEL = 0.025
# No control is excluded with a larger two-sided p, however few the controls are.
MAX_OUTLIER_P = 0.001
# Screening considers this proportion of the controls, and no more than this many of them.
MAX_OUTLIER_PROPORTION, MAX_OUTLIER_COUNT = 0.2, 50

_COARSE_LOG_SCALES = np.linspace(-5, 5, 1001)
# The grid of log scales, in approximate posterior SDs from the mode. The upper tail is the longer.
_GRID_OFFSETS = np.linspace(-8, 16, 97)
# The conversion is tabulated at these distances from the shift, in the lab's SDs.
_KNOT_DISTANCES = np.sinh(np.linspace(-1, 1, 401) * np.arcsinh(60))
_TAIL_PROBABILITIES = np.array([SIGNIFICANCE_LEVEL / 2, 1 - SIGNIFICANCE_LEVEL / 2])
_BISECTION_COUNT, _EM_ITERATION_COUNT = 40, 50
# A narrower range of deviates is taken as an exact value.
_MIN_RANGE_WIDTH = 1e-4


class Estimate(NamedTuple):
    """A posterior mean and its 95% equal-tailed interval."""

    value: float
    lower: float
    upper: float


class _Mixture(NamedTuple):
    """At each of the lab's possible `sds`: its log weight, and the shift's mean and SD."""

    log_weights: Floats
    sds: Floats
    shift_means: Floats
    shift_sds: Floats


@dataclass(frozen=True)
class Adaptation:
    """The sufficient statistics of the controls' deviates, which determine the posterior.

    Attributes
    ----------
    control_count, mean, sd
        The number of controls, and the mean and the SD of their deviates on the norms.
    reference_sd
        The SD of those deviates in the norms' own population. An EAP estimate's is under 1.
    """

    control_count: int
    mean: float
    sd: float
    reference_sd: float = 1.0

    @classmethod
    def from_deviates(cls, z: Floats, reference_sd: float = 1.0) -> Adaptation:
        """Summarise the controls' deviates `z`."""
        return cls(len(z), float(z.mean()), float(z.std(ddof=1)), reference_sd)

    @classmethod
    def from_ranges(cls, lower: Floats, upper: Floats, reference_sd: float = 1.0) -> Adaptation:
        """Summarise deviates that are known only to lie from `lower` to `upper`.

        A whole score spans a range, and one at a ceiling an unbounded one. Its midpoint would
        understate the SD, so each range contributes its expected moments, by EM.
        """
        is_range = upper - lower > _MIN_RANGE_WIDTH
        z, variances = lower.clip(-3, 3), np.zeros(len(lower))
        z[~is_range] = (lower[~is_range] + upper[~is_range]) / 2
        adaptation = cls.from_deviates(z, reference_sd)
        for _ in range(_EM_ITERATION_COUNT * bool(is_range.any())):
            z[is_range], variances[is_range] = _compute_truncated_moments(
                *adaptation._compute_centre(), lower[is_range], upper[is_range]
            )
            sd = np.sqrt(z.var(ddof=1) + variances.sum() / (len(z) - 1))
            adaptation = cls(len(z), float(z.mean()), float(sd), reference_sd)
        return adaptation

    @property
    def shift(self) -> Estimate:
        """The lab's mean deviate on the norms."""
        log_weights, _, means, sds = self._mixture
        lower, upper = _compute_mixture_limits(log_weights, means, sds)
        return Estimate(self._compute_centre()[0], float(lower), float(upper))

    @property
    def scale(self) -> Estimate:
        """The lab's SD over that of the norms."""
        weights, scales = np.exp(self._mixture.log_weights), self._mixture.sds / self.reference_sd
        lower, upper = np.interp(_TAIL_PROBABILITIES, weights.cumsum() - weights / 2, scales)
        return Estimate(float(weights @ scales), float(lower), float(upper))

    def to_local(self, z: Floats) -> Floats:
        """Convert deviates on the norms to deviates among the lab's typical people."""
        return np.asarray(np.interp(z, self._knots, self._local_knots))

    def to_reference(self, local_z: Floats) -> Floats:
        """Convert deviates among the lab's typical people to deviates on the norms."""
        return np.asarray(np.interp(local_z, self._local_knots, self._knots))

    def to_local_with_limits(self, z_and_limits: Floats) -> Floats:
        """Convert (3, ...) deviates, lower limits and upper limits, and widen the limits.

        The uncertainty of the shift and the scale is added in quadrature to that of the norms.
        """
        local = self.to_local(z_and_limits)
        for index, sign in ((1, -1), (2, 1)):
            limit = np.interp(z_and_limits[0], self._knots, self._limit_knots[index - 1])
            margin = np.maximum(sign * (limit - local[0]), 0)
            local[index] = local[0] + sign * np.hypot(local[index] - local[0], margin)
        return local

    def compute_predictive_z(self, z: Floats) -> Floats:
        """Compute `to_local` exactly, at a cost that suits few values."""
        log_weights, sds, means, shift_sds = self._mixture
        signs = np.where(z > self._compute_centre()[0], -1.0, 1.0)
        distances = signs[:, None] * (z[:, None] - means) / np.hypot(sds, shift_sds)
        return np.asarray(signs * ndtri_exp(logsumexp(log_weights + log_ndtr(distances), axis=1)))

    def _compute_centre(self) -> tuple[float, float]:
        """Return the posterior means of the shift and of the lab's SD."""
        weights = np.exp(self._mixture.log_weights)
        return float(weights @ self._mixture.shift_means), float(weights @ self._mixture.sds)

    @cached_property
    def _knots(self) -> Floats:
        shift, sd = self._compute_centre()
        return shift + sd * _KNOT_DISTANCES

    @cached_property
    def _local_knots(self) -> Floats:
        return self.compute_predictive_z(self._knots)

    @cached_property
    def _limit_knots(self) -> Floats:
        """(2, knots): the 95% limits of (z − shift) / SD."""
        log_weights, sds, means, shift_sds = self._mixture
        deviates = (self._knots[:, None] - means) / sds
        return _compute_mixture_limits(log_weights, deviates, shift_sds / sds)

    @cached_property
    def _mixture(self) -> _Mixture:
        count = self.control_count
        mode = _COARSE_LOG_SCALES[self._compute_log_posterior(_COARSE_LOG_SCALES).argmax()]
        # The floor keeps the grid wider than the error of the coarse mode.
        step = max(1 / np.sqrt(2 * (count - 1) + LOG_SCALE_PRIOR_SD**-2), 0.002)
        log_scales = mode + step * _GRID_OFFSETS
        log_weights = self._compute_log_posterior(log_scales)
        sds = self.reference_sd * np.exp(log_scales)
        shift_variances = 1 / (count / sds**2 + SHIFT_PRIOR_SD**-2)
        shift_means = shift_variances * count * self.mean / sds**2
        log_weights -= np.logaddexp.reduce(log_weights)
        return _Mixture(log_weights, sds, shift_means, np.sqrt(shift_variances))

    def _compute_log_posterior(self, log_scales: Floats) -> Floats:
        """Return the log posterior of `log_scales` up to a constant, integrated over the shift."""
        variances, df = (self.reference_sd * np.exp(log_scales)) ** 2, self.control_count - 1
        mean_variances = SHIFT_PRIOR_SD**2 + variances / self.control_count
        deviance = df * (np.log(variances) + self.sd**2 / variances)
        deviance += np.log(mean_variances) + self.mean**2 / mean_variances
        return np.asarray(-(deviance + (log_scales / LOG_SCALE_PRIOR_SD) ** 2) / 2)


def find_outlying_controls(z: Floats, reference_sd: float = 1.0) -> Mask:
    """Flag the outliers among the controls' deviates `z`, in either tail.

    The most extreme controls are removed one by one, and each is compared with the posterior
    predictive distribution of those that remain, with Bonferroni's correction. All are flagged up
    to the last that differs, so that two outliers cannot mask each other (Rosner, 1983).
    """
    max_count = min(int(MAX_OUTLIER_PROPORTION * len(z)), len(z) - MIN_CONTROL_COUNT)
    order = np.argsort(-np.abs(z - np.median(z)), kind="stable")
    is_outlier = np.zeros(len(z), dtype=bool)
    for index in range(min(max_count, MAX_OUTLIER_COUNT)):
        others = Adaptation.from_deviates(z[order[index + 1 :]], reference_sd)
        local_z = others.compute_predictive_z(z[order[index : index + 1]])[0]
        if abs(local_z) > -ndtri(min(SCREENING_LEVEL / len(z), MAX_OUTLIER_P) / 2):
            is_outlier[order[: index + 1]] = True
    return is_outlier


def _compute_mixture_limits(log_weights: Floats, means: Floats, sds: Floats) -> Floats:
    """Return the (2, ...) 95% limits of mixtures of normals, whose last axis is the component."""
    probabilities = _TAIL_PROBABILITIES.reshape(2, *[1] * (means.ndim - 1))
    lower, upper = (means - 3 * sds).min(axis=-1), (means + 3 * sds).max(axis=-1)
    for _ in range(_BISECTION_COUNT):
        middle = (lower + upper) / 2
        is_below = ndtr((middle[..., None] - means) / sds) @ np.exp(log_weights) < probabilities
        lower, upper = np.where(is_below, middle, lower), np.where(is_below, upper, middle)
    return np.asarray((lower + upper) / 2)


def _compute_truncated_moments(
    mean: float, sd: float, lower: Floats, upper: Floats
) -> tuple[Floats, Floats]:
    """Return the means and variances of N(`mean`, `sd`²) truncated to `lower` to `upper`."""
    limits = ((np.stack([lower, upper]) - mean) / sd).clip(-40, 40)
    # A range above the mean is reflected to the lower tail, where its mass keeps its precision.
    signs = np.where(limits.sum(axis=0) > 0, -1.0, 1.0)
    limits = np.sort(signs * limits, axis=0)
    log_lower, log_upper = log_ndtr(limits)
    log_masses = log_upper + np.log1p(-np.exp(np.minimum(log_lower - log_upper, -1e-12)))
    densities = np.exp(-(limits**2) / 2 - log_masses) / np.sqrt(2 * np.pi)
    means = densities[0] - densities[1]
    variances = 1 + limits[0] * densities[0] - limits[1] * densities[1] - means**2
    return mean + sd * signs * means, sd**2 * np.maximum(variances, 0)
