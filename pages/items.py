"""The Items page: calibrate a test's items, or ask how many dimensions they have."""

import streamlit as st

from faceperc.analyses.assess_dimensions.api import assess_dimensions
from faceperc.analyses.assess_dimensions.options import DimensionsOptions
from faceperc.analyses.calibrate.api import calibrate
from faceperc.analyses.calibrate.options import CalibrationOptions
from faceperc.dashboard.examples import ITEM_INSTRUMENT, RATING_EXAMPLES, build_examples
from faceperc.dashboard.item_settings import ask_calibration
from faceperc.dashboard.link_settings import ask_link
from faceperc.dashboard.option_controls import ask_options
from faceperc.dashboard.upload import Dataset, choose_data
from faceperc.dashboard.view import show_result


def show_calibration(data: Dataset) -> None:
    """Run `calibrate` with every check, and show its result."""
    values, names = ask_calibration(data.settings, CalibrationOptions)
    with st.expander("Testlets and linking"):
        values |= ask_options(data.settings, CalibrationOptions, "testlets")
        values |= ask_link(data.settings)
    if data.run("calibrate", calibrate.run, CalibrationOptions(**values, checks=True)):
        show_result("items/calibrate", "items", data.settings, names=names)


def show_dimensions(data: Dataset) -> None:
    """Run `assess_dimensions`, and show its result."""
    settings = data.settings
    with st.expander("More settings"):
        with st.container(horizontal=True):
            values = ask_options(settings, DimensionsOptions, "max_factors", "factors")
        values |= ask_options(settings, DimensionsOptions, "keep_rare")
    if data.run("dimensions", assess_dimensions.run, DimensionsOptions(**values)):
        show_result("items/dimensions", "dimensions", settings)


ANALYSES = {"Item response model": show_calibration, "Dimensions": show_dimensions}

st.title("Items")
st.caption(
    "See how each item of a test or a questionnaire works, and whether they measure one thing."
)
examples = build_examples(ITEM_INSTRUMENT) | RATING_EXAMPLES
if data := choose_data("items", examples, roles=("items", "id")):
    name = st.radio(
        "Analysis", ANALYSES, horizontal=True, key="items-step", persist_state="session"
    )
    ANALYSES[name](data)
