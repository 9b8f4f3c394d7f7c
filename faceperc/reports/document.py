"""The document model: a result laid out as headings, paragraphs, tables and charts.

The dashboard, the HTML file and the PDF each render documents, and compute no statistics.
Every string is plain text, never markup.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

import pandas as pd

from faceperc.base.paper import Paper
from faceperc.base.result import Note, Result

type Download = tuple[str, Callable[[], bytes]]
"""A file's name, and the function that renders its content."""


@dataclass(frozen=True)
class Text:
    """A paragraph. If `is_lead` is true it is highlighted, as a verdict is."""

    text: str
    is_lead: bool = False


@dataclass(frozen=True)
class Heading:
    """A heading within a section."""

    text: str


@dataclass(frozen=True)
class Figures:
    """A row of up to five headline numbers, each as (label, value, detail)."""

    figures: Sequence[tuple[str, str, str]]


@dataclass(frozen=True)
class Facts:
    """A definition list of (label, value) pairs."""

    facts: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Notes:
    """A result's notes. Warnings are highlighted, and notes of level "read" are muted."""

    notes: Sequence[Note]


@dataclass(frozen=True, eq=False)
class Table:
    """A table. `faceperc.reports.columns` labels and rounds each column by its name.

    Attributes
    ----------
    frame
        The rows, unrounded.
    caption
        A line that explains the table's statistics.
    labels, digits
        Headings and decimal counts that override the defaults, by column name.
    detail
        Takes the index of the row that is selected in the dashboard, and returns the blocks to
        show under the table.
    download
        Takes the same index and the paper size, and returns that row's file, if it has one.
    is_dense
        Whether the table is one page of a manual: centred, compact, and never split in a PDF.
    group_size
        In a dense table, a rule separates each group of this many columns. 0 draws none.
    label_column_count
        How many leading columns each part of a wide table repeats in a PDF. By default they are
        the leading text columns, and up to two more if those leave rows indistinguishable.
    """

    frame: pd.DataFrame
    caption: str = ""
    labels: Mapping[str, str] = field(default_factory=dict)
    digits: Mapping[str, int] = field(default_factory=dict)
    detail: Callable[[int], Sequence[Block]] | None = None
    download: Callable[[int, Paper], Download | None] | None = None
    is_dense: bool = False
    group_size: int = 0
    label_column_count: int | None = None


@dataclass(frozen=True, eq=False)
class Chart:
    """A Vega-Lite `spec` that refers to its data by name, and the `datasets` of those names.

    Build one with `faceperc.reports.charts.style.build_chart`.
    """

    spec: Mapping[str, Any]
    datasets: Mapping[str, pd.DataFrame]
    caption: str = ""


type Block = Text | Heading | Figures | Facts | Notes | Table | Chart


@dataclass(frozen=True, eq=False)
class Section:
    """A chapter of a report, and a tab in the dashboard. `build` runs only when it is shown."""

    title: str
    build: Callable[[], Sequence[Block]]


@dataclass(frozen=True, eq=False)
class Document:
    """The content of a report, independent of its output format.

    Attributes
    ----------
    title, subtitle
        The heading of a file. A dashboard page has its own.
    opening
        The blocks that are always shown: the verdict, the headline figures and the notes.
    sections
        The chapters that follow `opening`.
    is_one_page
        Whether the PDF is scaled to fit a single page, provided that it stays legible.
    page_label
        Whose report it is, for the foot of each page if a PDF has several.
    """

    title: str
    subtitle: str = ""
    opening: Sequence[Block] = ()
    sections: Sequence[Section] = ()
    is_one_page: bool = False
    page_label: str = ""


def build_document(result: Result) -> Document:
    """Build the document of `result` with the module of `builders` that `result.kind` names."""
    module = import_module(f"faceperc.reports.builders.{result.kind}")
    document: Document = module.build_document(result)
    return document
