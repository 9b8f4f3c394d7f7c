import pytest

from faceperc.io.column_names import OTHER_TEST, find_named_tests


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("BFRT_T1", {"bfrt"}),
        ("Benton total", {"bfrt"}),
        ("BFRT and CFMT", {"bfrt", "cfmt"}),
        ("Cambridge Face Memory Test (IQ-matched)", {"cfmt"}),
        ("Cambridge car memory", set()),
        ("face recognition", set()),
        ("PI20", {OTHER_TEST}),
    ],
)
def test_find_named_tests_matches_names_aliases_and_full_names(text, expected):
    assert find_named_tests(text) == expected
