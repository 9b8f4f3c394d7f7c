"""The normal family."""

from typing import override

import numpy as np

from faceperc.base.arrays import Floats
from faceperc.norms.families.interface import LOG_SQRT_2PI, ScoreFamily


class Normal(ScoreFamily):
    """The family of Wang et al. (2020). Parameters: the mean, and the log of the SD."""

    name = "normal"
    description = "normal scores"
    spread_name = "SD"
    shape_caption = "The SD of scores about the curve, in {units}."
    is_paper_family = True

    @override
    def compute_z(self, eta: Floats, scores: Floats) -> Floats:
        z: Floats = (scores - eta[0]) * np.exp(-eta[1])
        return z

    @override
    def compute_quantile(self, eta: Floats, z: Floats) -> Floats:
        scores: Floats = eta[0] + np.exp(eta[1]) * z
        return scores

    @override
    def compute_log_density(self, eta: Floats, scores: Floats) -> Floats:
        log_density: Floats = -0.5 * self.compute_z(eta, scores) ** 2 - eta[1] - LOG_SQRT_2PI
        return log_density
