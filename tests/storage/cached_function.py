"""A function to cache, in a module that both a test and its subprocess can import."""

import numpy as np

DRAWS = np.arange(50_000.0)


def compute_draws(data, seed=0, *, progress):
    progress()
    return DRAWS
