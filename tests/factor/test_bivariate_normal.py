import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal, norm

from faceperc.factor.bivariate_normal import (
    compute_bivariate_cdf,
    compute_bivariate_excess,
    compute_bivariate_pdf,
)


@given(st.floats(-3, 3), st.floats(-3, 3), st.floats(-0.99, 0.99))
@example(1e-300, -1e-300, 0.5)
def test_compute_bivariate_cdf_and_pdf_match_scipy(h, k, rho):
    distribution = multivariate_normal([0, 0], [[1, rho], [rho, 1]])
    arguments = np.array([[h], [k], [rho]])
    assert compute_bivariate_cdf(*arguments)[0] == pytest.approx(distribution.cdf([h, k]), abs=1e-6)
    assert compute_bivariate_pdf(*arguments)[0] == pytest.approx(distribution.pdf([h, k]))


@given(st.floats(-4, 4), st.floats(-4, 4), st.floats(-0.4, 0.4))
def test_compute_bivariate_excess_matches_owen_formula(h, k, rho):
    arguments = np.array([[h], [k], [rho]])
    expected = compute_bivariate_cdf(*arguments) - norm.cdf(h) * norm.cdf(k)
    assert compute_bivariate_excess(*arguments) == pytest.approx(expected, abs=1e-12)
