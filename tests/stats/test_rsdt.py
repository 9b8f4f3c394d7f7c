"""The revised standardised difference test, against the README of R's singcar."""

import numpy as np
import pytest

from faceperc.stats.rsdt import compute_rsdt, estimate_proportion_below, standardize_difference

Z_DIFFERENCE = np.array([-1.7548574 + 0.7836956])
# singcar prints the standardised difference, from which the correlation follows.
CORRELATION = 1 - (Z_DIFFERENCE[0] / -1.0647889) ** 2 / 2


def test_compute_rsdt_matches_singcar():
    t, p = compute_rsdt(Z_DIFFERENCE, CORRELATION, 28)
    assert [t[0], p[0]] == pytest.approx([-1.015, 0.3191], abs=5e-4)


def test_estimate_proportion_below_is_half_of_singcar_p():
    t, _ = compute_rsdt(Z_DIFFERENCE, CORRELATION, 28)
    assert estimate_proportion_below(t, 28) == pytest.approx([0.3191 / 2], abs=5e-4)


def test_standardize_difference_has_unit_sd_in_simulated_population():
    z = np.random.default_rng(0).multivariate_normal([0, 0], [[1, 0.7], [0.7, 1]], 20_000)
    assert standardize_difference(z[:, 0] - z[:, 1], 0.7).std() == pytest.approx(1, abs=0.02)
