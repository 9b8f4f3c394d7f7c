"""Rows of means, SDs, totals and remarks, recognised by their labels or by their values."""

import re

import numpy as np
import pandas as pd

from faceperc.base.arrays import Floats, Mask
from faceperc.io.cells import Cells, format_cell, is_number
from faceperc.io.column_names import find_role_columns

_REMARK = re.compile(r": | .* .* |^END OF FILE$|^```$|^\x1a$")
_SUMMARY_LABEL = (
    r"(?i)(grand |overall |group |sample |control )?(mean|average|avg|median|std|stdev|sum|total"
    r"|s(t|td|tandard)\.? ?(dev|deviation|err|error)\.?|minimum|maximum|count|variance"
    r"|mittelwert|summe|standardabweichung|moyenne|[eé]cart.type|promedio|gemiddelde)s?:?"
)
_SHORT_LABEL = re.compile(
    r"(m|n|s\.?d|s\.?e|s\.?e\.?m|min|max|range|iqr|mode|(\d+ ?% )?ci|.*(quartile|percentile)"
    r"|.*(cut.?off|threshold|criterion).*|.*\d ?\*? ?sds?\b.*)[.:]?",
    re.I,
)
"""Labels that count only beside another summary, as they may be people's initials or IDs."""
_OPENING_PAIRS = {("m", "sd"), ("min", "max"), ("n", "mean")}
# Bounds the rows that are inspected cell by cell.
_MAX_FOOTER_ROWS = 200

# The test by values is for tables that were summarised by hand in a spreadsheet.
_MAX_TESTED_ROWS, _MAX_TESTED_COLUMNS, _MAX_BLOCK_ROWS = 20_000, 12, 8
_MIN_SUMMARIZED_ROWS = 3


def find_summary_rows(body: pd.DataFrame, is_empty: Mask) -> Mask:
    """Find the rows of `body` that are not data. `is_empty` flags its empty rows."""
    rows = _find_footer(body, is_empty) | _find_labeled_subtotals(body)
    if _MIN_SUMMARIZED_ROWS < len(body) <= _MAX_TESTED_ROWS:
        rows |= _find_summaries_by_values(body, is_empty, rows)
    return rows


def get_filled_cells(body: pd.DataFrame, row: int) -> list[str]:
    """Return a row's cells that are not empty, or one empty string."""
    return [text for cell in body.iloc[row].tolist() if (text := format_cell(cell))] or [""]


def _find_footer(body: pd.DataFrame, is_empty: Mask) -> Mask:
    """Find the last rows, as long as each has a summary's label or is a lone remark."""
    footer = np.zeros(len(body), dtype=bool)
    labels: dict[int, str] = {}
    for row in np.flatnonzero(~is_empty)[:0:-1][:_MAX_FOOTER_ROWS].tolist():
        first, *others = get_filled_cells(body, row)
        is_remark = _REMARK.search(first) or (is_empty[row - 1] and " " in first)
        if re.fullmatch(_SUMMARY_LABEL, first) or _SHORT_LABEL.fullmatch(first):
            labels[row] = first.casefold().replace(".", "")
        elif others or body.shape[1] == 1 or not is_remark:
            break
        footer[row] = True
    # Above the row that opens the summary, a short label is someone's name or sex.
    opening_rows = [
        row
        for row, label in labels.items()
        if re.fullmatch(_SUMMARY_LABEL, label) or (label, labels.get(row + 1)) in _OPENING_PAIRS
    ]
    start = min(opening_rows, default=len(body))
    summary_labels = [label for row, label in labels.items() if row >= start]
    if len(set(summary_labels)) < len(summary_labels):  # A label that recurs is a category.
        start = len(body)
    footer[: max((row + 1 for row in labels if row < start), default=0)] = False
    return footer


def _find_labeled_subtotals(body: pd.DataFrame) -> Mask:
    """Find the rows with a summary's label as their ID, and the short labels under them."""
    rows = np.zeros(len(body), dtype=bool)
    for name in find_role_columns(list(body.columns), "id"):
        ids = body[name]
        if ids.dtype == "str":
            rows = ids.str.fullmatch(_SUMMARY_LABEL).to_numpy(bool, copy=True)
            for row in np.flatnonzero(rows).tolist():
                while (row := row + 1) < len(ids) and _SHORT_LABEL.fullmatch(str(ids.iloc[row])):
                    rows[row] = True
    return rows


