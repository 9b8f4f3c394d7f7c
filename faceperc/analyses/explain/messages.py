"""The verdict and the notes of an explanatory model."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import compress

import numpy as np
import pandas as pd

from faceperc.analyses.items.messages import advise_simpler_model
from faceperc.analyses.items.wording import get_wording
from faceperc.base.arrays import Mask
from faceperc.base.formatting import format_list, format_person_count
from faceperc.base.interval_formatting import format_with_interval
from faceperc.base.result import Note
from faceperc.data.design import DesignMatrix
from faceperc.data.formula import Formula
from faceperc.data.groups import Covariate
from faceperc.irt.estimation.fit import IrtFit
from faceperc.stats.significance import SIGNIFICANCE_LEVEL

# The verdict gives only the count of any further terms.
MAX_LISTED_TERMS = 4
# A level's effect is estimated from its own people, so a smaller level has an unreliable interval.
MIN_LEVEL_SIZE = 10
# The Wald intervals are asymptotic, and may be too narrow in a smaller sample.
MIN_RELIABLE_PERSON_COUNT = 100


def format_verdict(
    design: DesignMatrix,
    fit: IrtFit,
    coefficient_table: pd.DataFrame,
    explained_variance: float,
    formula_count: int,
) -> str:
    """State the significant terms of `design`, the higher groups and the `explained_variance`.

    `design` and `fit` belong to the formula that was selected among `formula_count`.
    """
    terms = coefficient_table.tail(len(design.names))
    if not fit.converged or terms["se"].isna().any():
        return "The model could not be fitted reliably to these data. See the warning below."
    opening, trait = "", get_wording(fit.family).trait
    if formula_count > 1:
        opening = f"Of {formula_count} formulas, the best is {design.formula}. "
    is_significant = terms["p"] < SIGNIFICANCE_LEVEL
    if not is_significant.any():
        return (
            f"{opening}No term has a clear effect on {trait} (θ). Estimates, with 95% "
            f"intervals: {_format_estimates(terms)}."
        )
    null_results = ""
    if not is_significant.all():
        names = format_list(terms["term"][~is_significant], MAX_LISTED_TERMS, "or")
        null_results = f" No effect is clear for {names}."
    return (
        f"{opening}Clear effects on {trait} (θ), with 95% intervals: "
        f"{_format_estimates(terms[is_significant])}."
        f"{_format_level_comparisons(design, terms[is_significant], trait)}{null_results} The "
        f"formula explains {explained_variance:.1%} of the variance of θ."
    )


def build_exclusion_notes(covariates: Mapping[str, Covariate], is_complete: Mask) -> list[Note]:
    """Build a note on the people who lack one of `covariates`: those not `is_complete`."""
    if is_complete.all():
        return []
    columns = [name for name, covariate in covariates.items() if np.isnan(covariate.values).any()]
    excluded = format_person_count(int((~is_complete).sum()))
    return [Note(f"Left out {excluded} with no usable {format_list(columns, joiner='or')}.")]


def build_identification_note(design: DesignMatrix) -> Note:
    """Build the note on how the scale of θ is fixed, and on the base values of `design`."""
    reference_labels = {
        name: variable.levels.get(variable.reference_value)
        or f"{variable.reference_value:,.4g} (its mean)"
        for name, variable in design.variables.items()
    }
    bases = (f"{name} is {label}" for name, label in reference_labels.items())
    has_numeric_variable = not all(variable.levels for variable in design.variables.values())
    centering = " Numbers are centred there in every term." if has_numeric_variable else ""
    return Note(
        "The scale of θ is fixed by a mean of 0 in this sample and a residual SD of 1, so an "
        "effect is in SDs of people who are alike on the covariates. The intercept is the mean θ "
        f"where {format_list(bases)}.{centering}"
    )


def build_design_notes(design: DesignMatrix, person_count: int) -> Iterator[Note]:
    """Yield notes on a small `person_count`, and on small levels or omitted terms in `design`."""
    if person_count < MIN_RELIABLE_PERSON_COUNT:
        yield Note(
            f"With {format_person_count(person_count)} the items are poorly estimated, and the "
            "intervals may be too narrow. The effects on the total score do not depend on the "
            "items' parameters.",
            "warning",
        )
    for name, variable in design.variables.items():
        small_levels = [
            level
            for code, level in variable.levels.items()
            if (variable.values == code).sum() < MIN_LEVEL_SIZE
        ]
        if small_levels:
            yield Note(
                f"In {name}, under {MIN_LEVEL_SIZE} people are "
                f"{format_list(small_levels, joiner='or')}, so their effects and intervals are "
                "rough.",
                "warning",
            )
    if not _is_hierarchical(design.formula):
        yield Note(
            "The formula has a power or an interaction without the simpler terms under "
            "it, so the fit depends on where numbers are centred and which group is first."
        )


def build_fit_notes(
    fit: IrtFit, item_names: Sequence[str], formula_table: pd.DataFrame, formula_count: int
) -> Iterator[Note]:
    """Yield notes on what is unreliable in the selected `fit`, or in any of `formula_table`."""
    advice = advise_simpler_model(priors=fit.constraints.priors)
    if not formula_table["converged"].all():
        formulas = format_list(formula_table["formula"][~formula_table["converged"]])
        text = f"The fit did not converge for: {formulas}."
        yield Note(text, "warning", code="nonconvergence", advice=advice)
    elif np.isnan(fit.coefficient_covariance).any():
        text = "These data leave some coefficients undetermined."
        yield Note(text, "warning", code="unidentified", advice=advice)
    if fit.has_unbounded_slope.any():
        items = format_list(compress(item_names, fit.has_unbounded_slope))
        text = f"No finite discrimination was found for {items}."
        yield Note(text, "warning", code="unidentified", advice=advice)
    if formula_count > 1:
        yield Note("The intervals do not allow for the formula being chosen on these same data.")


def _format_estimates(terms: pd.DataFrame) -> str:
    phrases = (
        f"{format_with_interval(row['estimate'], row['lower'], row['upper'])} for {row['term']}"
        for row in terms.to_dict("records")
    )
    return format_list(phrases, MAX_LISTED_TERMS)


def _format_level_comparisons(
    design: DesignMatrix, significant_terms: pd.DataFrame, trait: str
) -> str:
    """Name the higher group of each of `significant_terms` that is a level of a factor.

    A column in an interaction is skipped, as its sign holds only at the other column's base.
    """
    estimates = dict(zip(significant_terms["term"], significant_terms["estimate"], strict=True))
    interacting = {name for term in design.formula.terms if len(term) > 1 for name, _ in term}
    comparisons = []
    for name, variable in design.variables.items():
        if not variable.levels or name in interacting:
            continue
        reference, *levels = (f"{name} {level}" for level in variable.levels.values())
        for term, level in zip(variable.build_columns(variable.values[:1], 1), levels, strict=True):
            if term in estimates:
                higher, lower = (level, reference) if estimates[term] > 0 else (reference, level)
                comparisons.append(f"for {higher} than for {lower}")
    if not comparisons:
        return ""
    return f" {trait.capitalize()} is higher {format_list(comparisons, MAX_LISTED_TERMS)}."


def _is_hierarchical(formula: Formula) -> bool:
    """Return whether `formula` has every lower-order term of its powers and interactions."""
    terms = [dict(term) for term in formula.terms]
    for term in terms:
        for column in term:
            powers = term | {column: term[column] - 1}
            lower_term = {name: power for name, power in powers.items() if power}
            if lower_term and lower_term not in terms:
                return False
    return True
