"""Student's t with 4 degrees of freedom, for the robust fit that screens a sample."""

from typing import override

import numpy as np
from scipy.special import ndtr, ndtri, stdtrit

from faceperc.base.arrays import Floats
from faceperc.norms.families.interface import ScoreFamily

# The maximum likelihood scale of this t on normal scores, in their SDs.
SCALE_PER_SD = 0.83


class StudentT4(ScoreFamily):
    """score = m + `SCALE_PER_SD` σ t₄, so that σ estimates the SD of normal scores.

    An outlier has a bounded influence on m and σ. The family is not in `SCORE_FAMILIES`.
    """

    name = "t4"
    description = "scores with heavy tails (Student's t)"

    @override
    def compute_z(self, eta: Floats, scores: Floats) -> Floats:
        t = _compute_t(eta, scores)
        # With u = |t| / √(4 + t²), the tail is (1 − u)² (2 + u) / 4. This 1 − u does not cancel.
        root = np.sqrt(4 + t * t)
        complement = 4 / (root * (root + np.abs(t)))
        z: Floats = np.copysign(ndtri(complement * complement * (3 - complement) / 4), t)
        return z

    @override
    def compute_quantile(self, eta: Floats, z: Floats) -> Floats:
        scores: Floats = eta[0] + SCALE_PER_SD * np.exp(eta[1]) * stdtrit(4, ndtr(z))
        return scores

    @override
    def compute_log_density(self, eta: Floats, scores: Floats) -> Floats:
        t = _compute_t(eta, scores)
        log_density: Floats = np.log(0.375 / SCALE_PER_SD) - eta[1] - 2.5 * np.log1p(t * t / 4)
        return log_density


def _compute_t(eta: Floats, scores: Floats) -> Floats:
    t: Floats = (scores - eta[0]) * np.exp(-eta[1]) / SCALE_PER_SD
    return t
