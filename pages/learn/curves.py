"""Lesson 2: selection of an age curve."""

import streamlit as st

from faceperc.dashboard.lesson import (
    bind_query_parameter,
    draw_seed_input,
    show_conclusion,
    show_introduction,
    show_simulation,
)
from faceperc.lessons.curves import LESSON, MAX_AGE, TRUE_CURVES, CurvesSettings


def draw_controls() -> CurvesSettings:
    return CurvesSettings(
        max_sampled_age=st.slider(
            "Oldest age tested", 15, MAX_AGE, 30, 5, **bind_query_parameter("oldest")
        ),
        test_name=st.select_slider(
            "Mystery test", list(TRUE_CURVES), "A", **bind_query_parameter("test")
        ),
        sample_size=st.select_slider(
            "People tested", (100, 200, 400, 800), 400, **bind_query_parameter("people")
        ),
        seed=draw_seed_input(),
    )


show_introduction(
    "Which curve?",
    "Norms need a curve of the average score by age. It could be a straight line, an arch "
    "(*quadratic*), a rise that levels off (*inverse*), or a *spline*, which bends where the data "
    "do. **Move the oldest age tested**, and watch the curves beyond it.",
)
show_simulation(LESSON, draw_controls)
show_conclusion(
    takeaway="The WAIC rewards a curve for fitting and charges it for flexibility, and so picks a "
    "good curve for the ages that were tested. It knows nothing of other ages. Curves that agree "
    "on the data can part wildly beyond them, which is why faceperc never scores an age outside "
    "its norms.",
    exercise="Test people up to age 25, and switch between tests A and B. Can you tell them "
    "apart? Now test up to 70. Which curve wins on each?",
    answer="Up to 25 the two tests are identical, so no statistic can tell them apart. Scores on "
    "B fall in later life, and only data from older people show it. With those, the spline wins "
    "on B by a wide margin. On A the inverse curve wins in most samples: the spline fits about as "
    "well, but is charged for flexibility that it does not need.",
)
