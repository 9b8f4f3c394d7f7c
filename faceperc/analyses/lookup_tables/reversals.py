"""Reversals: a raw score whose converted score moves against the trend from one band to the next.

Where people improve with age, the same raw score should never earn more in an older band.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from faceperc.analyses.lookup_tables.raw_grid import RawGrid
from faceperc.base.arrays import Floats, Ints, Mask

_COLUMNS = ["sex", "younger", "older", "raw_from", "raw_to", "points", "follows_median"]


@dataclass(frozen=True, eq=False)
class ReversalCheck:
    """One group's reversals.

    Attributes
    ----------
    table
        A row for each pair of adjacent bands, and each side of the median, that has a reversal.
    is_crossing
        (bands, levels): whether the level has a raw score that reverses while the median does not.
    """

    table: pd.DataFrame
    is_crossing: Mask


def find_reversals(
    bands: pd.DataFrame, thresholds: Ints, medians: Floats, grid: RawGrid
) -> ReversalCheck:
    """Compare each of `bands` with the previous one. `medians` are their median raw scores.

    The trend is the direction of the larger of the median's greatest rise and its greatest fall.
    """
    positions = medians / grid.signed_step
    max_rise = (positions - np.minimum.accumulate(positions)).max()
    max_fall = (np.maximum.accumulate(positions) - positions).max()
    trend = 1 if max_rise >= max_fall else -1
    sex, labels = bands["sex"].iloc[0], bands["ages"].tolist()
    is_crossing = np.zeros((len(bands), thresholds.shape[1] - 1), dtype=bool)
    rows, limits = [], []
    for index in range(1, len(bands)):
        pair = thresholds[index - 1 : index + 1]
        # Both bands' levels are constant from each of these edges to the next.
        edges = np.unique(pair)
        younger, older = (np.searchsorted(row, edges[:-1], side="right") - 1 for row in pair)
        points = trend * (older - younger)
        follows_median = bool(trend * (positions[index] - positions[index - 1]) < 0)
        is_crossing[index, older[points > 0]] = not follows_median
        # The two tails reverse separately, unless the whole distribution turns.
        is_above = (edges[:-1] > positions[index]) & (not follows_median)
        for is_on_side in (~is_above, is_above):
            if (segments := np.flatnonzero(is_on_side & (points > 0))).size:
                rows.append(
                    (sex, *labels[index - 1 : index + 1], points[segments].max(), follows_median)
                )
                limits.append((edges[segments[0]], edges[segments[-1] + 1]))
    table = pd.DataFrame(rows, columns=[name for name in _COLUMNS if not name.startswith("raw")])
    ranges = grid.build_ranges(*np.array(limits, dtype=np.int64).reshape(-1, 2).T)
    table = table.astype({"points": np.int64, "follows_median": bool}).join(ranges)
    return ReversalCheck(table[_COLUMNS], is_crossing)
