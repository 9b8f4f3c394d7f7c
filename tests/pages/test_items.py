"""The Items page."""

import pytest

from faceperc.dashboard.examples import RATING_EXAMPLES
from tests.pages.driver import Driver


@pytest.mark.slow
def test_example_is_calibrated_and_factor_analysed():
    page = Driver("items").click("Try a simulated CFMT sample")
    assert "The 3PL is preferred" in page.text
    assert "Model file" in page.downloads
    page.fill({"Block sizes": "1,2"})
    assert "“Block sizes”" in page.app.error[0].value
    assert (
        "One dimension is enough" in page.fill({"Analysis": "Dimensions", "Most factors": "1"}).text
    )


@pytest.mark.slow
def test_example_of_ratings_is_calibrated():
    page = Driver("items").click(next(iter(RATING_EXAMPLES)))
    assert "GRM" in page.text
    assert "Model file" in page.downloads
