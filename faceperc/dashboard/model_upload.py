"""The upload box for model files and for tables that define a model."""

from typing import Any

import streamlit as st

from faceperc.analyses.models import load_model
from faceperc.base.errors import InputError
from faceperc.dashboard.streamlit_patches import release_uploads
from faceperc.dashboard.text import show_error
from faceperc.instruments.model import AnyModel


def ask_model_files(label: str, key: str, *, is_single: bool = True) -> list[tuple[str, AnyModel]]:
    """Draw the box `key`, and return each file's name and model in the run that receives them.

    The caller stores them, as Streamlit empties a box that a run does not draw.
    """
    uploads = st.file_uploader(label, key=key, accept_multiple_files=not is_single)
    files: list[Any] = uploads if isinstance(uploads, list) else list(filter(None, [uploads]))
    try:
        models = [(file.name, load_model(file.getvalue(), name=file.name)) for file in files]
    except InputError as error:
        show_error(error)
        return []
    if files:
        release_uploads(files)
    return models
