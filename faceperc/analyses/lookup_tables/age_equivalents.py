"""Age equivalents: the age at which a raw score is the median."""

from math import ceil, floor

import numpy as np
import pandas as pd

from faceperc.analyses.lookup_tables.age_notation import AgeNotation
from faceperc.analyses.lookup_tables.raw_grid import RawGrid
from faceperc.base.arrays import Floats
from faceperc.norms.model import NormModel
from faceperc.norms.prediction import compute_centiles
from faceperc.stats.score_scales import STANDARD_SCALE

# In standard-score points. On a flatter median, one point moves the equivalent by over a year.
MIN_YEARLY_GAIN = 1
# In standard-score points. Over a smaller gain, most people's scores would have no equivalent.
MIN_TOTAL_GAIN = 15
# A substitute for age has no years, so its range counts as this many.
SUBSTITUTE_YEAR_COUNT = 20


def build_equivalent_table(
    model: NormModel, group_index: int, notation: AgeNotation, grid: RawGrid
) -> pd.DataFrame:
    """Build `sex`, `raw_from`, `raw_to`, `age` and `label` for the group at `group_index`.

    The rows cover every raw score. Those beyond the ages over which the median improves have no
    `age`, and a label such as "> 18;0". There are no rows if it improves too little.
    """
    group = model.groups[group_index]
    step = notation.equivalent_step / notation.ticks_per_unit
    first, last = (round(limit / step, 6) for limit in group.age_range)
    ages = (step * np.arange(ceil(first), floor(last) + 1)).round(9)
    ages = _select_improving_ages(model, group_index, ages, notation, grid)
    if not ages.size:
        return pd.DataFrame(columns=["sex", "raw_from", "raw_to", "age", "label"])
    # A raw score gets the nearest of `ages`.
    edge_ages = np.concatenate([ages[:1], (ages[:-1] + ages[1:]) / 2, ages[-1:]])
    positions = compute_centiles(model, edge_ages, group_index, [50])[:, 0] / grid.signed_step
    inner_edges = np.append(np.ceil(positions[:-1]), np.floor(positions[-1]) + 1)
    edges = np.concatenate([[grid.first_index], inner_edges, [grid.last_index + 1]])
    edges = np.maximum.accumulate(edges).astype(np.int64)
    labels = list(map(notation.format_equivalent, ages))
    table = grid.build_ranges(edges[:-1], edges[1:]).assign(
        age=np.pad(ages, 1, constant_values=np.nan),
        label=[f"< {labels[0]}", *labels, f"> {labels[-1]}"],
    )
    table.insert(0, "sex", group.label)
    return table[np.diff(edges) > 0].reset_index(drop=True)


def find_improving_run(medians: Floats, sds: Floats, min_step_gain: float) -> slice:
    """Find the run of `medians` with the largest gain, or an empty slice if it is too small.

    Each step gains at least `min_step_gain` standard-score points, and starts from a median that
    no earlier one exceeds: otherwise a raw score would be the median at two younger ages.
    """
    gains = STANDARD_SCALE.sd * np.diff(medians) / ((sds[:-1] + sds[1:]) / 2)
    is_improving = (gains >= min_step_gain) & (medians >= np.maximum.accumulate(medians))[:-1]
    runs = np.flatnonzero(np.diff(is_improving, prepend=False, append=False)).reshape(-1, 2)
    start, stop = max(runs.tolist(), key=lambda run: gains[slice(*run)].sum(), default=(0, 0))
    return slice(start, stop + 1) if gains[start:stop].sum() >= MIN_TOTAL_GAIN else slice(0)


def _select_improving_ages(
    model: NormModel, group_index: int, ages: Floats, notation: AgeNotation, grid: RawGrid
) -> Floats:
    if len(ages) < 2 or model.is_tabulated:
        return ages[:0]
    centiles = compute_centiles(model, ages, group_index, (15.87, 50, 84.13))
    lower, medians, upper = centiles.T / grid.signed_step
    steps_per_year = len(ages) / SUBSTITUTE_YEAR_COUNT
    if notation.ticks_per_year:
        steps_per_year = notation.ticks_per_year / notation.equivalent_step
    sds = np.maximum((upper - lower) / 2, 0.5)
    return ages[find_improving_run(medians, sds, MIN_YEARLY_GAIN / steps_per_year)]
