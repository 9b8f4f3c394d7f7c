"""The upload box, the reading controls and the questions."""

import pytest

from faceperc.base.parameters import get_option_fields
from faceperc.dashboard import reading_controls
from faceperc.data.options import ReadOptions
from tests.pages.driver import Driver

CODED = ("lab.csv", "id,age,sex,BFRT\n007,8,2,30\n")
GIRL = "lower than 97% of girls this age"


@pytest.fixture
def page():
    return Driver("score").upload(CODED)


def test_every_reading_option_has_a_control():
    controls = {name for names in reading_controls.TABS.values() for name in names}
    assert controls == get_option_fields(ReadOptions).keys()


def test_question_is_a_control_whose_answer_shows_in_the_settings(page):
    assert "1 row, 4 columns" in page.text
    assert "PDF report" not in page.downloads
    page.answer("2")
    assert GIRL in page.text
    assert "Score: column 'BFRT'" in page.text
    assert "Code for female: 2" in page.text
    assert page.get_value("Code for female") == "2"
    page.click("Reset")
    assert "Which label is female?" in page.text


def test_all_questions_come_at_once_and_name_no_option():
    page = Driver("score").upload(("lab.csv", "id,age,sex,BFRT\nA,5.11,1,20\nB,6.10,2,22\n"))
    assert len(page.app.warning) == 3
    assert not any(response in page.text for response in ("--", "`", "age_unit"))
    page.answer("The long form").answer("Years, with months").answer("2")
    assert "2 people scored" in page.text
    ages = page.session.jobs["score/file"].result.table["age_used"]
    assert ages.tolist() == pytest.approx([5 + 11 / 12, 6 + 10 / 12])


def test_new_upload_replaces_the_old_one_and_its_answers(page):
    page.answer("2").upload(("other.csv", CODED[1]))
    assert "Which label is female?" in page.text
    page.upload(("empty.csv", ""))
    assert "empty" in page.app.error[0].value
    assert page.session.jobs == {}


def test_answer_outlives_a_visit_to_another_page(page):
    page.answer("2").go_to("cases").click("Use lab.csv").go_to("score")
    assert GIRL in page.text


def test_encoding_is_offered_when_it_was_guessed():
    page = Driver("score")
    content = "ID;Alter;Geschlecht;BFRT\nB;16;männlich;36\n".encode("mac_roman")
    page.app.file_uploader[0].set_value([("lab.csv", content, "text/csv")])
    assert "does not state its encoding" in page.run().text
    assert "lower than 97% of boys this age" in page.fill({"Encoding": "mac_roman"}).text


def test_key_is_asked_for_and_kept_across_pages():
    names = [f"q{number}" for number in range(1, 73)]
    responses = ",".join(["id", *names]) + "\n" + ",".join(["A", *"1" * 54, *"23" * 9])
    key = "item,key\n" + "".join(f"{name},1\n" for name in names)
    page = Driver("score").choose("Test", "cfmt").upload(("lab.csv", responses))
    assert "the key is needed" in page.text
    page.upload(("key.csv", key), label="Answer key").go_to("norms").go_to("score")
    assert "54 of 72" in page.text
    assert "Answer key: key.csv" in page.text
