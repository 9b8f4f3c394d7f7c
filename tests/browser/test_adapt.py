"""A typed table of norms, adapted to a lab's controls. Every figure here is made up."""

import pytest

import faceperc
from tests.browser.steps import (
    download_file,
    find_button,
    find_field,
    open_expander,
    select_option,
    select_segment,
    upload_file,
)

pytestmark = pytest.mark.browser


def test_last_typed_cell_is_in_the_adapted_model(visit):
    tab = visit("adapt", size=(1280, 1300))
    select_segment(tab, "Your own model")
    open_expander(tab, "Type in a norm table")
    tab.page.wait_for_function("document.getAnimations().length === 0")
    select_option(tab, "Direction", "Higher is better")
    cells = {"Test name": "Matching", "Ages": "18-39", "Mean": "30", "SD": "4"}
    for label, text in (
        cells | {"Ages, row 2": "40+", "Mean, row 2": "27", "SD, row 2": "5"}
    ).items():
        find_field(tab, label).fill(text)
    find_button(tab, "Use these norms").click()
    find_button(tab, "Choose another model").wait_for()
    upload_file(tab, "age,raw\n20,31\n25,35\n30,28\n45,33\n50,30\n60,26\n")
    model = faceperc.load_model(download_file(tab, "Model file"))
    assert [band.sd for band in model.parameters.groups[0].bands] == [4, 5]
    assert model.adaptation.control_count == 6
