"""The claims of lesson 2, against the curves that its data are simulated from."""

import numpy as np
import pytest

from faceperc.lessons.curves import AGE_GRID, CURVES, CurvesSettings, simulate_curves
from faceperc.lessons.growth import TRUE_SD

CURVE_NAMES = np.array([curve.name for curve in CURVES])


def simulate_test(test_name, max_sampled_age, seed=1):
    return simulate_curves(CurvesSettings(test_name, max_sampled_age, sample_size=400, seed=seed))


def find_best_curve(test_name, seed=1):
    return CURVE_NAMES[simulate_test(test_name, 70, seed).comparison.waic.argmin()]


@pytest.mark.parametrize(
    ("test_name", "true_curve"), [("A", "inverse"), ("B", "spline"), ("C", "linear")]
)
def test_simulate_curves_gives_true_curve_lowest_waic_in_most_samples(test_name, true_curve):
    best_curves = [find_best_curve(test_name, seed) for seed in range(1, 16)]
    assert best_curves.count(true_curve) > len(best_curves) / 2


def test_simulate_curves_fits_late_decline_only_with_spline():
    differences = simulate_test("B", 70).comparison.difference
    assert (differences[CURVE_NAMES != "spline"] > 10).all()


def test_simulate_curves_diverge_only_beyond_sampled_ages():
    ranges = np.ptp(simulate_test("A", 30).fitted_means, axis=0)
    assert ranges[(AGE_GRID >= 8) & (AGE_GRID <= 25)].max() < TRUE_SD
    assert ranges[-1] > 10 * TRUE_SD


def test_simulate_curves_gives_equal_fits_if_tests_differ_only_beyond_sampled_ages():
    result_a, result_b = simulate_test("A", 25), simulate_test("B", 25)
    np.testing.assert_array_equal(result_a.comparison.waic, result_b.comparison.waic)
    np.testing.assert_array_equal(result_a.fitted_means, result_b.fitted_means)


def test_simulate_curves_matches_exercise_answer_at_default_seed():
    assert [find_best_curve(test_name) for test_name in "AB"] == ["inverse", "spline"]
