import pytest

from faceperc.base.formatting import format_standard_score


@pytest.mark.parametrize(
    ("arguments", "expected_text"),
    [
        ((97.26,), "97.3"),
        ((39.96,), "40.0"),
        ((39.9,), "< 40"),
        ((-12,), "< 40"),
        ((160.4, 0), "160"),
        ((160.4,), "> 160"),
        ((9.9, 1, 50, 10), "< 10"),
        ((91, 0, 50, 10), "> 90"),
    ],
)
def test_format_standard_score_is_limited_to_four_sds(arguments, expected_text):
    assert format_standard_score(*arguments) == expected_text
