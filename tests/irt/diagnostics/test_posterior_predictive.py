import numpy as np

from faceperc.instruments.definitions.cfmt import CFMT, ITEM_NAMES
from faceperc.irt.diagnostics.posterior_predictive import is_extreme, run_predictive_check
from faceperc.irt.diagnostics.predictive_totals import compare_total_frequencies
from faceperc.irt.estimation.em import fit_items
from faceperc.irt.families.logistic import ONE_PL, THREE_PL
from faceperc.irt.families.ordinal import GRM
from faceperc.irt.model import ItemModel
from tests.irt.diagnostics.rating_models import build_rating_model, simulate_ratings


def fit_and_check(responses, family):
    fit = fit_items(responses, family, covariance=True)
    return run_predictive_check(fit, responses, np.random.default_rng(1))


def test_run_predictive_check_passes_true_model_and_flags_reversed_person():
    generator = np.random.default_rng(0)
    model = CFMT.model.parameters.select_items(ITEM_NAMES[10:50])
    responses = model.simulate_responses(generator.normal(size=600), generator)
    responses[0] = model.difficulty > -0.9
    responses[1:200, 30:] = -1
    check = fit_and_check(responses, THREE_PL)
    assert check.person_p_values[0] < 0.025
    assert is_extreme(check.person_p_values).mean() < 0.05
    assert not is_extreme(check.item_p_values).any()
    observed = np.bincount((responses == 1).sum(axis=1), minlength=41)
    lower, upper = np.quantile(check.total_frequencies, [0.025, 0.975], axis=0)
    assert ((observed < lower) | (observed > upper)).mean() < 0.1


def test_run_predictive_check_flags_flat_and_steep_items_under_1pl():
    generator = np.random.default_rng(0)
    slopes = np.array([0.2, 4, *[1.3] * 18])
    model = ItemModel(ITEM_NAMES[:20], slopes, np.zeros(20), np.zeros(20))
    check = fit_and_check(model.simulate_responses(generator.normal(size=600), generator), ONE_PL)
    assert check.item_p_values[0] < 0.025
    assert check.item_p_values[1] > 0.975


def test_run_predictive_check_counts_totals_in_points_and_flags_erratic_rater():
    model = build_rating_model([5, 3, 4] * 4)
    responses = simulate_ratings(model, 400)
    responses[0] = (model.category_counts - 1) * (np.arange(12) % 2)
    points = ((1, 2, 3, 4, 6), *model.item_points[1:])
    check = run_predictive_check(
        fit_items(responses, GRM, covariance=True),
        responses,
        np.random.default_rng(1),
        category_points=points,
        replications_per_model=4,
    )
    totals = responses[:, 1:].sum(axis=1) + np.take(points[0], responses[:, 0])
    assert check.observed_frequencies.tolist() == np.bincount(totals, minlength=39).tolist()
    assert compare_total_frequencies(check).is_outside.mean() < 0.1
    assert check.person_p_values[0] < 0.025
    assert not is_extreme(check.item_p_values).any()
