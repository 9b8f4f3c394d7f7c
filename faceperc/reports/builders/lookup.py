"""Look-up tables as a test manual prints them: a row for each score, a column for each age band."""

from collections.abc import Iterator
from functools import partial
from math import ceil

import numpy as np
import pandas as pd

from faceperc.analyses.lookup_tables import messages
from faceperc.analyses.lookup_tables.age_notation import join_bands
from faceperc.analyses.lookup_tables.manual import EMPTY_CELL
from faceperc.analyses.lookup_tables.result import LookupResult
from faceperc.analyses.lookup_tables.tables import format_table_name
from faceperc.norms.model import POOLED_LABEL
from faceperc.reports.document import Block, Document, Heading, Notes, Section, Table, Text

# A dense table of this many rows and characters fits on a page with its heading and its key.
MAX_PAGE_ROWS, MAX_PAGE_WIDTH = 62, 112
CELL_PADDING = 2
_STUB_LABELS = {"percentile": "Percentile", "interval": "95% interval"}


def build_document(result: LookupResult) -> Document:
    """Build the verdict and the notes of `result`, the tables of each sex, and the checks."""
    groups = _list_groups(result.tables["bands"])
    sections = [
        Section(_format_group(group) or "Tables", partial(_build_score_section, result, group))
        for group in groups
    ]
    name = result.layout.notation.name
    sections += [
        Section(f"{name} equivalents", partial(_build_equivalent_section, result)),
        Section("Reversals", partial(_build_reversal_section, result)),
    ]
    if result.tables["bands"]["edge_error"].any():
        sections.append(Section(f"{name} bands", partial(_build_band_section, result)))
    return Document(
        "Look-up tables",
        result.metadata.test + (" (simulated data)" if result.metadata.is_simulated else ""),
        [Text(result.verdict, is_lead=True), Notes(result.notes)],
        sections,
    )


def _list_groups(table: pd.DataFrame) -> list[dict[str, str]]:
    """List the distinct values of `sex` and any `profile` in `table`."""
    groups = table.filter(["profile", "sex"]).drop_duplicates()
    return [dict(zip(groups.columns, row, strict=True)) for row in groups.to_numpy()]


def _select_group(table: pd.DataFrame, group: dict[str, str]) -> pd.DataFrame:
    """Select the rows of `group`, without the columns that identify it."""
    names = [name for name in group if name in table]
    return table[(table[names] == [group[name] for name in names]).all(axis=1)].drop(columns=names)


def _format_group(group: dict[str, str]) -> str:
    sex = "" if group["sex"] == POOLED_LABEL else f"Sex: {group['sex']}"
    return "; ".join(filter(None, [sex, group.get("profile")]))


def _format_heading(*parts: str) -> Heading:
    return Heading(" · ".join(filter(None, parts)))


def _build_score_section(result: LookupResult, group: dict[str, str]) -> list[Block]:
    """Build the pages of `group`. Each has its own heading and key, so it can be printed alone."""
    layout, notation = result.layout, result.layout.notation
    table = _select_group(result.tables[format_table_name("manual", group["sex"])], group)
    noun = layout.scale.noun[:1].upper() + layout.scale.noun[1:]
    labels = {layout.scale.column: noun} | _STUB_LABELS
    stubs = [name for name in table.columns if name in labels]
    bands = _select_group(result.tables["bands"], group)
    band_labels = dict(zip(table.columns.drop(stubs), bands["ages"], strict=True))
    blocks: list[Block] = []
    for columns in _split_bands(table, stubs):
        rows = table.loc[(table[columns] != EMPTY_CELL).any(axis=1), [*stubs, *columns]]
        span = f"{notation.title} {join_bands(band_labels[columns[0]], band_labels[columns[-1]])}"
        is_last = columns[-1] == table.columns[-1]
        end_text = notation.format_end(bands["age_to"].iloc[-1]) if is_last else ""
        for index, page in enumerate(_split_rows(rows, MAX_PAGE_ROWS)):
            key = f"{messages.format_manual_key(page, layout)} {end_text}".strip()
            blocks += [
                _format_heading(_format_group(group), span, "continued" if index else ""),
                Table(page, key, labels | {name: name for name in columns}, is_dense=True),
            ]
    return blocks


