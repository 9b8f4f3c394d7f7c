"""The Study page."""

import pytest

from tests.pages.driver import Driver


@pytest.mark.slow
def test_study_waits_for_its_button_and_then_gives_every_verdict():
    page = Driver("study").click("Try a simulated CFMT sample").fill({"Formula": "sex"})
    assert "Step 0" not in page.text
    text = page.click("Run the study").text
    assert all(f"Step {number}" in text for number in range(4))
    assert "sex[male]" in text
    assert "Not run" not in text
