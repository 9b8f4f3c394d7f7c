"""A questionnaire, from the question about its numbers to a study."""

import pytest

import faceperc
from faceperc.analyses.simulate.questionnaire import LABELS, QUESTIONNAIRE
from tests.browser.steps import answer_question, find_button, get_page_text, upload_file

pytestmark = pytest.mark.browser


def test_study_asks_whether_numbers_are_ratings(visit):
    names = list(QUESTIONNAIRE.names[:6])
    table = faceperc.simulate("questionnaire", 200)
    table = table[["age", "sex"]].join(table[names].map(LABELS.index))
    tab = visit("study", size=(1280, 1200))
    upload_file(tab, table.to_csv(index=False))
    tab.perform_action(find_button(tab, "Run the study").click)
    tab.page.get_by_text("They are ratings", exact=True).wait_for()
    assert "faceperc failed" not in get_page_text(tab)
    answer_question(tab, "They are ratings")
    tab.perform_action(find_button(tab, "Run the study").click)
    find_button(tab, "PDF report").wait_for(timeout=120_000)
    assert "Under the GRM" in get_page_text(tab)
    assert "Ratings: 0 to 4" in get_page_text(tab)
