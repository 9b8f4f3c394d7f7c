"""The single-case t test, against the README of R's singcar, scipy and simulation."""

import numpy as np
import pytest
from scipy import stats

from faceperc.stats.crawford_howell import compare_with_controls, compare_with_summary


def test_compare_with_summary_matches_singcar():
    test = compare_with_summary(np.array([-1.754857]), 0, 1, 28)
    assert [test.t[0], test.compute_p_value()[0]] == pytest.approx([-1.7243, 0.04804], abs=5e-5)
    # singcar searches for the noncentralities in steps of 0.01, and 0.95% is rounded by as much.
    noncentralities = np.sqrt(28) * stats.norm.ppf(np.ravel(test.compute_proportion_interval()))
    expected = np.sqrt(28) * stats.norm.ppf([0.0095, 0.1247])
    assert np.abs(noncentralities - expected).max() < 0.02
    probabilities = stats.nct.cdf(-1.754857 * np.sqrt(28), 27, noncentralities)
    assert probabilities == pytest.approx([0.975, 0.025])


@pytest.mark.parametrize(("is_lower_tail", "alternative"), [(True, "less"), (False, "greater")])
def test_compute_critical_scores_gives_p_of_0_05_in_scipy_t_test(is_lower_tail, alternative):
    controls = np.array([41.0, 38, 45, 47, 36, 43, 40, 44])
    test = compare_with_controls(np.array([30.0]), np.empty((1, 0)), controls, np.empty((8, 0)))
    scores = test.compute_critical_scores(is_lower_tail=is_lower_tail)
    assert stats.ttest_ind(scores, controls, alternative=alternative).pvalue == pytest.approx(0.05)


def test_compute_proportion_interval_covers_simulated_proportion_with_covariate():
    generator, run_count, covered_count = np.random.default_rng(0), 1500, 0
    # At age 25 the mean is 2.5, so a score of 1.5 has z = −1.
    case_scores, case_ages, true_proportion = np.array([1.5]), np.array([[25.0]]), 0.158655
    for _ in range(run_count):
        ages = generator.uniform(20, 60, (10, 1))
        test = compare_with_controls(
            case_scores, case_ages, generator.normal(ages[:, 0] / 10), ages
        )
        lower, upper = test.compute_proportion_interval()
        covered_count += lower[0] < true_proportion < upper[0]
    assert 0.935 < covered_count / run_count < 0.965