def _find_summaries_by_values(body: pd.DataFrame, is_empty: Mask, is_labeled: Mask) -> Mask:
    """Find blocks of rows whose numbers are statistics of the rows above them.

    A block is tried at the end of the table, and wherever the IDs stop.
    """
    is_summary = np.zeros(len(body), dtype=bool)
    rows = np.flatnonzero(~is_empty)
    id_columns = find_role_columns(list(body.columns), "id")
    has_id = np.ones(len(body), dtype=bool)
    for name in id_columns:
        ids = Cells(body[name])
        if 2 * len(ids.texts) < len(rows) > 2 * _MAX_BLOCK_ROWS:  # One row a trial.
            return is_summary
        has_id = ids.row_filled & ~is_labeled
    tail = body.iloc[rows[-_MAX_BLOCK_ROWS:]].drop(columns=id_columns).iloc[:, :100]
    columns = [
        name for name in tail if any(is_number(format_cell(cell)) for cell in tail[name].tolist())
    ]
    if not columns:
        return is_summary
    numbers = np.column_stack(
        [Cells(body[name]).row_numbers for name in columns[:_MAX_TESTED_COLUMNS]]
    )
    numbers, has_id, is_labeled = numbers[rows], has_id[rows], is_labeled[rows]
    gaps = np.flatnonzero(has_id[:-1] & ~has_id[1:])[:_MAX_FOOTER_ROWS] + 1
    blocks = [(gap, gap + int(np.argmax([*has_id[gap:], True]))) for gap in gaps.tolist()]
    blocks += [(len(rows) - size, len(rows)) for size in range(_MAX_BLOCK_ROWS, 0, -1)]
    group_start = 0
    for start, end in blocks:
        if start < _MIN_SUMMARIZED_ROWS or is_summary[rows[start]] or end - start > _MAX_BLOCK_ROWS:
            continue
        block = numbers[start:end]
        for first in {0, group_start}:
            preceding = numbers[first:start][~(is_summary[rows] | is_labeled)[first:start]]
            if _is_summary_block(preceding, block, is_labeled[start:end], has_id[start:end]):
                is_summary[rows[start:end]], group_start = True, end
    return is_summary


def _is_summary_block(preceding: Floats, block: Floats, is_labeled: Mask, has_id: Mask) -> bool:
    """Return whether each row of `block` is a statistic of `preceding`, beyond coincidence."""
    is_filled = np.isfinite(preceding)
    is_usable = is_filled.sum(axis=0) >= _MIN_SUMMARIZED_ROWS
    preceding, block, counts = (
        preceding[:, is_usable],
        block[:, is_usable],
        is_filled.sum(axis=0)[is_usable],
    )
    if not is_usable.any() or not (is_varying := np.nanstd(preceding, axis=0) > 0).any():
        return False
    # A statistic is rounded to the decimals that it shows.
    decimals = sum((abs(block - block.round(digits)) > 1e-9).astype(int) for digits in range(7))
    tolerance = 0.5001 * 10.0**-decimals

    def match_rows(*statistics: Floats) -> Mask:
        matches = [
            ((abs(block - statistic) <= tolerance) | np.isnan(block)).all(axis=1)
            for statistic in statistics
        ]
        return np.any(matches, axis=0) & np.isfinite(block[:, is_varying]).any(axis=1)

    sd = np.nanstd(preceding, axis=0, ddof=1)
    is_mean, is_sum = (
        match_rows(np.nanmean(preceding, axis=0)),
        match_rows(np.nansum(preceding, axis=0)),
    )
    is_spread = match_rows(sd, np.nanstd(preceding, axis=0), sd / np.sqrt(counts), sd**2)
    if not (is_mean | is_sum | is_spread).any():
        return False
    order_statistics = np.nanquantile(preceding, [0, 0.5, 1], axis=0)
    is_other = match_rows(*order_statistics, counts.astype(float)) | np.isnan(block).all(axis=1)
    is_moment = is_mean | is_sum | is_spread
    # Under a statistic with no ID, another row with none is one too, however it was computed.
    follows_statistic = np.append(False, ~has_id[1:]) & is_moment[0] & ~has_id[0]
    if not (is_moment | is_other | is_labeled | follows_statistic).all():
        return False
    is_integer = (np.nan_to_num(preceding) % 1 == 0).all(axis=0)
    has_fraction = (block[:, is_integer] % 1 > 0).any(axis=1)
    is_precise = np.sum(decimals, axis=1) >= 2
    # A person can equal the mean by chance, so the first row must be unlike a person's too.
    is_atypical = ~has_id | (is_moment & has_fraction & is_precise)
    is_atypical |= is_mean & is_precise & np.any(is_spread & ~is_mean)
    return bool(is_atypical[0] or is_labeled[0])
