"""Pass ages against a closed form and direct integration."""

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import norm

from faceperc.irt.families.ordinal import GRM
from faceperc.item_norms.ability_norms import compute_pass_ages


@pytest.mark.parametrize("growth", [6.0, -6.0])
def test_half_pass_where_mean_equals_difficulty(build_norms, build_items, growth):
    items = build_items([0.7, 1.5, 3.0], [-2.0, 0.5, 2.5])
    ages = compute_pass_ages(build_norms(growth), items, [0.5])[:, 0]
    assert ages == pytest.approx((3 + 2 * items.difficulty / growth) ** 2, abs=0.01)


def test_pass_ages_match_direct_integration(build_norms, build_items):
    ages = compute_pass_ages(build_norms(), build_items(1.5, [0.3]), [0.1, 0.9])[0]
    means = 3 * (np.sqrt(ages) - 3)
    rates = [norm(mean).expect(lambda theta: expit(1.5 * (theta - 0.3))) for mean in means]
    assert rates == pytest.approx([0.1, 0.9], abs=1e-3)


def test_pass_age_is_infinite_beyond_norms(build_norms, build_items):
    ages = compute_pass_ages(build_norms(), build_items(1.5, [-5.0, 5.0]), [0.5])
    assert ages[:, 0].tolist() == [-np.inf, np.inf]


def test_rating_reaches_half_of_range_between_symmetric_thresholds(build_norms, build_items):
    ages = compute_pass_ages(build_norms(), build_items(1.5, [[-1.0, 1.0]], GRM), [0.5])
    assert ages[0, 0] == pytest.approx(9, abs=0.01)
