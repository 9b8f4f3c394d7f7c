from dataclasses import replace

import numpy as np
from numpy.testing import assert_allclose
from scipy.stats import binom

from faceperc.instruments.definitions.cfmt import CFMT
from faceperc.irt.scoring.lord_wingersky import (
    compute_total_likelihoods,
    compute_total_percentiles,
    score_totals,
)

MODEL = CFMT.model.parameters
TOTALS = np.array([24.0, 36, 42, 54, 66, 72])


def test_score_totals_matches_worked_totals():
    scores = score_totals(MODEL, TOTALS)
    assert_allclose(scores.theta, [-2.970, -1.731, -1.159, -0.088, 1.133, 2.428], atol=0.0005)
    assert_allclose(scores.se, [0.472, 0.418, 0.376, 0.284, 0.322, 0.519], atol=0.0005)
    percentiles = [0.03, 2.93, 11.29, 47.04, 87.76, 99.72]
    assert_allclose(compute_total_percentiles(MODEL, TOTALS), percentiles, atol=0.005)


def test_compute_total_likelihoods_matches_binomial_for_equal_items():
    assert_allclose(
        compute_total_likelihoods(np.full((1, 9), 0.3))[0], binom.pmf(range(10), 9, 0.3)
    )


def test_score_totals_counts_items_without_parameters():
    extended_model = replace(MODEL, always_correct=("x", "y"), always_incorrect=("z",))
    assert_allclose(
        score_totals(extended_model, TOTALS + 2).theta, score_totals(MODEL, TOTALS).theta
    )
    assert np.isfinite(score_totals(extended_model, np.array([0.0, 75])).theta).all()


def test_score_totals_is_nan_for_missing_total():
    totals = np.array([np.nan, 50])
    assert np.isnan(score_totals(MODEL, totals, [0.0]).probability_below[:, 0]).tolist() == [
        True,
        False,
    ]
    assert np.isnan(compute_total_percentiles(MODEL, totals)).tolist() == [True, False]
