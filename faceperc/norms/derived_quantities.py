"""The quantities that a report gives, in the units of the score and of age."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import partial

import numpy as np

from faceperc.base.arrays import Floats
from faceperc.norms.age_grid import build_age_grid
from faceperc.norms.design import NormDesign
from faceperc.norms.families.interface import (
    FIRST_SHAPE_INDEX,
    LOCATION_INDEX,
    SPREAD_INDEX,
)
from faceperc.norms.likelihood import Likelihood
from faceperc.norms.predictors import AGE
from faceperc.norms.terms import FACTOR_MIDPOINT

# A spline has no interpretable coefficients, so it is reported at this many ages.
CENTRE_AGE_COUNT, SHAPE_AGE_COUNT = 5, 3

type Evaluator = Callable[[Floats], Floats]
"""A function from (draws, coefficients) to (draws,)."""


class QuantityPart(StrEnum):
    """The part of the model that a quantity describes."""

    CENTRE = "centre"
    INTERACTION = "interaction"
    COVARIATE = "covariate"
    SHAPE = "shape"


@dataclass(frozen=True, eq=False)
class DerivedQuantity:
    """A function of the coefficients. In `name`, a factor's name stands for its level 1."""

    name: str
    part: QuantityPart
    evaluate: Evaluator


def list_derived_quantities(design: NormDesign) -> list[DerivedQuantity]:
    """List the quantities of `design`: the centre, the covariates, then the spread and the shape.

    The centre is that of level 0 of every factor. It is in the family's coefficient units for a
    parametric curve, and otherwise in raw points.
    """
    is_parametric = design.candidate.curve.is_parametric
    return [
        *(_list_coefficients(design) if is_parametric else _list_centre_values(design)),
        *_list_covariate_slopes(design),
        *_list_spreads(design),
        *_list_shape_values(design),
    ]


def _list_coefficients(design: NormDesign) -> list[DerivedQuantity]:
    """List the regression coefficients of a parametric curve, as in Wang et al. (2020)."""
    curve, ages, unit = design.candidate.curve, design.sample.age, _get_location_unit(design)
    knots = curve.select_knots(ages, 1 + len(curve.trend_names))
    regressors = np.column_stack([np.ones(len(knots)), curve.compute_trend(knots, ages.mean())])
    baseline = unit * np.linalg.solve(regressors, _compute_weights(design, LOCATION_INDEX, knots))
    factor_quantities = []
    for factor in design.sample.factor_names:
        contrast = _compute_contrast(design, LOCATION_INDEX, knots, factor)
        difference = unit * np.linalg.solve(regressors, contrast)
        baseline = baseline - FACTOR_MIDPOINT * difference
        factor_quantities.append(_build_linear_quantity(factor, QuantityPart.CENTRE, difference[0]))
        if np.ptp(contrast, axis=0).any():
            factor_quantities += [
                _build_linear_quantity(f"{name}:{factor}", QuantityPart.INTERACTION, weights)
                for name, weights in zip(curve.trend_names, difference[1:], strict=True)
            ]
    return [
        _build_linear_quantity(
            "intercept", QuantityPart.CENTRE, baseline[0], design.likelihood.centre
        ),
        *(
            _build_linear_quantity(name, QuantityPart.CENTRE, weights)
            for name, weights in zip(curve.trend_names, baseline[1:], strict=True)
        ),
        *factor_quantities,
    ]


def _list_centre_values(design: NormDesign) -> list[DerivedQuantity]:
    """List the centre at a few ages, and each factor's effect and its slope, averaged over age."""
    ages, baseline = design.sample.age, dict.fromkeys(design.sample.factor_names, 0.0)

    def build_centre(centre_ages: Floats, levels: dict[str, float]) -> Evaluator:
        weights = _compute_weights(design, LOCATION_INDEX, centre_ages, levels)
        return partial(_evaluate_centre, design.likelihood, weights)

    quantities = [
        DerivedQuantity(
            f"at age {age:g}", QuantityPart.CENTRE, build_centre(np.array([age]), baseline)
        )
        for age in _select_report_ages(ages, CENTRE_AGE_COUNT)
    ]
    quantiles = np.quantile(ages, np.linspace(0.01, 0.99, 50))
    for factor in design.sample.factor_names:
        difference = partial(
            _evaluate_difference,
            build_centre(quantiles, baseline | {factor: 1.0}),
            build_centre(quantiles, baseline),
        )
        contrast = _compute_contrast(design, LOCATION_INDEX, quantiles, factor)
        slope = np.polyfit(quantiles / ages.std(), _get_location_unit(design) * contrast, 1)[0]
        quantities += [
            DerivedQuantity(factor, QuantityPart.CENTRE, difference),
            _build_linear_quantity(f"{AGE}:{factor}", QuantityPart.INTERACTION, slope / ages.std()),
        ]
    return quantities


