"""The upload box, whose file stays in the visitor's memory across pages."""

import copy
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any
from uuid import uuid4

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from faceperc.analyses.options import AnalysisOptions
from faceperc.base.errors import InputError
from faceperc.base.formatting import format_count
from faceperc.base.result import Result
from faceperc.dashboard.background import run_analysis
from faceperc.dashboard.labels import format_for_dashboard
from faceperc.dashboard.questions import show_problem
from faceperc.dashboard.reading_controls import draw_reading_controls
from faceperc.dashboard.session import get_session
from faceperc.dashboard.settings import Settings, open_settings
from faceperc.dashboard.streamlit_patches import list_unreleased_uploads, release_uploads
from faceperc.dashboard.templates import offer_templates
from faceperc.dashboard.text import escape_markdown, show_error
from faceperc.data.options import ReadOptions
from faceperc.data.request import ReadRequest
from faceperc.data.sample import Sample
from faceperc.io.files import SUFFIXES
from faceperc.io.reading import read_table
from faceperc.io.text import ENCODINGS


@dataclass(eq=False)
class UploadState:
    """An upload or an example. `token` tells its settings apart from those of the next one.

    `files` are kept only while another sheet or encoding could be chosen.
    """

    name: str
    files: list[tuple[str, bytes]] = field(default_factory=list)
    table: pd.DataFrame | None = None
    error: InputError | None = None
    decoding: dict[str, Any] = field(default_factory=dict)
    sheets: tuple[str, ...] = ()
    is_encoding_open: bool = False
    token: str = field(default_factory=lambda: uuid4().hex)

    def read_files(self, **decoding: Any) -> None:
        """Read the files with the `sheet` and `encoding` given, or keep the reason for failing."""
        self.decoding, self.table, self.error = decoding, None, None
        try:
            self.table = read_table(self.files, **decoding)
        except InputError as error:
            self.error = copy.copy(error)
            self.is_encoding_open |= error.parameter == "encoding"
            return
        self.sheets = tuple(self.table.attrs.get("sheets", ()))
        self.is_encoding_open |= "encoding" in self.table.attrs.get("guesses", {})
        if len(self.sheets) < 2 and not self.is_encoding_open:
            self.files = []


@dataclass(frozen=True)
class Dataset:
    """A page's table, the same object in every run, with the settings of this file and test."""

    page: str
    table: pd.DataFrame
    settings: Settings
    reading: dict[str, Any]
    notes_area: DeltaGenerator

    @cached_property
    def sample(self) -> Sample:
        """The table's people. It is rebuilt only when the table or the reading options change."""
        stored, slot = get_session().stored, f"sample-{self.page}"
        options = {
            name: id(value) if isinstance(value, pd.DataFrame) else value
            for name, value in self.reading.items()
        }
        if slot not in stored or stored[slot][0] is not self.table or stored[slot][1] != options:
            stored[slot] = self.table, options, Sample(self.table, ReadOptions(**self.reading))
        sample: Sample = stored[slot][2]
        return sample

    def run[Options: AnalysisOptions, Outcome: Result](
        self,
        name: str,
        analyze: Callable[[pd.DataFrame, Options], Outcome],
        options: Options,
        *,
        button: str = "",
        is_queued: bool = True,
    ) -> Outcome | None:
        """Run `analyze` in the slot "PAGE/NAME" with the reading options, and show their notes."""
        options = replace(options, **self.reading | self.settings.collect_answers())
        slot = f"{self.page}/{name}"
        result = run_analysis(
            slot, self.settings, analyze, self.table, options, button=button, is_queued=is_queued
        )
        notes = (
            [note.render(format_for_dashboard) for note in result.notes if note.level == "read"]
            if result
            else []
        )
        if notes := notes or self.table.attrs.get("notes", []):
            self.notes_area.caption("  \n".join(map(escape_markdown, notes)))
        return result

    def show_rejection(self, error: InputError) -> None:
        """Show an error or a question in place of the page's results."""
        get_session().drop_jobs(f"{self.page}/")
        show_problem(error, self.settings)


