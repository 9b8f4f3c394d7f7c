"""The weights of a model average, as numbers of draws."""

import numpy as np

from faceperc.base.arrays import Ints
from faceperc.norms.posterior import RETAINED_DRAW_COUNT
from faceperc.norms.waic import WaicComparison

# A candidate whose WAIC is further than this from the lowest has no weight.
MAX_AVERAGED_DIFFERENCE = 14.0
# A weight is exp(−difference / this). Akaike's 2 would ignore the differences' sampling error.
WEIGHT_SCALE = 4.0
# A smaller weight hardly moves a 95% interval, and is not worth its sampling or its storage.
MIN_WEIGHT = 0.01


def allocate_draws(comparison: WaicComparison, selected_index: int) -> Ints:
    """Divide `RETAINED_DRAW_COUNT` draws among the candidates, in proportion to their weights.

    The candidate at `selected_index` is never dropped as negligible.
    """
    difference = comparison.difference
    weights = np.exp(-difference / WEIGHT_SCALE) * (difference <= MAX_AVERAGED_DIFFERENCE)
    min_weight = MIN_WEIGHT * weights.sum()
    weights[selected_index] = max(weights[selected_index], min_weight)
    weights[weights < min_weight] = 0
    # Rounding the cumulative counts keeps the total exact.
    totals = np.rint(RETAINED_DRAW_COUNT * weights.cumsum() / weights.sum()).astype(np.int64)
    return np.diff(totals, prepend=0)
