import numpy as np
import pytest

from faceperc.norms.candidates import list_candidates
from faceperc.norms.sample import NormSample, infer_scale

TOTALS = np.arange(60) % 21.0


@pytest.mark.parametrize(
    ("raw", "maximum", "expected"),
    [
        (TOTALS - 5, None, "normal/raw shash/raw"),
        (TOTALS, None, "normal/raw shash/raw shash/log"),
        (TOTALS, 20, "normal/raw beta-binomial/raw shash/raw shash/log shash/logit"),
        (TOTALS, 5000, "normal/raw shash/raw shash/log shash/logit"),
    ],
)
def test_list_candidates_keeps_families_and_transforms_that_suit_scale(raw, maximum, expected):
    sample = NormSample(np.linspace(5, 9, 60), np.zeros(60), raw, infer_scale(raw, maximum))
    names = [
        f"{candidate.family.name}/{candidate.transform_name}"
        for candidate in list_candidates(sample, "linear")
    ]
    assert names == expected.split()


@pytest.mark.parametrize(
    ("ages", "expected"),
    [([0.0, 1, 2], "linear quadratic spline"), ([1.0, 2], "linear inverse spline")],
)
def test_list_candidates_keeps_curves_that_suit_ages(ages, expected):
    sample = NormSample(np.resize(ages, 60), np.zeros(60), TOTALS, infer_scale(TOTALS))
    candidates = list_candidates(sample, family="normal")
    assert [candidate.curve.name for candidate in candidates] == expected.split()
