"""A document on a page: its opening, its downloads, and a tab for each section."""

import copy
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import streamlit as st

from faceperc.analyses.model_result import ModelResult
from faceperc.base.progress import CancelledError
from faceperc.base.result import Note, Result
from faceperc.dashboard.freshness import RESULT_KEY
from faceperc.dashboard.labels import format_for_dashboard
from faceperc.dashboard.paper import draw_paper_control, get_paper
from faceperc.dashboard.session import get_session
from faceperc.dashboard.settings import Settings
from faceperc.dashboard.text import escape_markdown
from faceperc.reports import columns
from faceperc.reports.document import Block, Chart, Document, Notes, Table, build_document
from faceperc.reports.files import render_result
from faceperc.reports.renderers.html import render_block
from faceperc.storage.model_file import serialize_model

type Downloads = Mapping[str, tuple[str, Callable[[], bytes]]]
"""For each button's label, the file's name and the function that makes it on a click."""

MAX_SHOWN_ROWS = 1000


@dataclass
class _ShownResult:
    """A job's `source`, that `result` under the `names` of its model, and its parts."""

    source: Result
    result: Result
    names: Mapping[str, str]
    document: Document
    sections: dict[int, Sequence[Block]] = field(default_factory=dict)


def show_result(
    slot: str,
    stem: str,
    settings: Settings,
    *,
    names: Mapping[str, str] | None = None,
    list_downloads: Callable[[Any], Downloads] | None = None,
    draw_beside: Callable[[Any], None] | None = None,
) -> None:
    """Show the result of the job in `slot`, with the `settings` that it came from.

    `stem` starts its files' names. `names` are the `test` and `author` of its model, which need no
    new fit. `list_downloads` and `draw_beside` add to the row of downloads, given the result.
    """
    session, names = get_session(), names or {}
    source, shown = session.jobs[slot].result, session.stored.get(slot)
    if shown is None or shown.source is not source or shown.names != names:
        result = source.rename_model(**names) if any(names.values()) else source
        shown = _ShownResult(source, result, names, build_document(result))
        # `get_session` ends a run that was superseded while it built the document, whether the
        # later run changed the job or only `names`.
        get_session().stored[slot] = shown
    result, document = shown.result, shown.document
    downloads = dict(list_downloads(result) if list_downloads else {}) | _list_standard_downloads(
        result, stem
    )
    with st.container(key=RESULT_KEY):
        settings.show_summary()
        # A report with no sections is all opening, and would push its downloads out of sight.
        first, second = st.container(), st.container()
        opening, download_area = (first, second) if document.sections else (second, first)
        with opening:
            show_blocks(document.opening, slot)
        with download_area.container(horizontal=True, gap="small", vertical_alignment="center"):
            offer_downloads(downloads, slot)
            if draw_beside:
                draw_beside(result)
            draw_paper_control()
        _show_sections(slot)


def _list_standard_downloads(
    result: Result, stem: str
) -> dict[str, tuple[str, Callable[[], bytes]]]:
    table = next(iter(result.tables))
    csv_stem = stem if table == stem else f"{stem}-{table}"
    files: dict[str, tuple[str, Callable[[], bytes]]] = {
        "PDF report": (f"{stem}.pdf", partial(render_result, result, ".pdf", get_paper())),
        "HTML report": (f"{stem}.html", partial(render_result, result, ".html")),
        "Excel": (f"{stem}.xlsx", partial(render_result, result, ".xlsx")),
        f"CSV ({table.replace('_', ' ')})": (
            f"{csv_stem}.csv",
            partial(render_result, result, ".csv"),
        ),
    }
    if isinstance(result, ModelResult):
        files["Model file"] = (f"{stem}-model.json", partial(serialize_model, result.model))
    return files


def offer_downloads(downloads: Downloads, slot: str) -> None:
    """Draw a row of buttons. A file is made on a click, unless the job in `slot` is superseded."""
    # A table's key is its job's slot, followed by its position in the document.
    job = get_session().jobs.get(slot.partition("-")[0])
    with st.container(horizontal=True, gap="small", width="content"):
        for index, (label, (file_name, render)) in enumerate(downloads.items()):
            st.download_button(
                label,
                partial(_render_if_current, render, job.cancelled) if job else render,
                file_name,
                key=f"{slot}-{label}",
                on_click="ignore",
                type="secondary" if index else "primary",
            )


def _render_if_current(render: Callable[[], bytes], superseded: threading.Event) -> bytes:
    content = render()
    if superseded.is_set():
        raise CancelledError
    return content


@st.fragment
def _show_sections(name: str) -> None:
    shown: _ShownResult | None = get_session().stored.get(name)
    if shown is None or not shown.document.sections:
        return
    sections = shown.document.sections
    tabs = st.tabs(
        [escape_markdown(part.title) for part in sections], key=f"{name}-tab", on_change="rerun"
    )
    for index, (tab, section) in enumerate(zip(tabs, sections, strict=True)):
        if tab.open:
            with tab:
                if index not in shown.sections:
                    shown.sections[index] = section.build()
                show_blocks(shown.sections[index], f"{name}-{index}")


def show_blocks(blocks: Sequence[Block], key: str) -> None:
    """Show a document's blocks, in order."""
    for index, block in enumerate(blocks):
        match block:
            case Table():
                _show_table(block, f"{key}-{index}")
            case Chart():
                _show_chart(block)
            case Notes():
                _show_notes(block)
            case _:
                st.html(render_block(block))


def _show_notes(block: Notes) -> None:
    """Show the notes, except those on how the input was read, which the upload box shows."""
    notes = [
        Note(note.render(format_for_dashboard), note.level)
        for note in block.notes
        if note.level != "read"
    ]
    if notes:
        st.html(render_block(Notes(notes)))


def _show_chart(block: Chart) -> None:
    spec = copy.deepcopy(dict(block.spec)) | {"datasets": dict(block.datasets)}
    # The menu's "open in editor" would send the chart's rows to another site.
    spec["usermeta"] = {"embedOptions": {"actions": False}}
    spec["autosize"] = {"type": "fit-x", "contains": "padding"}
    st.vega_lite_chart(spec=spec, width="stretch", alt=block.caption or None)
    _show_caption(block.caption)


def _show_table(block: Table, key: str) -> None:
    rows = block.frame.head(MAX_SHOWN_ROWS).reset_index(drop=True)
    # A Styler shows our text, while the grid still sorts by the numbers under it.
    styled = rows.style.format(
        {name: columns.build_cell_formatter(block, name) for name in rows.columns}
    )
    labels = {name: columns.get_column_label(block, name) for name in rows.columns}
    appearance: dict[str, Any] = {"hide_index": True, "column_config": labels, "placeholder": ""}
    caption = columns.format_caption(block, MAX_SHOWN_ROWS)
    if block.detail is None or rows.empty:
        st.dataframe(styled, **appearance)
        _show_caption(caption)
        return
    grid_state = st.dataframe(
        styled, key=key, on_select="rerun", selection_mode="single-row-required", **appearance
    )
    _show_caption(f"{caption} Tick a row to see more of it below.")
    row = next(iter(grid_state["selection"]["rows"]), 0)
    row = row if row < len(rows) else 0
    if block.download and (download := block.download(row, get_paper())):
        offer_downloads({"This person's PDF": download}, f"{key}-detail")
    show_blocks(block.detail(row), f"{key}-detail")


def _show_caption(text: str) -> None:
    if text.strip():
        st.caption(escape_markdown(text))
