from dataclasses import replace

import numpy as np
import pytest
from scipy import special, stats

from faceperc.norms.averaging import allocate_draws
from faceperc.norms.candidates import Candidate
from faceperc.norms.curves.polynomial import ConstantCurve
from faceperc.norms.design import build_design
from faceperc.norms.families.normal import Normal
from faceperc.norms.mode import find_mode
from faceperc.norms.model import FittedTerm, NormGroup, NormModel
from faceperc.norms.posterior import PosteriorTarget, build_norm_model, sample_short_run
from faceperc.norms.prediction import compute_centiles, compute_expected_scores, predict_scores
from faceperc.norms.predictors import AGE
from faceperc.norms.sample import NormSample, build_groups, infer_scale
from faceperc.norms.terms import LinearTerm, SmoothTerm
from faceperc.norms.waic import WaicComparison

MAX_SCORE = 30
COMPONENT_NAMES = [
    ("linear", "normal", "raw"),
    ("quadratic", "beta-binomial", "raw"),
    ("inverse", "shash", "log"),
    ("spline", "shash", "logit"),
]


def allocate_by_waic(waics, selected_index=0):
    return allocate_draws(WaicComparison(np.array(waics), np.zeros(len(waics))), selected_index)


def test_allocate_draws_is_proportional_to_exp_of_quarter_difference_within_14():
    counts = allocate_by_waic([100, 104, 113.9, 114.1, np.inf])
    weights = np.append(np.exp([0, -1, -13.9 / 4]), [0, 0])
    assert counts == pytest.approx(1000 * weights / weights.sum(), abs=1)
    assert counts.sum() == 1000


def test_allocate_draws_drops_negligible_candidate_unless_selected():
    waics = [0.0] * 5 + [13.0]
    assert allocate_by_waic(waics).tolist() == [200] * 5 + [0]
    assert allocate_by_waic(waics, selected_index=5)[5] == 10


def build_constant_component(mean, sd, slope, draw_count):
    """Build normal norms whose mean, with an SE of 0.1, rises by `slope` a unit of education."""
    constant, ones = SmoothTerm(AGE, ConstantCurve(), (0.0,)), np.ones((draw_count, 1))
    means = stats.norm.ppf((np.arange(draw_count)[:, None] + 0.5) / draw_count, mean, 0.1)
    terms = (
        FittedTerm(0, constant, means),
        FittedTerm(0, LinearTerm("education"), slope * ones),
        FittedTerm(1, constant, np.log(sd) * ones),
    )
    groups = (NormGroup("all", (5, 9)),)
    return NormModel(curve=constant.curve, family=Normal(), terms=terms, groups=groups)


@pytest.mark.parametrize("education", [0.0, 2.0])
def test_predict_scores_matches_closed_form_normal_mixture_at_profile(education):
    model = replace(
        build_constant_component(0, 1, 0.2, 750),
        alternatives=(build_constant_component(0.5, 1.3, 0.4, 250),),
    ).with_profile({"education": education})
    raw, weights = np.linspace(-3, 4, 15), [0.75, 0.25]
    prediction = predict_scores(model, np.full(15, 7.0), np.full(15, np.nan), raw)
    means, sds = np.array([0.2 * education, 0.5 + 0.4 * education]), np.hypot([1, 1.3], 0.1)
    expected_z = special.ndtri(stats.norm.cdf(raw[:, None], means, sds) @ weights)
    assert prediction.z == pytest.approx(expected_z, abs=0.01)
    assert prediction.expected == pytest.approx(means @ weights)


@pytest.fixture(scope="module")
def components():
    """Four candidates on a score with a ceiling. They differ far more than averaged ones do."""
    generator = np.random.default_rng(3)
    age, female = generator.uniform(4, 14, 200), np.arange(200) % 2.0
    probability = special.expit(0.4 * (age - 7) + 0.3 * female + generator.normal(0, 0.7, 200))
    raw = 1.0 * generator.binomial(MAX_SCORE, probability)
    sample = NormSample(age, female, raw, infer_scale(raw, MAX_SCORE))
    groups, models = build_groups(sample, ("male", "female")), []
    for names in COMPONENT_NAMES:
        design = build_design(sample, Candidate.from_names(*names))
        draws = sample_short_run(
            PosteriorTarget.from_mode(design, find_mode(design)), generator, 256
        )
        models.append(build_norm_model(design, draws, groups))
    return models


