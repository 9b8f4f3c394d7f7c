"""Splitting a wide table into parts that fit a page, each with the columns that label its rows."""

from itertools import takewhile

from faceperc.reports.renderers.template_data import TemplateData

# Widths in characters: of a table across the page, of a cell before it wraps, and of its padding.
MAX_TABLE_WIDTH = 122
_MAX_CELL_WIDTH = 26
_CELL_PADDING = 3
_MAX_LABEL_WIDTH = 3 * (_MAX_CELL_WIDTH + _CELL_PADDING)
"""Leaves room beside the labels for one column of any width."""
_MAX_NUMERIC_LABEL_COUNT = 2
"""Enough for the two ages of a change. Further numbers are data, even if rows are still alike."""


def split_columns(
    columns: list[TemplateData], label_column_count: int | None = None
) -> list[list[TemplateData]]:
    """Split `columns` into parts that fit the page width. Each starts with the label columns.

    Those are the first `label_column_count` columns, which is inferred if it is None.
    """
    columns = [column | _measure_column(column) for column in columns]
    count = label_column_count or _infer_label_count(columns)
    while _sum_widths(columns[:count]) > _MAX_LABEL_WIDTH:
        count -= 1
    parts = [columns[:count]] if columns else []
    for column in columns[count:]:
        if _sum_widths([*parts[-1], column]) > MAX_TABLE_WIDTH:
            parts.append(columns[:count])
        parts[-1].append(column)
    return parts


def _infer_label_count(columns: list[TemplateData]) -> int:
    """Count the leading text columns, and any after them that distinguish rows with equal text."""
    text_count = max(1, len(list(takewhile(lambda column: not column["is_numeric"], columns))))
    counts = range(text_count, text_count + _MAX_NUMERIC_LABEL_COUNT + 1)

    def count_distinct_rows(count: int) -> int:
        return len(set(zip(*(column["cells"] for column in columns[:count]), strict=True)))

    return max(counts, key=count_distinct_rows)


def _sum_widths(columns: list[TemplateData]) -> int:
    return sum(column["width"] for column in columns)


def _measure_column(column: TemplateData) -> TemplateData:
    """Return the width of `column` in characters, and whether its cells wrap."""
    max_cell_length = max(map(len, column["cells"]), default=0)
    max_word_length = max(map(len, column["label"].split(" ")), default=0)
    content_width = min(max(max_cell_length, max_word_length + 1), _MAX_CELL_WIDTH)
    return {"width": content_width + _CELL_PADDING, "is_wrapped": max_cell_length > _MAX_CELL_WIDTH}
