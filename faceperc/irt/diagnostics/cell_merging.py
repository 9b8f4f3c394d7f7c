"""The merging of sparse cells in the table of an item's categories by total, for S-X².

The χ² distribution needs cells that are not sparse, and the papers leave open which neighbours to
merge. These rules give the tables of `itemfit` in R's mirt. They depend on the expected counts and
on the number of people at each total, never on which category anyone chose.

A table is (rows, 2, categories): the observed and the expected counts of each group of totals.
"""

from collections.abc import Sequence

import numpy as np

from faceperc.base.arrays import Floats

OBSERVED, EXPECTED = 0, 1
# Cells are merged until each has this expected count, as in Orlando and Thissen (2000).
MIN_EXPECTED_COUNT = 1.0
# The last column is merged unless it expects one response for this many rows,
ROWS_PER_LAST_COLUMN_RESPONSE = 10
# and has a cell in this proportion of the rows.
MIN_LAST_COLUMN_OCCUPANCY = 0.05


def merge_sparse_cells(table: Floats) -> Floats:
    """Merge the categories within each row of `table`, and then the rows.

    A row with merged categories ends in empty cells, whose expected count is 0.
    """
    rows = _merge_single_people(table[table[:, OBSERVED].any(axis=1)])
    if not rows:
        return table[:0]
    if table.shape[2] > 2:
        rows = list(_merge_last_columns(np.array([_merge_categories(row) for row in rows])))
    return np.array(_merge_rows(rows))


def _merge_single_people(table: Floats) -> list[Floats]:
    """Merge each row of `table` that holds one person into the next, or the last into the prior."""
    rows: list[Floats] = []
    for row in table:
        rows.append(row + rows.pop() if rows and rows[-1][OBSERVED].sum() == 1 else row)
    if len(rows) > 1 and rows[-1][OBSERVED].sum() == 1:
        rows.append(rows.pop() + rows.pop())
    return rows


def _merge_categories(row: Floats) -> Floats:
    """Merge the sparsest category of `row` into a neighbour, until none is sparse or 2 remain."""
    observed, expected = row.tolist()
    while len(expected) > 2 and min(expected) < MIN_EXPECTED_COUNT:
        source = len(expected) - 1 - expected[::-1].index(min(expected))
        target = _find_smaller_neighbour(expected, source)
        for counts in (observed, expected):
            counts[target] += counts[source]
            del counts[source]
    merged = np.zeros_like(row)
    merged[:, : len(expected)] = observed, expected
    return merged


def _merge_last_columns(table: Floats) -> Floats:
    """Merge the last column of `table` into the one before it, while few rows use it."""
    min_count = np.ceil(len(table) / ROWS_PER_LAST_COLUMN_RESPONSE)
    while table.shape[2] > 2:
        expected = table[:, EXPECTED, -1]
        if expected.sum() >= min_count and np.mean(expected > 0) >= MIN_LAST_COLUMN_OCCUPANCY:
            break
        table[..., -2] += table[..., -1]
        table = table[..., :-1]
    return table


def _merge_rows(rows: list[Floats]) -> list[Floats]:
    """Merge the first of `rows` with a sparse cell into a neighbour, until there is none."""
    sizes, index = [float(row[OBSERVED].sum()) for row in rows], 0
    while index < len(rows) > 1:
        if not any(0 < count < MIN_EXPECTED_COUNT for count in rows[index][EXPECTED].tolist()):
            index += 1
            continue
        index = min(index, _find_smaller_neighbour(sizes, index))
        rows[index] = rows[index] + rows.pop(index + 1)
        sizes[index] += sizes.pop(index + 1)
    return rows


def _find_smaller_neighbour(sizes: Sequence[float], index: int) -> int:
    """Return the index of the smaller of `sizes` beside `index`, or of the earlier in a tie."""
    neighbours = [neighbour for neighbour in (index - 1, index + 1) if 0 <= neighbour < len(sizes)]
    return min(neighbours, key=sizes.__getitem__)
