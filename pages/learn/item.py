"""Lesson 5: the parameters of an item."""

import streamlit as st

from faceperc.dashboard.lesson import (
    bind_query_parameter,
    show_conclusion,
    show_introduction,
    show_simulation,
)
from faceperc.lessons.item import (
    INSTRUMENT,
    LESSON,
    CurveParameters,
    ItemLessonSettings,
    get_published_parameters,
)


def load_item_parameters() -> None:
    """Set the sliders to the selected item, whose number may have changed since the last run."""
    for key, value in zip("abc", get_published_parameters(st.session_state["item"]), strict=True):
        st.session_state[key] = value


def draw_controls() -> ItemLessonSettings:
    parameters = CurveParameters(
        st.slider("a: discrimination", 0.2, 3.0, 1.5, 0.01, **bind_query_parameter("a")),
        st.slider("b: difficulty", -6.0, 3.0, -1.0, 0.01, **bind_query_parameter("b")),
        st.slider("c: guessing", 0.0, 0.6, 0.1, 0.01, **bind_query_parameter("c")),
    )
    item_count = len(INSTRUMENT.model.parameters.names)
    with st.container(gap="xsmall"):
        item_number = st.number_input(
            f"{INSTRUMENT.label} item", 1, item_count, 39, **bind_query_parameter("item")
        )
        st.button("Load its values", on_click=load_item_parameters, width="stretch")
    return ItemLessonSettings(parameters, item_number)


show_introduction(
    "What do a, b and c do?",
    "Item response theory (IRT) gives each question, or *item*, a curve: the chance of a right "
    "answer at each ability θ (theta), where 0 is average and 1 is one SD above. The dots follow "
    f"a real item of the {INSTRUMENT.model.metadata.test} ({INSTRUMENT.label}). **Move a, b and "
    "c** to match them.",
)
show_simulation(LESSON, draw_controls)
show_conclusion(
    takeaway="**b** slides the curve: a harder item needs more ability. **a** steepens it: the "
    "item tells people just below b from those just above more sharply. **c** lifts its floor: the "
    "chance of a lucky guess. An item informs us mostly about people near its b.",
    exercise=f"Load {INSTRUMENT.label} item 1, and then item 71. Which tells you more about a "
    "person of average ability, and why?",
    answer="Item 71. It is steep (a = 2.98) and near the average (b = 0.21). Item 1 is so easy "
    "(b = −5.67) that nearly everyone gets it right, so a right answer tells you almost nothing.",
)
