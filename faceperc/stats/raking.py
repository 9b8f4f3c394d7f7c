"""Raking: iterative proportional fitting of weights to known margins (Deming & Stephan, 1940)."""

from collections.abc import Sequence

import numpy as np

from faceperc.base.arrays import Floats, Ints

MAX_ITERATIONS = 500
# The largest relative error of a level's weighted proportion at convergence.
TOLERANCE = 1e-6


def rake_weights(weights: Floats, margins: Sequence[tuple[Ints, Floats]]) -> Floats | None:
    """Rescale `weights` until they reproduce every margin, or return None if no weights can.

    A margin is each row's level, and each level's target proportion. Every level has a row. A row
    whose level is −1 is unknown, and that margin leaves its weight unchanged.
    """
    weights = weights / weights.mean()
    for _ in range(MAX_ITERATIONS):
        max_error = 0.0
        for codes, proportions in margins:
            totals = np.bincount(codes + 1, weights, len(proportions) + 1)[1:]
            factors = proportions * totals.sum() / totals
            weights = weights * np.append(1, factors)[codes + 1]
            max_error = max(max_error, np.abs(factors - 1).max())
        if max_error < TOLERANCE:
            return weights
    return None
