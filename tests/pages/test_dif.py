"""The DIF page."""

import pandas as pd
import pytest

import faceperc
from tests.pages.driver import Driver


@pytest.mark.slow
def test_example_finds_its_biased_items_by_sex_and_runs_along_age():
    page = Driver("dif").click("Try a simulated CFMT sample with two biased items")
    page.fill({"False discovery rate": True})
    assert "2 of 72 items are flagged (item_23 and item_55)" in page.text
    assert "along age" in page.fill({"Compare": "along"}).text


@pytest.mark.parametrize("spelling", ["clinical", "dates"])
def test_age_in_any_spelling_can_be_cut_or_tested_along(spelling):
    table = faceperc.simulate("cfmt", 300).iloc[:, [0, 1, 2, *range(45, 53)]]
    if spelling == "clinical":
        table["age"] = table["age"].astype(str) + ";6"
    else:
        births = (2020 - table.pop("age")).astype(str) + "-01-15"
        table = pd.concat([table, births.rename("dob")], axis=1).assign(test_date="2020-07-15")
    page = Driver("dif").upload(("lab.csv", table.to_csv(index=False)))
    assert "up to 21" in page.fill({"Group": "age", "Cut at": "21"}).text
    assert "along age" in page.fill({"Compare": "along"}).text


@pytest.mark.slow
def test_example_of_ratings_takes_the_graded_model():
    assert "GRM" in Driver("dif").click("Try a simulated questionnaire").text
