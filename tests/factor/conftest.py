import numpy as np
import pandas as pd
import pytest

from faceperc.base.arrays import BLANK

ITEM_COUNTS = {"ability": 16, "verbal": 24, "msatb": 20}
RATING_COLUMNS = {"pi20": r"^PI\d", "anxiety": r"^R\d"}


@pytest.fixture(scope="session")
def read_responses(shared):
    """Return a function that reads a real data set's responses, without the all-blank rows."""

    def read_data_set(name, *, drop_incomplete=False):
        table = pd.read_csv(shared / "data" / f"{name}.csv")
        if name in RATING_COLUMNS:
            ratings = table.filter(regex=RATING_COLUMNS[name])
            is_reversed = ratings.columns.isin(["PI8", "PI9", "PI13", "PI17", "PI19"])
            return np.where(is_reversed, 5 - ratings, ratings - 1).astype(np.int8)
        if name == "sat12":
            key = pd.read_csv(shared / "data" / "sat12_key.csv").iloc[:, -1]
            return (table.to_numpy() == key.to_numpy()).astype(np.int8)
        items = table.iloc[:, : ITEM_COUNTS[name]].dropna(how="any" if drop_incomplete else "all")
        return items.fillna(BLANK).to_numpy(np.int8)

    return read_data_set


@pytest.fixture(scope="session")
def mixed_ratings(read_responses):
    """Return eight PI20 items with two, three or five categories, and blanks in two of them."""
    responses = read_responses("pi20")[:, :8]
    responses[:, 7] = 4 - responses[:, 7]
    responses[:, [0, 1, 3]] = np.minimum(responses[:, [0, 1, 3]], [1, 2, 1])
    responses[::7, 1] = responses[::5, 4] = BLANK
    return responses


@pytest.fixture(scope="session")
def simulate_responses():
    """Return a function that simulates a normal-ogive model with uncorrelated factors.

    Its `thresholds` are (items,), or (K − 1, items) for ratings.
    """

    def simulate_normal_ogive(loadings, person_count, seed=0, thresholds=None):
        rng = np.random.default_rng(seed)
        item_count, factor_count = loadings.shape
        unique_sds = np.sqrt(1 - np.square(loadings).sum(axis=1))
        latent_responses = rng.standard_normal((person_count, factor_count)) @ loadings.T
        latent_responses += unique_sds * rng.standard_normal((person_count, item_count))
        if thresholds is None:
            thresholds = np.cos(np.arange(item_count))
        is_exceeded = latent_responses[:, np.newaxis] > np.atleast_2d(thresholds)
        return is_exceeded.sum(axis=1, dtype=np.int8)

    return simulate_normal_ogive


@pytest.fixture(scope="session")
def bifactor_loadings():
    """Return the loadings of a general factor on 18 items, and of two clusters of five."""
    loadings = np.zeros((18, 3))
    loadings[:, 0] = np.linspace(0.55, 0.7, 18)
    loadings[:5, 1], loadings[5:10, 2] = 0.65, 0.6
    return loadings
