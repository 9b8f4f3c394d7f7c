from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp

from faceperc.base.arrays import BLANK
from faceperc.base.progress import CancelledError
from faceperc.instruments.definitions.cfmt import CFMT
from faceperc.irt.estimation import em, optimizer, response_batches
from faceperc.irt.estimation.em import fit_items, trace_em
from faceperc.irt.families.logistic import ONE_PL, THREE_PL, TWO_PL
from faceperc.irt.model import ItemModel
from faceperc.storage.cache import load_or_compute

TRUE_MODEL = CFMT.model.parameters
DATASET_NAMES = ["lsat7", "ability", "msatb", "verbal"]


@pytest.fixture
def load_dataset(shared, reference):
    """Return a loader of responses, the last column, and the results of R's mirt (items.R)."""

    def read_dataset(name):
        table, mirt = pd.read_csv(shared / "data" / f"{name}.csv"), reference(name)
        table = table.dropna(how="all", subset=mirt["items"])
        return (
            table[mirt["items"]].fillna(BLANK).to_numpy(np.int8),
            table.iloc[:, -1].to_numpy(),
            mirt,
        )

    return read_dataset


def simulate_sample(person_count, seed, model=TRUE_MODEL):
    generator = np.random.default_rng(seed)
    responses = model.simulate_responses(generator.normal(size=person_count), generator)
    return responses[:, responses.min(axis=0) < responses.max(axis=0)]


@pytest.mark.parametrize("name", DATASET_NAMES)
def test_fit_items_matches_mirt_for_2pl(load_dataset, name):
    responses, _, mirt = load_dataset(name)
    fit = fit_items(responses, TWO_PL, priors=False, covariance=True)
    model, errors, expected = (
        fit.to_item_model(mirt["items"]),
        fit.compute_standard_errors(),
        mirt["two_pl"],
    )
    assert fit.converged
    assert fit.log_likelihood == pytest.approx(expected["log_likelihood"], abs=0.005)
    assert model.discrimination == pytest.approx(expected["a"], abs=0.003)
    assert model.difficulty == pytest.approx(expected["b"], abs=0.003)
    assert errors[0] == pytest.approx(expected["a_se"], rel=0.005)
    assert errors[1] == pytest.approx(expected["b_se"], rel=0.005)
    assert np.isnan(errors[2]).all()


@pytest.mark.parametrize("name", DATASET_NAMES)
def test_fit_items_reaches_mirt_log_likelihood_for_3pl_without_se_at_bound(load_dataset, name):
    responses, _, mirt = load_dataset(name)
    fit = fit_items(responses, priors=False, covariance=True)
    errors, is_at_bound = (
        fit.compute_standard_errors(),
        fit.to_item_model(mirt["items"]).guessing == 0,
    )
    assert fit.converged
    assert fit.log_likelihood > mirt["three_pl"]["log_likelihood"] - 0.01
    assert is_at_bound.any()
    assert np.array_equal(np.isnan(errors[2]), is_at_bound)
    assert np.array_equal(np.isnan(errors[0]), fit.has_unbounded_slope)


@pytest.mark.parametrize("name", ["msatb", "verbal"])
def test_fit_items_matches_mirt_for_groups_and_latent_regression(load_dataset, name):
    responses, gender, mirt = load_dataset(name)
    grouped = fit_items(responses, TWO_PL, priors=False, groups=gender)
    assert grouped.means[1] == pytest.approx(mirt["dif_2pl"]["focal_mean"], abs=0.002)
    assert grouped.sds[1] ** 2 == pytest.approx(mirt["dif_2pl"]["focal_variance"], abs=0.002)
    assert grouped.log_likelihood == pytest.approx(mirt["dif_2pl"]["log_likelihood"], abs=0.005)
    regression = fit_items(responses, TWO_PL, priors=False, design=gender[:, np.newaxis] - 0.5)
    expected = mirt["latent_regression_2pl"]
    assert regression.parameters.coefficients[0] == pytest.approx(
        expected["coefficient"], abs=0.002
    )
    assert regression.log_likelihood == pytest.approx(expected["log_likelihood"], abs=0.005)


def test_fit_items_recovers_simulated_common_slope():
    true_model = ItemModel(tuple("abcdefgh"), np.full(8, 1.4), np.linspace(-2, 2, 8), np.zeros(8))
    fit = fit_items(simulate_sample(3000, 1, true_model), ONE_PL, covariance=True)
    model, errors = fit.to_item_model(true_model.names), fit.compute_standard_errors()
    assert fit.constraints.free_parameter_count == 9
    assert np.ptp(model.discrimination) == 0
    assert abs(model.discrimination[0] - 1.4) < 3 * errors[0, 0]
    assert (np.abs(model.difficulty - true_model.difficulty) < 3 * errors[1]).all()


def test_fit_items_recovers_simulated_distant_group():
    generator = np.random.default_rng(2)
    groups = np.repeat([0, 1, 2], 600)
    theta = generator.normal(np.array([0, -3, 0.5])[groups], np.array([1, 1.3, 0.5])[groups])
    fit = fit_items(
        TRUE_MODEL.simulate_responses(theta, generator),
        priors=False,
        groups=groups,
        covariance=True,
    )
    errors = np.sqrt(np.diag(fit.coefficient_covariance))
    assert (np.abs(fit.means[1:] - [-3, 0.5]) < 2 * errors).all()
    assert fit.sds == pytest.approx([1, 1.3, 0.5], rel=0.15)


