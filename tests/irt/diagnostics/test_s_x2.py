from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from faceperc.instruments.definitions.cfmt import CFMT, ITEM_NAMES
from faceperc.irt.diagnostics.conditional_probabilities import iterate_probabilities_by_total
from faceperc.irt.diagnostics.s_x2 import (
    compute_s_x2,
    count_effective_parameters,
)
from faceperc.irt.estimation.em import fit_items
from faceperc.irt.families.logistic import TWO_PL
from faceperc.irt.families.ordinal import GPCM, GRM
from faceperc.irt.posterior import compute_normal_weights
from faceperc.irt.scoring.eap import build_scoring_nodes
from faceperc.irt.testlets import Testlets
from tests.irt.diagnostics.rating_models import build_rating_model, simulate_ratings

MODEL = CFMT.model.parameters


def test_compute_s_x2_matches_mirt(shared):
    # itemfit(mirt(msatb[, 1:20], 1, "2PL", TOL = 1e-6), "S_X2")
    table = pd.read_csv(shared / "data/msatb.csv").iloc[:, :20]
    responses = table.to_numpy(np.int8)
    fit = fit_items(responses, TWO_PL, priors=False)
    item_fit = compute_s_x2(
        fit.to_item_model(table.columns), responses, count_effective_parameters(fit)
    )
    assert_allclose(
        item_fit.statistic[:6], [19.168, 11.770, 23.304, 9.723, 11.902, 16.260], atol=0.02
    )
    assert item_fit.df[:6].tolist() == [13, 14, 12, 14, 13, 14]


def test_iterate_probabilities_by_total_matches_enumeration():
    model = MODEL.select_items(ITEM_NAMES[20:27])
    patterns, nodes = np.array(list(product([0, 1], repeat=7))), build_scoring_nodes(model)
    correct = model.compute_probabilities(nodes)
    marginal = np.where(patterns[:, None], correct, 1 - correct).prod(
        axis=2
    ) @ compute_normal_weights(nodes)
    by_total = (patterns.sum(axis=1) == np.arange(8)[:, None]) * marginal
    computed = [table[:, 1] for _, table in iterate_probabilities_by_total(model)]
    assert_allclose(computed, patterns.T @ by_total.T / by_total.sum(axis=1))


def test_compute_s_x2_flags_nonmonotone_item():
    generator = np.random.default_rng(0)
    theta = generator.normal(size=1500)
    responses = MODEL.simulate_responses(theta, generator)[:, 18:]
    responses[:, 0] = generator.random(1500) < np.where(np.abs(theta) < 0.7, 0.8, 0.4)
    fit = fit_items(responses, covariance=True)
    item_fit = compute_s_x2(
        fit.to_item_model(ITEM_NAMES[18:]), responses, count_effective_parameters(fit)
    )
    assert item_fit.p[0] < 1e-4
    assert (item_fit.p[1:] < 0.05).mean() < 0.12


def test_compute_s_x2_is_nan_without_people():
    assert np.isnan(compute_s_x2(MODEL, np.empty((0, 72), np.int8), np.full(72, 3.0)).p).all()


def fit_and_test(responses, family):
    fit = fit_items(responses, family, priors=False)
    model = fit.to_item_model([""] * responses.shape[1])
    return compute_s_x2(model, responses, count_effective_parameters(fit))


def test_compute_s_x2_matches_mirt_with_sparse_totals(shared):
    # itemfit(mirt(key2binary(SAT12, key), 1, "2PL"), "S_X2"), where 8 (no answer) is incorrect.
    key = pd.read_csv(shared / "data/sat12_key.csv")["key"].to_numpy()
    responses = (pd.read_csv(shared / "data/sat12.csv") == key).to_numpy(np.int8)
    item_fit = fit_and_test(responses, TWO_PL)
    expected = """10.96 13.21 14.71 30.81 15.19 16.75 11.42 24.51 15.95 14.8 0.33 19.75 22.07 25.38
        18.79 31.5 15.58 11.07 20.53 25.17 24.82 29.3 16.72 12.66 46.1 16.17 7.75 19.57 20.18 29.35
        14.21 15.01"""
    assert_allclose(item_fit.statistic, np.array(expected.split(), float), atol=0.03)
    assert item_fit.df[:12].tolist() == [18, 15, 17, 20, 18, 16, 17, 17, 18, 18, 3, 21]


@pytest.mark.parametrize(
    ("family", "statistics", "df"),
    [
        (GRM, [114.83, 129.78, 101.61, 128.76, 128.74, 111.96], [100, 124, 95, 108, 96, 107]),
        (GPCM, [120.07, 135.36, 101.00, 128.09, 112.79, 124.27], [100, 124, 94, 111, 97, 110]),
    ],
)
def test_compute_s_x2_matches_mirt_on_ratings(shared, family, statistics, df):
    # itemfit(mirt(pi20, 1, "graded"), "S_X2"), and with "gpcm" at the estimates of pi20.json.
    ratings = pd.read_csv(shared / "data/pi20.csv").loc[:, "PI1":].to_numpy(np.int8)
    ratings[:, [7, 8, 12, 16, 18]] = 6 - ratings[:, [7, 8, 12, 16, 18]]
    item_fit = fit_and_test(ratings - 1, family)
    assert_allclose(item_fit.statistic[:6], statistics, atol=0.05)
    assert item_fit.df[:6].tolist() == df


@pytest.mark.parametrize("family", [GRM, GPCM])
def test_iterate_probabilities_by_total_matches_enumeration_with_unequal_categories(family):
    model = build_rating_model([5, 2, 3, 4], family)
    patterns = np.array(list(product(*map(range, model.category_counts))))
    nodes = build_scoring_nodes(model)
    log_likelihoods = model.compute_log_probabilities(nodes)[patterns, :, range(4)].sum(axis=1)
    marginal = np.exp(log_likelihoods) @ compute_normal_weights(nodes)
    for item, probabilities in iterate_probabilities_by_total(model):
        joint = np.zeros_like(probabilities)
        np.add.at(joint, (patterns.sum(axis=1), patterns[:, item]), marginal)
        assert_allclose(probabilities, joint / joint.sum(axis=1, keepdims=True), atol=1e-9)


def test_compute_s_x2_flags_only_the_rating_with_a_nonmonotone_curve():
    responses = simulate_ratings(build_rating_model([5, 4, 3] * 5), 1000)
    rest = responses[:, 1:].sum(axis=1)
    responses[rest > np.quantile(rest, 0.9), 0] //= 2
    item_fit = fit_and_test(responses, GRM)
    assert item_fit.p[0] < 1e-4
    assert (item_fit.p[1:] < 0.05).sum() <= 2


def test_iterate_probabilities_by_total_matches_simulation_with_testlets():
    testlets = Testlets(("A", "B"), np.array([0, 1, -1, 0, 1, 0]), np.array([2.0, 0.5]))
    model = replace(build_rating_model([3, 2, 4, 2, 3, 3]), testlets=testlets)
    responses = simulate_ratings(model, 200_000)
    totals = responses.sum(axis=1)
    for item, probabilities in iterate_probabilities_by_total(model):
        counts = np.zeros_like(probabilities)
        np.add.at(counts, (totals, responses[:, item]), 1)
        assert_allclose(probabilities, counts / counts.sum(axis=1, keepdims=True), atol=0.015)
