"""Information criteria and the likelihood ratio test, for models fitted by maximum likelihood."""

import numpy as np
from scipy.special import chdtrc


def compute_aic(log_likelihood: float, parameter_count: int) -> float:
    """Return Akaike's (1974) criterion, −2 log L + 2 k."""
    return 2 * parameter_count - 2 * log_likelihood


def compute_bic(log_likelihood: float, parameter_count: int, sample_size: int) -> float:
    """Return Schwarz's (1978) criterion, −2 log L + k log n."""
    return float(parameter_count * np.log(sample_size) - 2 * log_likelihood)


def compute_likelihood_ratio_test(log_likelihood_gain: float, df: int) -> tuple[float, float]:
    """Return χ² and its p value. A negative gain is rounding error, and counts as 0."""
    statistic = max(2 * log_likelihood_gain, 0.0)
    return statistic, float(chdtrc(df, statistic))
