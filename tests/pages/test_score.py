"""The Score page."""

import pytest

import faceperc
from tests.pages.driver import Driver

GIRL = {"Sex": "female", "BFRT score, out of 54": "30"}
TWO_TESTS = ("lab.csv", "id,age,sex,BFRT total,CFMT total\nA,20,F,40,60\nB,25,M,45,50\n")
MODEL_BOX = "A model file from the Norms or Items page, a norm table, or a table of a, b and c"


def open_form(test):
    return Driver("score").choose("Who", "One person").choose("Test", test)


def get_scores(page):
    return page.session.jobs["score/file"].result.table


def test_example_chooses_its_own_test():
    assert (
        "60 people scored on the CFMT" in Driver("score").click("Try a simulated CFMT sample").text
    )


def test_child_is_scored_once_the_form_is_full():
    page = open_form("bfrt").fill({"Years": "8", "Months": "0", "BFRT score, out of 54": "30"})
    assert "Percentile" not in page.text
    assert "lower than 97% of girls this age" in page.fill({"Sex": "female"}).text
    assert "lower than 97%" not in page.fill({"Years": "3"}).text
    assert "outside" in page.app.error[0].value


@pytest.mark.parametrize("typed", ["54", "75%"])
def test_total_is_raw_or_percent(typed):
    assert "−0.09" in open_form("cfmt").fill({"CFMT score, out of 72": typed}).text


@pytest.mark.parametrize(
    ("birth", "tested", "message"),
    [
        ("2016-02-31", "2024-02-28", "'2016-02-31' is not a birth date"),
        ("2090-02-28", "2098-02-28", "The test date is in the future"),
    ],
)
def test_impossible_date_gives_no_result(birth, tested, message):
    page = open_form("bfrt").fill(GIRL | {"Age as": "Dates"})
    assert (
        "lower than 97%" in page.fill({"Birth date": "2016-02-28", "Test date": "2024-02-28"}).text
    )
    page.fill({"Birth date": birth, "Test date": tested})
    assert message in page.text
    assert page.downloads == []


def test_ambiguous_typed_dates_are_a_question():
    page = open_form("bfrt").fill(GIRL | {"Age as": "Dates"})
    page.fill({"Birth date": "01/12/2015", "Test date": "12/01/2023"}).answer("Month first")
    assert "8 years 10 months" in page.text


def test_score_column_chosen_on_cases_stays_there():
    page = Driver("score").upload(TWO_TESTS).go_to("cases").click("Use lab.csv")
    page.fill({"Score": "BFRT total"}).go_to("score").choose("Test", "cfmt")
    assert get_scores(page)["score_used"].tolist() == [60, 50]


def test_score_column_belongs_to_its_test():
    page = Driver("score").choose("Test", "bfrt").upload(TWO_TESTS).fill({"Score": "BFRT total"})
    assert get_scores(page.choose("Test", "cfmt"))["score_used"].tolist() == [60, 50]


def test_trials_given_carry_to_no_other_file_or_form():
    file = "id,CFMT\nA,42\n"
    page = Driver("score").upload(("first.csv", file)).fill({"Trials given": "1-48"})
    assert "42 of 48" in page.text
    assert "42 of 72" in page.upload(("second.csv", file)).text
    page.fill({"Trials given": "1-48"}).choose("Who", "One person")
    assert "42 of 72" in page.fill({"CFMT score, out of 72": "42"}).text


def test_new_file_that_names_another_test_overrides_the_earlier_choice():
    page = Driver("score").choose("Test", "bfrt").upload(("lab.csv", "id,CFMT\nA,42\n"))
    assert "42 of 72" in page.text


def test_both_tests_ask_for_each_ones_column():
    header = "id,age,sex,BFRT T1,BFRT T2,CFMT T1,CFMT T2"
    page = Driver("score").upload(
        ("lab.csv", f"{header}\nA,20,F,40,44,60,62\nB,25,M,45,46,50,55\n")
    )
    assert len(page.app.warning) == 2
    scores = get_scores(page.answer("BFRT T2").answer("CFMT T1"))
    assert scores[["bfrt_score_used", "cfmt_score_used"]].to_numpy().tolist() == [
        [44, 60],
        [46, 50],
    ]


def test_superseded_norms_are_not_used():
    first, second = (faceperc.simulate("bfrt", 200, seed=n).to_csv(index=False) for n in (1, 2))
    page = Driver("norms").upload(("first.csv", first)).fill({"Test name": "Faces"}).go_to("score")
    page.choose("Test", "own").click("Use the norms just fitted").click("Use first.csv")
    assert "200 people scored" in page.text
    assert "**Faces.**" in page.text
    page.go_to("norms").upload(("second.csv", second)).go_to("score")
    assert "people scored" not in page.text
    assert "has been replaced" in page.text


def test_form_of_several_tests_gives_profile_of_those_entered():
    norms = "mean,sd,direction\n40,10,lower\n"
    page = open_form("battery").upload(
        *((f"{name}.csv", norms) for name in ("sorting", "timing", "worry")), label=MODEL_BOX
    )
    page.fill({"sorting score": "60", "worry score": "50", "sorting with worry": "-0.5"})
    assert "composite score of 55" in page.text
    assert "composite score of 74" in page.fill({"sorting with worry": "0.5"}).text
    # `Driver.text` removes escapes, and would hide one that was applied twice.
    page.fill({"Reliability: worry": "0.8"})
    assert any("Reliability\\:\u2060 worry" in caption.value for caption in page.app.caption)


def test_direction_is_offered_for_a_norm_table_that_states_none():
    page = open_form("own").upload(("sorting.csv", "mean,sd\n40,10\n"), label=MODEL_BOX)
    assert "higher than 98%" in page.fill({"Raw score": "61"}).text
    page.fill({"Direction": "lower-is-better"})
    assert page.session.jobs["person/form"].result.table["standard_score"][0] == pytest.approx(68.5)


def test_typed_norm_table_can_be_saved_and_corrected_after_its_use():
    page = open_form("own").fill({"Test name": "A", "Direction": "higher", "Mean": "3", "SD": "1"})
    assert "Save as a model file" in page.click("Use these norms").downloads
    assert page.click("Choose another model").get_value("Mean") == "3"


def test_unit_is_offered_for_each_of_several_tests():
    page = Driver("score").upload(("lab.csv", "id,age,sex,BFRT,CFMT\nA,20,F,40,50\n"))
    page.fill({"Score unit": ["cfmt=percent"]})
    assert get_scores(page)["cfmt_score_used"].tolist() == [36]


def test_session_has_no_work_until_it_has_a_file_or_a_model():
    page = Driver("score").choose("Test", "bfrt")
    assert not page.session.has_work
    assert not page.choose("Test", "own").session.has_work
    assert page.upload(("sorting.csv", "mean,sd\n40,10\n"), label=MODEL_BOX).session.has_work
