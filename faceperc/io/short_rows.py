"""Lines with fewer cells than the header.

Some programs omit a line's trailing empty cells. A cell omitted in mid-line looks the same, and
moves later values into the wrong columns. The complete lines show which cells are ambiguous.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from faceperc.io.cells import BLANK_LABELS, parse_number

MAX_OMITTED_CELLS = 2
"""A line that lacks more cells than this is taken as truncated, unless its values conflict."""


@dataclass(frozen=True)
class _ColumnProfile:
    """The kinds of value in a column's complete lines, and the range that its numbers suggest."""

    has_numbers: bool
    has_text: bool
    low: float
    high: float

    def accepts_type(self, cell: str) -> bool:
        if cell.casefold() in BLANK_LABELS:
            return True
        return self.has_text if math.isnan(parse_number(cell)) else self.has_numbers

    def rejects_number(self, cell: str) -> bool:
        number = parse_number(cell)
        return number < self.low or number > self.high


class ShortRowValidator:
    """Compares short lines with a sample of `rows`, each of which should have `width` cells."""

    def __init__(self, rows: Sequence[Sequence[str]], width: int) -> None:
        rows = [row for row in rows if any(row)]
        complete_rows = [row for row in rows if len(row) >= width]
        self._width = width
        self._profiles = [
            _build_profile([row[index] for row in complete_rows]) for index in range(width)
        ]
        short_count = len(rows) - len(complete_rows)
        writes_blanks = any("" in row[:-1] for row in rows) or short_count > len(complete_rows)
        # Such a program never ends a line with an empty cell, and writes those in mid-line.
        self._omits_trailing = writes_blanks and all(row[-1] for row in rows)
        self._has_evidence = bool(complete_rows)

    def find_first_ambiguous_cell(self, row: Sequence[str]) -> int | None:
        """Return the index of the first cell that may be in the wrong column, or None."""
        omitted_count = self._width - len(row)
        if not self._has_evidence:
            return None
        unshifted = self._count_mismatches(row, 0, len(row))
        is_trusted = self._omits_trailing or omitted_count > MAX_OMITTED_CELLS
        for index in range(len(row)):
            shifted = self._count_mismatches(row, omitted_count, index)
            if shifted < unshifted or (not is_trusted and shifted[0] <= unshifted[0]):
                return index
        return None

    def _count_mismatches(self, row: Sequence[str], shift: int, start: int) -> tuple[int, int]:
        """Count cells of the wrong type and out of range, with those from `start` moved right."""
        pairs = [
            (self._profiles[index + shift * (index >= start)], cell)
            for index, cell in enumerate(row)
        ]
        return (
            sum(not profile.accepts_type(cell) for profile, cell in pairs),
            sum(profile.rejects_number(cell) for profile, cell in pairs),
        )


def _build_profile(cells: list[str]) -> _ColumnProfile:
    values = [parse_number(cell) for cell in set(cells) if cell.casefold() not in BLANK_LABELS]
    numbers = [value for value in values if not math.isnan(value)]
    low, high = min(numbers, default=-math.inf), max(numbers, default=math.inf)
    margin = max(high - low, abs(high) / 2)
    return _ColumnProfile(bool(numbers), len(numbers) < len(values), low - margin, high + margin)
