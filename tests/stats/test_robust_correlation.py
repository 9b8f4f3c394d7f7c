import numpy as np
import pytest
from scipy import stats

from faceperc.stats.robust_correlation import sample_correlation


def test_sample_correlation_matches_fisher_interval_and_resists_outlier():
    generator = np.random.default_rng(0)
    first, second = generator.multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]], 400).T
    reference = stats.pearsonr(first, second)
    limits = np.quantile(sample_correlation(first, second, generator), [0.025, 0.975])
    assert limits == pytest.approx(reference.confidence_interval(), abs=0.015)
    first[0], second[0] = 12, -12
    draws = sample_correlation(first, second, generator)
    assert draws.mean() == pytest.approx(reference.statistic, abs=0.04)
