"""Files to a DataFrame: the one reader behind the library, the command line and the upload box."""

from collections.abc import Iterator, Sequence
from itertools import chain
from os import PathLike
from pathlib import PurePath
from typing import cast

import pandas as pd

from faceperc.base.errors import InputError
from faceperc.base.formatting import format_count
from faceperc.io.cells import format_cell, quote_values
from faceperc.io.column_names import count_roles, find_first_column, has_word
from faceperc.io.files import File, FileSet, build_read_error
from faceperc.io.limits import check_shape
from faceperc.io.metadata import TableMetadata
from faceperc.io.stacking import stack_tables

# An empty file may be a lost participant, so the note names many of them.
_MAX_NAMED_FILES = 50


def read_table(
    source: File | bytes | Sequence[File],
    *,
    name: str = "",
    sheet: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    r"""Read a CSV, TSV, Excel, ODS, SPSS, Stata, Parquet or JSON file, or an E-Prime log.

    The format is recognized from the content, not from the suffix. The header is found below any
    titles. Empty rows, repeated headers and rows of summary statistics are removed. A column
    becomes numeric only if no information is lost, and IDs stay text.

    Parameters
    ----------
    source : path, bytes, (name, bytes), or a list of paths and (name, bytes) pairs
        The files to read. A list, a directory or a ZIP archive is stacked into one table, whose
        column `source_file` names each row's file. An answer key among the files is not stacked,
        and scores the others.
    name : str, default ""
        The file's name in messages, if `source` is bytes.
    sheet : str, optional
        The name of the workbook's sheet, in any case. By default, the sheet most like data.
    encoding : str, optional
        The text encoding, such as "cp1250". By default it is detected, and a guess is noted.

    Returns
    -------
    DataFrame
        The table, which every analysis accepts. `attrs["source"]` is the file's name, and
        `attrs["notes"]` lists what was removed or guessed. The other `attrs` hold variable labels
        and further header rows, which the analyses use to identify columns. If a line has too few
        cells to assign them to columns, they are blank and the column `unread_cells` quotes them.

    Raises
    ------
    InputError
        If a file is missing, empty, damaged or not a table, has no header, or exceeds a limit, or
        if `sheet` or `encoding` does not apply to it. `code` identifies the cause.

    Examples
    --------
    >>> table = read_table(b"Pilot study\nid;age;raw\n007;8,5;39\n010;10;41", name="lab.csv")
    >>> table
        id   age  raw
    0  007   8.5   39
    1  010  10.0   41
    >>> table.attrs["notes"]
    ['The column names are in row 2, under 1 row.']
    """
    files = [(name, source)] if isinstance(source, bytes) else source
    if isinstance(files, str | PathLike) or (len(files) == 2 and isinstance(files[1], bytes)):
        files = [cast(File, files)]
    file_set = FileSet()
    for file in files:
        file_set.add_file(cast(File, file))
    if not file_set.files:
        raise InputError("No file was given.", code="file-not-found")
    empty_files: list[str] = []
    keys: dict[str, pd.DataFrame] = {}
    if len(file_set.files) == 1:
        table, metadata = _read_file(*file_set.files[0], sheet, encoding)
    else:
        tables = _separate_keys(_read_nonempty_files(file_set, sheet, encoding, empty_files), keys)
        if (first := next(tables, None)) is None:
            raise InputError("None of the files has rows of data.", code="empty-file")
        table, metadata = stack_tables(chain([first], tables))
        _attach_key(metadata, keys)
    notes = [
        f"Skipped {format_count(len(names), 'file')} {reason}: {quote_values(names, max_count)}."
        for names, reason, max_count in (
            (empty_files, "with no rows of data", _MAX_NAMED_FILES),
            (file_set.skipped, "of other types", 3),
        )
        if names
    ]
    table.attrs = {key: value for key, value in metadata.items() if value}
    table.attrs |= {"source": metadata["source"], "notes": [*metadata.get("notes", ()), *notes]}
    return table


def _read_nonempty_files(
    file_set: FileSet, sheet: str | None, encoding: str | None, empty_files: list[str]
) -> Iterator[tuple[str, pd.DataFrame, TableMetadata]]:
    """Yield each file's name, table and metadata. Append the others' names to `empty_files`."""
    for name, data in file_set.files:
        try:
            yield name, *_read_file(name, data, sheet, encoding)
        except InputError as error:
            if error.code != "empty-file":
                raise
            empty_files.append(name)


def _separate_keys(
    files: Iterator[tuple[str, pd.DataFrame, TableMetadata]], keys: dict[str, pd.DataFrame]
) -> Iterator[tuple[str, pd.DataFrame, TableMetadata]]:
    """Yield the files of data, and add those that are answer keys to `keys`."""
    for name, table, metadata in files:
        columns = list(table.columns)
        is_named = has_word(PurePath(name).name, frozenset({"key"}))
        item_column = find_first_column(columns, "item question trial stimulus")
        has_key = is_named or find_first_column(columns, "key correctanswer correctoption solution")
        is_one_row = is_named and len(table) == 1 and not count_roles(columns)
        if (len(columns) == 2 and item_column and has_key) or is_one_row:
            keys[name] = table
        else:
            yield name, table, metadata


def _attach_key(metadata: TableMetadata, keys: dict[str, pd.DataFrame]) -> None:
    if len(keys) > 1:
        message = f"{quote_values(keys)} are each an answer key. Give only one."
        raise InputError(message, code="invalid-item-table")
    for name, key in keys.items():
        metadata["key"] = {
            column: list(map(format_cell, key[column].tolist())) for column in key.columns
        }
        metadata["notes"].append(f"{quote_values([name])} is an answer key, and was not stacked.")


def _read_file(
    name: str, data: bytes, sheet: str | None, encoding: str | None
) -> tuple[pd.DataFrame, TableMetadata]:
    try:
        table, metadata = _parse_by_signature(data, sheet, encoding)
        check_shape(*table.shape)
    except MemoryError:
        raise
    except Exception as error:  # Each format's library has errors of its own for a damaged file.
        raise build_read_error(name, error) from error
    return table, metadata | {"source": name}


def _parse_by_signature(
    data: bytes, sheet: str | None, encoding: str | None
) -> tuple[pd.DataFrame, TableMetadata]:
    """Choose a reader by the first bytes, since suffixes mislead, and import it only then."""
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from faceperc.io.workbook import read_workbook

        return read_workbook(data, sheet)
    is_stata = data.startswith(b"<stata_dta>") or data[1:4] in (b"\1\1\0", b"\2\1\0")
    if is_stata or data.startswith((b"$FL2", b"$FL3")):
        from faceperc.io.spss_stata import read_spss_stata

        return read_spss_stata(data, encoding, is_stata=is_stata)
    if data.startswith(b"PAR1"):
        from faceperc.io.parquet import read_parquet

        return read_parquet(data), {}
    from faceperc.io.text import read_text

    return read_text(data, encoding)
