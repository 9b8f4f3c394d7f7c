"""The Shorten page, and the choice of paper."""

import io

import pytest
from pypdf import PdfReader

import faceperc
from tests.browser.steps import download_file, find_chart, find_field, get_page_text, send_file

pytestmark = pytest.mark.browser


def test_shorten_page_saves_the_form_and_prints_on_letter_paper(visit):
    tab = visit("shorten", size=(1280, 1200))
    find_field(tab, "Items to keep").fill("block_1")
    find_field(tab, "Number of items").fill("42")
    tab.page.get_by_text("These 42 items").wait_for()
    find_chart(tab).wait_for()
    tab.perform_action(tab.page.get_by_text("Letter paper", exact=True).click)
    (page, *_) = PdfReader(io.BytesIO(download_file(tab, "PDF report"))).pages
    assert (page.mediabox.width, page.mediabox.height) == (612, 792)
    content = download_file(tab, "Model file")
    expected = faceperc.shorten_test("cfmt", length=42, keep="block_1").model.parameters
    assert faceperc.load_model(content).parameters.names == expected.names

    tab.perform_action(tab.page.get_by_text("Your own model", exact=True).click)
    tab.perform_action(lambda: send_file(tab, content.decode(), "short.json"))
    find_field(tab, "Number of items").fill("30")
    tab.page.get_by_text("These 30 items").wait_for()
    assert "for all 42" in get_page_text(tab)
