"""The faceperc dashboard. Start it with `faceperc app` or `streamlit run app.py`."""

import streamlit as st
from starlette.middleware import Middleware

from faceperc.dashboard.connections import ConnectionMiddleware
from faceperc.dashboard.page import run_page
from faceperc.dashboard.serving import manage_lifespan


def main() -> None:
    """List the pages, and run the one asked for."""
    pages = {
        "": [st.Page("pages/home.py", title="Home", default=True)],
        "Work": [
            st.Page("pages/score.py", title="Score"),
            st.Page("pages/cases.py", title="Cases"),
            st.Page("pages/norms.py", title="Norms"),
            st.Page("pages/adapt.py", title="Adapt"),
            st.Page("pages/items.py", title="Items"),
            st.Page("pages/shorten.py", title="Shorten"),
            st.Page("pages/dif.py", title="DIF"),
            st.Page("pages/groups.py", title="Groups"),
            st.Page("pages/study.py", title="Study"),
        ],
        "Learn": [
            st.Page("pages/learn/bins.py", title="1. Why not age bins?"),
            st.Page("pages/learn/curves.py", title="2. Which curve?"),
            st.Page("pages/learn/posterior.py", title="3. What is a posterior?"),
            st.Page("pages/learn/tails.py", title="4. When −2 SD misleads"),
            st.Page("pages/learn/item.py", title="5. What do a, b and c do?"),
            st.Page("pages/learn/answers.py", title="6. Same total, different θ"),
            st.Page("pages/learn/em.py", title="7. How does EM work?"),
            st.Page("pages/learn/bias.py", title="8. Bias or a real difference?"),
            st.Page("pages/learn/forms.py", title="9. Different items by age"),
        ],
    }
    run_page(st.navigation(pages, expanded=True))


# Given a function, Streamlit lets no link to a page bypass the navigation above.
app = st.App(main, lifespan=manage_lifespan, middleware=[Middleware(ConnectionMiddleware)])
