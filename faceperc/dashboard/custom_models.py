"""The models that a visitor brings to a page: uploaded, typed in, or fitted on another page."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

import streamlit as st

from faceperc.analyses.models import resolve_instrument
from faceperc.dashboard.model_upload import ask_model_files
from faceperc.dashboard.norm_table import ask_norm_table, offer_model_file
from faceperc.dashboard.session import get_session
from faceperc.dashboard.text import escape_markdown
from faceperc.instruments.schema import Instrument

CUSTOM_MODEL, CUSTOM_MODEL_LABEL = "own", "Your own model"
FITTED_MODEL_BUTTONS = {
    "norms/norms": "Use the norms just fitted",
    "adapt/adapt": "Use the model just adapted",
    "items/calibrate": "Use the items just calibrated",
    "shorten/form": "Use the short form just chosen",
}
"""For each slot whose result has a model, the label of the button that takes it."""
_NORMS_LABEL = "A model file from the Norms or Items page, a norm table, or a table of a, b and c"
_ITEMS_LABEL = "A model file from the Items page, or a table of a, b and c"


@dataclass(frozen=True, eq=False)
class CustomModel:
    """A model from the file `name`, the form `form_key`, or the result `shown` in `slot`.

    Settings belong to its `token`.
    """

    instrument: Instrument[Any]
    name: str = ""
    form_key: str = ""
    slot: str = ""
    shown: object = None
    token: str = field(default_factory=lambda: uuid4().hex)


@dataclass
class _ModelList:
    """The `models` of one chooser. A new `box_key` empties its upload box and its form."""

    models: list[CustomModel] = field(default_factory=list)
    box_key: str = field(default_factory=lambda: uuid4().hex)
    is_superseded: bool = False
    is_form_restored: bool = False

    def __bool__(self) -> bool:
        return bool(self.models)


def choose_custom_models(
    key: str, slots: Sequence[str], *, is_single: bool = True, accepts_norms: bool = True
) -> list[CustomModel]:
    """Draw the models that are stored as `key`, and the means to add one, as from `slots`."""
    stored = get_session().stored
    state: _ModelList = stored.setdefault(key, _ModelList())
    # The other page may have changed its file or its settings since.
    current_models = [m for m in state.models if not m.slot or stored.get(m.slot) is m.shown]
    if len(current_models) < len(state.models):
        state.models, state.is_superseded = current_models, True
    if state.is_superseded:
        st.info("The model that you were using has been replaced on its own page. Choose again.")
    for model in state.models:
        _show_model(key, model, "Choose another model" if is_single else "Remove")
    if is_single and state.models:
        return state.models
    unused_slots = [slot for slot in slots if all(slot != model.slot for model in state.models)]
    if new_models := _ask_new_models(
        state, unused_slots, is_single=is_single, accepts_norms=accepts_norms
    ):
        stored[key] = _ModelList(state.models + new_models)
        st.rerun()
    return state.models


def describe_instrument(instrument: Instrument[Any], file_name: str = "") -> None:
    """Show the name of `instrument`, and its conditions or else its sample."""
    metadata = instrument.model.metadata
    description = escape_markdown(metadata.conditions or metadata.sample)
    title = escape_markdown(f"{file_name}: {metadata.test}" if file_name else metadata.test)
    st.caption(f"**{title}.** {description}")


def _show_model(key: str, model: CustomModel, removal_label: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        describe_instrument(model.instrument, model.name)
        if model.form_key:
            offer_model_file(model.instrument, model.token)
        st.button(removal_label, model.token, on_click=_remove_model, args=(key, model.token))


def _ask_new_models(
    state: _ModelList, slots: Sequence[str], *, is_single: bool, accepts_norms: bool
) -> list[CustomModel]:
    """Draw the sources of a model, and return the models that this run received."""
    label = _NORMS_LABEL if accepts_norms else _ITEMS_LABEL
    if files := ask_model_files(label, f"model-{state.box_key}", is_single=is_single):
        return [CustomModel(resolve_instrument(model), name) for name, model in files]
    for slot in slots:
        if (shown := get_session().stored.get(slot)) and st.button(FITTED_MODEL_BUTTONS[slot]):
            return [CustomModel(resolve_instrument(shown.result), slot=slot, shown=shown)]
    if accepts_norms:
        with st.expander("Type in a norm table", expanded=state.is_form_restored):
            if instrument := ask_norm_table(state.box_key):
                return [CustomModel(instrument, form_key=state.box_key)]
    return []


def _remove_model(key: str, token: str) -> None:
    """Remove a model, as a callback. A typed table returns to its form, to be corrected."""
    state: _ModelList = get_session().stored.get(key) or _ModelList()
    for model in state.models:
        if model.token == token and model.form_key:
            state.box_key, state.is_form_restored = model.form_key, True
    state.models = [model for model in state.models if model.token != token]
