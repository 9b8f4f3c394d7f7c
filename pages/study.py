"""The Study page: the four steps of Cho et al. (2015) on one upload, in one report."""

import streamlit as st

from faceperc.analyses.run_study.api import run_study
from faceperc.analyses.run_study.options import StudyOptions
from faceperc.dashboard.examples import ITEM_INSTRUMENT, RATING_EXAMPLES, build_examples
from faceperc.dashboard.grouping import choose_groups
from faceperc.dashboard.item_settings import ask_calibration
from faceperc.dashboard.option_controls import ask_options
from faceperc.dashboard.upload import choose_data
from faceperc.dashboard.view import show_result

st.title("Study")
st.caption("Run a test's whole study, from its dimensions to group differences, in one report.")
examples = build_examples(ITEM_INSTRUMENT) | RATING_EXAMPLES
if data := choose_data("study", examples, roles=("items", "id", "age")):
    groupings = [choose_groups(data), choose_groups(data, "second_group", is_optional=True)]
    design = ask_options(data.settings, StudyOptions, "formula", "testlets")
    values, names = ask_calibration(data.settings, StudyOptions, data.sample.person_columns)
    options = StudyOptions(
        [grouping["group"] for grouping in groupings if grouping],
        reference=[grouping["reference"] for grouping in groupings if grouping],
        **design,
        **values,
    )
    if data.run("study", run_study.run, options, button="Run the study"):
        show_result("study/study", "study", data.settings, names=names)
