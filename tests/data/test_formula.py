import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from faceperc.base.errors import InputError
from faceperc.data.formula import parse_formula
from tests.data.reading import expect_error


@pytest.mark.parametrize(
    ("text", "expanded"),
    [
        ("age+sex", "age + sex"),
        ("age * sex", "age + sex + age:sex"),
        ("a*b*c", "a + b + c + a:b + a:c + b:c + a:b:c"),
        ("a:b*c", "c + a:b + a:b:c"),
        ("age:sex + sex:age + age + age", "age + age:sex"),
        ("age ^ 2 + age:age", "age^2"),
        ("age^2*sex", "age^2 + sex + age^2:sex"),
        ("theta ~ years of school + Âge (mois)", "years of school + Âge (mois)"),
        ("`a+b`^2 : `c`", "`a+b`^2:c"),
    ],
)
def test_parse_formula_expands_terms(text, expanded):
    assert str(parse_formula(text)) == expanded


@pytest.mark.parametrize(
    "text",
    ["", "~", "a +", "+ a", "a**2", "a^", "a^0", "a^6", "a^1.5", "a^2^2", "`a", "a*b*c*d*e"],
)
def test_parse_formula_rejects_malformed_text(text):
    with expect_error("invalid-formula", "formula"):
        parse_formula(text)


@pytest.mark.parametrize("text", ["log(age)", "age - 1", "age + 1", "print('x')", "(1 | age)"])
def test_parse_formula_treats_code_as_unknown_column(text):
    def require_column(name):
        if name != "age":
            raise InputError("no such column")
        return name

    with expect_error("invalid-formula", match="not a column"):
        parse_formula(text, require_column)


def test_is_nested_in_ignores_order_within_interaction():
    assert parse_formula("b:a").is_nested_in(parse_formula("a*b"))
    assert not parse_formula("a*b").is_nested_in(parse_formula("b*a"))


@settings(max_examples=600)
@given(st.text(max_size=30) | st.text("ab+*:^`~ 12\n", max_size=14))
def test_parse_formula_round_trips_or_raises_input_error_for_any_text(text):
    try:
        formula = parse_formula(text)
    except InputError as error:
        is_expected = (error.code, error.parameter) == ("invalid-formula", "formula")
    else:
        is_expected = bool(formula.terms) and parse_formula(str(formula)) == formula
    assert is_expected
