"""The decision on misfit, against binomial counts simulated from exact centiles."""

import numpy as np

from faceperc.stats.centile_misfit import find_worst_misfit

CENTILES = np.tile([2.3, 5, 16, 50, 84, 95, 97.7], 4)


def find_misfit(percentages, person_count):
    standard_errors = np.sqrt(CENTILES * (100 - CENTILES) / person_count)
    person_counts = np.full(len(CENTILES), person_count)
    return find_worst_misfit(percentages - CENTILES, standard_errors, person_counts)


def test_find_worst_misfit_has_false_positive_rate_under_5_percent():
    counts = np.random.default_rng(0).binomial(200, CENTILES / 100, (1000, len(CENTILES)))
    assert np.mean([find_misfit(row / 2, 200) is not None for row in counts]) < 0.05


def test_find_worst_misfit_selects_largest_standardized_gap():
    percentages = CENTILES.copy()
    percentages[[3, 7]] += 15, 8
    assert find_misfit(percentages, 200) == 7


def test_find_worst_misfit_ignores_significant_gap_of_one_point():
    assert find_misfit(CENTILES + 1, 1_000_000) is None
