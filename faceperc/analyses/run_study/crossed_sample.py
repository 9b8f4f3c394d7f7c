"""Table 1 of Cho et al. (2015): each sample's sexes, ages and totals, side by side."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from faceperc.base.arrays import Floats, Mask
from faceperc.data.groups import Groups
from faceperc.io.cells import format_cell

AGE_VARIABLE = "Aged"
"""The `variable` of the rows that give the distribution of ages."""
EVERYONE = "Everyone"
# The paper lists 18 to 30 years singly, between two open bands.
_MAX_AGE_BANDS = 13
# The two open bands each hold up to this proportion of the people.
_TAIL_PROPORTION = 0.125


def build_crossed_table(
    measures: pd.DataFrame, samples: Groups, groupings: Sequence[Groups], is_included: Mask
) -> pd.DataFrame:
    """Tabulate everyone, each level of `groupings` and each age band, within each of `samples`.

    `measures` has each row's `total`, and its `age` if there is one. `percent` is of the sample.
    An age band has no means, as a band can hold one person.
    """
    subgroups = [(EVERYONE, "", np.ones(len(measures), dtype=bool))] + [
        (groups.column, level, groups.codes == code)
        for groups in groupings
        for code, level in enumerate(groups.levels)
    ]
    ages = measures["age"].to_numpy() if "age" in measures else np.empty(0)
    bands = list(_iterate_age_bands(ages, is_included)) if len(ages) else []
    rows = []
    for code, sample in enumerate(samples.levels):
        in_sample = is_included & (samples.codes == code)
        for variable, level, is_member, has_means in (
            *((*subgroup, True) for subgroup in subgroups),
            *((AGE_VARIABLE, *band, False) for band in bands),
        ):
            keys = {"sample": f"{samples.column}: {sample}", "variable": variable, "level": level}
            statistics = describe_members(measures, in_sample & is_member, int(in_sample.sum()))
            counts = {name: statistics[name] for name in ("n", "percent")}
            rows.append(keys | (statistics if has_means else counts))
    return pd.DataFrame(rows)


def describe_members(measures: pd.DataFrame, is_member: Mask, total_count: int) -> dict[str, float]:
    """Return the members' count, their percentage of `total_count`, and each mean and SD."""
    count = int(is_member.sum())
    return {"n": count, "percent": 100 * count / total_count if total_count else np.nan} | {
        f"{measure}_{statistic}": value
        for measure, column in measures[is_member].items()
        for statistic, value in (("mean", column.mean()), ("sd", column.std()))
    }


def _iterate_age_bands(ages: Floats, is_included: Mask) -> Iterator[tuple[str, Mask]]:
    """Yield the label and the members of each band of completed years, or of another unit."""
    completed = np.floor(ages)
    known = completed[is_included & np.isfinite(ages)]
    if len(np.unique(known)) < 3:
        return
    low, high = known.min(), known.max()
    if high - low >= _MAX_AGE_BANDS:
        low, high = np.quantile(known, [_TAIL_PROPORTION, 1 - _TAIL_PROPORTION], method="lower")
    width = np.ceil((high - low + 1) / _MAX_AGE_BANDS)
    starts = np.arange(low, high + 1, width)
    if known.min() < low:
        yield f"under {format_cell(low)}", completed < low
    for start, end in zip(starts, starts + width - 1, strict=True):
        label = format_cell(start) + f" to {format_cell(end)}" * int(width > 1)
        yield label, (completed >= start) & (completed <= end)
    if known.max() > (end := starts[-1] + width - 1):
        yield f"over {format_cell(end)}", completed > end
