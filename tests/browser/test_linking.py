"""Testlets and a link to an uploaded model, on the Items page."""

import pytest

import faceperc
from tests.browser.steps import (
    find_button,
    find_field,
    get_page_text,
    open_expander,
    select_option,
    upload_file,
)

pytestmark = pytest.mark.browser


def test_uploaded_model_links_as_the_library_does(visit, tmp_path):
    columns = [f"item_{number}" for number in range(19, 31)]
    reference = faceperc.calibrate(faceperc.simulate("cfmt", 600, seed=1)[columns], "2pl")
    path = faceperc.save_model(reference, tmp_path / "first.json")
    table = faceperc.simulate("cfmt", 300, seed=2)[columns]
    expected = faceperc.calibrate(table, link=path, anchors="item_19:item_24")

    tab = visit("items", size=(1280, 1500))
    upload_file(tab, table.to_csv(index=False))
    find_button(tab, "PDF report").wait_for()
    tab.wait_until_idle()
    open_expander(tab, "Testlets and linking")
    tab.page.wait_for_function("document.getAnimations().length === 0")
    select_option(tab, "Link to", "Your own model")
    tab.page.get_by_text("Upload the model to link to").wait_for()
    tab.page.locator("input[type=file]").last.set_input_files(path)
    find_field(tab, "Anchors").fill("item_19:item_24")
    tab.page.get_by_text("by 6 anchors").wait_for()
    assert expected.verdict.partition("On the linked scale")[2] in get_page_text(tab)

    find_field(tab, "Testlets").fill("item_19,item_27,item_30; item_20,item_29")
    tab.page.get_by_text("than independent items").wait_for()
    tab.wait_until_idle()
    tab.perform_action(tab.page.get_by_text("Local dependence", exact=True).click)
    tab.page.get_by_text("The variance of each testlet").wait_for()
