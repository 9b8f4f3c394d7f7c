"""The form in which a visitor types a paper's table of norms."""

from functools import partial
from itertools import count
from pathlib import PurePath
from typing import Any

import pandas as pd
import streamlit as st

from faceperc.analyses.models import resolve_instrument
from faceperc.base.errors import InputError
from faceperc.dashboard.settings import Settings, open_settings
from faceperc.dashboard.text import escape_markdown, show_error
from faceperc.instruments.schema import Instrument
from faceperc.reports.person_reports import build_file_names
from faceperc.storage.model_file import serialize_model

MAX_ROW_COUNT = 40
_DIRECTIONS = {"higher": "Higher is better", "lower": "Lower is better"}
# Each column's label, placeholder and width. A phone wraps a row, so a placeholder names its field.
_BAND_FIELDS = {
    "age": ("Ages", "20–29, 70+ or 6;0–6;5", 170),
    "sex": ("Sex", "Both sexes", 100),
    "mean": ("Mean", "Mean", 86),
    "sd": ("SD", "SD", 86),
    "n": ("n", "n, if any", 86),
}


def ask_norm_table(key: str) -> Instrument[Any] | None:
    """Draw the form `key`, and return its norms in the run in which they are accepted."""
    settings = open_settings("norm-table", key)
    with st.container(horizontal=True):
        constants = {
            "test": settings.ask_text("test", "Test name"),
            "source": settings.ask_text("source", "Source", placeholder="Authors, year and table"),
            "direction": settings.ask_choice("direction", _DIRECTIONS, "Direction", placeholder=""),
            "max_score": settings.ask_text(
                "max_score", "Highest possible score", placeholder="None"
            ),
        }
    st.caption(
        "Give a row for each age band. Ages are in years, unless they say months. Leave them blank "
        "for norms that hold at any age."
    )
    rows = _ask_bands(settings)
    instrument, error = None, None
    try:
        instrument = _build_instrument(rows, constants)
    except InputError as caught:
        error = caught
    with st.container(horizontal=True):
        is_accepted = st.button("Use these norms", key=settings.get_key("accept"), type="primary")
        if instrument:
            offer_model_file(instrument, key)
    if instrument:
        st.caption(escape_markdown(instrument.model.metadata.sample))
    elif error and is_accepted:
        # A row is incomplete while it is being typed, so an error waits for the button.
        show_error(error)
    return instrument if is_accepted else None


def offer_model_file(instrument: Instrument[Any], key: str) -> None:
    """Draw the button `key`, which downloads the model of `instrument`."""
    stem = PurePath(build_file_names([instrument.label])[0]).stem
    st.download_button(
        "Save as a model file",
        partial(serialize_model, instrument.model),
        f"{stem}-model.json",
        key=f"save-{key}",
        on_click="ignore",
    )


def _ask_bands(settings: Settings) -> list[dict[str, str]]:
    """Draw the rows that have text, and one blank row under them."""
    rows = []
    for number in count(1):
        row = {}
        with st.container(horizontal=True, gap="xsmall"):
            for name, (label, placeholder, width) in _BAND_FIELDS.items():
                row[name] = settings.ask_text(
                    f"{name} {number}",
                    label if number == 1 else f"{label}, row {number}",
                    placeholder=placeholder,
                    width=width,
                    label_visibility="visible" if number == 1 else "collapsed",
                )
        rows.append(row)
        later_texts = (
            settings.values.get(f"{name} {later}")
            for later in range(number, MAX_ROW_COUNT + 1)
            for name in _BAND_FIELDS
        )
        if number == MAX_ROW_COUNT or not any(later_texts):
            break
    return rows


def _build_instrument(rows: list[dict[str, str]], constants: dict[str, Any]) -> Instrument[Any]:
    InputError.raise_first(
        {
            "Give the test's name.": not constants["test"],
            "Choose whether a higher or a lower score is better.": not constants["direction"],
        },
        code="missing-option",
    )
    return resolve_instrument(pd.DataFrame(rows).assign(**constants))
