"""The Groups page: compare groups' scores, or explain ability by several columns at once."""

import streamlit as st

from faceperc.analyses.compare_groups.api import compare_groups
from faceperc.analyses.compare_groups.options import CompareOptions
from faceperc.analyses.explain.api import explain
from faceperc.analyses.explain.options import ExplainOptions
from faceperc.dashboard.examples import ITEM_INSTRUMENT, NORMED_INSTRUMENT, build_examples
from faceperc.dashboard.grouping import choose_groups
from faceperc.dashboard.item_settings import ask_covariate_types, ask_item_model
from faceperc.dashboard.option_controls import ask_options
from faceperc.dashboard.upload import Dataset, choose_data
from faceperc.dashboard.view import show_result


def show_comparison(data: Dataset) -> None:
    """Estimate each group's difference from the reference."""
    if not (grouping := choose_groups(data)):
        st.info("Choose the column of groups.")
    elif data.run("compare", compare_groups.run, CompareOptions(**grouping)):
        show_result("groups/compare", "compare", data.settings)


def show_regression(data: Dataset) -> None:
    """Fit the explanatory item response model."""
    settings = data.settings
    values = ask_options(settings, ExplainOptions, "formula")
    with st.expander("More settings"):
        values |= ask_item_model(settings, ExplainOptions)
        values |= ask_covariate_types(settings, ExplainOptions, data.sample.person_columns)
        values |= ask_options(settings, ExplainOptions, "reference")
    if data.run("explain", explain.run, ExplainOptions(**values)):
        show_result("groups/explain", "explain", data.settings)


ANALYSES = {"Compare groups": show_comparison, "Explain ability from items": show_regression}

st.title("Groups")
st.caption("See how far apart groups score, or how ability changes with age, sex and more.")
examples = build_examples(ITEM_INSTRUMENT, NORMED_INSTRUMENT)
if data := choose_data("groups", examples, roles=("score", "items", "id", "age")):
    name = st.radio(
        "Analysis", ANALYSES, horizontal=True, key="groups-step", persist_state="session"
    )
    ANALYSES[name](data)
