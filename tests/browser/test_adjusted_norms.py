"""Adjusted norms, from the Norms page to one person's report."""

import numpy as np
import pytest

import faceperc
from tests.browser.steps import (
    download_file,
    find_button,
    find_field,
    get_page_text,
    open_expander,
    open_page,
    select_option,
    select_segment,
    upload_file,
)

pytestmark = pytest.mark.browser


def test_adjusted_norms_ask_for_the_column_and_score_as_the_library_does(visit, tmp_path):
    table = faceperc.simulate("bfrt", people=150).drop(columns="sex")
    table["education"] = np.where(table.index % 3, "School", "College")
    table["raw"] += 4 * (table["education"] == "College")
    tab = visit("norms", size=(1280, 1500))
    upload_file(tab, table.to_csv(index=False))
    # The result's arrival would close an open list of options.
    find_button(tab, "PDF report").wait_for()
    tab.wait_until_idle()
    open_expander(tab, "Representative sample")
    control = tab.page.get_by_test_id("stMultiSelect").filter(has_text="Adjust for")
    # So would the expander's animation.
    tab.page.wait_for_function("document.getAnimations().length === 0")
    control.locator("input").press_sequentially("education", delay=50)
    tab.perform_action(tab.page.get_by_role("option", name="education", exact=True).click)
    tab.page.keyboard.press("Escape")
    tab.page.get_by_text("The norms are adjusted").wait_for()
    tab.wait_until_idle()
    (tmp_path / "norms.json").write_bytes(download_file(tab, "Model file"))

    open_page(tab, "Score")
    select_segment(tab, "One person")
    select_segment(tab, "Your own model")
    tab.perform_action(find_button(tab, "Use the norms just fitted").click)
    select_option(tab, "education", "College")
    find_field(tab, "Years").fill("20")
    find_field(tab, "Raw score").fill("44")
    find_button(tab, "PDF report").wait_for()
    tab.wait_until_idle()
    person = table.iloc[:1].assign(age=20.0, raw=44, education="College")
    expected = faceperc.score(person, faceperc.load_model(tmp_path / "norms.json")).table
    assert f"{expected['standard_score'][0]:.0f}" in get_page_text(tab)
    assert "education: College" in get_page_text(tab)
    assert tab.list_problems() == []
