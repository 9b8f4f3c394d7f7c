"""A test-only score family: all that a new family has to supply."""

import numpy as np
from scipy.special import log_expit, log_ndtr, ndtri_exp

from faceperc.norms.families.interface import ScoreFamily


class Logistic(ScoreFamily):
    """The logistic distribution. Parameters: the mean, and the log of the scale."""

    name = "logistic"
    description = "logistic scores"
    spread_name = "scale"

    def compute_z(self, eta, scores):
        deviations = (scores - eta[0]) * np.exp(-eta[1])
        return -np.sign(deviations) * ndtri_exp(log_expit(-np.abs(deviations)))

    def compute_quantile(self, eta, z):
        return eta[0] + np.exp(eta[1]) * (log_ndtr(z) - log_ndtr(-z))

    def compute_log_density(self, eta, scores):
        deviations = (scores - eta[0]) * np.exp(-eta[1])
        return log_expit(deviations) + log_expit(-deviations) - eta[1]
