import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose

from faceperc.instruments.definitions.cfmt import CFMT
from faceperc.irt.model import ItemModel
from faceperc.irt.scoring.eap import score_responses

MODEL = CFMT.model.parameters
PATTERNS = arrays(np.int8, (3, 72), elements=st.integers(-1, 1))


@pytest.mark.parametrize(
    ("pattern", "theta", "se"),
    [
        ([1] * 72, 2.428, 0.519),
        ([1] * 48 + [0] * 24, -0.401, 0.272),
        ([1] * 48 + [-1] * 24, 1.858, 0.570),
        ([1, 0] * 36, -2.855, 0.365),
        ([0] * 72, -4.760, 0.451),
    ],
)
def test_score_responses_matches_worked_scores(pattern, theta, se):
    scores = score_responses(MODEL, np.array([pattern], dtype=np.int8))
    assert_allclose([scores.theta[0], scores.se[0]], [theta, se], atol=0.0005)


@pytest.mark.parametrize("item_count", [1, 5, 72, 500])
def test_score_responses_matches_grid_of_16001_points(item_count):
    generator = np.random.default_rng(item_count)
    a, b = generator.uniform(0.7, 3, item_count), generator.normal(size=item_count)
    model = ItemModel(tuple(map(str, range(item_count))), a, b, np.full(item_count, 0.2))
    responses = model.simulate_responses(np.linspace(-3, 3, 25), generator)
    grid = np.linspace(-8, 8, 16001)
    correct = model.compute_probabilities(grid)
    log_posterior = (
        responses @ np.log(correct).T + (1 - responses) @ np.log1p(-correct).T - grid**2 / 2
    )
    posterior = np.exp(log_posterior - log_posterior.max(axis=1, keepdims=True))
    posterior /= posterior.sum(axis=1, keepdims=True)
    cdf = posterior.cumsum(axis=1) - posterior / 2

    scores = score_responses(model, responses, cutoffs=[-1.5])
    assert_allclose(scores.theta, posterior @ grid, atol=1e-4)
    assert_allclose(scores.se**2, posterior @ grid**2 - (posterior @ grid) ** 2, atol=1e-4)
    assert_allclose(scores.lower, grid[(cdf < 0.025).sum(axis=1)], atol=0.01)
    assert_allclose(scores.upper, grid[(cdf < 0.975).sum(axis=1)], atol=0.01)
    assert_allclose(scores.probability_below[:, 0], cdf[:, 6500], atol=0.003)


def test_score_responses_is_nan_for_blank_row():
    scores = score_responses(MODEL, np.full((1, 72), -1, dtype=np.int8), [0.0])
    assert np.isnan(
        [scores.theta, scores.se, scores.lower, scores.upper, scores.probability_below[0]]
    ).all()


@given(PATTERNS)
def test_score_responses_is_independent_of_other_rows(responses):
    all_scores, single_score = (
        score_responses(MODEL, responses),
        score_responses(MODEL, responses[1:2]),
    )
    assert_allclose(all_scores.theta[1], single_score.theta[0], atol=1e-10)


@given(PATTERNS, st.integers(0, 71))
def test_score_responses_is_monotone_in_each_response(responses, item):
    responses[:, item] = 0
    incorrect_theta = score_responses(MODEL, responses).theta
    responses[:, item] = 1
    assert (score_responses(MODEL, responses).theta >= incorrect_theta).all()
