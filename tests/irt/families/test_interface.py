"""Families that the package does not define run through fitting, scoring and DIF unchanged."""

import subprocess
import sys
from dataclasses import dataclass, replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import ndtr
from scipy.stats import chi2, norm

from faceperc.base.arrays import BLANK
from faceperc.base.errors import InputError
from faceperc.base.progress import ignore_progress
from faceperc.dif.findings import DifSettings, analyze_groups, analyze_trend
from faceperc.dif.raju import compute_difficulty_shift
from faceperc.irt.estimation.em import fit_items
from faceperc.irt.families import DEFAULT_ITEM_FAMILY, ITEM_FAMILIES
from faceperc.irt.families.interface import INTERCEPT_PARAMETER, ParameterRole
from faceperc.irt.families.logistic import TWO_PL
from faceperc.irt.families.ordinal import GPCM
from faceperc.irt.model import ItemModel
from faceperc.irt.scoring.eap import score_responses
from tests.irt.families.normal_ogive import NORMAL_OGIVE, NormalOgiveFamily

NAMES = tuple("abcdefghij")
SLOPES, DIFFICULTIES = np.resize([0.7, 1.3, 1.0], 10), np.linspace(-1.3, 1.3, 10)
OGIVE_MODEL = ItemModel(NAMES, SLOPES, DIFFICULTIES, np.zeros(10), family=NORMAL_OGIVE)
RATING_MODEL = replace(
    OGIVE_MODEL,
    difficulty=DIFFICULTIES[:, np.newaxis] / 2 + [-1.2, -0.4, 0.4, 1.2],
    family=GPCM.with_category_count(5),
)
ALL_ITEMS = np.ones(10, bool)


def simulate_ogive(person_count, generator):
    """Simulate `OGIVE_MODEL` from its latent responses, without the family's code."""
    theta = generator.normal(size=(person_count, 1))
    errors = generator.normal(size=(person_count, 10))
    return (errors < SLOPES * (theta - DIFFICULTIES)).astype(np.int8)


def test_item_families_are_registered_under_their_names():
    assert [family.name for family in ITEM_FAMILIES.values()] == list(ITEM_FAMILIES)
    assert DEFAULT_ITEM_FAMILY in ITEM_FAMILIES


