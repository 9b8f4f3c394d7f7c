"""Resolves which rows are one person, from the IDs and the columns that can contradict them."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from faceperc.base.arrays import Ints, Mask
from faceperc.base.result import Note
from faceperc.data.age_plan import has_ages
from faceperc.data.dates import parse_date
from faceperc.data.sexes import decode_sex_words
from faceperc.data.source import Source
from faceperc.io.cells import Cells, is_numeric, quote_values
from faceperc.io.column_names import build_vocabulary, has_word, split_words
from faceperc.io.metadata import SOURCE_FILE

MAX_CONFLICT_PROPORTION = 0.2
"""Sex differs for half of the IDs that two people share, and by a typo for a few percent."""
MIN_CONFIRMING_IDS = 6
"""Pairs of different people agree in sex this many times with a probability under 2%."""
MAX_FILE_VISITS = 10
"""An ID on every row of a longer file labels the file, and not a person."""
MAX_CONFIRMED_VISITS = 60
"""The same limit where every row has the same sex or birth date: five years of monthly visits."""
SHARED_IDS_CODE = "shared-ids"
"""The code of a note on equal IDs that are different people."""

_SITE_WORDS = build_vocabulary("site centre center lab clinic")
_GROUP_WORDS = build_vocabulary("group school class cohort study sample condition country")
_VISIT_WORDS = build_vocabulary(
    "pre post pretest posttest before after baseline follow followup retest wave visit session "
    "time t"
)
_ANONYMOUS_ID = re.compile(
    r"anon\w*|unknown|test|study|control|patient|participant|subject|[\W0x]+", re.IGNORECASE
)
_SERIAL_ID = re.compile(r"\D*\d{1,4}")


def resolve_people(source: Source, id_column: str | None) -> tuple[Ints | None, list[Note]]:
    """Number each row's person from 0, and build the notes on equal IDs that are not merged.

    The codes are None if every row is a different person.
    """
    if id_column is None:
        return None, []
    if _is_unique(source.table[id_column].dropna()):
        return None, []
    ids = source.get_cells(id_column, is_continuous=True).row_texts
    codes = _separate_rows(pd.factorize(ids)[0], ids == "")
    if not _find_repeated(codes).any():
        return None, []
    notes = []
    for split_codes, reason in _split_ids(source, id_column, ids, codes):
        is_split = _count_values(codes, split_codes)[codes] > 1
        if is_split.any():
            text = (
                f"Rows with the same value in column '{id_column}' count as different people "
                f"{reason}: {quote_values(dict.fromkeys(ids[is_split]))}."
            )
            notes.append(Note(text, code=SHARED_IDS_CODE))
        codes = split_codes
    return (codes if _find_repeated(codes).any() else None), notes


def _is_unique(ids: pd.Series[Any]) -> bool:
    """Return whether typed `ids` are distinct, which spares parsing each one as a cell."""
    return ids.str.strip().is_unique if ids.dtype == "str" else is_numeric(ids) and ids.is_unique


def _split_ids(
    source: Source, id_column: str, ids: np.ndarray, codes: Ints
) -> Iterator[tuple[Ints, str]]:
    """Yield successively finer person codes, each with its reason."""
    sexes, births = _read_sex_codes(source), _read_date_codes(source, "birth")
    attributes = [*sexes, *births]
    codes = _separate_rows(codes, _find_placeholders(source, ids, codes, attributes))
    yield codes, "where it fills most of the table or a whole file"

    scopes = _read_scopes(source, id_column)
    if _has_frequent_conflicts(codes, attributes):
        # Rows that agree do so by chance, so a split by sex alone would still merge people.
        if len(scopes) > 1:
            scopes[quote_values(scopes).strip("'")] = _combine_codes(*scopes.values())
        for column, scope in scopes.items():
            if not _has_frequent_conflicts(scoped := _combine_codes(codes, scope), attributes):
                yield (codes := scoped), f"where they differ in '{column}'"
                break
        else:
            codes = _combine_codes(codes, *births) if births else np.arange(len(codes))
            yield codes, "because their sex or birth date often differs"
    else:
        for column, scope in scopes.items():
            if _restarts_numbering(source, column, scope, ids, codes, attributes):
                yield (codes := _combine_codes(codes, scope)), f"where they differ in '{column}'"
    for values in attributes:
        has_conflict = _count_values(codes, values)[codes] > 1
        codes = _combine_codes(codes, np.where(has_conflict, values, -1))
    yield codes, "where their sex or birth date differs"


def _find_placeholders(
    source: Source, ids: np.ndarray, codes: Ints, attributes: list[Ints]
) -> Mask:
    """Find the rows whose ID is on most rows of the table, or on every row of a long file.

    Such an ID is still one person if the table has ages or each row its own test date, no sex or
    birth date contradicts it, and it has few rows or else one of those confirms it.
    """
    row_counts = np.bincount(codes)[codes]
    is_placeholder: Mask = row_counts > len(codes) / 2
    for rows in source.file_rows.values():
        is_placeholder[rows] |= len(rows) > MAX_FILE_VISITS and np.ptp(codes[rows]) == 0
    if not is_placeholder.any():
        return is_placeholder
    is_confirmed, is_contradicted = np.zeros((2, len(codes)), dtype=bool)
    if not has_ages(source):
        date_codes = _read_date_codes(source, "tested") or [np.full(len(codes), -1)]
        is_contradicted = _count_values(codes, date_codes[0])[codes] < row_counts
    for values in attributes:
        is_confirmed |= np.bincount(codes, values >= 0)[codes] == row_counts
        is_contradicted |= _count_values(codes, values)[codes] > 1
    max_visits = np.where(is_confirmed, MAX_CONFIRMED_VISITS, MAX_FILE_VISITS)
    anonymous_ids = [text for text in set(ids[is_placeholder]) if _ANONYMOUS_ID.fullmatch(text)]
    is_anonymous = np.isin(ids, anonymous_ids)
    return is_placeholder & (is_contradicted | (row_counts > max_visits) | is_anonymous)


def _restarts_numbering(
    source: Source, column: str, scope: Ints, ids: np.ndarray, codes: Ints, attributes: list[Ints]
) -> bool:
    """Return whether sites or files share serial numbers, with no evidence of the same people."""
    if column == SOURCE_FILE:
        if any(has_word(name, _VISIT_WORDS) for name in source.file_rows):
            return False
    elif not has_word(column, _SITE_WORDS):
        return False
    is_shared = _count_values(codes, scope)[codes] > 1
    # A file for each run of a test holds one ID, and so has no numbering of its own.
    if not is_shared.any() or _count_values(scope + 1, codes).max() == 1:
        return False
    for values in attributes:
        is_known = is_shared & (values >= 0)
        confirming_count = (_count_values(codes[is_known], scope[is_known]) > 1).sum()
        if confirming_count >= MIN_CONFIRMING_IDS and np.ptp(values[is_known]) > 0:
            return False
    return all(map(_SERIAL_ID.fullmatch, set(ids[is_shared])))


def _has_frequent_conflicts(codes: Ints, attributes: list[Ints]) -> bool:
    """Return whether an attribute varies within more of the IDs than typos explain."""
    for values in attributes:
        repeated_count = (np.bincount(codes[values >= 0]) > 1).sum()
        conflict_count = (_count_values(codes, values) > 1).sum()
        if conflict_count > max(1, MAX_CONFLICT_PROPORTION * repeated_count):
            return True
    return False


def _read_scopes(source: Source, id_column: str) -> dict[str, Ints]:
    """Read the columns within whose values the IDs could be unique."""
    words = _SITE_WORDS | _GROUP_WORDS
    return {
        column: _encode_keys(cells := Cells(source.table[column]), cells.labels)
        for column in source.columns
        if column != id_column
        and (column == SOURCE_FILE or (has_word(column, words) and len(split_words(column)) < 3))
    }


def _read_sex_codes(source: Source) -> list[Ints]:
    """Encode the words for a sex and the other labels separately: "F" does not contradict 2."""
    if not (cells := _get_role_cells(source, "sex")):
        return []
    coding = decode_sex_words(cells.get_levels())
    return [
        _encode_keys(cells, [coding.get(label) for label in cells.labels]),
        _encode_keys(cells, [None if label in coding else label for label in cells.labels]),
    ]


def _read_date_codes(source: Source, role: str) -> list[Ints]:
    """Encode the dates of `role`, whatever their format and their order of day and month."""
    if not (cells := _get_role_cells(source, role)):
        return []
    days = [next(iter(parse_date(text).values()), None) for text in cells.texts]
    keys = [
        f"{day.year} {sorted((day.month, day.day))}" if day else label
        for day, label in zip(days, cells.labels, strict=True)
    ]
    return [_encode_keys(cells, keys)] if cells.row_filled.any() else []


def _get_role_cells(source: Source, role: str) -> Cells | None:
    column = source.get_stated_column(role) or next(iter(source.find_role_columns(role)), None)
    return source.get_cells(column) if column else None


def _encode_keys(cells: Cells, keys: list[str] | list[str | None] | list[int | None]) -> Ints:
    """Number each row by the entry of `keys` for its value. A blank or None is −1."""
    return np.where(cells.is_blank, -1, pd.factorize(np.array(keys, dtype=object))[0])[cells.codes]


def _count_values(codes: Ints, values: Ints) -> Ints:
    """Count the distinct non-negative `values` for each of `codes`."""
    first_rows = np.unique(_combine_codes(codes, values), return_index=True)[1]
    return np.bincount(codes[first_rows], values[first_rows] >= 0).astype(np.int64)


def _combine_codes(codes: Ints, *others: Ints) -> Ints:
    """Number the distinct combinations in order of appearance. A code may be −1."""
    for other in others:
        codes = pd.factorize(codes * (other.max(initial=0) + 2) + other + 1)[0]
    return codes


def _separate_rows(codes: Ints, is_separate: Mask) -> Ints:
    return pd.factorize(np.where(is_separate, -1 - np.arange(len(codes)), codes))[0]


def _find_repeated(codes: Ints) -> Mask:
    return pd.Series(codes).duplicated(keep=False).to_numpy()
