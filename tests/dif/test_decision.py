"""The truth is the binomial distribution: P(4 or more of 20) is 0.016, and P(3 or more) 0.075."""

from dataclasses import replace

import numpy as np
import pytest

from faceperc.base.progress import ignore_progress
from faceperc.dif.decision import count_tested_items, has_dif
from faceperc.dif.findings import DifSettings, analyze_trend
from faceperc.dif.significance import ItemTest


@pytest.fixture(scope="module")
def template(simulate_dif):
    generator = np.random.default_rng(0)
    theta, covariate = generator.normal(size=(2, 200))
    responses = simulate_dif(theta, 0, generator)
    return analyze_trend(responses, covariate, np.ones(12, bool), DifSettings(), ignore_progress)


@pytest.mark.parametrize(
    ("flagged_p_values", "expected"),
    [([], False), ([0.04] * 3, False), ([0.04] * 4, True), ([0.003], False), ([0.002], True)],
)
def test_has_dif_requires_many_flags_or_adjusted_significance(template, flagged_p_values, expected):
    p = np.array([*flagged_p_values, *[0.5] * (20 - len(flagged_p_values)), np.nan])
    estimates = replace(template, tests={"score_test": ItemTest(p, p)}, flagged=p < 0.05)
    assert count_tested_items(estimates) == 20
    assert has_dif(estimates) is expected
