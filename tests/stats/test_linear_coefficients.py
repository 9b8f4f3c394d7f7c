import numpy as np
import pytest

from faceperc.stats.linear_coefficients import regress_standardized_outcome


def test_regress_standardized_outcome_matches_welch_closed_form_for_equal_groups():
    is_second = np.arange(40) % 2 == 1
    outcome = np.random.default_rng(0).normal(is_second, 1 + 2 * is_second)
    z_scores = (outcome - outcome.mean()) / outcome.std(ddof=1)
    first, second = z_scores[~is_second], z_scores[is_second]
    coefficients = regress_standardized_outcome(is_second[:, np.newaxis] * 1.0, outcome)
    intervals = coefficients.estimate_contrasts(np.eye(1))
    assert intervals.estimate == pytest.approx(second.mean() - first.mean())
    assert intervals.se == pytest.approx(np.sqrt((first.var(ddof=1) + second.var(ddof=1)) / 20))
    assert intervals.upper - intervals.lower == pytest.approx(2 * 1.959964 * intervals.se)


@pytest.mark.parametrize("outcome", [[1, 1, 1, 1], [1, 2, np.nan, np.nan]])
def test_regress_standardized_outcome_is_nan_without_variance_or_df(outcome):
    coefficients = regress_standardized_outcome(np.arange(4.0)[:, np.newaxis], np.array(outcome))
    assert np.isnan(coefficients.estimates).all()
