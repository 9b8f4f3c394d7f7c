"""The Groups page."""

import pytest

from tests.pages.driver import Driver


@pytest.fixture
def page():
    return Driver("groups").click("Try a simulated CFMT sample")


def test_groups_start_at_sex_and_a_number_is_cut(page):
    assert "'male' less 'female'" in page.text
    assert "'over 25' less 'up to 25'" in page.fill({"Group": "age", "Cut at": "25"}).text


def test_formulas_are_compared_and_an_invalid_one_names_its_control(page):
    page.fill({"Analysis": "Explain ability from items", "Formula": "sex; age + age^2 + sex"})
    assert "the best is age + age^2 + sex" in page.text
    page.fill({"Formula": "log(age)"})
    assert "is not a column" in page.app.error[0].value
    assert "“Formula”" in page.app.error[0].value
