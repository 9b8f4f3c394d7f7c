"""A document as JSON-compatible data, which the HTML and the Typst templates lay out."""

import json
from collections.abc import Callable
from typing import Any, assert_never

import vl_convert

from faceperc.base.version import VERSION
from faceperc.reports.columns import (
    format_caption,
    format_cells,
    get_column_label,
    is_numeric_column,
)
from faceperc.reports.document import (
    Block,
    Chart,
    Document,
    Facts,
    Figures,
    Heading,
    Notes,
    Table,
    Text,
)

type TemplateData = dict[str, Any]

# A longer table is truncated, and its caption refers to the exports.
MAX_REPORT_ROWS = 1500
CHART_WIDTH = 680
_NOTE_LEVEL_ORDER = ("warning", "info", "read")


def serialize_block(block: Block) -> TemplateData:
    """Convert `block` to template data, whose "kind" selects the template's layout."""
    match block:
        case Text():
            return {"kind": "lead" if block.is_lead else "text", "text": block.text}
        case Heading():
            return {"kind": "heading", "text": block.text}
        case Figures():
            return {"kind": "figures", "figures": list(block.figures)}
        case Facts():
            return {"kind": "facts", "facts": list(block.facts)}
        case Notes():
            unique_notes = dict.fromkeys(block.notes)
            notes = sorted(unique_notes, key=lambda note: _NOTE_LEVEL_ORDER.index(note.level))
            return {"kind": "notes", "notes": [(note.level, note.text) for note in notes]}
        case Table():
            return {
                "kind": "table",
                "caption": format_caption(block, MAX_REPORT_ROWS),
                "columns": _serialize_columns(block),
                "is_dense": block.is_dense,
                "group_size": block.group_size,
            }
        case Chart():
            return {"kind": "chart", "caption": block.caption, "svg": _render_svg(block)}
        case _:
            assert_never(block)


def serialize_document(
    document: Document, block_serializer: Callable[[Block], TemplateData] = serialize_block
) -> TemplateData:
    """Build every section of `document`, and convert each block with `block_serializer`."""
    return {
        "title": document.title,
        "subtitle": document.subtitle,
        "footer": f"Made with faceperc {VERSION}",
        "is_one_page": document.is_one_page,
        "page_label": document.page_label,
        "opening": list(map(block_serializer, document.opening)),
        "sections": [
            {"title": section.title, "blocks": list(map(block_serializer, section.build()))}
            for section in document.sections
        ],
    }


def _serialize_columns(table: Table) -> list[TemplateData]:
    cells_by_column = format_cells(table, MAX_REPORT_ROWS)
    return [
        {
            "label": get_column_label(table, column),
            "is_numeric": is_numeric_column(table.frame[column]),
            "cells": cells,
        }
        for column, cells in zip(table.frame.columns, cells_by_column, strict=True)
    ]


def _render_svg(chart: Chart) -> str:
    datasets = {
        name: json.loads(rows.to_json(orient="records", date_format="iso"))
        for name, rows in chart.datasets.items()
    }
    spec = {**chart.spec, "datasets": datasets, "background": "white"}
    spec |= {"width": CHART_WIDTH, "autosize": {"type": "fit-x", "contains": "padding"}}
    # No font is named: measuring text in a font that is not installed takes 50% longer, and Typst
    # typesets the labels in the page's font.
    config = {
        "aria": False,
        "axis": {"labelFontSize": 12, "titleFontSize": 13, "titleFontWeight": "normal"}
        | {"gridColor": "#ECEEF1", "domainColor": "#B5BAC2", "tickColor": "#B5BAC2"},
        "legend": {"labelFontSize": 12},
    }
    return vl_convert.vegalite_to_svg(spec, config=config, allowed_base_urls=[])
