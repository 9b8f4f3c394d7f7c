"""The truth is the simulated family, or the closed forms of AIC and the χ² distribution."""

from dataclasses import replace

import numpy as np
import pytest

from faceperc.irt.estimation.selection import compare_families, compare_fits
from faceperc.irt.families.logistic import ONE_PL, THREE_PL, TWO_PL
from faceperc.irt.model import ItemModel


@pytest.fixture(scope="module")
def comparison():
    slopes = np.resize([0.6, 2.2], 8)
    model = ItemModel(tuple("abcdefgh"), slopes, np.linspace(-1, 1, 8), np.zeros(8))
    generator = np.random.default_rng(0)
    return compare_families(model.simulate_responses(generator.normal(size=800), generator))


def test_compare_families_prefers_simulated_family(comparison):
    assert [fit.family for fit in comparison.fits] == [ONE_PL, TWO_PL, THREE_PL]
    assert comparison.lrt_df[1:].tolist() == [7, 8]
    assert comparison.preferred == comparison.best_by_likelihood_ratio == TWO_PL
    assert comparison.best_by_aic == comparison.best_by_bic == TWO_PL


@pytest.mark.parametrize(
    ("log_likelihoods", "preferred", "best_by_aic"),
    [
        ((0, 7.02, 7.02), ONE_PL, TWO_PL),  # χ² = 14.04 is under the critical 14.07 on 7 df.
        ((0, 20, 27.9), TWO_PL, TWO_PL),  # χ² = 15.8 is over the critical 15.51 on 8 df.
        ((0, 1, 20), THREE_PL, THREE_PL),
    ],
)
def test_preferred_requires_significant_test_and_least_aic(
    comparison, log_likelihoods, preferred, best_by_aic
):
    pairs = zip(comparison.fits, log_likelihoods, strict=True)
    result = compare_fits([replace(fit, log_likelihood=value) for fit, value in pairs], 800)
    assert (result.preferred, result.best_by_aic) == (preferred, best_by_aic)
