"""The groupings of a study's DIF steps, and the covariates of its explanatory step.

Whatever cannot be read is omitted here, and the step that uses it reports the error.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import zip_longest

import pandas as pd

from faceperc.analyses.explain.options import ExplainOptions
from faceperc.base.errors import InputError
from faceperc.base.message import Option
from faceperc.base.parameters import to_list
from faceperc.data.covariates import Columns
from faceperc.data.formula import Formula, parse_formula
from faceperc.data.groups import Groups
from faceperc.data.sample import Sample

# A quadratic would fit fewer distinct ages exactly.
MIN_QUADRATIC_AGE_COUNT = 4


def pair_references(groupings: list[str], references: list[object]) -> dict[str, object]:
    """Map each of `groupings` to the element of `references` at its index, or to None."""
    if len(references) > len(groupings):
        raise InputError(
            t"{Option('reference')} has {len(references)} values and {Option('group')} has "
            t"{len(groupings)}. Give at most one reference for each grouping, in the same order.",
            code="conflicting-options",
        )
    return dict(zip_longest(groupings, references))


def read_groupings(sample: Sample, references: Mapping[str, object]) -> dict[str, Groups]:
    """Read the groups of each grouping in `references`, with its reference group first."""
    groupings = {}
    for grouping, reference in references.items():
        with suppress(InputError):
            groupings[grouping] = sample.read_groups(grouping, reference)
    return groupings


def parse_formulas(sample: Sample, formula_texts: Columns) -> list[Formula]:
    """Parse `formula_texts`, and resolve their names to the columns of `sample`."""
    formulas = []
    for text in to_list(formula_texts):
        with suppress(InputError):
            formulas.append(parse_formula(text, lambda name: sample.read_covariate(name).column))
    return formulas


def build_default_formulas(sample: Sample, group_columns: Iterable[str]) -> list[str]:
    """Build one formula of age, sex and `group_columns`, as far as they vary, or else none."""
    terms_by_column: dict[str, str] = {}
    for name in ("age", "sex", *group_columns):
        with suppress(InputError):
            covariate = sample.read_covariate(name)
            distinct_count = pd.Series(covariate.values).nunique()
            is_quadratic = (
                name == "age" and not covariate.levels and distinct_count >= MIN_QUADRATIC_AGE_COUNT
            )
            if distinct_count > 1:
                term = "age + age^2" if is_quadratic else f"`{name}`"
                terms_by_column.setdefault(covariate.column, term)
    return [str(parse_formula(" + ".join(terms_by_column.values())))] if terms_by_column else []


def apply_grouping_types(
    options: ExplainOptions,
    sample: Sample,
    groupings: Mapping[str, Groups],
    references: Mapping[str, object],
) -> ExplainOptions:
    """Return `options` with the types by which step 3 takes each of `groupings` as step 2 did.

    A column that is cut is numeric. Any other is a factor with the same reference, unless
    `options` names it in `numeric` or raises it to a power.
    """
    powers = [
        column_power
        for formula in parse_formulas(sample, options.formula)
        for term in formula.terms
        for column_power in term
    ]
    nonlinear_columns = {column for column, power in powers if power > 1}
    linear_columns = {column for column, _ in powers} - nonlinear_columns
    categorical_names, numeric_names = to_list(options.categorical), to_list(options.numeric)
    categorical_columns = _resolve_columns(sample, categorical_names)
    numeric_columns = _resolve_columns(sample, numeric_names)
    reference_levels = {}
    for grouping, groups in groupings.items():
        if groups.column not in linear_columns or groups.column in numeric_columns:
            continue
        if sample.is_cut(grouping):
            if groups.column not in categorical_columns:
                numeric_names.append(groups.column)
        elif references[grouping] is not None or len(groups.levels) > 2:
            reference_levels[groups.column] = groups.levels[0]
    return replace(
        options,
        categorical=categorical_names,
        numeric=[name for name in numeric_names if name not in reference_levels],
        reference=reference_levels,
    )


def _resolve_columns(sample: Sample, names: Iterable[str]) -> set[str]:
    """Resolve `names` to the columns of `sample`, or to none if one cannot be read."""
    try:
        return {sample.read_covariate(name).column for name in names}
    except InputError:
        return set()
