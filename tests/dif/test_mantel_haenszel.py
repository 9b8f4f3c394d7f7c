import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose

from faceperc.base.arrays import BLANK
from faceperc.dif.mantel_haenszel import assign_ets_classes, compute_mantel_haenszel
from faceperc.dif.significance import ItemTest

# The width of the log confidence interval of R's mantelhaen.test, as an SE, for four FIMS items.
R_LOG_ODDS_SE = [0.0782001, 0.0916623, 0.1029010, 0.0708424]


def test_compute_mantel_haenszel_matches_r_standard_errors(shared):
    table = pd.read_csv(shared / "data" / "fims.csv")
    is_focal = table["country"].to_numpy() == 2
    statistics = compute_mantel_haenszel(table.iloc[:, :14].to_numpy(np.int8), is_focal)
    assert statistics.delta_se[:4] / 2.35 == pytest.approx(R_LOG_ODDS_SE, rel=1e-5)


@pytest.mark.parametrize(
    ("p", "delta", "delta_se", "expected"),
    [
        (0.001, 0.99, 0.1, "A"),
        (0.06, 3.0, 1.0, "A"),
        (0.001, -1.0, 0.1, "B"),
        (0.001, 1.49, 0.1, "B"),
        (0.001, 1.6, 0.37, "B"),
        (0.001, -1.6, 0.36, "C"),
        (np.nan, np.nan, np.nan, ""),
    ],
)
def test_assign_ets_classes_requires_size_and_significance(p, delta, delta_se, expected):
    test = ItemTest(np.ones(1), np.array([p]))
    assert assign_ets_classes(test, np.array([delta]), np.array([delta_se])) == (expected,)


@given(arrays(np.int8, (30, 4), elements=st.integers(BLANK, 1), fill=st.nothing()))
def test_compute_mantel_haenszel_negates_delta_when_groups_swap(responses):
    is_focal = np.arange(30) < 12
    first, second = (compute_mantel_haenszel(responses, mask) for mask in (is_focal, ~is_focal))
    assert_allclose(first.delta, -second.delta, atol=1e-9)
    assert_allclose(first.test.statistic, second.test.statistic, atol=1e-9)
    assert first.ets_classes == second.ets_classes


def test_compute_mantel_haenszel_classifies_infinite_odds_ratio(simulate_dif):
    generator, is_focal = np.random.default_rng(0), np.arange(600) >= 300
    responses = simulate_dif(generator.normal(size=600), 0, generator)
    responses[is_focal, :2] = [0, BLANK]
    statistics = compute_mantel_haenszel(responses, is_focal)
    assert statistics.odds_ratio[0] == np.inf
    assert statistics.ets_classes[:2] == ("C", "")


def test_compute_mantel_haenszel_holds_level_when_one_group_has_more_blanks():
    generator, is_focal = np.random.default_rng(0), np.arange(1000) >= 500
    rejections = []
    for _ in range(30):
        logits = generator.normal(-0.5 * is_focal)[:, np.newaxis] - np.linspace(-1.5, 1.5, 20)
        responses = (generator.logistic(size=logits.shape) < logits).astype(np.int8)
        is_blank = generator.random(logits.shape) < np.where(is_focal, 0.15, 0.03)[:, np.newaxis]
        responses[is_blank] = BLANK
        rejections.append(compute_mantel_haenszel(responses, is_focal).test.find_significant())
    assert 0.02 < np.mean(rejections) < 0.07
