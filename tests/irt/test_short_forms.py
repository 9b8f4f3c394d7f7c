"""The choice of items against exhaustive search, and reliability against simulated people."""

from dataclasses import replace
from itertools import combinations, compress

import numpy as np
import pytest

from faceperc.irt import short_forms
from faceperc.irt.families import ITEM_FAMILIES
from faceperc.irt.model import ItemModel
from faceperc.irt.posterior import compute_normal_weights
from faceperc.irt.scoring.eap import score_responses
from faceperc.irt.scoring.lord_wingersky import score_totals
from faceperc.irt.testlets import Testlets

ITEM_COUNT = 9
TESTLET_CODES = np.array([0, 0, 0, 1, 1, 1, 2, 2, -1])


def draw_binary_model(generator):
    return ItemModel(
        tuple(f"q{index}" for index in range(ITEM_COUNT)),
        generator.lognormal(0.3, 0.4, ITEM_COUNT),
        generator.normal(0, 1.2, ITEM_COUNT),
        generator.uniform(0, 0.3, ITEM_COUNT),
    )


def draw_testlet_model(generator):
    testlets = Testlets(("a", "b", "c"), TESTLET_CODES, generator.uniform(0.3, 1.5, 3))
    return replace(draw_binary_model(generator), testlets=testlets)


def draw_rating_model(generator):
    model = draw_binary_model(generator)
    return replace(
        model,
        difficulty=model.difficulty[:, np.newaxis] + [-1, 0, 1],
        guessing=np.zeros(ITEM_COUNT),
        family=ITEM_FAMILIES["grm"].with_category_count(4),
    )


def draw_dependent_model(generator):
    testlet_model = draw_testlet_model(generator)
    return replace(testlet_model, testlets=None, error_model=testlet_model)


MODEL_GENERATORS = [draw_binary_model, draw_rating_model, draw_testlet_model, draw_dependent_model]


def compute_variance(model, names, theta):
    nodes = short_forms.POPULATION_NODES if theta is None else np.array([theta])
    information = model.select_items(names).compute_test_information(nodes)
    return compute_normal_weights(nodes) @ (1 / (1 + information))


@pytest.mark.parametrize("theta", [None, -1.5])
@pytest.mark.parametrize("draw_model", MODEL_GENERATORS)
def test_select_form_matches_exhaustive_search(draw_model, theta):
    model = draw_model(np.random.default_rng(1))
    is_kept, strata = np.arange(ITEM_COUNT) == 0, np.zeros(ITEM_COUNT, np.int64)
    pool = short_forms.ItemPool.from_model(model, theta)
    names = tuple(compress(model.names, short_forms.select_form(pool, 4, is_kept, strata)))
    candidates = [("q0", *others) for others in combinations(model.names[1:], 3)]
    assert names == min(candidates, key=lambda form: compute_variance(model, form, theta))


@pytest.mark.parametrize("seed", range(20))
def test_select_form_meets_length_kept_items_and_quotas(seed):
    generator = np.random.default_rng(seed)
    pool = short_forms.ItemPool.from_model(draw_testlet_model(generator))
    strata = generator.permutation([0, 0, 0, 0, 0, 1, 1, 1, 2])
    is_kept = generator.random(ITEM_COUNT) < 0.3
    for length in range(max(2, is_kept.sum()), ITEM_COUNT + 1):
        is_selected = short_forms.select_form(pool, length, is_kept, strata)
        quotas = short_forms.compute_quotas(strata, is_kept, length)
        assert is_selected.sum() == length == pytest.approx(quotas.sum())
        assert is_selected[is_kept].all()
        assert (np.abs(np.bincount(strata, is_selected) - quotas) < 1).all()


def test_compute_quotas_divides_the_remainder_after_a_kept_stratum():
    strata = np.repeat([0, 1, 2], [18, 30, 24])
    assert short_forms.compute_quotas(strata, strata == 0, 45).tolist() == [18, 15, 12]


@pytest.mark.parametrize("draw_model", MODEL_GENERATORS)
def test_estimate_reliability_matches_squared_correlation_with_true_theta(draw_model):
    generator = np.random.default_rng(2)
    model = draw_model(generator)
    form = model.select_items(model.names[:7])
    theta = generator.normal(size=20_000)
    estimates = score_responses(form, form.precision_model.simulate_responses(theta, generator))
    responses = short_forms.simulate_population(model, generator)
    # The squared correlation has an SE of 0.005 at this sample size.
    assert short_forms.estimate_reliability(form, model, responses) == pytest.approx(
        np.corrcoef(theta, estimates.theta)[0, 1] ** 2, abs=0.015
    )


def test_reliabilities_of_error_model_match_squared_errors_of_simulated_people():
    generator = np.random.default_rng(0)
    model = replace(draw_dependent_model(generator), reports_own_se=True)
    theta = generator.normal(size=20_000)
    responses = model.error_model.simulate_responses(theta, generator)
    for reliability, estimates in [
        (
            short_forms.estimate_reliability(model, model, responses),
            score_responses(model, responses),
        ),
        (short_forms.compute_total_reliability(model), score_totals(model, responses.sum(axis=1))),
    ]:
        assert reliability == pytest.approx(1 - np.mean((estimates.theta - theta) ** 2), abs=0.01)