def _list_covariate_slopes(design: NormDesign) -> list[DerivedQuantity]:
    mean_age, unit = design.sample.age.mean(keepdims=True), _get_location_unit(design)
    return [
        _build_linear_quantity(
            name,
            QuantityPart.COVARIATE,
            unit * _compute_contrast(design, LOCATION_INDEX, mean_age, name)[0],
        )
        for name in (*design.sample.covariates, *design.covariates)
    ]


def _list_spreads(design: NormDesign) -> list[DerivedQuantity]:
    """List the spread at a few ages, and its ratio at the mean age for each factor that has one."""
    ages = _select_report_ages(design.sample.age, SHAPE_AGE_COUNT)
    quantities = [
        DerivedQuantity(
            f"{design.likelihood.family.spread_name} at age {age:g}",
            QuantityPart.SHAPE,
            partial(_evaluate_link, np.exp, weights, _get_location_unit(design)),
        )
        for age, weights in zip(ages, _compute_weights(design, SPREAD_INDEX, ages), strict=True)
    ]
    mean_age = design.sample.age.mean(keepdims=True)
    for factor in design.sample.factor_names:
        if (contrast := _compute_contrast(design, SPREAD_INDEX, mean_age, factor)[0]).any():
            ratio = partial(_evaluate_link, np.exp, contrast, 1.0)
            quantities.append(DerivedQuantity(f"{factor} spread ratio", QuantityPart.SHAPE, ratio))
    return quantities


def _list_shape_values(design: NormDesign) -> list[DerivedQuantity]:
    """List each shape parameter at a few ages, or once if it is constant."""
    ages = _select_report_ages(design.sample.age, SHAPE_AGE_COUNT)
    quantities = []
    for index, parameter in enumerate(design.likelihood.family.shape_parameters, FIRST_SHAPE_INDEX):
        names = [f"{parameter.name} at age {age:g}" for age in ages]
        if parameter.prior.is_constant:
            names = [parameter.name]
        quantities += [
            DerivedQuantity(
                name,
                QuantityPart.SHAPE,
                partial(_evaluate_link, parameter.to_reported, weights, 1.0),
            )
            for name, weights in zip(names, _compute_weights(design, index, ages), strict=False)
        ]
    return quantities


def _compute_weights(
    design: NormDesign, parameter_index: int, ages: Floats, values: dict[str, float] | None = None
) -> Floats:
    """Return the (ages, coefficients) weights of a parameter, with predictors set to `values`.

    Any other factor is at its midpoint, and any other covariate is 0.
    """
    constants = (
        dict.fromkeys(design.sample.factor_names, FACTOR_MIDPOINT)
        | dict.fromkeys(design.covariates, 0.0)
        | (values or {})
    )
    columns = {name: np.full(len(ages), value) for name, value in constants.items()}
    return design.compute_weights(parameter_index, {AGE: ages, **columns})


def _compute_contrast(
    design: NormDesign, parameter_index: int, ages: Floats, predictor: str
) -> Floats:
    """Return the weights of a parameter's change as `predictor` goes from 0 to 1, at `ages`."""
    lower, upper = (
        _compute_weights(design, parameter_index, ages, {predictor: value}) for value in (0.0, 1.0)
    )
    return upper - lower


def _get_location_unit(design: NormDesign) -> float:
    """Return the size of one unit of the location, in the family's coefficient units."""
    return design.likelihood.spread if design.likelihood.family.is_location_scale else 1.0


def _select_report_ages(ages: Floats, count: int) -> Floats:
    """Return up to `count` rounded ages that span the middle 96% of `ages`."""
    lower, upper = np.quantile(ages, [0.02, 0.98], method="nearest")
    if lower == upper:
        lower, upper = ages.min(), ages.max()
    decimals = int(np.ceil(-np.log10((upper - lower) / (count - 1))))
    decimals = max(decimals + bool(upper - lower < count - 1 <= upper), 0)
    grid = np.clip(build_age_grid(lower, upper, count).round(decimals), lower, upper)
    return np.unique(grid.round(decimals + 1))


def _build_linear_quantity(
    name: str, part: QuantityPart, weights: Floats, offset: float = 0.0
) -> DerivedQuantity:
    return DerivedQuantity(name, part, partial(_evaluate_linear, weights, offset))


def _evaluate_linear(weights: Floats, offset: float, draws: Floats) -> Floats:
    values: Floats = offset + draws @ weights
    return values


def _evaluate_link(
    inverse_link: Callable[[Floats], Floats], weights: Floats, unit: float, draws: Floats
) -> Floats:
    return unit * inverse_link(draws @ weights)


def _evaluate_centre(likelihood: Likelihood, weights: Floats, draws: Floats) -> Floats:
    return likelihood.family.compute_average_centre(weights @ draws.T, likelihood)


def _evaluate_difference(minuend: Evaluator, subtrahend: Evaluator, draws: Floats) -> Floats:
    return minuend(draws) - subtrahend(draws)
