"""The formulas of `explain`: their covariates, their fits and their comparison."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from faceperc.base.arrays import Responses
from faceperc.base.errors import InputError
from faceperc.base.message import Option
from faceperc.base.progress import Progress, scale_progress
from faceperc.data.design import DesignMatrix
from faceperc.data.formula import Formula, parse_formula
from faceperc.data.groups import Covariate
from faceperc.data.sample import Sample
from faceperc.irt.estimation.em import fit_items
from faceperc.irt.estimation.regression_selection import RegressionComparison, compare_regressions
from faceperc.irt.families.interface import ItemFamily
from faceperc.storage.cache import load_or_compute

# Each formula is a fit of its own.
MAX_FORMULA_COUNT = 12


def read_formulas(
    sample: Sample, formula: str | Sequence[str] | None
) -> tuple[list[Formula], dict[str, Covariate]]:
    """Return the distinct formulas in the option `formula`, and their covariates by column."""
    texts = [formula] if isinstance(formula, str) else list(formula or ())
    if len(texts) > MAX_FORMULA_COUNT:
        raise InputError(
            f"At most {MAX_FORMULA_COUNT} formulas can be compared, got {len(texts)}.",
            advice=t"Give fewer in {Option('formula')}.",
            code="limit-exceeded",
        )
    covariates: dict[str, Covariate] = {}

    @cache
    def resolve_column(name: str) -> str:
        covariate = sample.read_covariate(name)
        covariates[covariate.column] = covariate
        return covariate.column

    texts = texts or [_build_default_formula(sample)]
    formulas = dict.fromkeys(parse_formula(str(text), resolve_column) for text in texts)
    return list(formulas), covariates


def fit_formulas(
    responses: Responses,
    designs: Sequence[DesignMatrix],
    family: ItemFamily,
    progress: Progress,
    *,
    priors: bool,
) -> RegressionComparison:
    """Fit `family` to `responses` with each of `designs` and with none, and compare the fits."""
    fit_count = len(designs) + 1
    null_fit = load_or_compute(
        fit_items,
        responses,
        family,
        priors=priors,
        progress=scale_progress(progress, 0, 1 / fit_count),
    )
    fits = [
        load_or_compute(
            fit_items,
            responses,
            family,
            priors=priors,
            design=design.build_standardized_columns(),
            start=null_fit,
            covariance=True,
            progress=scale_progress(progress, index / fit_count, (index + 1) / fit_count),
        )
        for index, design in enumerate(designs, start=1)
    ]
    is_nested = np.array(
        [[inner.formula.is_nested_in(outer.formula) for outer in designs] for inner in designs]
    )
    return compare_regressions(fits, null_fit, is_nested, len(responses))


def _build_default_formula(sample: Sample) -> str:
    """Return the formula of Cho et al. (2015), less the columns that `sample` lacks."""
    terms = ["age", "age^2"] * sample.has_ages + ["sex"] * sample.has_sex
    if not terms:
        raise InputError(
            "There is no age or sex column.",
            advice=t"Name the covariates with {Option('formula')}.",
            code="missing-option",
        )
    return " + ".join(terms)
