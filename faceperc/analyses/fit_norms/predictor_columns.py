"""The columns that `adjust`, `site` and `weights` name, and the predictors made from them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from faceperc.analyses.fit_norms.options import NormsOptions
from faceperc.base.arrays import Floats, Ints
from faceperc.base.errors import InputError
from faceperc.base.message import Option
from faceperc.base.parameters import to_list
from faceperc.data.groups import MAX_LEVELS, Covariate
from faceperc.data.sample import Sample
from faceperc.instruments.adjustments import Adjustment, FactorAdjustment, NumericAdjustment, Sites
from faceperc.io.cells import quote_values
from faceperc.stats.binning import round_up_step

# Each further column multiplies the look-up tables and the profiles that scoring evaluates.
MAX_ADJUSTMENT_COUNT = 3
# A numeric column with at most this many different values, all whole, holds codes for groups.
MAX_CODE_COUNT = 10
# A group with fewer people has no usable norms, and its effect would reveal their scores.
MIN_LEVEL_SIZE = 10
# The SD between sites cannot be estimated from fewer.
MIN_SITE_COUNT = 3
# Above this, a predictor only repeats the age, the sex or the other predictors.
MAX_PREDICTOR_R_SQUARED = 0.99


@dataclass(frozen=True)
class PredictorColumns:
    """The columns of `adjust`, `site` and `weights`, for every row of the table."""

    adjusted: tuple[Covariate, ...]
    site: Covariate | None
    weights: Covariate | None
    numeric_names: frozenset[str]

    def __iter__(self) -> Iterator[Covariate]:
        return filter(None, (*self.adjusted, self.site, self.weights))


def read_predictor_columns(
    source: Sample, options: NormsOptions, used_columns: frozenset[str]
) -> PredictorColumns:
    """Read the columns that `options` name. None may be among `used_columns`, or named twice."""
    if len(names := to_list(options.adjust)) > MAX_ADJUSTMENT_COUNT:
        raise InputError(
            t"{Option('adjust')} takes up to {MAX_ADJUSTMENT_COUNT} columns, got {len(names)}.",
            code="limit-exceeded",
        )
    taken_columns = set(used_columns)

    def read_column(name: str, parameter: str) -> Covariate:
        covariate = source.read_covariate(name)
        if covariate.column in taken_columns:
            raise InputError(
                t"Column '{covariate.column}' is already in the norms. Remove it from "
                t"{Option(parameter)}.",
                code="invalid-option",
            )
        taken_columns.add(covariate.column)
        return covariate

    weights = read_column(options.weights, "weights") if options.weights else None
    if weights and (weights.levels or (weights.values < 0).any()):
        raise InputError(
            t"Column '{weights.column}' in {Option('weights')} must hold numbers of 0 or more.",
            code="invalid-option",
        )
    return PredictorColumns(
        adjusted=tuple(read_column(name, "adjust") for name in names),
        site=read_column(options.site, "site") if options.site else None,
        weights=weights,
        numeric_names=frozenset(
            source.read_covariate(name).column for name in to_list(options.numeric)
        ),
    )


def define_adjustment(
    covariate: Covariate, rows: Ints, person_codes: Ints, index: int, *, is_numeric: bool
) -> tuple[Adjustment, Floats]:
    """Define the adjustment number `index` for `covariate`, and code the values of `rows` for it.

    `person_codes` identify the people in `rows`.
    """
    values, prefix = covariate.values[rows], f"adjust_{index}"
    distinct_values, codes = np.unique(values, return_inverse=True)
    if len(distinct_values) == 1:
        raise InputError(
            t"Everyone has the same '{covariate.column}'. Remove it from {Option('adjust')}.",
            code="zero-variance",
        )
    has_codes = len(distinct_values) <= MAX_CODE_COUNT and not (distinct_values % 1).any()
    if not covariate.levels and (is_numeric or not has_codes):
        return _define_numeric_adjustment(covariate.column, values, prefix), values
    labels = covariate.format_values(distinct_values)
    sizes = np.bincount(np.unique([codes, person_codes], axis=1)[0])
    if small_labels := [
        label for label, size in zip(labels, sizes, strict=True) if size < MIN_LEVEL_SIZE
    ]:
        raise InputError(
            t"In {Option('adjust')}, under {MIN_LEVEL_SIZE} people have "
            t"{quote_values(small_labels)} as '{covariate.column}'. Merge such groups.",
            advice=""
            if covariate.levels
            else t"For a quantity, use {Option('numeric', covariate.column)}.",
            code="insufficient-data",
        )
    # The largest group is the reference, and the others keep their order.
    order = np.argsort(np.arange(len(sizes)) != sizes.argmax(), kind="stable")
    predictors = tuple(f"{prefix}_{level}" for level in range(1, len(labels)))
    adjustment = FactorAdjustment(covariate.column, tuple(labels[i] for i in order), predictors)
    return adjustment, np.argsort(order)[codes].astype(float)


def _define_numeric_adjustment(column: str, values: Floats, predictor: str) -> NumericAdjustment:
    """Round the limits outward and the reference, so that none is one person's exact value."""
    unit = round_up_step(float(values.std()) / 1.5)
    step = max(round_up_step(float(np.ptp(values)) / 100), 0 if (values % 1).any() else 1)
    positions = np.round(np.array([values.min(), np.median(values), values.max()]) / step, 9)
    minimum, reference, maximum = (
        float(f"{step * round_position(position):.12g}")
        for round_position, position in zip((np.floor, np.rint, np.ceil), positions, strict=True)
    )
    return NumericAdjustment(column, reference, unit, minimum, maximum, (predictor,))


def define_sites(covariate: Covariate, rows: Ints) -> tuple[Sites, Ints]:
    """Define the sites in `covariate`, and return the code, from 1, of each of `rows`."""
    distinct_values, codes = np.unique(covariate.values[rows], return_inverse=True)
    if not MIN_SITE_COUNT <= len(distinct_values) <= MAX_LEVELS:
        raise InputError(
            t"{Option('site')} requires {MIN_SITE_COUNT} to {MAX_LEVELS} sites, and column "
            t"'{covariate.column}' has {len(distinct_values):,}.",
            advice=t"For two sites, use {Option('adjust')}." if len(distinct_values) == 2 else "",
            code="invalid-option",
        )
    return Sites(covariate.column, tuple(covariate.format_values(distinct_values))), codes + 1


def require_independent(adjustment: Adjustment, columns: Floats, other_columns: Floats) -> None:
    """Raise an `InputError` if one of `adjustment`'s `columns` follows from `other_columns`."""
    others, own = (matrix - matrix.mean(axis=0) for matrix in (other_columns, columns))
    residuals = own - others @ np.linalg.lstsq(others, own)[0]
    if (residuals.var(axis=0) < (1 - MAX_PREDICTOR_R_SQUARED) * own.var(axis=0)).any():
        raise InputError(
            t"Column '{adjustment.column}' only repeats the age, the sex or another column of the "
            t"norms. Remove it from {Option('adjust')}.",
            code="collinear-columns",
        )
