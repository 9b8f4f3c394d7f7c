"""The controls that state how an upload is read: one for each field of `ReadOptions`."""

from typing import Any

import pandas as pd
import streamlit as st

from faceperc.dashboard.option_controls import ask_options
from faceperc.dashboard.settings import Settings
from faceperc.data.options import CHOICES, ReadOptions
from faceperc.data.request import ReadRequest

SHOWN_ROWS = 50
_WIDTH = 190
TABS = {
    "Columns and codes": {
        "id": "id",
        "score": "score",
        "age": "age",
        "sex": "sex",
        "items": "items",
        "unit": "score",
        "female": "sex",
        "missing": "",
    },
    "More": {
        "where": "",
        "male": "sex",
        "age_unit": "age",
        "birth": "age",
        "tested": "age",
        "date_order": "age",
        "blank_wrong": "items",
        "score_by": "model",
        "form": "form",
        "accept": "",
    },
    "Ratings": {"ratings": "", "rating_scale": "", "reverse": ""},
    "Trials": {"loops": "items", "trial": "items", "response": "items", "key_column": "items"},
    "Key and item map": {"key": "items", "item_map": "items"},
}
"""For each tab, its options and the role that each one belongs to, or "" for any."""


def draw_reading_controls(
    settings: Settings, table: pd.DataFrame, roles: tuple[str, ...], request: ReadRequest
) -> dict[str, Any]:
    """Draw the controls for `roles`, and the top of the table. Return the options that are set."""
    forms = [measure.form for measure in request.measures if measure.form]
    has_model = any(measure.model for measure in request.measures)
    shown_roles = {"", *roles, *["form"] * bool(forms), *["model"] * has_model}
    tabs = {
        title: [name for name in names if names[name] in shown_roles]
        for title, names in TABS.items()
    }
    tabs = {title: names for title, names in tabs.items() if names}
    *containers, rows = st.tabs([*tabs, "The table"])
    options: dict[str, object] = {}
    for container, names in zip(containers, tabs.values(), strict=True):
        with container, st.container(horizontal=True, vertical_alignment="bottom"):
            options |= {name: _draw_control(settings, name, request, forms) for name in names}
    with rows:
        st.dataframe(table.head(SHOWN_ROWS).astype("str").fillna(""), height=215, hide_index=True)
        if len(table) > SHOWN_ROWS:
            st.caption(f"The first {SHOWN_ROWS} rows.")
    return {name: value for name, value in options.items() if value is not None}


def _draw_control(settings: Settings, name: str, request: ReadRequest, forms: list[str]) -> object:
    """Draw the option `name`. The choices of some options depend on the models in `request`."""
    if name in ("score", "unit") and len(request.measures) > 1:
        choices = {
            f"{measure.test}={value}": f"{measure.test.upper()}: {value}"
            for measure in request.measures
            for value in (settings.columns if name == "score" else CHOICES["unit"])
        }
        selected = settings.ask_choices(
            name, choices, placeholder="Automatic", width=2 * _WIDTH, accept_new_options=True
        )
        return selected or None
    appearance: dict[str, Any] = {"placeholder": "Automatic", "width": _WIDTH, "help": None}
    if name == "form":
        return settings.ask_choice(name, [*forms, "other"], **appearance)
    if name == "score":
        return settings.ask_choice(name, settings.columns, accept_new_options=True, **appearance)
    if name == "ratings":
        return settings.ask_flag(name, default=False) or None
    if name == "accept":
        appearance["width"] = 2 * _WIDTH
    return ask_options(settings, ReadOptions, name, columns=settings.columns, **appearance)[name]
