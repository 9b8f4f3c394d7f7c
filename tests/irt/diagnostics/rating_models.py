"""Rating-scale models with known parameters, for the tests of the diagnostics."""

import numpy as np

from faceperc.irt.families.ordinal import GRM
from faceperc.irt.model import ItemModel


def build_rating_model(category_counts, family=GRM):
    """Build items with `category_counts` categories, and slopes from 1 to 2."""
    item_count, max_count = len(category_counts), max(category_counts)
    thresholds = np.full((item_count, max_count - 1), np.nan)
    for index, count in enumerate(category_counts):
        thresholds[index, : count - 1] = np.linspace(-2, 2, count + 1)[1:-1] + np.sin(index) / 2
    return ItemModel(
        tuple(f"q{index + 1}" for index in range(item_count)),
        np.linspace(1, 2, item_count),
        thresholds,
        np.zeros(item_count),
        family=family.with_category_count(max_count),
    )


def simulate_ratings(model, person_count, seed=0):
    generator = np.random.default_rng(seed)
    return model.simulate_responses(generator.normal(size=person_count), generator)
