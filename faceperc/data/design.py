"""Builds the design matrix of a regression from a formula and its covariates."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Self

import numpy as np

from faceperc.base.arrays import Floats, Ints
from faceperc.data.formula import Formula, build_formula_error, format_power
from faceperc.data.groups import Covariate
from faceperc.io.cells import format_cell
from faceperc.stats.dummy_coding import build_dummy_columns

# Bounds the size of the fit, however large the sample.
MAX_COEFFICIENTS = 60
# With fewer people for each coefficient, a regression overfits.
MIN_PEOPLE_PER_COEFFICIENT = 5
# A standardized column with a smaller residual SD is collinear with the preceding columns.
MIN_RESIDUAL_SD = 1e-5


@dataclass(frozen=True, eq=False)
class Variable:
    """A covariate, restricted to the people who are analyzed.

    Attributes
    ----------
    name : str
        The column.
    values : array of float
        (people,): numbers, or a factor's codes.
    reference_value : float
        The value at the intercept: the mean, the lower of two values, or the first level's code.
    levels : mapping of float to str
        The label of each value of a factor or of a binary variable. Otherwise it is empty.
    is_factor : bool
        Whether `values` are dummy coded.
    """

    name: str
    values: Floats
    reference_value: float
    levels: Mapping[float, str]
    is_factor: bool

    @classmethod
    def from_covariate(cls, covariate: Covariate, rows: Ints, parameter: str = "formula") -> Self:
        """Restrict `covariate` to `rows`, which have no blank. Errors name `parameter`."""
        values = covariate.values[rows]
        distinct_values = np.unique(values)
        if len(distinct_values) < 2:
            raise build_formula_error(
                f"Column '{covariate.column}' is the same for everyone analysed, and a predictor "
                "needs at least 2 different values.",
                parameter,
            )
        levels = {}
        if covariate.levels:
            levels = {code: covariate.levels[int(code)] for code in distinct_values.tolist()}
        elif len(distinct_values) == 2:
            levels = {value: format_cell(value) for value in distinct_values.tolist()}
        base = distinct_values[0] if levels else values.mean()
        return cls(covariate.column, values, float(base), levels, bool(covariate.levels))

    def build_columns(self, values: Floats, power: int) -> dict[str, Floats]:
        """Build the named columns at `values`: a factor's dummies, or a centered `power`."""
        if power > 1 and self.levels:
            raise build_formula_error(
                f"Column '{self.name}' holds groups, which have no square or higher power, got "
                f"{format_power(self.name, power)}."
            )
        if not self.is_factor:
            return {format_power(self.name, power): (values - self.reference_value) ** power}
        codes = list(self.levels)[1:]
        names = [f"{self.name}[{self.levels[code]}]" for code in codes]
        return dict(zip(names, build_dummy_columns(values, codes).T, strict=True))


@dataclass(frozen=True, eq=False)
class DesignMatrix:
    """The columns of a regression, without an intercept.

    Attributes
    ----------
    formula : Formula
        The terms.
    variables : mapping of str to Variable
        The variables that the formula uses.
    person_count : int
        The number of people.
    names : tuple of str
        The name of each column, such as "age^2" or "sex[male]".
    means, sds : array of float
        (columns,): the mean and the SD of each column in the sample.
    """

    formula: Formula
    variables: Mapping[str, Variable]
    person_count: int
    names: tuple[str, ...]
    means: Floats
    sds: Floats

    @classmethod
    def from_covariates(
        cls, formula: Formula, variables: Mapping[str, Variable], parameter: str = "formula"
    ) -> Self:
        """Build the design of `formula` from `variables`, which may include unused ones.

        Raises
        ------
        InputError
            For the option `parameter`, if there are too many columns or they are collinear.
        """
        variables = {name: variables[name] for name in formula.columns}
        person_count = len(next(iter(variables.values())).values)
        _check_coefficient_count(formula, variables, person_count, parameter)
        values = {name: variable.values for name, variable in variables.items()}
        columns = _build_formula_columns(formula, variables, values)
        names, matrix = tuple(columns), np.column_stack(list(columns.values()))
        means, sds = matrix.mean(axis=0), matrix.std(axis=0)
        _check_collinearity((matrix - means) / np.where(sds > 0, sds, 1), names, parameter)
        return cls(formula, variables, person_count, names, means, sds)

    def build_standardized_columns(self, new_values: Mapping[str, Floats] | None = None) -> Floats:
        """Build the (rows, columns) matrix, standardized by the sample's `means` and `sds`.

        The rows are the sample's, or else `new_values`, with any other variable at its
        `reference_value`.
        """
        values = {name: variable.values for name, variable in self.variables.items()}
        if new_values is not None:
            row_count = max(map(len, new_values.values()), default=1)
            values = {
                name: np.full(row_count, self.variables[name].reference_value) for name in values
            }
            values |= new_values
        columns = _build_formula_columns(self.formula, self.variables, values)
        return (np.column_stack(list(columns.values())) - self.means) / self.sds


def _check_coefficient_count(
    formula: Formula, variables: Mapping[str, Variable], person_count: int, parameter: str
) -> None:
    coefficient_count = sum(
        prod(max(len(variables[name].levels) - 1, 1) for name, _ in term) for term in formula.terms
    )
    max_count = min(MAX_COEFFICIENTS, person_count // MIN_PEOPLE_PER_COEFFICIENT)
    if coefficient_count > max_count:
        raise build_formula_error(
            f"The regression has {coefficient_count:,} coefficients, and {person_count:,} people "
            f"allow {max_count}. Use fewer terms, or columns with fewer groups.",
            parameter,
        )


def _check_collinearity(standardized: Floats, names: tuple[str, ...], parameter: str) -> None:
    # The diagonal of R holds each column's residual norm, given the preceding columns.
    residual_norms = np.abs(np.diag(np.linalg.qr(standardized, mode="r")))
    is_collinear = residual_norms / np.sqrt(len(standardized)) < MIN_RESIDUAL_SD
    if is_collinear.any():
        raise build_formula_error(
            f"The term {names[np.argmax(is_collinear)]} cannot be told apart from the terms before "
            "it: it is collinear with them, or constant. Remove one of them.",
            parameter,
        )


def _build_formula_columns(
    formula: Formula, variables: Mapping[str, Variable], values: Mapping[str, Floats]
) -> dict[str, Floats]:
    """Build each term's columns: every product of one column from each of its variables."""
    columns = {}
    for term in formula.terms:
        parts = [variables[name].build_columns(values[name], power).items() for name, power in term]
        for combination in product(*parts):
            names, factors = zip(*combination, strict=True)
            columns[":".join(names)] = np.prod(factors, axis=0)
    return columns
