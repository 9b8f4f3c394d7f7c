"""Lesson 3: the prior and the posterior."""

import streamlit as st

from faceperc.dashboard.lesson import (
    bind_query_parameter,
    draw_seed_input,
    show_conclusion,
    show_introduction,
    show_simulation,
)
from faceperc.lessons.posterior import LESSON, SAMPLE_SIZES, PosteriorSettings

PRIOR_HELP = (
    "A small SD is a firm belief that age makes no difference. A large one is an open mind."
)


def draw_controls() -> PosteriorSettings:
    return PosteriorSettings(
        sample_size=st.select_slider(
            "Children tested", SAMPLE_SIZES, 20, **bind_query_parameter("people")
        ),
        slope_prior_sd=st.select_slider(
            "Prior SD", (0.1, 0.3, 1.0), 1.0, help=PRIOR_HELP, **bind_query_parameter("prior")
        ),
        seed=draw_seed_input(),
    )


show_introduction(
    "What is a posterior?",
    "How many points do children gain a year? We start from a vague belief centred on zero, the "
    "*prior*. Data turn it into a sharper belief, the *posterior*. **Add children**, and watch "
    "what narrows and what does not.",
)
show_simulation(LESSON, draw_controls)
show_conclusion(
    takeaway="A posterior is what to believe once the prior and the data are combined, and the "
    "more data there are, the less the prior counts. More children pin down the average, but "
    "children still differ from each other. So judge a child by the band of one child, never by "
    "the band of the mean.",
    exercise="Set the prior SD to 0.1 and reveal the truth. Where is the posterior with 20 "
    "children, and with 500? What does that say about firm priors?",
    answer="With 20 children it hardly leaves zero. With 500 it has moved most of the way to the "
    "truth, but still falls short. A firm prior that is wrong takes a great deal of data to "
    "overcome, so faceperc's own priors are wide.",
)
