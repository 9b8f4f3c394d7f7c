import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from faceperc.base.arrays import BLANK
from faceperc.base.errors import InputError
from faceperc.factor.efa import fit_efa


def fit_with_seed(responses, max_factors=4, **keywords):
    return fit_efa(responses, np.random.default_rng(0), max_factors=max_factors, **keywords)


def test_fit_efa_recovers_simulated_bifactor_loadings(simulate_responses, bifactor_loadings):
    solution = fit_with_seed(simulate_responses(bifactor_loadings, 2000))
    assert (solution.factor_count, solution.is_bifactor) == (3, True)
    assert (np.abs(solution.loadings - bifactor_loadings) < 4 * solution.loading_se + 0.03).all()


def test_fit_efa_recovers_two_simulated_independent_factors(simulate_responses):
    loadings = np.kron(np.diag([0.8, 0.6]), np.ones((6, 1)))
    solution = fit_with_seed(simulate_responses(loadings, 1500))
    assert (solution.factor_count, solution.parallel_factor_count) == (2, 2)
    assert not solution.is_bifactor
    assert solution.loadings == pytest.approx(loadings, abs=0.12)


def test_fit_efa_drops_rare_items_that_mimic_second_factor(simulate_responses):
    thresholds = np.r_[np.full(12, -2.4), np.linspace(-1, 1, 18)]
    responses = simulate_responses(np.full((30, 1), 0.55), 250, thresholds=thresholds)
    solution = fit_with_seed(responses)
    assert solution.factor_count == 1
    assert solution.retained_items[12:].all()
    assert not fit_with_seed(responses, keep_rare=True).one_factor_indices.is_acceptable


def test_fit_efa_flags_heywood_case(simulate_responses):
    responses = simulate_responses(np.full((6, 1), 0.4), 400, thresholds=np.zeros(6))
    responses[:, 0] = responses[:, 1:].sum(axis=1) > 2
    assert fit_with_seed(responses).models[0].heywood_items.tolist() == [True] + [False] * 5


def test_fit_efa_fits_only_models_with_degrees_of_freedom(simulate_responses):
    responses = simulate_responses(np.full((5, 1), 0.6), 300)
    assert [model.indices.df for model in fit_with_seed(responses).models] == [5, 1]


def test_fit_efa_excludes_inestimable_pairs_from_degrees_of_freedom(simulate_responses):
    responses = simulate_responses(np.full((8, 1), 0.6), 4000)
    responses[:2000, :2] = responses[2000:, 2:4] = BLANK
    solution = fit_with_seed(responses, max_factors=1)
    assert solution.one_factor_indices.df == 20 - 4
    assert np.isnan(solution.correlations[0, 2])
    assert solution.loadings == pytest.approx(0.6, abs=0.08)


@pytest.mark.parametrize(
    ("item_count", "factors", "code", "message"),
    [
        (5, 3, "insufficient-data", "2 at most"),
        (3, None, "insufficient-data", "needs 4 items"),
        (201, None, "limit-exceeded", "up to 200 items"),
    ],
)
def test_fit_efa_rejects_unsuitable_item_count(
    item_count, factors, code, message, simulate_responses
):
    responses = simulate_responses(np.full((item_count, 1), 0.6), 300)
    with pytest.raises(InputError, match=message) as raised:
        fit_with_seed(responses, factors=factors)
    assert raised.value.code == code


@pytest.mark.parametrize("constant", [0, 1, BLANK])
def test_fit_efa_rejects_too_few_varying_items(constant, simulate_responses):
    responses = simulate_responses(np.full((6, 1), 0.6), 300)
    responses[:, :3] = constant
    with pytest.raises(InputError, match=r"needs 4 items .* there are 3"):
        fit_with_seed(responses)


def test_fit_efa_rejects_forms_without_overlap(simulate_responses):
    responses = simulate_responses(np.full((8, 1), 0.6), 400)
    responses[:200, :4] = responses[200:, 4:] = BLANK
    with pytest.raises(InputError, match="never answered by the same people"):
        fit_with_seed(responses)


def test_fit_efa_rejects_item_with_one_estimable_pair(simulate_responses):
    responses = simulate_responses(np.full((8, 1), 0.6), 400)
    responses[:200, 0] = responses[200:, 2:] = BLANK
    with pytest.raises(InputError, match="never answered by the same people"):
        fit_with_seed(responses)


@pytest.mark.parametrize("value", [21, -2])
@pytest.mark.parametrize("rows", [0, slice(None)], ids=["one cell", "constant item"])
def test_fit_efa_rejects_invalid_category_code(value, rows, simulate_responses):
    responses = simulate_responses(np.full((6, 1), 0.6), 100)
    responses[rows, 0] = value
    with pytest.raises(InputError, match=f"responses must be from 0 to 20, .* got {value}"):
        fit_with_seed(responses)


@st.composite
def draw_valid_responses(draw):
    """Draw 10 to 30 rows, two of which are complementary, so that every pair is estimable."""
    shape = draw(st.tuples(st.integers(10, 30), st.integers(4, 8)))
    responses = draw(arrays(np.int8, shape, elements=st.integers(BLANK, 1)))
    responses[0] = draw(arrays(np.int8, shape[1], elements=st.integers(0, 1)))
    responses[1] = 1 - responses[0]
    return responses


@settings(max_examples=25)
@given(draw_valid_responses())
def test_fit_efa_returns_finite_estimates_for_small_tables(responses):
    solution = fit_with_seed(responses, keep_rare=True)
    assert np.isfinite([model.indices.chi_square for model in solution.models]).all()
    assert np.isfinite(solution.loadings).all()
