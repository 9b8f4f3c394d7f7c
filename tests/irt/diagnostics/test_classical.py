import numpy as np
import pandas as pd
from numpy.testing import assert_allclose

from faceperc.irt.diagnostics.classical import compute_classical_statistics


def test_compute_classical_statistics_matches_mirt(shared):
    # mirt::itemstats(lsat7): total.r_if_rm and alpha.
    statistics = compute_classical_statistics(
        pd.read_csv(shared / "data/lsat7.csv").to_numpy(np.int8)
    )
    assert_allclose(
        statistics.item_rest_correlations,
        [0.245732, 0.246674, 0.313179, 0.222751, 0.174786],
        atol=1e-6,
    )
    assert_allclose(statistics.alpha, 0.453409, atol=1e-6)


def test_compute_classical_statistics_matches_pandas_with_blanks(shared):
    table = pd.read_csv(shared / "data/ability.csv")
    statistics = compute_classical_statistics(table.fillna(-1).to_numpy(np.int8))
    rest_correlations = [table[item].corr(table.drop(columns=item).mean(axis=1)) for item in table]
    covariance = table.cov().to_numpy()
    assert_allclose(statistics.mean_points, table.mean())
    assert_allclose(statistics.item_rest_correlations, rest_correlations)
    assert_allclose(statistics.alpha, 16 / 15 * (1 - covariance.trace() / covariance.sum()))


def test_compute_classical_statistics_matches_pandas_on_ratings_with_blanks():
    generator = np.random.default_rng(0)
    ratings = (generator.normal(size=(300, 6)) + generator.normal(2, size=(300, 1))).round()
    table = pd.DataFrame(ratings.clip(0, 4)).mask(generator.random((300, 6)) < 0.1)
    statistics = compute_classical_statistics(table.fillna(-1).to_numpy(np.int8))
    rest_correlations = [table[item].corr(table.drop(columns=item).mean(axis=1)) for item in table]
    covariance = table.cov().to_numpy()
    assert_allclose(statistics.mean_points, table.mean())
    assert_allclose(statistics.item_rest_correlations, rest_correlations)
    assert_allclose(statistics.alpha, 6 / 5 * (1 - covariance.trace() / covariance.sum()))
