"""Regression formulas such as `age + age^2 + sex + age:sex`, parsed and never evaluated.

`+` adds a term, `a:b` is an interaction, `a*b` is `a + b + a:b`, and `age^2` is centred age
squared. A column name that holds one of these operators goes in backticks.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import combinations

from faceperc.base.errors import InputError
from faceperc.base.message import Option

type FormulaTerm = tuple[tuple[str, int], ...]
"""A product of columns, each with its power."""

# Bounds the work that a visitor's formula can cause.
MAX_FORMULA_LENGTH = 1000
# Higher powers are nearly collinear with the lower ones.
MAX_POWER = 5
# `a*b*c*d` is already 15 terms.
MAX_CROSSED_TERMS = 4

_FACTOR_PATTERN = re.compile(
    r"(?:`([^`]+)`\s*|([^`+*:^]+))(?:\^\s*([0-9]{1,3})\s*)?(?:([+*:])\s*|\Z)"
)
_OUTCOME_PATTERN = re.compile(r"\A[^`~]*~")
_SYNTAX_ADVICE = (
    "Write column names joined by +, : or *, with ^2 for a square, as in 'age + age^2 + sex'."
)


@dataclass(frozen=True)
class Formula:
    """A regression's distinct `terms`, with main effects before interactions."""

    terms: tuple[FormulaTerm, ...]

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns of the terms, in order of first use."""
        return tuple(dict.fromkeys(name for term in self.terms for name, _ in term))

    def is_nested_in(self, other: Formula) -> bool:
        """Return whether the terms are a proper subset of those of `other`."""
        return set(map(frozenset, self.terms)) < set(map(frozenset, other.terms))

    def __str__(self) -> str:
        return " + ".join(
            ":".join(format_power(_quote_name(name), power) for name, power in term)
            for term in self.terms
        )


def parse_formula(text: str, resolve_column: Callable[[str], str] = str) -> Formula:
    """Parse the formula in `text`.

    Parameters
    ----------
    text : str
        The terms. An outcome before "~" is ignored.
    resolve_column : callable, optional
        Returns the table's spelling of a name, or raises an `InputError` if it is not a column.

    Returns
    -------
    Formula
        The terms, with each `*` expanded.
    """
    if len(text) > MAX_FORMULA_LENGTH:
        raise build_formula_error(
            f"The formula must have at most {MAX_FORMULA_LENGTH:,} characters, got {len(text):,}."
        )
    # The outcome is always θ, but R's users will write it.
    remainder = _OUTCOME_PATTERN.sub("", text).strip()
    terms: list[FormulaTerm] = []
    crossed: list[list[tuple[str, int]]] = [[]]
    operator: str | None = "+"
    while operator:
        match = _FACTOR_PATTERN.match(remainder)
        if not match:
            location = (
                f"at '{remainder[:30]}'" if remainder else "as it ends without a column's name"
            )
            raise build_formula_error(f"The formula cannot be parsed {location}. {_SYNTAX_ADVICE}")
        quoted, unquoted, power, operator = match.groups()
        crossed[-1].append(
            (_resolve_name(quoted or unquoted.strip(), resolve_column), int(power or 1))
        )
        if operator == "*":
            crossed.append([])
        elif operator != ":":
            terms += _expand_crossing(crossed)
            crossed = [[]]
        remainder = remainder[match.end() :]
    distinct_terms: dict[frozenset[tuple[str, int]], FormulaTerm] = {}
    for term in sorted(terms, key=len):
        distinct_terms.setdefault(frozenset(term), term)
    return Formula(tuple(distinct_terms.values()))


def build_formula_error(message: str, parameter: str = "formula") -> InputError:
    """Build the error for a regression's terms, which came from the option `parameter`."""
    return InputError(message, advice=t"Change {Option(parameter)}.", code="invalid-formula")


def format_power(name: str, power: int) -> str:
    """Format `name` to the `power`: "age", or "age^2"."""
    return name if power == 1 else f"{name}^{power}"


def _resolve_name(name: str, resolve_column: Callable[[str], str]) -> str:
    try:
        return resolve_column(name)
    except InputError as error:
        if not re.search(r"[-()/|]|^\d+$", name):
            raise
        raise build_formula_error(
            f"In the formula, '{name}' is not a column, and brackets, functions and numbers are "
            f"not supported. {_SYNTAX_ADVICE}"
        ) from error


def _expand_crossing(crossed: list[list[tuple[str, int]]]) -> list[FormulaTerm]:
    if len(crossed) > MAX_CROSSED_TERMS:
        raise build_formula_error(
            f"The formula may cross at most {MAX_CROSSED_TERMS} terms with *, got {len(crossed)}."
        )
    return [
        _multiply_factors(factor for part in parts for factor in part)
        for size in range(1, len(crossed) + 1)
        for parts in combinations(crossed, size)
    ]


def _multiply_factors(factors: Iterable[tuple[str, int]]) -> FormulaTerm:
    powers: Counter[str] = Counter()
    for name, power in factors:
        powers[name] += power
        if power < 1 or powers[name] > MAX_POWER:
            raise build_formula_error(
                f"In the formula, the power of {name} must be from 1 to {MAX_POWER}, got "
                f"{power and powers[name]}."
            )
    return tuple(powers.items())


def _quote_name(name: str) -> str:
    return f"`{name}`" if re.search(r"[+*:^~]|^\s|\s$", name) else name
