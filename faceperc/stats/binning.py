"""Bins for histograms, and round steps for the rows and columns of tables."""

import numpy as np

from faceperc.base.arrays import Floats, Ints

# Narrower bins than this cannot be told apart in a chart.
MAX_BIN_COUNT = 40


def round_up_step(min_step: float) -> float:
    """Return the smallest of 1, 2 or 5 times a power of ten that is at least `min_step`."""
    steps = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(min_step))
    return float(steps[steps >= min_step][0])


def compute_histogram(values: Floats, bin_count: int, step: float = 0) -> tuple[Ints, Floats]:
    """Count `values` in about `bin_count` equal bins. Return the counts and the bins' edges.

    `step` is the distance between possible values, or 0 if they are continuous. Each bin then
    holds the same number of possible values.
    """
    value_range = np.ptp(values)
    width = step * np.ceil(value_range / step / bin_count) if step else value_range / bin_count
    # The tolerance keeps rounding error from adding an empty bin.
    edge_count = np.ceil((value_range + step) / width - 1e-9) + 1
    edges = values.min() - step / 2 + width * np.arange(edge_count)
    return np.histogram(np.minimum(values, edges[-1]), edges)[0], edges


def compute_bin_edges(values: Floats, tail_proportion: float = 0) -> Floats:
    """Compute equal bins for `values`, omitting `tail_proportion` of them at each end.

    n values get 2 ∛n + 2 bins, up to `MAX_BIN_COUNT`. For integer values each bin holds the same
    number of integers.
    """
    lower, upper = np.quantile(values, [tail_proportion, 1 - tail_proportion])
    width = (upper - lower) / min(MAX_BIN_COUNT, 2 * len(values) ** (1 / 3) + 2)
    if (values == np.rint(values)).all():
        lower, upper, width = lower - 0.5, upper + 0.5, np.ceil(width)
    return np.asarray(lower + width * np.arange(np.ceil((upper - lower) / width) + 1))
