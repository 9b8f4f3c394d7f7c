import pytest

from faceperc.base.message import Command, Option
from faceperc.dashboard.labels import format_for_dashboard


@pytest.mark.parametrize(
    ("reference", "expected"),
    [
        (Option("max_score"), "“Highest possible score”"),
        (Option("max_score", 54), "“Highest possible score” set to 54"),
        (Option("missing", ("9", "99")), "“Missing codes” set to 9, 99"),
        (Option("pool_sexes", True), "“Pool the sexes”"),
        (Option("purify", False), "“Purify” unticked"),
        (Option("priors", False), "“No priors”"),
        (Command("case", "compare_cases"), "the Cases page"),
    ],
)
def test_format_for_dashboard(reference, expected):
    assert format_for_dashboard(reference) == expected
