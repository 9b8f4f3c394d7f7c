"""Grids of ages that are denser in childhood, when scores change fastest."""

import numpy as np

from faceperc.base.arrays import Floats


def build_age_grid(min_age: float, max_age: float, count: int) -> Floats:
    """Return `count` ages from `min_age` to `max_age`, evenly spaced in their square root."""
    ages = np.linspace(np.sqrt(min_age), np.sqrt(max_age), count) ** 2
    ages[[0, -1]] = min_age, max_age
    return ages
