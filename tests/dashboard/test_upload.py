import streamlit as st
from streamlit.runtime.uploaded_file_manager import DeletedFile

from faceperc.dashboard import upload


def test_repeated_callback_for_a_released_file_keeps_the_upload(monkeypatch):
    state = {"box": [DeletedFile("file-id")]}
    monkeypatch.setattr(st, "session_state", state)
    upload.use_example("score", lambda: None)
    expected = upload.get_upload("score")
    upload._receive_files("score", "box")
    assert upload.get_upload("score") is expected
