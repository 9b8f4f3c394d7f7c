"""The DIF page: find items that work differently for people of equal ability."""

from itertools import chain
from typing import Any

import pandas as pd
import streamlit as st

from faceperc.analyses.detect_dif.api import detect_dif
from faceperc.analyses.detect_dif.options import DifOptions
from faceperc.analyses.simulate.api import simulate
from faceperc.dashboard.examples import ITEM_INSTRUMENT, RATING_EXAMPLES
from faceperc.dashboard.grouping import choose_groups
from faceperc.dashboard.item_settings import ask_item_model
from faceperc.dashboard.option_controls import ask_options
from faceperc.dashboard.settings import Settings
from faceperc.dashboard.upload import Dataset, choose_data
from faceperc.dashboard.view import show_result
from faceperc.io.column_names import find_age_columns
from faceperc.irt.families import ITEM_FAMILIES


def simulate_biased_sample() -> pd.DataFrame:
    """Simulate a sample in which every fourth row, if a man's, misses two of the items."""
    table = simulate(ITEM_INSTRUMENT.name, 1200)
    table.loc[(table["sex"] == "male") & (table.index % 4 == 0), ["item_23", "item_55"]] = 0
    return table


def ask_more_settings(settings: Settings, *, is_grouped: bool) -> dict[str, Any]:
    """Draw the options that most visitors leave at their defaults."""
    with st.expander("More settings"):
        values = ask_item_model(settings, DifOptions)
        values |= ask_options(settings, DifOptions, "anchors")
        with st.container(horizontal=True):
            values |= ask_options(settings, DifOptions, "fdr", "purify")
            family = ITEM_FAMILIES.get(values["model"])
            if is_grouped and (family is None or family.has_guessing):
                values |= ask_options(settings, DifOptions, "free_guessing")
    return values


def ask_number_column(data: Dataset) -> dict[str, Any] | None:
    """Draw the column to test along, which starts at the age."""
    columns = data.sample.person_columns
    age = next(chain(*find_age_columns(columns)), None)
    column = data.settings.ask_choice("along", columns, "Along", age)
    return {"along": column} if column else None


st.title("DIF")
st.caption(
    "Find items that work differently for people of equal ability or trait level, as by sex or age."
)
examples = {
    f"Try a simulated {ITEM_INSTRUMENT.label} sample with two biased items": simulate_biased_sample,
    **RATING_EXAMPLES,
}
if data := choose_data("dif", examples, roles=("items", "id", "age")):
    modes = {"group": "Between groups", "along": "Along a number"}
    is_grouped = data.settings.ask_radio("way", modes, "Compare") == "group"
    split = choose_groups(data) if is_grouped else ask_number_column(data)
    values = ask_more_settings(data.settings, is_grouped=is_grouped)
    if not split:
        st.info("Choose the column to compare by.")
    elif data.run("dif", detect_dif.run, DifOptions(**split, **values, checks=True)):
        show_result("dif/dif", "dif", data.settings)
