"""The controls of the options `link` and `anchors` of a calibration."""

from typing import Any

import streamlit as st

from faceperc.analyses.calibrate.options import CalibrationOptions
from faceperc.base.errors import InputError
from faceperc.base.parameters import get_option_fields
from faceperc.dashboard.custom_models import CUSTOM_MODEL, CUSTOM_MODEL_LABEL
from faceperc.dashboard.model_upload import ask_model_files
from faceperc.dashboard.option_controls import ask_options
from faceperc.dashboard.settings import Settings, reset_settings
from faceperc.dashboard.text import escape_markdown
from faceperc.instruments.model import AnyModel
from faceperc.instruments.registry import list_instruments
from faceperc.irt.model import ItemModel

# The setting that holds the name of the uploaded file and its model.
_UPLOAD_SETTING = "link_upload"


def ask_link(settings: Settings) -> dict[str, Any]:
    """Draw the choice of a model to link to and, once there is one, the field for its anchors."""
    labels = {instrument.name: instrument.label for instrument in list_instruments(ItemModel)}
    description = get_option_fields(CalibrationOptions)["link"].parameter.description
    link = settings.ask_choice(
        "link", labels | {CUSTOM_MODEL: CUSTOM_MODEL_LABEL}, help=description
    )
    if link == CUSTOM_MODEL:
        link = _ask_model_file(settings)
    if link is None:
        return {}
    return {"link": link} | ask_options(settings, CalibrationOptions, "anchors")


def _ask_model_file(settings: Settings) -> AnyModel | None:
    """Draw a box for a model file. Until it has one, the page shows no unlinked result."""
    if upload := settings.values.get(_UPLOAD_SETTING):
        name, model = upload
        settings.descriptions[_UPLOAD_SETTING] = f"Model file: {name}"
        arguments = settings.scope, [_UPLOAD_SETTING]
        st.button(f"Remove {escape_markdown(name)}", on_click=reset_settings, args=arguments)
        return model  # type: ignore[no-any-return]
    label = "A model file from this page, or a table of item parameters"
    if files := ask_model_files(label, settings.get_key(_UPLOAD_SETTING)):
        settings.set_value(_UPLOAD_SETTING, files[0])
        st.rerun()
    settings.errors.append(InputError("Upload the model to link to.", code="missing-option"))
    return None
