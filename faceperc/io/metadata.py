"""What a file records besides its cells. It is stored in `DataFrame.attrs`, as JSON types."""

from typing import TypedDict

SOURCE_FILE = "source_file"
"""The column of a stacked table that names each row's file."""
UNREAD_CELLS = "unread_cells"
"""The column that quotes the cells of a row that could not be assigned to columns."""


class FileLayout(TypedDict):
    """The stacked `files` that share a header, and the table's columns that are `absent` in it."""

    files: list[str]
    absent: list[str]


class TableMetadata(TypedDict, total=False):
    """The keys of `DataFrame.attrs` that the readers write."""

    source: str
    """The file's name."""
    notes: list[str]
    """What was set aside or guessed."""
    guesses: dict[str, str]
    """For each keyword of `read_table` that was guessed, the one of `notes` that says so."""
    labels: dict[str, str]
    """Each column's variable label, or its text in other header rows."""
    value_labels: dict[str, dict[str, str]]
    """For each column of a response scale in an SPSS or Stata file, the label of each code."""
    context: dict[str, str]
    """For each column, header text that may apply to it: a title, or a heading to its left."""
    file_labels: dict[str, dict[str, str]]
    """`labels` for each stacked file that has any."""
    is_typed: bool
    """Whether the table is one person's values, typed instead of read from a file."""
    key: dict[str, list[str]]
    """The columns of an answer key that was among several files."""
    sheets: list[str]
    """The workbook's sheets that hold data."""
    layouts: list[FileLayout]
    """The headers of the stacked files that lack some of the table's columns."""


def add_guess(metadata: TableMetadata, parameter: str, note: str) -> None:
    """Record that `parameter` was guessed."""
    metadata.setdefault("notes", []).append(note)
    metadata.setdefault("guesses", {})[parameter] = note
