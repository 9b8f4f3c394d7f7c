from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy import special, stats

from faceperc.norms.candidates import Candidate
from faceperc.norms.curves.polynomial import ConstantCurve
from faceperc.norms.design import build_design
from faceperc.norms.families import SCORE_FAMILIES
from faceperc.norms.families.normal import Normal
from faceperc.norms.model import FittedTerm, NormGroup, NormModel, ScoreScale
from faceperc.norms.posterior import build_norm_model, sample_norm_posterior
from faceperc.norms.prediction import compute_centiles, predict_scores
from faceperc.norms.predictors import AGE
from faceperc.norms.sample import NormSample, build_groups, infer_scale
from faceperc.norms.terms import SmoothTerm

FAMILY_TRANSFORM_NAMES = [
    (family_name, transform_name)
    for family_name, family_class in SCORE_FAMILIES.items()
    for transform_name in family_class.transform_names
]


@cache
def fit_model(family_name, transform_name, /):
    generator = np.random.default_rng(3)
    age, female = generator.uniform(4, 14, 200), np.arange(200) % 2.0
    probability = special.expit(0.4 * (age - 7) + 0.3 * female + generator.normal(0, 0.7, 200))
    raw = 1.0 * generator.binomial(30, probability)
    sample = NormSample(age, female, raw, infer_scale(raw, 30))
    design = build_design(sample, Candidate.from_names("linear", family_name, transform_name))
    draws = sample_norm_posterior(design, generator).draws
    return build_norm_model(design, draws, build_groups(sample, ("male", "female")))


def predict_at_age(model, raw, age=8.3, female=1.0):
    raw = np.atleast_1d(raw).astype(float)
    return predict_scores(model, np.full(len(raw), age), np.full(len(raw), female), raw)


@pytest.mark.parametrize("names", FAMILY_TRANSFORM_NAMES, ids="-".join)
def test_predict_scores_matches_mid_rank_averaged_over_every_draw(names):
    model, raw = fit_model(*names), np.arange(31.0)
    eta = model.compute_group_parameters(np.array([8.3]), 1).swapaxes(1, 2)
    edges = model.standardize_scores(np.arange(30)[None] + 0.5)
    cdf = special.ndtr(model.family.compute_z(eta, edges))
    cdf = np.pad(cdf, ((0, 0), (1, 1)), constant_values=(0, 1))
    mid_ranks = (cdf[:, :-1] + cdf[:, 1:]) / 2

    prediction = predict_at_age(model, raw)
    expected_z = special.ndtri(mid_ranks.mean(axis=0))
    assert prediction.z == pytest.approx(expected_z, rel=0.004, abs=0.004)
    expected_limits = special.ndtri(np.quantile(mid_ranks, [0.025, 0.975], axis=0))
    limits = np.array([prediction.z_lower, prediction.z_upper])
    assert limits == pytest.approx(expected_limits, rel=0.02, abs=0.02)
    assert prediction.expected[0] == pytest.approx(np.diff(cdf).mean(axis=0) @ raw, abs=0.1)


def test_predict_scores_matches_student_t_for_unknown_mean_and_variance():
    sample_size, generator = 20, np.random.default_rng(0)
    chi_squares = stats.chi2.ppf((np.arange(4000) + 0.5) / 4000, sample_size - 1)
    sds = np.sqrt((sample_size - 1) / chi_squares)[:, None]
    means = sds * generator.standard_normal((4000, 1)) / np.sqrt(sample_size)
    constant = SmoothTerm(AGE, ConstantCurve(), (0.0,))
    model = NormModel(
        curve=constant.curve,
        family=Normal(),
        terms=(FittedTerm(0, constant, means), FittedTerm(1, constant, np.log(sds))),
        groups=(NormGroup("all", (5, 9)),),
    )
    raw = np.array([-4, -2, 0.5, 3])
    expected_z = special.ndtri(stats.t.cdf(raw / np.sqrt(1 + 1 / sample_size), sample_size - 1))
    assert predict_at_age(model, raw).z == pytest.approx(expected_z, abs=0.02)


@pytest.mark.parametrize("family_name", SCORE_FAMILIES)
def test_predict_scores_is_independent_of_other_rows(family_name):
    generator, model = np.random.default_rng(0), fit_model(family_name, "raw")
    age, female = generator.uniform(5, 13, 5000), generator.choice([0, 1, np.nan], 5000)
    raw = 1.0 * generator.integers(0, 31, 5000)
    table_z = predict_scores(model, age, female, raw).z
    for row in (0, 17, 4999):
        # `replace` gives a copy with an empty correction cache.
        (row_z,) = predict_at_age(replace(model), raw[row], age[row], female[row]).z
        assert row_z == pytest.approx(table_z[row], abs=1e-12)


@pytest.mark.parametrize("names", FAMILY_TRANSFORM_NAMES, ids="-".join)
def test_compute_centiles_increases_within_range_and_inverts_predict_scores(names):
    model = fit_model(*names)
    centiles = compute_centiles(model, np.linspace(4.5, 13.5, 10), 1, (0.01, 2.3, 50, 97.7, 99.99))
    assert (np.diff(centiles) >= 0).all()
    assert 0 <= centiles.min() < centiles.max() <= 30
    (centiles,) = compute_centiles(model, np.array([8.3]), 1, (2.3, 50))
    assert predict_at_age(model, centiles).percentile == pytest.approx([2.3, 50], abs=0.15)


def test_predict_scores_is_monotone_and_within_0_and_100_for_extreme_scores():
    model = replace(fit_model("shash", "raw"), scale=ScoreScale())
    prediction = predict_at_age(model, [-1e300, -1e4, -50, 0, 20, 60, 1e4, 1e300])
    assert (np.diff(prediction.z) >= 0).all()
    assert 0 < prediction.percentile.min() < prediction.percentile.max() < 100


def test_predict_scores_keeps_decreasing_below_inferred_floor():
    model = replace(fit_model("normal", "raw"), scale=ScoreScale(step=1, floor=12))
    z = predict_at_age(model, np.arange(20)).z
    assert (np.diff(z) >= 0).all()
    assert z[0] < z[12] - 1


def test_predict_scores_averages_both_sexes_for_unknown_sex():
    model = fit_model("shash", "raw")
    male, female, unknown = (
        predict_at_age(model, 15, female=code).percentile for code in (0, 1, np.nan)
    )
    assert unknown == pytest.approx((male + female) / 2)


def test_predict_scores_is_nan_outside_age_range_of_any_compared_group():
    groups = NormGroup("male", (4, 14)), NormGroup("female", (4, 8))
    model = replace(fit_model("shash", "raw"), groups=groups)
    is_in_range = model.is_in_range(np.full(3, 9.0), np.array([0, 1, np.nan]))
    assert is_in_range.tolist() == [True, False, False]
    assert np.isnan(predict_at_age(model, 15).z)


def test_predict_scores_and_compute_centiles_are_reversed_if_lower_is_better():
    model, raw, age = fit_model("shash", "raw"), [0, 15, 30], np.array([9.0])
    reversed_model = replace(model, scale=replace(model.scale, lower_is_better=True))
    expected_z = -predict_at_age(model, raw).z_lower
    assert predict_at_age(reversed_model, raw).z_upper == pytest.approx(expected_z)
    expected_centiles = compute_centiles(model, age, 0, [90])
    assert compute_centiles(reversed_model, age, 0, [10]) == pytest.approx(expected_centiles)
