import numpy as np
import pytest
from scipy.interpolate import CubicSpline

from faceperc.norms.curves import AGE_CURVES
from faceperc.norms.curves.spline import SplineCurve
from faceperc.norms.predictors import AGE
from faceperc.norms.terms import SmoothTerm

AGES = np.linspace(2, 40, 50)
SPLINE_KNOTS = (2.0, 3.0, 7.0, 20.0, 40.0)


@pytest.mark.parametrize("name", AGE_CURVES)
def test_curve_name_equals_registry_key(name):
    assert AGE_CURVES[name].name == name


@pytest.mark.parametrize(
    ("name", "knots", "closed_form"),
    [
        ("linear", (3, 30), lambda age: 2 - 0.5 * age),
        ("quadratic", (3, 9, 30), lambda age: 1 + age - 0.1 * age**2),
        ("inverse", (3, 30), lambda age: 50 - 113 / age),
    ],
)
def test_polynomial_basis_reproduces_closed_form_from_knot_values(name, knots, closed_form):
    basis = SmoothTerm(AGE, AGE_CURVES[name](), knots).compute_basis({AGE: AGES})
    assert basis @ closed_form(np.array(knots)) == pytest.approx(closed_form(AGES))


def test_spline_basis_matches_scipy_natural_spline_in_root_age():
    values = np.array([0, 3, 1, 4, -2.0])
    reference = CubicSpline(np.sqrt(SPLINE_KNOTS), values, bc_type="natural")
    basis = SmoothTerm(AGE, SplineCurve(), SPLINE_KNOTS).compute_basis({AGE: AGES})
    assert basis @ values == pytest.approx(reference(np.sqrt(AGES)), abs=1e-9)


def test_compute_bends_is_orthonormal_in_scipy_integrated_second_derivative():
    root_knots = np.sqrt(SPLINE_KNOTS)
    reference = CubicSpline(
        root_knots, SplineCurve().compute_bends(SPLINE_KNOTS), bc_type="natural"
    )
    roots = np.linspace(root_knots[0], root_knots[-1], 5001)
    derivatives = reference(roots, 2)
    integrals = np.trapezoid(derivatives[:, :, None] * derivatives[:, None], roots, axis=0)
    assert integrals * np.ptp(roots) ** 3 / 12 == pytest.approx(np.eye(3), abs=1e-4)
