"""Resolves `retest_correlation` and `practice_gain` for each test of a battery."""

from dataclasses import dataclass
from math import isnan

from faceperc.base.errors import InputError
from faceperc.base.message import Option
from faceperc.base.parameters import Number
from faceperc.data.measure_options import TestAliases, assign_test_values
from faceperc.io.cells import parse_number

MAX_PRACTICE_GAIN = 45
"""Three SDs. A larger value is not in standard-score points."""

_LIMITS = {
    "retest_correlation": Number("", "", minimum=-1, maximum=1, is_open=True),
    "practice_gain": Number("", "", minimum=-MAX_PRACTICE_GAIN, maximum=MAX_PRACTICE_GAIN),
}


@dataclass(frozen=True)
class ChangeSettings:
    """One test's stated `correlation`, if any, and its `practice_gain` in standard-score points."""

    correlation: float | None
    practice_gain: float


def resolve_change_settings(
    aliases: TestAliases, retest_correlation: object, practice_gain: object
) -> list[ChangeSettings]:
    """Return the settings of each test. A value without a test's name is the default for all."""
    correlations = _parse_test_values(aliases, "retest_correlation", retest_correlation)
    gains = _parse_test_values(aliases, "practice_gain", practice_gain)
    return [
        ChangeSettings(correlation, gain or 0)
        for correlation, gain in zip(correlations, gains, strict=True)
    ]


def _parse_test_values(aliases: TestAliases, parameter: str, entries: object) -> list[float | None]:
    """Parse the entries "X" and "TEST=X" of `parameter` into each test's value."""
    texts, common_texts = assign_test_values(parameter, entries, aliases)
    common_values = {_parse_value(parameter, text) for text in common_texts}
    if len(common_values) > 1:
        raise InputError(
            t"{Option(parameter)} has {len(common_values)} values without a test's name. Write "
            t"each as TEST=NUMBER.",
            code="repeated-option",
        )
    default = next(iter(common_values), None)
    return [default if text is None else _parse_value(parameter, text) for text in texts]


def _parse_value(parameter: str, text: str) -> float:
    if isnan(value := parse_number(text)):
        raise InputError(
            t"{Option(parameter)} must be a number or TEST=NUMBER, got '{text}'.",
            code="invalid-option",
        )
    _LIMITS[parameter].validate_value(parameter, value)
    return value
