"""Several files' tables as one, with a column for the file that each row came from."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import PurePosixPath

import pandas as pd

from faceperc.base.formatting import format_count
from faceperc.io.column_names import find_role_columns
from faceperc.io.column_types import infer_type, make_names_unique
from faceperc.io.limits import check_shape
from faceperc.io.metadata import SOURCE_FILE, TableMetadata


def stack_tables(
    files: Iterable[tuple[str, pd.DataFrame, TableMetadata]],
) -> tuple[pd.DataFrame, TableMetadata]:
    """Stack each file's table, given with its name and metadata. There must be at least one."""
    tables, row_count = [], 0
    spellings: dict[str, str] = {}
    role_columns: dict[str, str] = {}
    name_counts: Counter[str] = Counter()
    files_by_header = defaultdict(list)
    notes: dict[str, None] = {}
    merged_metadata = TableMetadata(guesses={}, file_labels={}, context={}, value_labels={})
    for name, table, metadata in files:
        name_counts[name] += 1
        name += f" ({name_counts[name]})" * (name_counts[name] > 1)
        new_names = _align_names(table, role_columns, spellings)
        table = table.rename(columns=new_names)
        notes |= dict.fromkeys(metadata.get("notes", ()))
        merged_metadata["guesses"] |= metadata.get("guesses", {})
        merged_metadata["context"] |= {
            new_names.get(column, column): text
            for column, text in metadata.get("context", {}).items()
        }
        merged_metadata["value_labels"] |= {
            new_names.get(column, column): code_labels
            for column, code_labels in metadata.get("value_labels", {}).items()
        }
        if labels := metadata.get("labels"):
            merged_metadata["file_labels"][name] = {
                new_names.get(column, column): text for column, text in labels.items()
            }
        id_column = role_columns.setdefault("id", "id")
        if id_column not in table or table[id_column].isna().all():
            table = table.drop(columns=id_column, errors="ignore").copy()
            table.insert(0, id_column, str(PurePosixPath(name).with_suffix("")))
            notes["A file with no ID has its name as the ID of its rows."] = None
        row_count += len(table)
        check_shape(row_count, len(spellings))
        files_by_header[frozenset(table.columns)].append(name)
        tables.append(
            table.drop(columns=SOURCE_FILE, errors="ignore").copy().assign(**{SOURCE_FILE: name})
        )
    stacked = pd.concat(tables, ignore_index=True)
    for column in stacked.columns[stacked.dtypes == "object"]:
        stacked[column] = infer_type(stacked[column])
    merged_metadata["layouts"] = [
        {"files": names, "absent": absent}
        for header, names in files_by_header.items()
        if (
            absent := [
                column
                for column in stacked.columns
                if column not in header and column != SOURCE_FILE
            ]
        )
    ]
    source = format_count(len(tables), "file")
    summary = [f"Stacked {source} into one table."] if len(tables) > 1 else []
    return stacked, merged_metadata | {"source": source, "notes": [*summary, *notes]}


def _align_names(
    table: pd.DataFrame, role_columns: dict[str, str], spellings: dict[str, str]
) -> dict[str, str]:
    """Map a table's names to earlier files' spellings: "Gender" in one is "sex" in another."""
    names = {name: name for name in table.columns}
    candidates = list(names)
    # Gorilla writes a public ID that may be blank, beside a private one.
    while (ids := find_role_columns(candidates, "id")) and table[ids[0]].isna().all():
        candidates.remove(ids[0])
    sexes = [
        column
        for column in find_role_columns(candidates, "sex")
        if column.casefold() in ("sex", "gender")
    ]
    for role, columns in (("id", ids), ("sex", sexes[:1])):
        for column in columns:
            shared_name = role_columns.setdefault(role, column)
            if shared_name in names:
                names[shared_name] = column
            names[column] = shared_name
    aligned = make_names_unique(spellings.setdefault(n.casefold(), n) for n in names.values())
    return dict(zip(names, aligned, strict=True))
