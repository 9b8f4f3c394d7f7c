"""The truths are R's mirt (ratings.R), the textbook formulas, and simulated parameters."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

from faceperc.base.arrays import BLANK
from faceperc.irt.estimation.em import fit_items
from faceperc.irt.families.logistic import TWO_PL
from faceperc.irt.families.ordinal import GPCM, GRM
from faceperc.irt.model import ItemModel
from faceperc.irt.scoring.eap import score_responses
from faceperc.irt.scoring.lord_wingersky import compute_total_distribution, score_totals

THETA = np.linspace(-3, 3, 7)
SLOPES = np.array([0.8, 1.4, 2.0, 1.1, 1.6])
THRESHOLDS = np.array(
    [[-1, 0, 1], [-0.5, 0.8, np.nan], [0.2, np.nan, np.nan], [-2, -0.3, 1.5], [-1.2, 0.1, 0.6]]
)
PI20_REVERSED_ITEMS = ["PI8", "PI9", "PI13", "PI17", "PI19"]

each_family = pytest.mark.parametrize("family", [GRM, GPCM], ids=lambda family: family.name)


def build_model(family):
    sized_family = family.with_category_count(4)
    return ItemModel(tuple("abcde"), SLOPES, THRESHOLDS, np.zeros(5), family=sized_family)


@each_family
@pytest.mark.parametrize("name", ["pi20", "anxiety"])
def test_fit_items_matches_mirt(shared, reference, name, family):
    item_names, expected = reference(name)["items"], reference(name)[family.name]
    ratings = pd.read_csv(shared / "data" / f"{name}.csv")[item_names]
    reversed_names = ratings.columns.intersection(PI20_REVERSED_ITEMS)
    ratings[reversed_names] = 6 - ratings[reversed_names]
    responses = (ratings - 1).to_numpy(np.int8)
    fit = fit_items(responses, family, priors=False, covariance=True)
    model, errors = fit.to_item_model(item_names), fit.compute_standard_errors()
    scores = score_responses(model, responses[:20])
    assert fit.converged
    assert fit.log_likelihood == pytest.approx(expected["log_likelihood"], abs=0.005)
    assert_allclose(model.discrimination, expected["a"], atol=0.003)
    assert_allclose(model.difficulty, expected["b"], atol=0.003)
    assert_allclose(errors[0], expected["a_se"], rtol=0.005)
    # The SE that mirt 1.46.1 prints for the GPCM's b1 disagrees with its own covariance matrix.
    first = int(family is GPCM)
    assert_allclose(errors[1 + first :].T, np.array(expected["b_se"])[:, first:], rtol=0.005)
    if (name, family) == ("pi20", GPCM):
        # These are from mirt's `DeltaMethod` on −d1 / a1.
        assert_allclose(errors[1, :5], [0.1175, 0.1991, 0.8921, 0.1172, 0.0778], rtol=0.005)
    assert_allclose(scores.theta, expected["theta_first_20"], atol=0.003)
    assert_allclose(scores.se, expected["theta_se_first_20"], atol=0.003)


def test_graded_probabilities_are_differences_of_cumulative_curves():
    upper_tails = np.nan_to_num(
        expit(SLOPES * (THETA[:, np.newaxis] - THRESHOLDS.T[:, np.newaxis]))
    )
    expected = -np.diff(upper_tails, axis=0, prepend=1, append=0)
    assert_allclose(np.exp(build_model(GRM).compute_log_probabilities(THETA)), expected, atol=1e-14)


def test_partial_credit_information_is_squared_slope_times_score_variance():
    model = build_model(GPCM)
    probabilities = np.exp(model.compute_log_probabilities(THETA))
    mean, mean_square = np.tensordot(np.arange(4) ** [[1], [2]], probabilities, 1)
    assert_allclose(model.compute_information(THETA), SLOPES**2 * (mean_square - mean**2))
    assert_allclose(model.compute_expected_total(THETA), mean.sum(axis=1))


@each_family
def test_fit_items_recovers_items_with_unequal_category_counts(family):
    model, generator = build_model(family), np.random.default_rng(0)
    responses = model.simulate_responses(generator.normal(size=4000), generator)
    responses[generator.random(responses.shape) < 0.1] = BLANK
    fit = fit_items(responses, family, covariance=True)
    estimates, errors = (
        fit.family.to_reported(fit.parameters.items[0]),
        fit.compute_standard_errors(),
    )
    deviates = (estimates - np.column_stack([SLOPES, THRESHOLDS])) / errors.T
    assert fit.converged
    assert fit.constraints.free_parameter_count == 17
    assert_array_equal(np.isnan(errors[1:].T), np.isnan(THRESHOLDS))
    assert np.nanmax(np.abs(deviates)) < 3


@each_family
def test_fit_items_equals_two_pl_for_two_categories(family):
    generator = np.random.default_rng(1)
    ratings = build_model(family).simulate_responses(generator.normal(size=500), generator)
    fit, expected = (fit_items(ratings.clip(0, 1), each, priors=False) for each in (family, TWO_PL))
    assert fit.log_likelihood == pytest.approx(expected.log_likelihood, abs=1e-3)


@given(seed=st.integers(0, 10_000), person_count=st.integers(15, 60), priors=st.booleans())
def test_fit_items_keeps_graded_thresholds_ordered_in_small_samples(seed, person_count, priors):
    generator = np.random.default_rng(seed)
    ratings = build_model(GRM).simulate_responses(generator.normal(size=person_count), generator)
    codes = [np.unique(column, return_inverse=True)[1] for column in ratings.T]
    fit = fit_items(np.column_stack(codes).astype(np.int8), GRM, priors=priors)
    assert np.isfinite(fit.log_likelihood)
    assert (np.diff(fit.parameters.items[0, :, 1:]) < 0).all()


@each_family
def test_total_distribution_matches_enumeration_with_skipped_ratings(family):
    points = ((0, 1, 3, 4), (1, 2, 4), (0, 4), (0, 1, 2, 3), (1, 2, 3, 4))
    model = replace(build_model(family), category_points=points)
    nodes = np.linspace(-8, 8, 161)
    prior = np.exp(-(nodes**2) / 2) / np.exp(-(nodes**2) / 2).sum()
    log_probabilities, joint = model.compute_log_probabilities(nodes), np.zeros((20, nodes.size))
    for codes in product(*map(range, model.category_counts)):
        total = sum(item_points[code] for item_points, code in zip(points, codes, strict=True))
        joint[total] += prior * np.exp(log_probabilities[codes, :, range(5)].sum(axis=0))
    assert_allclose(compute_total_distribution(model), joint.sum(axis=1), atol=1e-9)
    # A total of 0 is under any that the calibration saw, and is scored as the lowest, 2.
    expected = joint[[2, 2, 9, 19]] @ nodes / joint[[2, 2, 9, 19]].sum(axis=1)
    assert_allclose(score_totals(model, np.array([0.0, 2, 9, 19])).theta, expected, atol=1e-6)


def test_to_categories_joins_unseen_rating_to_nearest_category():
    model = replace(build_model(GRM).select_items("b"), category_points=((1, 2, 4),))
    points = np.array([[BLANK], [0], [1], [2], [3], [4]], np.int8)
    assert model.to_categories(points).ravel().tolist() == [BLANK, 0, 0, 1, 1, 2]
