"""The Shorten page: choose the items of a short form, from a published or a calibrated model."""

from typing import Any

import streamlit as st

from faceperc.analyses.shorten_test.api import shorten_test
from faceperc.analyses.shorten_test.options import ShortenOptions
from faceperc.dashboard.background import run_job
from faceperc.dashboard.custom_models import CUSTOM_MODEL, CUSTOM_MODEL_LABEL, choose_custom_models
from faceperc.dashboard.option_controls import ask_options
from faceperc.dashboard.settings import open_settings
from faceperc.dashboard.view import show_result
from faceperc.instruments.registry import INSTRUMENTS, list_instruments
from faceperc.instruments.schema import Instrument
from faceperc.irt.model import ItemModel

RESULT_SLOT = "shorten/form"
MODEL_LABELS = {instrument.name: instrument.label for instrument in list_instruments(ItemModel)}
MODEL_LABELS[CUSTOM_MODEL] = CUSTOM_MODEL_LABEL


def show_short_form(instrument: Instrument[Any], token: str) -> None:
    """Draw the options that belong to `token`, and the short form once it has a length."""
    settings = open_settings("shorten", token)
    with st.container(horizontal=True):
        values = ask_options(settings, ShortenOptions, "length", "keep", "at")
    with st.container(horizontal=True):
        values |= ask_options(settings, ShortenOptions, "balance", "blocks")
    if not isinstance(values["length"], int) and not settings.errors:
        st.caption("Type the number of items, and the short form will appear here.")
    elif run_job(
        RESULT_SLOT,
        settings,
        values | {"model": token},
        lambda _progress: shorten_test.run(instrument, ShortenOptions(**values)),
    ):
        show_result(RESULT_SLOT, "short-form", settings)


st.title("Shorten")
st.caption("Choose the items that measure best, and score them on the full test's scale.")
name = st.segmented_control(
    "The full test",
    list(MODEL_LABELS),
    default=next(iter(MODEL_LABELS)),
    format_func=MODEL_LABELS.__getitem__,
    required=True,
    key="shorten-test",
    persist_state="session",
)
if name != CUSTOM_MODEL:
    show_short_form(INSTRUMENTS[name], name)
elif models := choose_custom_models("shorten-model", ["items/calibrate"], accepts_norms=False):
    show_short_form(models[0].instrument, models[0].token)
