"""The Adapt page, and the form for a table of norms. Every figure here is made up."""

import pandas as pd
import pytest

import faceperc
from tests.pages.driver import Driver

pytestmark = pytest.mark.slow

LAB = pd.DataFrame({"group": ["Control"] * 6 + ["Case"], "raw": [31, 35, 28, 33, 36, 30, 18]})


def test_typed_table_is_adapted_as_in_the_library():
    driver = Driver("adapt").choose("Model to adapt", "own")
    driver.fill({"Test name": "Matching", "Mean": "30,5", "SD": "4", "n": "50"})
    assert "Choose whether a higher or a lower score" in driver.click("Use these norms").text
    driver.fill({"Direction": "higher"})
    assert "Save as a model file" in driver.downloads
    driver.click("Use these norms").upload(("lab.csv", LAB.to_csv(index=False)))
    driver.answer("group=Control")
    norms = pd.DataFrame({"test": ["Matching"], "mean": 30.5, "sd": 4, "n": 50})
    assert faceperc.adapt_norms(LAB, norms, controls="group=Control").verdict in driver.text
    assert "Model file" in driver.downloads


def test_new_table_selects_the_test_that_it_names():
    driver = Driver("adapt").click("Try a simulated BFRT sample")
    assert "BFRT: people like your" in driver.text
    driver.upload(("lab.csv", "CFMT\n35\n41\n38\n44\n40\n37\n"))
    expected = faceperc.adapt_norms(
        pd.DataFrame({"CFMT": [35, 41, 38, 44, 40, 37]}), "cfmt", subset="1-48"
    )
    assert expected.verdict in driver.fill({"Trials given": "1-48"}).text
