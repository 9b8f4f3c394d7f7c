"""Limits on the size of the input. Each is checked before the memory is allocated."""

from faceperc.base.errors import InputError
from faceperc.base.message import MessageSource

MAX_BYTES = 200 * 2**20
MAX_ROWS = 1_000_000
MAX_COLUMNS = 5_000
"""Survey tools write several columns an item: the answer, times and clicks."""
MAX_CELLS = 100_000_000
"""The number of one-digit cells in a text file of `MAX_BYTES`."""
MAX_FILES = 5_000


class LimitError(InputError):
    """The input exceeds a stated limit."""

    def __init__(self, message: MessageSource) -> None:
        super().__init__(message, code="limit-exceeded")


def check_size(size: int) -> None:
    """Raise a `LimitError` if `size`, in bytes, exceeds `MAX_BYTES`."""
    if size > MAX_BYTES:
        raise LimitError(
            f"It holds {size / 2**20:,.0f} MB, and the limit is {MAX_BYTES // 2**20} MB. "
            "Split it, or leave out the columns that you do not need."
        )


def check_shape(row_count: int, column_count: int, max_cells: int = MAX_CELLS) -> None:
    """Raise a `LimitError` if `row_count`, `column_count` or their product is too large."""
    if row_count > MAX_ROWS:
        raise LimitError(f"The table has more rows than the limit of {MAX_ROWS:,}. Split it.")
    if column_count > MAX_COLUMNS:
        raise LimitError(
            f"The table has {column_count:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Leave out those that you do not need."
        )
    if row_count * column_count > max_cells:
        raise LimitError(
            f"The table has more cells than the limit of {max_cells:,} for this kind of file. "
            "Split it, or leave out the columns that you do not need."
        )