def _split_bands(table: pd.DataFrame, stubs: list[str]) -> list[list[str]]:
    """Split the bands' columns evenly into the fewest groups that fit a page beside `stubs`."""
    bands = table.columns.drop(stubs).to_numpy()
    widths = np.array([max(len(band), table[band].str.len().max()) for band in bands])
    stub_width = len(stubs) * (len(_STUB_LABELS["percentile"]) + CELL_PADDING)
    for page_count in range(1, len(bands) + 1):
        pages = np.array_split(widths + CELL_PADDING, page_count)
        if max(page.sum() for page in pages) + stub_width <= MAX_PAGE_WIDTH:
            break
    return [page.tolist() for page in np.array_split(bands, page_count)]


def _split_rows(table: pd.DataFrame, max_count: int) -> Iterator[pd.DataFrame]:
    """Split `table` evenly into the fewest parts of up to `max_count` rows."""
    for rows in np.array_split(np.arange(len(table)), ceil(len(table) / max_count)):
        yield table.iloc[rows].reset_index(drop=True)


def _fold_table(table: pd.DataFrame, labels: dict[str, str], key: str) -> Iterator[Table]:
    """Lay out the columns in `labels` as newspaper columns, on as many pages as they need."""
    width = sum(
        max(table[name].str.len().max(), *map(len, label.split())) + CELL_PADDING + 1
        for name, label in labels.items()
    )
    fold_count = max(1, MAX_PAGE_WIDTH // width)
    for page in _split_rows(table[list(labels)], fold_count * MAX_PAGE_ROWS):
        folds = list(_split_rows(page, max(ceil(len(page) / fold_count), 5)))
        frame = pd.concat(
            [fold.add_suffix(f"_{index}") for index, fold in enumerate(folds)], axis="columns"
        )
        frame_labels = dict(zip(frame.columns, [*labels.values()] * len(folds), strict=True))
        yield Table(frame, key, frame_labels, is_dense=True, group_size=len(labels))


def _build_equivalent_section(result: LookupResult) -> list[Block]:
    layout, table = result.layout, result.tables["age_equivalents"]
    blocks: list[Block] = [Text(messages.describe_equivalents(result.tables, layout))]
    labels = {"raw": "Raw score", "label": layout.notation.name}
    title = f"{layout.notation.title} equivalent of each raw score"
    for group in _list_groups(table):
        rows = _select_group(table, group)
        rows = rows.assign(raw=layout.grid.format_ranges(rows))
        for page in _fold_table(rows, labels, messages.format_equivalent_key(layout)):
            blocks += [_format_heading(_format_group(group), title), page]
    return blocks


def _build_reversal_section(result: LookupResult) -> list[Block]:
    layout, table = result.layout, result.tables["reversals"]
    blocks: list[Block] = [Text(note.text) for note in messages.build_reversal_notes(table, layout)]
    if table.empty:
        return blocks
    rows = table.assign(raw_from=layout.grid.format_ranges(table)).drop(columns="raw_to")
    if (rows["sex"] == POOLED_LABEL).all():
        rows = rows.drop(columns="sex")
    labels = {
        "younger": "From band",
        "older": "To band",
        "raw_from": "Raw scores",
        "follows_median": "Median turns",
    }
    key = messages.format_reversal_key(layout)
    for page in _split_rows(rows, MAX_PAGE_ROWS):
        blocks += [Heading("Reversals by pair of bands"), Table(page, key, labels, is_dense=True)]
    return blocks


def _build_band_section(result: LookupResult) -> list[Block]:
    notation, table = result.layout.notation, result.tables["bands"]
    middle_label = "Middle" if result.metadata.age_column else f"Middle ({result.age_unit})"
    labels = {"ages": notation.title, "age": middle_label, "edge_error": "Edge error"}
    blocks: list[Block] = []
    for group in _list_groups(table):
        rows = _select_group(table, group)
        rows = rows.assign(
            age=[f"{round(age, 4):g}" for age in rows["age"]],
            edge_error=[f"{error:.1f}" for error in rows["edge_error"]],
        )
        for page in _fold_table(rows, labels, messages.format_band_key(result.layout)):
            blocks += [_format_heading(_format_group(group), "Error at a band's edge"), page]
    return blocks
