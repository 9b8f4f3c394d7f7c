"""Centile curves as a table, for reports and for the trajectory chart."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from faceperc.base.arrays import Floats
from faceperc.norms.model import NormGroup, NormModel
from faceperc.norms.prediction import compute_centiles

CHART_PERCENTILES = (2.5, 16, 50, 84, 97.5)
# Enough ages for a drawn curve to look smooth.
CHART_AGE_COUNT = 80
# Adjacent bands of a table are closer than this.
MIN_GAP_WIDTH = 1e-3


def build_centile_table(
    model: NormModel, percentiles: Sequence[float] = CHART_PERCENTILES, ages: Floats | None = None
) -> pd.DataFrame:
    """Build the raw scores at `percentiles`, for `ages` or else for a grid that suits a chart.

    Returns
    -------
    DataFrame
        A row for each group and covered age: `age`, `sex`, `p2.5` and so on, and `thin`. An age in
        a gap between a table's bands has a row of NaN, which breaks a drawn line.
    """
    tables = []
    for group_index, group in enumerate(model.groups):
        sex_code = model.get_sex_code(group_index)
        age = _select_chart_ages(group) if ages is None else ages
        is_covered = model.is_in_range(age, np.full(len(age), sex_code))
        is_included = is_covered | ((age > group.age_range[0]) & (age < group.age_range[1]))
        age, is_covered = age[is_included], is_covered[is_included]
        if not age.size:
            continue
        centiles = compute_centiles(model, age, group_index, percentiles)
        centiles[~is_covered] = np.nan
        columns = {
            f"p{percentile:g}": column
            for percentile, column in zip(percentiles, centiles.T, strict=True)
        }
        is_sparse = model.is_sparse(age, np.full(len(age), sex_code))
        tables.append(pd.DataFrame({"age": age, "sex": group.label, **columns, "thin": is_sparse}))
    return pd.concat(tables, ignore_index=True)


def _select_chart_ages(group: NormGroup) -> Floats:
    if group.bands:
        limits = np.ravel(group.covered_ranges)
        starts, ends = limits[2::2], limits[1:-1:2]
        return np.union1d(limits, ((starts + ends) / 2)[starts - ends > MIN_GAP_WIDTH])
    sparse_limits = np.clip(np.ravel(group.sparse_age_ranges), *group.age_range)
    return np.union1d(np.linspace(*group.age_range, CHART_AGE_COUNT), sparse_limits)