def test_item_families_lists_names_without_importing_numpy():
    script = (
        "import sys; from faceperc.irt.families import ITEM_FAMILIES; list(ITEM_FAMILIES); "
        "sys.exit('numpy' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_fit_items_recovers_simulated_normal_ogive_parameters():
    responses = simulate_ogive(5000, np.random.default_rng(0))
    fit = fit_items(responses, NORMAL_OGIVE, covariance=True)
    model, (slope_errors, difficulty_errors) = (
        fit.to_item_model(NAMES),
        fit.compute_standard_errors(),
    )
    assert fit.converged
    assert model.family is NORMAL_OGIVE
    assert (np.abs(model.discrimination - SLOPES) < 3 * slope_errors).all()
    assert (np.abs(model.difficulty - DIFFICULTIES) < 3 * difficulty_errors).all()


def test_standard_errors_of_normal_ogive_match_simulated_sampling_errors():
    generator, deviates = np.random.default_rng(1), []
    for _ in range(30):
        responses = simulate_ogive(1000, generator)
        fit = fit_items(responses, NORMAL_OGIVE, priors=False, covariance=True)
        estimates = NORMAL_OGIVE.to_reported(fit.parameters.items[0]).T
        deviates.append((estimates - [SLOPES, DIFFICULTIES]) / fit.compute_standard_errors())
    assert np.std(deviates, axis=(0, 2)) == pytest.approx([1, 1], abs=0.12)


def test_score_responses_matches_numerical_integration_of_normal_ogive():
    responses = simulate_ogive(20, np.random.default_rng(2))
    grid = np.linspace(-8, 8, 4001)
    signs = 2 * responses[:, np.newaxis] - 1
    likelihoods = ndtr(signs * SLOPES * (grid[:, np.newaxis] - DIFFICULTIES)).prod(axis=2)
    posteriors = likelihoods * norm.pdf(grid)
    expected = posteriors @ grid / posteriors.sum(axis=1)
    assert_allclose(score_responses(OGIVE_MODEL, responses).theta, expected, atol=1e-6)


@pytest.mark.parametrize(
    ("model", "df"), [(OGIVE_MODEL, 2), (RATING_MODEL, 5)], ids=["ogive", "ratings"]
)
def test_analyze_groups_finds_simulated_shift_in_new_family(model, df):
    generator, is_focal = np.random.default_rng(3), np.arange(2000) % 2 == 1
    theta = generator.normal(0.4 * is_focal)
    responses = model.simulate_responses(theta, generator)
    responses[:, 4] = model.simulate_responses(theta - 0.5 * is_focal, generator)[:, 4]
    responses[generator.random(responses.shape) < 0.05] = BLANK
    settings = DifSettings(model.family, fdr=True)
    estimates = analyze_groups(responses, is_focal, ALL_ITEMS, settings, ignore_progress)
    lord, lrt = estimates.tests["lord"], estimates.tests["lrt"]
    assert estimates.flagged[4]
    assert lrt.statistic.argmax() == 4
    # At a false discovery rate of 5%, one false flag among nine items is not rare.
    assert estimates.flagged.sum() <= 2
    assert estimates.means[1] == pytest.approx(0.4, abs=0.1)
    assert compute_difficulty_shift(estimates.items, model.family)[4] == pytest.approx(
        0.5, abs=0.15
    )
    assert_allclose(lrt.p, chi2.sf(lrt.statistic, df))
    # The Wald and likelihood ratio tests are equivalent only near the null hypothesis.
    assert np.delete(lord.statistic, 4) == pytest.approx(
        np.delete(lrt.statistic, 4), rel=0.15, abs=0.1
    )


def test_analyze_trend_finds_simulated_trend_in_normal_ogive():
    generator = np.random.default_rng(4)
    theta, covariate = generator.normal(size=(2, 2000))
    responses = OGIVE_MODEL.simulate_responses(theta, generator)
    responses[:, 4] = OGIVE_MODEL.simulate_responses(theta - 0.3 * covariate, generator)[:, 4]
    settings = DifSettings(NORMAL_OGIVE, fdr=True)
    estimates = analyze_trend(responses, covariate, ALL_ITEMS, settings, ignore_progress)
    assert np.flatnonzero(estimates.flagged).tolist() == [4]


def test_item_model_round_trips_shape_parameters():
    @dataclass(frozen=True, kw_only=True)
    class ShapedFamily(NormalOgiveFamily):
        parameters = (
            *NORMAL_OGIVE.parameters,
            *[replace(INTERCEPT_PARAMETER, role=ParameterRole.SHAPE)] * 2,
        )

    family = ShapedFamily(name="", label="", description="", recommended_sample_size=1)
    items = np.arange(1.0, 13).reshape(3, 4)
    model = ItemModel.from_items("xyz", items, family)
    assert_allclose(model.select_items("zx").to_items(), items[[2, 0]])


@pytest.mark.parametrize(
    ("model", "code"), [(OGIVE_MODEL, 2), (OGIVE_MODEL, -2), (RATING_MODEL, 21)]
)
def test_fit_items_and_score_responses_reject_code_outside_categories(model, code):
    responses = simulate_ogive(50, np.random.default_rng(5))
    responses[-1, -1] = code
    with pytest.raises(InputError, match=f"{model.family.label}, got {code}"):
        fit_items(responses, model.family)
    with pytest.raises(InputError, match=f"{model.family.label}, got {code}"):
        score_responses(model, responses)


def test_fit_items_rejects_start_with_another_parameter_layout():
    responses = simulate_ogive(100, np.random.default_rng(7))
    with pytest.raises(ValueError, match=r"start must have .* \(10, 2\), got \(10, 3\)"):
        fit_items(responses, NORMAL_OGIVE, start=fit_items(responses, TWO_PL))
