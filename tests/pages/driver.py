"""The dashboard's pages in Streamlit's AppTest, driven by the labels that a visitor sees."""

import re
import time
from html import unescape
from pathlib import Path

from streamlit.testing.v1 import AppTest

PAGES = Path(__file__).parents[2] / "pages"
TIMEOUT_SECONDS = 120
_NON_CONTENT_PATTERN = re.compile("<style>|<script>|fp-state")
_CONTROL_KINDS = ("text_input", "selectbox", "multiselect", "checkbox", "radio")


def run_selected_page(pages_directory):
    import runpy
    from types import SimpleNamespace

    import streamlit as st

    from faceperc.dashboard.page import run_page

    name = st.session_state["test-page"]
    path = f"{pages_directory}/{name}.py"
    run_page(SimpleNamespace(title=name, run=lambda: runpy.run_path(path)))


class Driver:
    """One visitor. Each action waits until the page's jobs have finished."""

    def __init__(self, page):
        self.app = AppTest.from_function(
            run_selected_page, args=(str(PAGES),), default_timeout=TIMEOUT_SECONDS
        )
        self.go_to(page)

    @property
    def session(self):
        return self.app.session_state["session"]

    @property
    def text(self):
        """The documents, captions and messages on the page."""
        app = self.app
        bodies = (element.proto.body for element in app.get("html"))
        parts = [unescape(body) for body in bodies if not _NON_CONTENT_PATTERN.search(body)]
        messages = (*app.caption, *app.markdown, *app.error, *app.warning, *app.info)
        parts += [element.value.replace("\\", "").replace("\u2060", "") for element in messages]
        return " ".join(parts)

    @property
    def downloads(self):
        return [button.proto.label for button in self.app.get("download_button")]

    def go_to(self, page):
        self.app.session_state["test-page"] = page
        return self.run()

    def run(self):
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while self.app.run().get("progress"):
            assert time.monotonic() < deadline
            time.sleep(0.2)
        assert not self.app.exception
        assert "faceperc failed" not in self.text
        return self

    def find_controls(self, label):
        controls = [control for kind in _CONTROL_KINDS for control in getattr(self.app, kind)]
        return [control for control in controls if control.label == label]

    def get_value(self, label):
        return self.find_controls(label)[0].value

    def fill(self, values):
        for label, value in values.items():
            self.find_controls(label)[0].set_value(value)
            self.run()
        return self

    def answer(self, choice):
        """Select the choice of an open question that starts with this text."""
        for question in (radio for radio in self.app.radio if radio.value is None):
            for index, option in enumerate(question.options):
                if option.replace("\\", "").startswith(choice):
                    question.set_value(index)
                    return self.run()
        raise LookupError(choice)

    def choose(self, label, value):
        """Select a segment of a segmented control."""
        next(c for c in self.app.segmented_control if c.label == label).set_value(value)
        return self.run()

    def click(self, label):
        next(b for b in self.app.button if b.label.replace("\\", "") == label).click()
        return self.run()

    def upload(self, *files, label="Your file, or one file a participant"):
        box = [uploader for uploader in self.app.file_uploader if uploader.label == label][-1]
        values = [(name, text.encode(), "text/csv") for name, text in files]
        box.set_value(values if box.accept_multiple_files else values[0])
        return self.run()