@pytest.fixture(params=range(len(COMPONENT_NAMES)), ids=map("-".join, COMPONENT_NAMES))
def averaged_model(request, components):
    selected_model = components[request.param]
    alternatives = tuple(model for model in components if model is not selected_model)
    return replace(selected_model, alternatives=alternatives)


@pytest.mark.parametrize("age", [4.6, 8.3, 13.2])
def test_predict_scores_matches_mid_rank_pooled_over_every_component(averaged_model, age):
    raw, cdfs = np.arange(MAX_SCORE + 1.0), []
    for component in averaged_model.components:
        eta = component.compute_group_parameters(np.array([age]), 1).swapaxes(1, 2)
        edges = component.standardize_scores(raw[None, :-1] + 0.5)
        cdfs.append(special.ndtr(component.family.compute_z(eta, edges)))
    cdf = np.pad(np.vstack(cdfs), ((0, 0), (1, 1)), constant_values=(0, 1))
    mid_ranks = 100 * (cdf[:, :-1] + cdf[:, 1:]) / 2

    prediction = predict_scores(averaged_model, np.full(len(raw), age), np.ones(len(raw)), raw)
    assert prediction.percentile == pytest.approx(mid_ranks.mean(axis=0), abs=0.25)
    expected_z = special.ndtri(mid_ranks.mean(axis=0) / 100)
    is_central = np.abs(expected_z) < 2.5
    assert prediction.z[is_central] == pytest.approx(expected_z[is_central], abs=0.05)
    # A limit is the mean of the limits at a score's two edges, which is not exact on any grid.
    limits = 100 * special.ndtr([prediction.z_lower, prediction.z_upper])
    assert limits == pytest.approx(np.quantile(mid_ranks, [0.025, 0.975], axis=0), abs=2)


def test_compute_expected_scores_is_weighted_mean_of_components(averaged_model, components):
    age, female = np.linspace(4.5, 13.5, 20), np.arange(20) % 2.0
    expected = np.mean([compute_expected_scores(model, age, female) for model in components], 0)
    assert compute_expected_scores(averaged_model, age, female) == pytest.approx(expected, abs=0.02)


def test_compute_centiles_increases_and_inverts_predict_scores(averaged_model):
    ages, percentiles = np.linspace(4.5, 13.5, 10), (1e-6, 0.01, 2.3, 50, 97.7, 99.99)
    assert (np.diff(compute_centiles(averaged_model, ages, 1, percentiles)) >= 0).all()
    (centiles,) = compute_centiles(averaged_model, np.array([8.3]), 1, (2.3, 50))
    prediction = predict_scores(averaged_model, np.full(2, 8.3), np.ones(2), centiles)
    assert prediction.percentile == pytest.approx([2.3, 50], abs=0.15)


def test_predict_scores_is_increasing_and_independent_of_other_rows(averaged_model):
    age, raw = np.meshgrid(np.linspace(4.5, 13.5, 40), np.arange(MAX_SCORE + 1.0), indexing="ij")
    prediction = predict_scores(averaged_model, age.ravel(), np.ones(age.size), raw.ravel())
    for z in (prediction.z, prediction.z_lower, prediction.z_upper):
        assert (np.diff(z.reshape(age.shape)) >= 0).all()
    # `replace` gives a copy with an empty correction cache.
    row = predict_scores(replace(averaged_model), age[0, 7:8], np.ones(1), raw[0, 7:8])
    expected = prediction.z[7], prediction.expected[7]
    assert (row.z[0], row.expected[0]) == pytest.approx(expected, abs=1e-12)
