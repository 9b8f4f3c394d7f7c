"""One group's tables for a test manual: age bands, raw-score ranges, equivalents and reversals."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from faceperc.analyses.lookup_tables.age_equivalents import build_equivalent_table
from faceperc.analyses.lookup_tables.age_notation import AgeNotation
from faceperc.analyses.lookup_tables.bands import build_group_bands, compute_edge_errors
from faceperc.analyses.lookup_tables.raw_grid import RawGrid
from faceperc.analyses.lookup_tables.reversals import find_reversals
from faceperc.analyses.lookup_tables.score_ranges import build_range_table, find_thresholds
from faceperc.base.arrays import Ints, Mask
from faceperc.base.formatting import format_percentile
from faceperc.norms.model import NormGroup, NormModel
from faceperc.norms.prediction import compute_centiles
from faceperc.stats.score_scales import ReportingScale

EMPTY_CELL, SPARSE_MARK, REVERSAL_MARK = "–", "*", "†"


@dataclass(frozen=True, eq=False)
class ManualLayout:
    """What all the tables of a manual share.

    Attributes
    ----------
    notation, grid, scale
        The ages, the raw scores and the converted scores.
    reliability
        The reliability behind the intervals, or None if there are none.
    """

    notation: AgeNotation
    grid: RawGrid
    scale: ReportingScale
    reliability: float | None


def build_group_tables(
    model: NormModel, group_index: int, edges: Ints, layout: ManualLayout, scale_table: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    """Build `manual`, `bands`, `ranges`, `age_equivalents` and `reversals` between `edges`."""
    bands = build_group_bands(model, group_index, layout.notation, edges)
    min_ages, max_ages, ages = (bands[name].to_numpy() for name in ("age_from", "age_to", "age"))
    bands["edge_error"] = compute_edge_errors(model, group_index, min_ages, max_ages)
    bands["thin"] = _find_sparse_bands(model.groups[group_index], bands)
    thresholds = find_thresholds(model, group_index, ages, layout.grid, layout.scale)
    medians = compute_centiles(model, ages, group_index, [50])[:, 0]
    reversals = find_reversals(bands, thresholds, medians, layout.grid)
    ranges = build_range_table(bands, thresholds, layout.grid, scale_table)

    cells = np.full(reversals.is_crossing.shape, EMPTY_CELL, dtype=object)
    cells[np.diff(thresholds) > 0] = layout.grid.format_ranges(ranges)
    cells[reversals.is_crossing] += REVERSAL_MARK
    headings = bands["ages"].map(layout.notation.format_heading) + np.where(
        bands["thin"], SPARSE_MARK, ""
    )
    manual = _format_score_columns(scale_table, layout.scale) | dict(
        zip(headings, cells, strict=True)
    )
    return {
        "manual": pd.DataFrame(manual, dtype="str"),
        "bands": bands,
        "ranges": ranges,
        "age_equivalents": build_equivalent_table(model, group_index, layout.notation, layout.grid),
        "reversals": reversals.table,
    }


def _find_sparse_bands(group: NormGroup, bands: pd.DataFrame) -> Mask:
    """Return whether each of `bands` overlaps a range of ages with few people."""
    is_sparse = np.zeros(len(bands), dtype=bool)
    for min_age, max_age in group.sparse_age_ranges:
        starts_before = (bands["age_from"] < max_age) | (bands["age"] <= max_age)
        stops_after = (bands["age_to"] > min_age) | (bands["age"] >= min_age)
        is_sparse |= (starts_before & stops_after).to_numpy()
    return is_sparse


def _format_score_columns(table: pd.DataFrame, scale: ReportingScale) -> dict[str, list[str]]:
    """Format the columns before the bands: the score, its percentile and any `interval`."""
    # A score of a coarse scale spans many percentiles, and one number would overstate it.
    if scale.is_bounded:
        lower, upper = (
            list(map(format_percentile, table[name]))
            for name in ("percentile_from", "percentile_to")
        )
        percentiles = [f"< {upper[0]}", *map(_join_limits, lower[1:-1], upper[1:-1], strict=True)]
        percentiles.append(f"> {lower[-1]}")
    else:
        middles = (table["percentile_from"] + table["percentile_to"]) / 2
        percentiles = list(map(format_percentile, table["percentile"].fillna(middles)))
    columns = {scale.column: table["label"].tolist(), "percentile": percentiles}
    if "true_score_lower" in table:
        limits = table[["true_score_lower", "true_score_upper"]].round().to_numpy()
        columns["interval"] = [
            "" if np.isnan(pair).any() else _join_limits(*map(scale.format_level, map(int, pair)))
            for pair in limits
        ]
    return columns


def _join_limits(lower: str, upper: str) -> str:
    separator = " to " if lower.startswith("<") or upper.startswith(">") else "–"
    return separator.join(dict.fromkeys((lower, upper)))