def test_fit_items_log_likelihood_matches_fine_integral_for_long_test():
    names = tuple(map(str, range(400)))
    true_model = ItemModel(names, np.full(400, 2.0), np.linspace(-1, 1, 400), np.zeros(400))
    responses = simulate_sample(300, 3, true_model)
    fit = fit_items(responses, TWO_PL)
    nodes = np.linspace(-8, 8, 3201)
    log_incorrect, log_correct = fit.to_item_model(names).compute_log_probabilities(nodes)
    joint = responses @ log_correct.T + (1 - responses) @ log_incorrect.T - nodes**2 / 2
    expected = np.sum(logsumexp(joint, axis=1) + np.log(0.005 / np.sqrt(2 * np.pi)))
    assert fit.log_likelihood == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize("seed", range(8))
def test_fit_items_gives_finite_estimates_for_80_people(seed):
    responses = simulate_sample(80, seed)
    responses[:, -18] = 1 - responses[:, -18]
    fit = fit_items(responses, covariance=True)
    slope, intercept, guessing = fit.parameters.items[0].T
    assert fit.converged
    assert np.isfinite(fit.compute_standard_errors()).all()
    assert np.flatnonzero(slope < 0).tolist() == [slope.size - 18]
    assert slope.max() < 5
    assert np.abs(intercept / slope).max() < 8
    assert 0.05 < guessing.min() < guessing.max() < 0.6


def test_fit_items_is_independent_of_batch_size(monkeypatch):
    responses = simulate_sample(300, 5)[:, 30:45]
    responses[::7, 3] = BLANK
    single_batch_fit = fit_items(responses, covariance=True)
    monkeypatch.setattr(response_batches, "MIN_BATCH_SIZE", 64)
    multiple_batch_fit = fit_items(responses, covariance=True)
    assert multiple_batch_fit.parameters.vector == pytest.approx(
        single_batch_fit.parameters.vector, abs=1e-7
    )
    assert multiple_batch_fit.compute_standard_errors() == pytest.approx(
        single_batch_fit.compute_standard_errors(), rel=1e-4
    )


def test_fit_items_is_independent_of_pilot_fit(monkeypatch):
    responses, groups = simulate_sample(1600, 11)[:, 30:45], np.arange(1600) % 2
    direct_fit = fit_items(responses, groups=groups)
    monkeypatch.setattr(em, "MIN_PEOPLE_FOR_PILOT", 1000)
    piloted_fit = fit_items(responses, groups=groups)
    assert piloted_fit.parameters.vector == pytest.approx(direct_fit.parameters.vector, abs=0.01)


def test_fit_items_starts_from_any_logistic_fit():
    responses = simulate_sample(500, 6)[:, 30:50]
    direct_fit, nested_fit = fit_items(responses), fit_items(responses, ONE_PL)
    assert fit_items(responses, start=direct_fit).iteration_count == 0
    assert fit_items(responses, start=nested_fit).log_likelihood == pytest.approx(
        direct_fit.log_likelihood, abs=0.05
    )
    restarted_fit = fit_items(responses, ONE_PL, start=direct_fit)
    assert restarted_fit.parameters.vector == pytest.approx(nested_fit.parameters.vector, abs=0.005)


def test_fit_items_reports_nonconvergence_at_max_iterations(monkeypatch):
    monkeypatch.setattr(optimizer, "MAX_ITERATIONS", 2)
    assert not fit_items(simulate_sample(300, 7)).converged


def test_fit_items_propagates_cancellation():
    def cancel_fit(step, fraction):
        raise CancelledError

    with pytest.raises(CancelledError):
        fit_items(simulate_sample(100, 8), progress=cancel_fit)


def test_trace_em_increases_objective_up_to_fit():
    responses = simulate_sample(400, 9)[:, 40:50]
    states = list(trace_em(responses, TWO_PL, priors=False))
    assert all(
        later.objective > earlier.objective
        for earlier, later in pairwise(states)
        if earlier.nodes is later.nodes
    )
    expected = fit_items(responses, TWO_PL, priors=False).log_likelihood
    assert states[-1].log_likelihood == pytest.approx(expected, abs=0.001)
    assert states[-1].category_counts[0, :, 0].sum(axis=1) == pytest.approx(responses.sum(axis=0))


def test_fit_items_result_round_trips_through_cache():
    responses, groups = simulate_sample(200, 10)[:, 40:50], np.arange(200) % 2
    fit, cached_fit = (
        load_or_compute(fit_items, responses, groups=groups, covariance=True) for _ in range(2)
    )
    assert np.array_equal(cached_fit.compute_standard_errors(1), fit.compute_standard_errors(1))
    assert (cached_fit.constraints.free_parameter_count, cached_fit.converged) == (32, True)
    assert cached_fit.family == THREE_PL
    assert cached_fit.family is not fit.family


def test_compute_standard_errors_requires_covariance():
    with pytest.raises(ValueError, match="covariance=True"):
        fit_items(simulate_sample(100, 8)).compute_standard_errors()


@given(st.integers(0, 10**6), st.sampled_from([ONE_PL, TWO_PL, THREE_PL]))
def test_fit_items_is_invariant_to_row_and_column_order(seed, family):
    generator = np.random.default_rng(seed)
    responses = simulate_sample(120, seed)[:, -12:]
    responses[generator.random(responses.shape) < 0.1] = BLANK
    rows, columns = generator.permutation(120), generator.permutation(12)
    fit, shuffled = fit_items(responses, family), fit_items(responses[rows][:, columns], family)
    assert fit.converged
    assert shuffled.parameters.items == pytest.approx(fit.parameters.items[:, columns], abs=1e-5)