def choose_data(
    page: str,
    examples: Mapping[str, Callable[[], pd.DataFrame]],
    roles: tuple[str, ...],
    test: str = "",
    request: ReadRequest | None = None,
) -> Dataset | None:
    """Draw the upload box, a button for each example, and the controls for reading `roles`.

    A page that scores gives the `test` that its settings belong to, and the model's `request`.
    """
    request, stored = request or ReadRequest(), get_session().stored
    box = f"{page}-file-{st.session_state.get('upload-box', '')}"
    st.file_uploader(
        "Your file, or one file a participant",
        type=[*SUFFIXES, "zip"],
        accept_multiple_files=True,
        key=box,
        on_change=_receive_files,
        args=(page, box),
    )
    upload = get_upload(page)
    with st.container(horizontal=True):
        for label, draw_table in examples.items():
            st.button(label, key=f"{page}-{label}", on_click=use_example, args=(page, draw_table))
        if (latest := stored.get("upload-latest")) and latest is not upload:
            label = f"Use {escape_markdown(latest.name)}"
            st.button(label, key=f"{page}-latest", on_click=_use_latest, args=(page,))
        offer_templates(page, roles, request)
    if upload is None:
        return None
    with st.container(border=True):
        summary = st.container()
        decoding = _choose_decoding(upload)
        if upload.table is None:
            get_session().drop_jobs(f"{page}/")
            assert upload.error is not None
            with summary:
                show_error(upload.error)
            return None
        row_count, column_count = upload.table.shape
        shape = f"{format_count(row_count, 'row')}, {format_count(column_count, 'column')}"
        summary.markdown(f"**{escape_markdown(upload.name)}**: {shape}")
        settings = open_settings(page, upload.token, decoding, test)
        settings.columns = list(upload.table.columns)
        with st.expander("Check or correct how it was read"):
            reading = draw_reading_controls(settings, upload.table, roles, request)
        data = Dataset(page, upload.table, settings, reading, st.empty())
    try:
        data.sample  # noqa: B018
    except InputError as error:
        data.show_rejection(error)
        return None
    return data


def list_roles(request: ReadRequest) -> tuple[str, ...]:
    """List the roles of the columns that scoring reads for `request`."""
    has_items = any(measure.model for measure in request.measures)
    optional_roles = {"items": has_items, "age": request.age, "sex": request.sex}
    return ("id", "score", *(role for role, is_read in optional_roles.items() if is_read))


def get_upload(page: str) -> UploadState | None:
    """Return what a page's upload box holds."""
    upload: UploadState | None = get_session().stored.get(f"upload-{page}")
    return upload


def use_example(page: str, draw_table: Callable[[], pd.DataFrame]) -> None:
    """Put a simulated table in a page's upload box."""
    _replace_upload(page, UploadState("Simulated example", table=draw_table()))


def _choose_decoding(upload: UploadState) -> str:
    """Draw the controls of the sheet and the encoding, which belong to the file on every page."""
    settings, decoding = open_settings("file", upload.token), {}
    if len(upload.sheets) > 1 or upload.is_encoding_open:
        with st.container(horizontal=True):
            appearance: dict[str, Any] = {"placeholder": "Automatic", "width": 280}
            if len(upload.sheets) > 1:
                decoding["sheet"] = settings.ask_choice("sheet", upload.sheets, **appearance)
            if upload.is_encoding_open:
                labels = {name: f"{script} ({name})" for name, script in ENCODINGS.items()}
                decoding["encoding"] = settings.ask_choice("encoding", labels, **appearance)
    decoding = {name: value for name, value in decoding.items() if value}
    if decoding != upload.decoding:
        upload.read_files(**decoding)
    return repr(decoding)


def _replace_upload(page: str, upload: UploadState) -> None:
    session = get_session()
    session.drop_jobs(f"{page}/")
    if previous := get_upload(page):
        session.drop_settings(page, previous.token)
    session.stored[f"upload-{page}"] = upload


def _use_latest(page: str) -> None:
    if latest := get_session().stored.get("upload-latest"):
        _replace_upload(page, latest)


def _receive_files(page: str, box: str) -> None:
    """Take the files out of the box, so that the next upload replaces them and is not stacked."""
    # A rerun that overtakes the first can call this again, after the files were released.
    if not (files := list_unreleased_uploads(st.session_state[box])):
        return
    name = files[0].name if len(files) == 1 else f"{len(files)} files"
    upload = UploadState(name, files=[(file.name, file.getvalue()) for file in files])
    upload.read_files()
    _replace_upload(page, upload)
    if upload.table is not None:
        get_session().stored["upload-latest"] = upload
    st.session_state["upload-box"] = uuid4().hex
    release_uploads(files)
