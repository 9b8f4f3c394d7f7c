"""The report of single cases."""

import pandas as pd
import pytest
from scipy import stats

import faceperc
from faceperc.reports.document import Chart, build_document


def test_build_document_keeps_group_colours_when_first_row_lacks_one_score():
    table = pd.DataFrame(
        {
            "group": ["DP", *["Control"] * 6, "DP"],
            "first": [30, 50, 52, 55, 57, 60, 61, 35],
            "second": [None, 40, 45, 43, 47, 44, 49, 30],
        }
    )
    result = faceperc.compare_cases(table, score="first", second="second", controls="group=Control")
    charts = [
        block for block in build_document(result).sections[0].build() if isinstance(block, Chart)
    ]
    first_scale, second_scale = (
        chart.spec["layer"][0]["encoding"]["color"]["scale"] for chart in charts
    )
    assert first_scale == second_scale


@pytest.mark.parametrize(("higher", "alternative"), [(False, "less"), (True, "greater")])
def test_build_document_draws_line_where_scipy_t_test_has_p_of_0_05(higher, alternative):
    controls = [50, 52, 55, 57, 60, 61]
    result = faceperc.compare_cases(pd.DataFrame({"score": controls}), value=40, higher=higher)
    critical_scores = build_document(result).sections[0].build()[0].datasets["critical"]["score"]
    test = stats.ttest_ind(critical_scores, controls, alternative=alternative)
    assert test.pvalue == pytest.approx(0.05)
