"""The truth is the simulated DIF, or the likelihood ratio test."""

import numpy as np
import pytest

from faceperc.base.arrays import BLANK
from faceperc.base.progress import ignore_progress
from faceperc.dif.findings import DifSettings, analyze_groups, analyze_trend, select_contrast_values
from faceperc.dif.raju import compute_difficulty_shift
from faceperc.irt.families.logistic import ONE_PL, THREE_PL, TWO_PL

ALL_ITEMS = np.ones(12, bool)


@pytest.mark.parametrize("family", [ONE_PL, TWO_PL, THREE_PL], ids=lambda family: family.name)
def test_analyze_trend_approximates_likelihood_ratio_on_two_values(simulate_dif, family):
    generator = np.random.default_rng(1)
    is_focal = np.arange(4000) % 2 == 1
    theta = generator.normal(0.3 * is_focal)
    responses = simulate_dif(theta, 0.2 * is_focal, generator, family=family)
    responses[generator.random(responses.shape) < 0.05] = BLANK
    settings = DifSettings(family, purify=False)
    by_group = analyze_groups(responses, is_focal, ALL_ITEMS, settings, ignore_progress)
    by_trend = analyze_trend(responses, is_focal * 1.0, ALL_ITEMS, settings, ignore_progress)
    expected = by_group.tests["lrt"].statistic
    assert by_trend.tests["score_test"].statistic == pytest.approx(expected, rel=0.15, abs=0.5)


def test_analyze_trend_recovers_trend_under_quadratic_age_effect(simulate_dif):
    generator = np.random.default_rng(2)
    age = generator.uniform(10, 60, 3000)
    theta = generator.normal(0.4 - ((age - 35) / 20) ** 2)
    responses = simulate_dif(theta, (age - 35) / 60, generator)
    estimates = analyze_trend(responses, age, ALL_ITEMS, DifSettings(fdr=True), ignore_progress)
    shift = compute_difficulty_shift(estimates.items, estimates.family)[0]
    assert np.flatnonzero(estimates.flagged).tolist() == [0]
    assert shift == pytest.approx(np.ptp(select_contrast_values(age)) / 60, abs=0.2)


@pytest.mark.slow
def test_analyze_trend_flags_about_5_percent_without_dif(simulate_dif):
    generator = np.random.default_rng(3)
    flags = []
    for _ in range(50):
        age = generator.lognormal(3, 0.3, 500)
        responses = simulate_dif(generator.normal(2 - 40 / age), 0, generator)
        estimates = analyze_trend(responses, age, ALL_ITEMS, DifSettings(), ignore_progress)
        flags.append(estimates.flagged)
    assert 0.02 < np.mean(flags) < 0.07
