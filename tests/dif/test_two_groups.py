"""The truth is the simulated DIF, or a full fit with its own observed information."""

import numpy as np
import pytest
from joblib import parallel_config

from faceperc.base.arrays import BLANK
from faceperc.base.progress import CancelledError
from faceperc.dif.lord import compute_lord_test
from faceperc.dif.purification import StopReason
from faceperc.dif.raju import compute_raju_test
from faceperc.dif.refits import MIN_ANCHORS_TO_APPROXIMATE, GroupComparison
from faceperc.dif.two_groups import compare_items, compute_dif_tests
from faceperc.irt.estimation.information import compute_covariance
from faceperc.irt.estimation.optimizer import run_em, run_first_e_step
from faceperc.irt.families.logistic import ONE_PL, THREE_PL, TWO_PL

GROUPS = np.repeat([0, 1], 900)
ALL_ITEMS = np.ones(12, bool)


@pytest.fixture(scope="module")
def responses(simulate_dif):
    generator = np.random.default_rng(1)
    responses = simulate_dif(generator.normal(GROUPS / 2), 0.6 * GROUPS, generator)
    responses[generator.random(responses.shape) < 0.05] = BLANK
    return responses


@pytest.fixture(scope="module")
def comparison(responses):
    return GroupComparison.from_responses(responses, GROUPS)


@pytest.fixture(scope="module")
def serial_refits(comparison):
    return compare_items(comparison, ALL_ITEMS).last_round


@pytest.mark.parametrize(
    ("family", "free_guessing"),
    [(ONE_PL, False), (TWO_PL, False), (THREE_PL, False), (THREE_PL, True)],
)
def test_compare_items_approximation_matches_full_fits(simulate_dif, family, free_guessing):
    generator, item_count = np.random.default_rng(2), MIN_ANCHORS_TO_APPROXIMATE
    responses = simulate_dif(generator.normal(GROUPS / 2), 1.0 * GROUPS, generator, item_count)
    responses[generator.random(responses.shape) < 0.05] = BLANK
    comparison = GroupComparison.from_responses(
        responses, GROUPS, family, free_guessing=free_guessing
    )
    refits = compare_items(comparison, comparison.testable, purify=False).last_round
    tests, batches = compute_dif_tests(refits, comparison.tested), comparison.batches
    for item in (0, 5):
        constraints = comparison.build_constraints(np.arange(item_count) != item)
        start = run_first_e_step(batches, constraints, refits.base)
        state, _ = run_em(batches, constraints, start, tolerance=1e-8)
        indices = state.parameters.item_indices[:, item].ravel()
        covariance = compute_covariance(batches, constraints, state)[np.ix_(indices, indices)]
        estimates = state.parameters.items[:, [item]], covariance[np.newaxis]
        expected = {
            "lord": compute_lord_test(*estimates, comparison.tested[item]).statistic[0],
            "raju": compute_raju_test(*estimates, family).statistic[0],
            "lrt": 2 * (state.objective - start.objective),
        }
        actual = {name: test.statistic[item] for name, test in tests.items()}
        assert actual == pytest.approx(expected, rel=0.03, abs=0.03)


def test_compare_items_flags_only_shifted_item_when_group_means_differ(comparison):
    result = compare_items(comparison, ALL_ITEMS, fdr=True)
    assert np.flatnonzero(result.flagged).tolist() == [0]
    assert np.array_equal(result.anchors, ~result.flagged)
    assert result.last_round.base.coefficients[0] == pytest.approx(0.5, abs=0.12)
    assert compute_dif_tests(result.last_round, comparison.tested)["raju"].statistic[0] > 4


def test_compare_items_gives_same_gain_by_freeing_or_tying(comparison):
    freed = compare_items(comparison, ALL_ITEMS, purify=False).last_round
    tied = compare_items(comparison, np.arange(12) > 0, purify=False).last_round
    assert freed.gains[0] == pytest.approx(tied.gains[0], abs=0.005)


def test_compare_items_skips_single_anchor_and_item_blank_in_one_group(responses):
    responses = responses.copy()
    responses[GROUPS == 1, 3] = BLANK
    comparison = GroupComparison.from_responses(responses, GROUPS)
    result = compare_items(comparison, np.arange(12) == 5, purify=False)
    assert np.flatnonzero(np.isnan(result.last_round.gains)).tolist() == [3, 5]


@pytest.mark.parametrize("backend", ["threading", pytest.param("loky", marks=pytest.mark.slow)])
def test_compare_items_is_independent_of_backend(comparison, serial_refits, backend):
    with parallel_config(backend, n_jobs=2):
        refits = compare_items(comparison, ALL_ITEMS).last_round
    assert refits.items == pytest.approx(serial_refits.items, rel=1e-9)
    assert refits.covariance == pytest.approx(serial_refits.covariance, rel=1e-9)
    assert refits.gains == pytest.approx(serial_refits.gains, rel=1e-9)


@pytest.mark.parametrize("min_cells", [0, np.inf])
def test_compare_items_can_be_cancelled_with_or_without_threads(comparison, monkeypatch, min_cells):
    def cancel_midway(step, fraction):
        if fraction > 0.3:
            raise CancelledError

    monkeypatch.setattr("faceperc.dif.refits.MIN_CELLS_FOR_THREADS", min_cells)
    with pytest.raises(CancelledError):
        compare_items(comparison, ALL_ITEMS, purify=False, progress=cancel_midway)


def test_compare_items_purifies_two_strongly_biased_items_of_ten():
    generator, groups = np.random.default_rng(3), np.repeat([0, 1], 2500)
    is_biased, anchors = np.isin(np.arange(10), (3, 6)), np.ones(10, bool)
    logits = 1.5 * (generator.normal(size=(5000, 1)) - np.linspace(-1.5, 1.5, 10))
    logits -= 2.0 * np.outer(groups, is_biased)
    responses = (generator.logistic(size=logits.shape) < logits).astype(np.int8)
    comparison = GroupComparison.from_responses(responses, groups, TWO_PL)
    assert compare_items(comparison, anchors, purify=False).flagged.sum() > 7
    result = compare_items(comparison, anchors, fdr=True)
    assert (result.stop_reason, result.flagged.tolist()) == (
        StopReason.CONVERGED,
        is_biased.tolist(),
    )
    assert result.last_round.base.coefficients[0] == pytest.approx(0, abs=0.08)
