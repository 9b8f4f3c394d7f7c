import numpy as np
import pytest
from scipy import integrate

from faceperc.norms.families.monotone_spline import BASIS, COEFFICIENT_COUNT, KNOTS, MonotoneSpline

# Includes 0 and every knot, and extends beyond the knots.
GRID = np.linspace(-4.2, 4.2, 401)


def test_evaluate_is_identity_at_zero_coefficients():
    spline = MonotoneSpline.from_coefficients(np.zeros((COEFFICIENT_COUNT, 1)))
    values, slopes = spline.evaluate(GRID)
    assert values == pytest.approx(GRID)
    assert slopes == pytest.approx(1)


def test_evaluate_matches_scipy_integral_of_interpolated_slopes():
    coefficients = np.random.default_rng(0).normal(0, 1, (COEFFICIENT_COUNT, 1))
    expected_slopes = np.interp(GRID, KNOTS, np.exp(BASIS @ coefficients[:, 0]))
    integral = integrate.cumulative_trapezoid(expected_slopes, GRID, initial=0)
    values, slopes = MonotoneSpline.from_coefficients(coefficients).evaluate(GRID)
    assert slopes == pytest.approx(expected_slopes)
    assert values == pytest.approx(integral - integral[len(GRID) // 2], abs=1e-9)


def test_spline_is_increasing_and_invertible_at_large_coefficients():
    coefficients = np.random.default_rng(1).normal(0, 1.5, (COEFFICIENT_COUNT, 200, 1))
    spline = MonotoneSpline.from_coefficients(coefficients)
    values, _ = spline.evaluate(GRID[None])
    assert (np.diff(values) > 0).all()
    assert np.abs(spline.invert(values) - GRID).max() < 1e-6
