"""The controls of a fitted model, which the Norms, Items, DIF, Groups and Study pages share."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from faceperc.analyses.calibrate.options import CalibrationOptions
from faceperc.analyses.options import AUTOMATIC_MODEL, AnalysisOptions
from faceperc.base.parameters import get_option_fields
from faceperc.dashboard.option_controls import ask_options
from faceperc.dashboard.settings import Settings
from faceperc.irt.families import ITEM_FAMILIES

_UNSTATED_MODEL = "default"


def ask_item_model(settings: Settings, options_class: type[AnalysisOptions]) -> dict[str, Any]:
    """Draw the `model` and `priors` options of `options_class`."""
    field = get_option_fields(options_class)["model"]
    labels = {name: family.label for name, family in reversed(list(ITEM_FAMILIES.items()))}
    labels[AUTOMATIC_MODEL] = "Best fitting"
    if field.default is None:
        labels = {_UNSTATED_MODEL: "Default"} | labels
    with st.container(horizontal=True, vertical_alignment="bottom", gap="large"):
        description = field.parameter.description
        model = settings.ask_radio("model", labels, default=field.default, help=description)
        return {"model": None if model == _UNSTATED_MODEL else model} | ask_options(
            settings, options_class, "priors"
        )


def ask_covariate_types(
    settings: Settings, options_class: type[AnalysisOptions], columns: Sequence[str]
) -> dict[str, Any]:
    """Draw the `categorical` and `numeric` options, which offer `columns`."""
    with st.container(horizontal=True):
        return ask_options(settings, options_class, "categorical", "numeric", columns=columns)


def ask_model_names(settings: Settings) -> dict[str, str]:
    """Draw the `test` and `author` of a model, for `show_result`. They start no new fit."""
    with st.container(horizontal=True):
        return ask_options(settings, CalibrationOptions, "test", "author")


def ask_calibration(
    settings: Settings, options_class: type[AnalysisOptions], covariates: Sequence[str] = ()
) -> tuple[dict[str, Any], dict[str, str]]:
    """Draw the options of `calibrate` or `run_study`. Return them, and the model's names."""
    with st.expander("More settings"):
        values = ask_item_model(settings, options_class)
        names = ask_model_names(settings)
        with st.container(horizontal=True):
            values |= ask_options(settings, options_class, "choices", "blocks")
        if covariates:
            values |= ask_covariate_types(settings, options_class, covariates)
    return values, names
