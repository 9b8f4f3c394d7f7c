"""Rounded age limits cover everyone, reveal nobody, and do not depend on the unit."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from faceperc.norms.age_limits import round_age_limits, round_knots

AGES = st.lists(st.integers(1, 36_000), min_size=3, max_size=30, unique=True).map(
    lambda days: np.array(days) / 365.2425
)


@pytest.mark.parametrize(
    ("ages", "unit", "expected"),
    [
        ([5.123, 15.871], "years", (5, 16)),
        ([2.5971, 16.99], "years", (2.55, 17)),
        ([0.024, 1.93], "years", (0.02, 1.95)),
        ([18.4, 89.2], "years", (18, 90)),
        ([67.82, 140.1], "months", (67.8, 140.4)),
        ([1, 4], "years", (1, 4)),
        ([8, 37], "months", (8, 37)),
    ],
)
def test_round_age_limits_gives_worked_values(ages, unit, expected):
    assert round_age_limits(np.array(ages, float), unit) == expected


@given(AGES)
def test_round_age_limits_cover_ages_and_print_exactly_in_either_unit(ages):
    lower, upper = limits = round_age_limits(ages, "years")
    assert lower <= ages.min() < ages.max() <= upper
    assert limits == tuple(float(f"{limit:.2f}") for limit in limits)
    assert round_age_limits(12 * ages, "months") == pytest.approx((12 * lower, 12 * upper))


@given(AGES)
def test_round_knots_increase_and_equal_no_age(ages):
    knots = round_knots(np.sort(ages), ages, "years")
    assert (np.diff(knots) > 0).all()
    assert not np.isin(knots, ages).any()
