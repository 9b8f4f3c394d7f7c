"""The terms of norms in a model file. Each holds, for each of its values, a list of draws."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import BaseModel, Field, model_validator

from faceperc.base.errors import InputError
from faceperc.norms.curves import AGE_CURVES
from faceperc.norms.curves.interface import AgeCurve
from faceperc.norms.curves.polynomial import ConstantCurve
from faceperc.norms.families.interface import LOCATION_INDEX
from faceperc.norms.model import FittedTerm
from faceperc.norms.predictors import AGE, FEMALE, SITE
from faceperc.norms.terms import FactorTerm, LinearTerm, RandomInterceptTerm, SmoothTerm, Term
from faceperc.storage.adjustment_schema import MAX_LEVEL_COUNT, STRICT_CONFIG, Name

# The log of a spread or of a tail weight, a skew and a logit overflow not far beyond this.
MAX_ABS_LINK_VALUE = 100

Age = Annotated[float, Field(ge=0, le=1e6)]
_Draws = Annotated[list[Annotated[float, Field(ge=-1e6, le=1e6)]], Field(max_length=4000)]


def get_curve(name: str) -> AgeCurve:
    """Return the curve that a file calls `name`, or raise a ValueError."""
    if name == ConstantCurve.name:
        return ConstantCurve()
    if name not in AGE_CURVES:
        raise ValueError(f"the curve '{name}' is unknown to this version of faceperc")
    return AGE_CURVES[name]()


class _TermFields(BaseModel):
    model_config = STRICT_CONFIG

    parameter: Annotated[int, Field(ge=0)]
    values: Annotated[list[_Draws], Field(min_length=1, max_length=MAX_LEVEL_COUNT + 1)]

    def check_link_values(self) -> None:
        """Raise a ValueError if any of `values` would overflow an inverse link."""
        magnitude = max((abs(value) for draws in self.values for value in draws), default=0)
        if magnitude > MAX_ABS_LINK_VALUE:
            raise ValueError(
                f"values of parameter {self.parameter} must be within ±{MAX_ABS_LINK_VALUE}, got a "
                f"magnitude of {magnitude:g}"
            )

    def _attach_draws(self, term: Term) -> FittedTerm:
        return FittedTerm(self.parameter, term, np.array(self.values).T.copy())

    @model_validator(mode="after")
    def _check_values(self) -> Self:
        if self.parameter != LOCATION_INDEX:
            self.check_link_values()
        return self


class SmoothSchema(_TermFields):
    """A curve of age, with a value at each knot. One `by_sex` is female minus male."""

    type: Literal["smooth"]
    by_sex: bool
    shape: Name
    knots: Annotated[tuple[Age, ...], Field(min_length=1, max_length=MAX_LEVEL_COUNT)]

    def to_term(self) -> FittedTerm:
        smooth = SmoothTerm(AGE, get_curve(self.shape), self.knots)
        return self._attach_draws(FactorTerm(FEMALE, smooth) if self.by_sex else smooth)

    @model_validator(mode="after")
    def _check_knots(self) -> Self:
        knot_count = get_curve(self.shape).get_knot_count(len(self.knots))
        if not len(self.knots) == len(self.values) == knot_count:
            raise ValueError(
                f"shape '{self.shape}' needs {knot_count} knots and as many lists of values, got "
                f"{len(self.knots)} and {len(self.values)}"
            )
        if np.any(np.diff(self.knots) <= 1e-9 * self.knots[-1]):
            raise ValueError(f"knots must increase, got {list(self.knots)}")
        return self


class LinearSchema(_TermFields):
    """The slope of a `predictor` that one of the model's adjustments defines."""

    type: Literal["linear"]
    predictor: Name
    values: Annotated[list[_Draws], Field(min_length=1, max_length=1)]

    def to_term(self) -> FittedTerm:
        return self._attach_draws(LinearTerm(self.predictor))


class SiteSchema(_TermFields):
    """The random intercept of a new site, and then of each of the model's sites."""

    type: Literal["site"]

    def to_term(self) -> FittedTerm:
        return self._attach_draws(RandomInterceptTerm(SITE, len(self.values) - 1))


type TermSchema = Annotated[SmoothSchema | LinearSchema | SiteSchema, Field(discriminator="type")]


def to_term_schema(fitted_term: FittedTerm) -> TermSchema:
    """Convert `fitted_term`, or raise an `InputError` if the format cannot hold it."""
    parameter, values = fitted_term.parameter_index, fitted_term.draws.T.tolist()
    match fitted_term.term:
        case LinearTerm(predictor):
            return LinearSchema(
                type="linear", parameter=parameter, predictor=predictor, values=values
            )
        case RandomInterceptTerm(predictor) if predictor == SITE:
            return SiteSchema(type="site", parameter=parameter, values=values)
        case SmoothTerm(predictor) as smooth if predictor == AGE:
            by_sex = False
        case FactorTerm(factor, smooth) if (factor, smooth.predictor) == (FEMALE, AGE):
            by_sex = True
        case term:
            raise InputError(
                f"The model cannot be saved: the file format cannot hold the term {term!r}.",
                code="unsupported-model",
            )
    return SmoothSchema(
        type="smooth",
        parameter=parameter,
        by_sex=by_sex,
        shape=smooth.curve.name,
        knots=smooth.knots,
        values=values,
    )
