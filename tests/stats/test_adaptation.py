"""The shift and the scale, against direct integration and simulated parameters."""

import numpy as np
import pytest
from scipy import stats

from faceperc.stats.adaptation import Adaptation, find_outlying_controls

CONTROLS = np.array([0.9, 0.1, 1.4, -0.3, 0.6, 0.8, 0.2, 1.1])


def integrate_posterior(z, reference_sd=1.0):
    """Return the shift, the SD and the posterior weight on a fine grid of both parameters."""
    shift, log_scale = np.meshgrid(np.linspace(-2, 3, 401), np.linspace(-1.6, 1.6, 257))
    sd = reference_sd * np.exp(log_scale)
    weights = stats.norm.pdf(shift, 0, 0.5) * stats.norm.pdf(log_scale, 0, 0.25)
    weights *= stats.norm.pdf(z[:, None, None], shift, sd).prod(axis=0)
    return shift, sd, weights / weights.sum()


@pytest.mark.parametrize("reference_sd", [1, 0.9])
def test_posterior_equals_direct_integration(reference_sd):
    adaptation = Adaptation.from_deviates(CONTROLS, reference_sd)
    shift, sd, weights = integrate_posterior(CONTROLS, reference_sd)
    assert adaptation.shift.value == pytest.approx((weights * shift).sum(), abs=1e-6)
    assert adaptation.scale.value == pytest.approx((weights * sd).sum() / reference_sd, abs=1e-6)
    assert weights[shift < adaptation.shift.lower].sum() == pytest.approx(0.025, abs=0.002)
    for z in (-4.0, -1.2, 0.5, 3.0):
        expected = stats.norm.ppf((weights * stats.norm.cdf(z, shift, sd)).sum())
        local, lower, upper = adaptation.to_local_with_limits(np.full(3, z))
        assert local == pytest.approx(expected, abs=2e-4)
        tails = weights[(z - shift) / sd < lower].sum(), weights[(z - shift) / sd > upper].sum()
        assert tails == pytest.approx((0.025, 0.025), abs=0.002)


@pytest.mark.parametrize("count", [5, 50, 10**6])
def test_conversion_is_increasing_and_invertible(count):
    adaptation, z = Adaptation(count, 0.5, 0.8), np.linspace(-30, 30, 601)
    local = adaptation.to_local(z)
    assert (np.diff(local) > 0).all()
    np.testing.assert_allclose(adaptation.to_reference(local), z, atol=1e-9)


def test_many_controls_outweigh_the_priors():
    z = np.array([-2.0, 1.0])
    np.testing.assert_allclose(Adaptation(10**6, 0.5, 0.8).to_local(z), (z - 0.5) / 0.8, atol=1e-3)


def test_ranges_recover_the_parameters_behind_a_ceiling():
    z = np.random.default_rng(0).normal(0.6, 0.8, 5000)
    lower = np.minimum(np.floor(2 * z) / 2, 1)
    adaptation = Adaptation.from_ranges(lower, np.where(lower == 1, np.inf, lower + 0.5))
    assert (adaptation.mean, adaptation.sd) == pytest.approx((z.mean(), z.std()), abs=0.015)


def test_screening_flags_outliers_that_mask_each_other():
    z = np.append(stats.norm.ppf(np.linspace(0.05, 0.95, 13)), [-5, -5.1])
    assert np.flatnonzero(find_outlying_controls(z)).tolist() == [13, 14]
    assert not find_outlying_controls(z[:13]).any()
