"""Lesson 8: item bias against a difference in ability."""

import streamlit as st

from faceperc.dashboard.lesson import (
    bind_query_parameter,
    draw_seed_input,
    show_conclusion,
    show_introduction,
    show_simulation,
)
from faceperc.lessons.bias import BIASED_ITEM_COUNT, LESSON, BiasSettings

BIAS_HELP = (
    f"How much harder {BIASED_ITEM_COUNT} secret items are for group B, at the same ability."
)
GAP_HELP = "How much less able group B really is, in SDs."


def draw_controls() -> BiasSettings:
    return BiasSettings(
        difficulty_shift=st.slider(
            "Item bias", 0.0, 1.2, 0.8, 0.4, "%.1f", help=BIAS_HELP, **bind_query_parameter("bias")
        ),
        ability_gap=st.slider(
            "Real gap", 0.0, 0.9, 0.6, 0.3, "%.1f", help=GAP_HELP, **bind_query_parameter("gap")
        ),
        group_size=st.select_slider(
            "People a group", (100, 500, 1000), 500, **bind_query_parameter("people")
        ),
        seed=draw_seed_input(),
    )


show_introduction(
    "Bias or a real difference?",
    "Suppose that group B scores lower than group A. Is B less able, or are some items unfair to "
    "B? An item that is harder for one group *at the same ability* has differential item "
    "functioning (DIF). **Plant bias, a real gap or both**, and see which method tells them apart.",
)
show_simulation(LESSON, draw_controls)
show_conclusion(
    takeaway="A difference in raw scores is no proof of bias: a real gap lowers every item. DIF "
    "tests use the fair items to match people on ability, and then look for items that still "
    "differ. They too make mistakes: chance flags up to one fair item in twenty, and "
    "small groups hide real bias.",
    exercise="Set the item bias to 0 and the real gap to 0.9. Then set the bias to 1.2 and the gap "
    "to 0. Group B's total is lower both times. In the first chart, how do the rows *Raw "
    "comparison* and *Two of the three* differ each time?",
    answer="With a real gap, the raw comparison finds a difference on all ten items, and the DIF "
    "tests usually flag none. With bias alone, both rows mark the two biased items, and the DIF "
    "tests put the gap in ability near zero. Either row can also mark a fair item by chance: the "
    "DIF tests do in about three samples of ten.",
)
