"""The frame around every page."""

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from faceperc.base.errors import InputError
from faceperc.base.version import VERSION
from faceperc.dashboard.freshness import RESULT_KEY, install_script, publish_state
from faceperc.dashboard.jobs import log_internal_error
from faceperc.dashboard.session import register_run
from faceperc.dashboard.text import show_error
from faceperc.reports.renderers.html import load_block_styles

_PAGE_STYLES = f"""
[data-testid="stMainBlockContainer"] {{ max-width: 68rem; padding-top: 3.5rem; }}
[data-testid="stMainBlockContainer"] h1 {{ font-size: 2.1rem; padding-bottom: .3rem; }}
.st-key-reconnected,
[data-testid="stElementContainer"]:has(.fp-state, #fp-expiry:empty) {{ display: none; }}
#fp-expiry {{ padding: 1rem; border-radius: .5rem; background: rgba(230, 159, 0, .2); }}
.fp-ahead .st-key-{RESULT_KEY} {{ opacity: .2; }}
"""
_ICON = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32">'
    '<path d="M1 27C10 27 10 5 16 5s6 22 15 22z" fill="#0072B2"/></svg>'
)


def run_page(page: StreamlitPage) -> None:
    """Run a page. Bad input ends it with its message, and no fault logs a participant's row."""
    session = register_run()
    st.set_page_config(page_title=f"{page.title} · faceperc", page_icon=_ICON, layout="wide")
    st.html(f"<style>{load_block_styles()}{_PAGE_STYLES}</style>")
    install_script()
    st.sidebar.caption(f"faceperc {VERSION}")
    with st.container():
        try:
            page.run()
        except InputError as error:
            show_error(error)
        except Exception as error:
            show_error(InputError(log_internal_error(error), code="internal-error"))
    publish_state(session.field_texts, session.token, has_work=session.has_work)
