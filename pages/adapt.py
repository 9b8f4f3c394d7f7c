"""The Adapt page: move a model to the level of a lab's own controls."""

from typing import Any

import streamlit as st

from faceperc.analyses.adapt_norms.api import adapt_norms
from faceperc.analyses.adapt_norms.options import AdaptOptions
from faceperc.analyses.score.members import resolve_members
from faceperc.analyses.score.request import build_read_request
from faceperc.dashboard.custom_models import CUSTOM_MODEL, CUSTOM_MODEL_LABEL, choose_custom_models
from faceperc.dashboard.examples import SCORE_EXAMPLES
from faceperc.dashboard.instrument_choice import ask_test_name
from faceperc.dashboard.option_controls import ask_options
from faceperc.dashboard.score_settings import ask_direction
from faceperc.dashboard.upload import choose_data, list_roles
from faceperc.dashboard.view import show_result
from faceperc.instruments.registry import INSTRUMENTS
from faceperc.instruments.schema import Instrument

type ModelChoice = tuple[Instrument[Any], str]
"""An instrument, and the token that its settings belong to."""

MODEL_LABELS = {name: test.label for name, test in INSTRUMENTS.items()}
MODEL_LABELS[CUSTOM_MODEL] = CUSTOM_MODEL_LABEL


def choose_model() -> ModelChoice | None:
    """Draw the choice of model, and return it once there is one."""
    name = ask_test_name("adapt", "Model to adapt", MODEL_LABELS)
    if name == CUSTOM_MODEL:
        models = choose_custom_models("adapt-model", ["norms/norms", "items/calibrate"])
        return (models[0].instrument, models[0].token) if models else None
    return (INSTRUMENTS[name], name) if name else None


st.title("Adapt")
st.caption("Move a model to the level of your own controls, and keep its curve of age.")
instrument, token = choose_model() or (None, "")
members = resolve_members(instrument) if instrument else []
request = build_read_request(members, None)
data = choose_data("adapt", SCORE_EXAMPLES, list_roles(request), token, request)
if data and not instrument:
    st.info("Choose the model above, and its adaptation will appear here.")
elif data and instrument:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        values = ask_options(data.settings, AdaptOptions, "controls")
        if not members[0].has_norms:
            values |= ask_options(data.settings, AdaptOptions, "subset")
        values |= ask_direction(data.settings, members)
        values |= ask_options(data.settings, AdaptOptions, "keep_outliers")
    options = AdaptOptions(instrument, **values)
    if data.run("adapt", adapt_norms.run, options, is_queued=False):
        show_result("adapt/adapt", "adapted", data.settings)
