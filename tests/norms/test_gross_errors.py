import numpy as np
import pytest

from faceperc.norms.gross_errors import (
    find_age_codes,
    find_gross_scores,
    find_isolated_ages,
    find_zero_codes,
)

GENERATOR = np.random.default_rng(0)
TOTALS = GENERATOR.normal(40, 5, 300).round()
TIMES = GENERATOR.lognormal(6, 0.6, 300)


def test_find_gross_scores_flags_entry_error_but_not_long_tail():
    assert np.flatnonzero(find_gross_scores(np.append(TOTALS, 440))).tolist() == [300]
    assert not find_gross_scores(TIMES).any()
    assert not find_gross_scores(np.append(np.zeros(300), [1, 2, 4])).any()


def test_find_zero_codes_flags_zeros_only_far_from_other_scores():
    assert find_zero_codes(np.append(TOTALS, np.zeros(12))).sum() == 12
    assert not find_zero_codes(np.append(TOTALS - 20, np.zeros(12))).any()


def test_find_isolated_ages_flags_only_few_ages_beyond_wide_gap():
    child_ages = np.linspace(5, 16, 100)
    is_isolated = find_isolated_ages(np.append(child_ages, [24, 45, 85]))
    assert np.flatnonzero(is_isolated).tolist() == [101, 102]
    assert find_isolated_ages(np.append(child_ages + 60, 6)).sum() == 1
    assert not find_isolated_ages(np.append(child_ages, np.arange(60, 70))).any()
    assert not find_isolated_ages(np.append(np.repeat([1.0, 2], 20), 5)).any()


@pytest.mark.parametrize(
    ("age_range", "unit", "added_ages", "expected_count"),
    [
        ((4, 10), "years", [99] * 5 + [999] * 5, 10),
        ((18, 65), "years", [0, 0, 99], 3),
        ((6, 90), "years", [150, 99], 1),
        ((60, 90), "years", [99], 0),
        ((0.5, 6), "years", [0], 0),
        ((8, 36), "months", [99, 999], 2),
        ((60, 130), "months", [99, 180], 0),
    ],
)
def test_find_age_codes_flags_only_distant_codes(age_range, unit, added_ages, expected_count):
    ages = np.append(np.linspace(*age_range, 200), added_ages)
    assert find_age_codes(ages, unit).sum() == expected_count
