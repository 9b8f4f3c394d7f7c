"""Visits on the Score page."""

from tests.pages.driver import Driver

VISITS = "id,age,sex,BFRT\nA17,9.3,F,42\nA17,7.1,F,33\nA17,8.2,F,35\n"


def test_one_persons_visits_get_percentiles_once_a_correlation_is_typed():
    page = Driver("score").upload(("visits.csv", VISITS))
    assert "3 people" not in page.text
    assert "Since the previous visit" in page.text
    assert "of people who start at" not in page.text
    assert "of people who start at" in page.fill({"Retest correlation": "0,7"}).text
