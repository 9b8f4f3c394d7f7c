"""Resolves whether each column of a formula is numeric or a factor, and its reference level."""

from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np

from faceperc.base.errors import InputError
from faceperc.base.formatting import format_list
from faceperc.base.message import Message, Option
from faceperc.base.parameters import to_list
from faceperc.base.result import Note
from faceperc.data.formula import Formula
from faceperc.data.groups import MAX_LEVELS, Covariate, is_age_column
from faceperc.data.sample import Sample
from faceperc.io.cells import format_cell, quote_values

# A factor of this many levels still fits any straight line, at the cost of a few coefficients,
# whereas a line through arbitrary codes can hide the whole effect.
MAX_CODE_COUNT = 10

type Columns = str | Sequence[str] | None
type References = str | Sequence[str] | Mapping[str, object] | None


def list_codes(sample: Sample, covariate: Covariate, age_column: str | None) -> list[str]:
    """List the distinct values of `covariate` if they could be codes for three or more groups.

    Ages are never codes. `age_column` is the column of `sample` that the user stated as the age.
    """
    values = np.unique(covariate.values[np.isfinite(covariate.values)])
    if covariate.levels or not 2 < len(values) <= MAX_LEVELS or (values % 1).any():
        return []
    column = covariate.column
    is_age = column == age_column or column == "age" or is_age_column(column, sample.read_ages)
    return [] if is_age else [format_cell(value) for value in values.tolist()]


def assign_types(
    sample: Sample,
    formulas: Sequence[Formula],
    covariates: Mapping[str, Covariate],
    *,
    categorical: Columns,
    numeric: Columns,
    reference: References,
    age_column: str | None,
) -> tuple[dict[str, Covariate], list[Note]]:
    """Convert the covariates that are stated or inferred to be codes into factors.

    Parameters
    ----------
    sample : Sample
        The table that the covariates were read from.
    formulas : sequence of Formula
        A column that has a power in any of them is numeric.
    covariates : mapping of str to Covariate
        The columns of the formulas, by name.
    categorical, numeric : str, sequence of str or None
        The columns that are stated to be factors, and to be numeric.
    reference : str, sequence of str, mapping or None
        The reference levels, as "COLUMN=LEVEL" or a mapping. With one column, "LEVEL" suffices.
    age_column : str or None
        The column that the user stated as the age.

    Returns
    -------
    covariates : dict of str to Covariate
        The same columns, with their final types.
    notes : list of Note
        One for each type that was inferred.
    """
    references = _resolve_references(sample, covariates, reference)
    factor_columns = _resolve_columns(sample, covariates, categorical, Option("categorical"))
    factor_columns |= references.keys()
    numeric_columns = _resolve_columns(sample, covariates, numeric, Option("numeric"))
    text_columns = {column for column in covariates if covariates[column].levels}
    if conflicts := sorted(numeric_columns & (factor_columns | text_columns)):
        raise InputError(
            t"{Option('numeric')} names {quote_values(conflicts)}, which holds text, or is also "
            t"named in {Option('categorical')} or {Option('reference')}.",
            code="conflicting-options",
        )
    # Only a number has a power.
    numeric_columns |= {
        name for formula in formulas for term in formula.terms for name, power in term if power > 1
    }
    typed_covariates, notes = dict(covariates), []
    for column, covariate in covariates.items():
        if column not in factor_columns | numeric_columns and (
            codes := list_codes(sample, covariate, age_column)
        ):
            notes.append(_build_type_note(column, codes))
            if len(codes) <= MAX_CODE_COUNT:
                factor_columns.add(column)
        if column in factor_columns:
            groups = sample.read_groups(column, references.get(column))
            indices = np.where(groups.codes < 0, np.nan, groups.codes)
            typed_covariates[column] = Covariate(indices, groups.levels, column)
    return typed_covariates, notes


def _build_type_note(column: str, codes: list[str]) -> Note:
    if len(codes) <= MAX_CODE_COUNT:
        return Note(
            f"Column '{column}' holds only {format_list(codes, MAX_CODE_COUNT)}, so it was taken "
            "as groups, each with its own effect.",
            code="covariate-type",
            advice=Message(t"For a straight line, use {Option('numeric', column)}."),
        )
    return Note(
        f"Column '{column}' holds {len(codes)} different whole numbers, and was taken as a "
        "quantity, with equal steps.",
        code="covariate-type",
        advice=Message(t"If they are codes for groups, use {Option('categorical', column)}."),
    )


def _resolve_columns(
    sample: Sample, formula_columns: Collection[str], names: Columns, option: Option
) -> set[str]:
    return {_resolve_column(sample, formula_columns, name, option) for name in to_list(names)}


def _resolve_column(
    sample: Sample, formula_columns: Collection[str], name: str, option: Option
) -> str:
    column = sample.read_covariate(str(name).strip()).column
    if column not in formula_columns:
        raise InputError(
            t"{option} names '{name}', which is in no formula. They use "
            t"{quote_values(formula_columns)}.",
            code="invalid-option",
            choices={name: name for name in formula_columns},
        )
    return column


def _resolve_references(
    sample: Sample, formula_columns: Collection[str], reference: References
) -> dict[str, object]:
    return {
        _resolve_column(sample, formula_columns, name, Option("reference")): level
        for name, level in _parse_references(reference, formula_columns)
    }


def _parse_references(
    reference: References, formula_columns: Collection[str]
) -> Iterator[tuple[str, object]]:
    if isinstance(reference, Mapping):
        yield from reference.items()
        return
    for text in map(str, to_list(reference)):
        name, separator, level = text.partition("=")
        if separator:
            yield name, level.strip()
        elif len(formula_columns) == 1:
            yield next(iter(formula_columns)), text
        else:
            raise InputError(
                t"With several columns, {Option('reference')} must name one, as in "
                t"{Option('reference', f'COL={text}')}.",
                code="invalid-option",
            )
