import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2

from faceperc.base.progress import ignore_progress
from faceperc.dif.effects import compute_expected_points
from faceperc.dif.findings import DifSettings, analyze_groups, analyze_trend
from faceperc.dif.raju import compute_difficulty_shift
from faceperc.irt.families.ordinal import GPCM, GRM
from faceperc.irt.model import ItemModel

FAMILIES = pytest.mark.parametrize("family", [GRM, GPCM], ids=["grm", "gpcm"])
# From mirt 1.46.1, by mirt_ratings_reference.R. The two items have 3 and 5 df.
MIRT_LIKELIHOOD_RATIOS = {"grm": [7.7143, 4.7859], "gpcm": [6.5524, 4.9907]}
MIRT_WALD_STATISTICS = {"grm": [7.3470, 4.6155], "gpcm": [6.3977, 4.7821]}


@FAMILIES
def test_analyze_groups_matches_mirt_with_unequal_category_counts(shared, family):
    table = pd.read_csv(shared / "data" / "pi20.csv")
    ratings = table[["PI1", "PI2", "PI4", "PI5", "PI6", "PI7"]].assign(PI1=table["PI1"].clip(1, 3))
    tests = analyze_groups(
        (ratings - 1).to_numpy(np.int8),
        table["Sex"].to_numpy() == "Male",
        np.ones(6, bool),
        DifSettings(family, priors=False, purify=False),
        ignore_progress,
    ).tests
    for name, expected in (("lrt", MIRT_LIKELIHOOD_RATIOS), ("lord", MIRT_WALD_STATISTICS)):
        assert tests[name].statistic[:2] == pytest.approx(expected[family.name], abs=0.02)
        assert tests[name].p[:2] == pytest.approx(chi2.sf(tests[name].statistic[:2], [3, 5]))


@FAMILIES
def test_compute_difficulty_shift_matches_integrated_area_per_threshold(family):
    family = family.with_category_count(4)
    reference, focal = [[1.0, -1, 0, 1], [2, 0, 1, np.nan]], [[1.7, -1, 1, 2], [1, -1, 1, np.nan]]
    items, theta = family.from_reported(np.array([reference, focal])), np.linspace(-30, 30, 601)
    curves = compute_expected_points(items, theta, family, np.tile(np.arange(4.0), (2, 1)))
    areas = np.trapezoid(curves[0] - curves[1], theta)
    assert compute_difficulty_shift(items, family) * [3, 2] == pytest.approx(areas, abs=1e-6)


@FAMILIES
def test_analyze_trend_recovers_simulated_shift_in_ratings(family):
    generator = np.random.default_rng(0)
    thresholds = np.add.outer(np.linspace(-0.5, 0.5, 8), [-1, 0, 1.0])
    thresholds[::2, 2] = np.nan
    family = family.with_category_count(4)
    model = ItemModel(tuple("abcdefgh"), np.full(8, 1.5), thresholds, np.zeros(8), family=family)
    covariate = generator.uniform(size=20_000)
    theta = generator.normal(covariate)
    responses = model.simulate_responses(theta, generator)
    responses[:, 2] = model.simulate_responses(theta - 0.6 * covariate, generator)[:, 2]
    settings = DifSettings(family, fdr=True)
    estimates = analyze_trend(responses, covariate, np.ones(8, bool), settings, ignore_progress)
    # Without DIF, each statistic has the mean 2 and the SD 2.
    assert np.delete(estimates.tests["score_test"].statistic, 2).mean() < 2 + 3 * 2 / 7**0.5
    assert estimates.flagged[2]
    shift = compute_difficulty_shift(estimates.items, family)[2]
    assert shift == pytest.approx(0.6 * 0.8, abs=0.15)
