"""The result of `score`."""

import pickle

import pandas as pd
import pytest

from faceperc import score, simulate


@pytest.fixture(scope="module")
def table():
    return simulate("cfmt", 12).assign(BFRT=range(40, 52), age=range(20, 32), retest=45)


@pytest.mark.parametrize(
    "options",
    [
        {"model": "bfrt", "reliability": 0.8, "retest": "retest"},
        {"model": ["bfrt", "cfmt"], "controls": "all", "group": "sex"},
    ],
)
def test_score_result_can_be_pickled_with_lazy_tables(table, options):
    result = score(table, progress=lambda step, fraction: None, **options)
    restored = pickle.loads(pickle.dumps(result))
    assert (restored.verdict, restored.notes) == (result.verdict, result.notes)
    assert list(restored.tables) == list(result.tables)
    for name, expected in result.tables.items():
        pd.testing.assert_frame_equal(restored.tables[name], expected)


def test_summary_lists_probabilities_and_retest_after_percentile(table):
    result = score(table, "bfrt", reliability=0.8, retest="retest", cutoff="-2sd")
    names = "percentile prob_beyond_minus_2_sd retest_standard_score change change_p"
    assert f"{names} reliable_change" in " ".join(result.summary.columns)
