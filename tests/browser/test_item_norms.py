"""Norms from item responses, from the Norms page to a child's score."""

import pytest

import faceperc
from tests.browser.steps import (
    answer_question,
    download_file,
    find_button,
    get_page_text,
    open_page,
    select_segment,
    upload_file,
)

pytestmark = pytest.mark.browser


def test_item_norms_ask_for_model_and_score_as_library_does(visit, tmp_path):
    tab = visit("norms", size=(1280, 1500))
    upload_file(tab, faceperc.simulate("development", 300).to_csv(index=False))
    answer_question(tab, "2pl (two-parameter logistic)")
    find_button(tab, "PDF report").wait_for()
    tab.wait_until_idle()
    (tmp_path / "norms.json").write_bytes(download_file(tab, "Model file"))
    assert "Look-up tables" not in get_page_text(tab)

    child = faceperc.simulate("development", 1, seed=5).dropna(axis="columns")
    open_page(tab, "Score")
    select_segment(tab, "Your own model")
    tab.perform_action(find_button(tab, "Use the norms just fitted").click)
    upload_file(tab, child.to_csv(index=False))
    find_button(tab, "PDF report").wait_for()
    tab.wait_until_idle()
    assert faceperc.score(child, tmp_path / "norms.json").verdict in get_page_text(tab)
    assert tab.list_problems() == []
