"""Several tests on the Score page."""

import pytest

from tests.browser.steps import (
    answer_question,
    find_button,
    find_field,
    get_page_text,
    open_expander,
    select_segment,
    upload_file,
)

pytestmark = pytest.mark.browser


def test_three_tests_and_typed_correlations_give_a_composite(visit):
    tab = visit("score", size=(1280, 2400))
    select_segment(tab, "Several tests")
    tab.perform_action(find_button(tab, "CFMT").click)
    upload_file(tab, "test,mean,sd,direction\nPI20,40,10,lower\n", "pi20.csv")
    upload_file(tab, "test,mean,sd,direction\nGFMT,32,4,higher\n", "gfmt.csv")
    people = {"name": "lab.csv", "mimeType": "text/csv", "buffer": b"id,CFMT,PI20,x\nA,40,60,28\n"}
    file_box = tab.page.get_by_test_id("stFileUploaderDropzoneInput").last
    tab.perform_action(lambda: file_box.set_input_files(people))
    answer_question(tab, "x")
    open_expander(tab, "Correlation between the tests")
    for pair in ("CFMT with PI20", "CFMT with GFMT", "PI20 with GFMT"):
        find_field(tab, pair).fill("0.5")
    tab.page.get_by_text("Together, the 3 tests give a composite score of").wait_for()
    tab.wait_until_idle()
    assert "Of the 3 scores, 3 are in the lowest 16%" in get_page_text(tab)
    assert tab.list_problems() == []
