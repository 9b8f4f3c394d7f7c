"""The interface of a score family.

`eta` holds a family's parameters along its first axis, each on an unbounded scale: the location,
the log of the spread, then the `shape_parameters`. z is the normal deviate Φ⁻¹(F(score)). Scores
are in the model's standardised units.

Code outside this package reads attributes and never compares names: `model.family.name` for a
table, `.description` for a sentence, `.is_paper_family`, `.get_coefficient_units(model.transform)`.
`SCORE_FAMILIES[name]()` builds a family from a user's choice.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Protocol, Self

import numpy as np

from faceperc.base.arrays import Floats
from faceperc.norms.priors import INTERCEPT_PRIOR_SD, CurvePrior
from faceperc.norms.transforms import RawTransform, ScoreTransform

if TYPE_CHECKING:
    from faceperc.norms.model import ScoreScale
    from faceperc.norms.sample import NormSample

# Indices along the first axis of `eta`.
LOCATION_INDEX, SPREAD_INDEX, FIRST_SHAPE_INDEX = 0, 1, 2
# Φ(−37) is about the smallest probability that a float holds.
MAX_ABS_Z = 37.0
LOG_SQRT_2PI = 0.9189385332046727
# Beyond ±4, a heavy tail on a log scale would dominate the mean with scores that never occur.
_QUADRATURE_Z = np.linspace(-4, 4, 33)


class ScoreMapping(Protocol):
    """The range of the raw scores, and the conversion to them from standardised units."""

    @property
    def scale(self) -> ScoreScale: ...

    def to_raw_scores(self, standardized_scores: Floats) -> Floats: ...


@dataclass(frozen=True)
class ShapeParameter:
    """A parameter after the location and the spread.

    Attributes
    ----------
    name
        Its label in reports, such as "skew".
    prior
        The prior and the knots of its curve of age.
    to_reported
        Converts draws from the unbounded scale to the scale on which they are reported.
    """

    name: str
    prior: CurvePrior
    to_reported: Callable[[Floats], Floats] = np.asarray


@dataclass(frozen=True)
class ScoreFamily(ABC):
    """A distribution of scores. The defaults are those of a continuous location-scale family.

    Attributes
    ----------
    name
        The key in `SCORE_FAMILIES`, and the value of the `family` option.
    description
        The phrase in a verdict, such as "normal scores".
    centre_name, spread_name
        What the first two parameters are called in reports, such as "mean" and "SD".
    shape_caption
        The caption of the table of spread and shape. `{units}` is the coefficients' units.
    requirement
        Completes "The <name> ..." for a sample that fails `is_suitable`.
    requires_maximum
        Whether `is_suitable` needs the maximum score to be stated.
    is_paper_family
        Whether this is the family of Wang et al. (2020), to which their equations apply.
    is_discrete
        Whether `compute_log_density` is the log-probability of a count.
    is_location_scale
        Whether the first two parameters shift and scale the standardised score.
    min_steps_per_sd
        Where the SD at every age is over this many steps, density × step approximates a score's
        probability.
    complexity
        The approximate number of parameters that it adds to a normal model.
    transform_names
        The keys in `SCORE_TRANSFORMS` of the scales that it is tried on.
    spread_prior, shape_parameters
        The priors and the knots of the parameters after the location.
    penalized_parameter_count
        The number of parameters after the `shape_parameters`. They share one estimated prior SD,
        which shrinks them towards 0, and are not reported.
    curve_names
        The keys in `AGE_CURVES` that it is tried with unless a curve is forced, or () for all.
    """

    name: ClassVar[str]
    description: ClassVar[str]
    centre_name: ClassVar[str] = "mean"
    spread_name: ClassVar[str] = "spread"
    shape_caption: ClassVar[str] = "The spread is like an SD, in {units}."
    requirement: ClassVar[str] = "does not suit these scores"
    requires_maximum: ClassVar[bool] = False
    is_paper_family: ClassVar[bool] = False
    is_discrete: ClassVar[bool] = False
    is_location_scale: ClassVar[bool] = True
    min_steps_per_sd: ClassVar[float] = 2.5
    complexity: ClassVar[int] = 0
    transform_names: ClassVar[tuple[str, ...]] = (RawTransform.name,)
    spread_prior: ClassVar[CurvePrior] = CurvePrior(
        INTERCEPT_PRIOR_SD, slope_sd=0.5, bend_sd=0.05, max_knots=7
    )
    shape_parameters: ClassVar[tuple[ShapeParameter, ...]] = ()
    penalized_parameter_count: ClassVar[int] = 0
    curve_names: ClassVar[tuple[str, ...]] = ()

    @property
    def parameter_count(self) -> int:
        """The length of the first axis of `eta`."""
        return FIRST_SHAPE_INDEX + len(self.shape_parameters) + self.penalized_parameter_count

    @abstractmethod
    def compute_z(self, eta: Floats, scores: Floats) -> Floats:
        """Return Φ⁻¹(F(`scores`)), broadcast against each parameter of `eta`."""

    @abstractmethod
    def compute_quantile(self, eta: Floats, z: Floats) -> Floats:
        """Return F⁻¹(Φ(`z`)), broadcast against each parameter of `eta`."""

    @abstractmethod
    def compute_log_density(self, eta: Floats, scores: Floats) -> Floats:
        """Return the log-density of `scores`, broadcast against each parameter of `eta`."""

    def bind_constant_parameters(self, eta: Floats) -> tuple[ScoreFamily, Floats]:
        """Return an equivalent family and `eta`, faster where parameters are equal in all rows."""
        return self, eta

    def is_suitable(self, sample: NormSample) -> bool:
        """Return whether the family can describe the scores of `sample`."""
        return True

    def adapt_to_scale(self, scale: ScoreScale) -> Self:
        """Return the family with any constants that `scale` determines, such as a trial count."""
        return self

    def compute_standardization(self, scores: Floats, scale: ScoreScale) -> tuple[float, float]:
        """Return the centre and the spread that standardise the transformed `scores`."""
        return float(np.median(scores)), float(scores.std())

    def to_location_scale(self, scores: Floats) -> Floats:
        """Convert standardised `scores` to the scale of the location parameter."""
        return scores

    def compute_initial_spread(self, residual_sd: float) -> float:
        """Return the start value of the second parameter, from the location's `residual_sd`."""
        return float(np.log(residual_sd))

    def compute_mean(self, eta: Floats, mapping: ScoreMapping) -> Floats:
        """Return the (rows,) mean raw scores for `eta` of (parameters, rows, 1), by quadrature."""
        scale, z = mapping.scale, _QUADRATURE_Z
        weights = np.exp(-z * z / 2)
        raw_scores = mapping.to_raw_scores(self.compute_quantile(eta, z))
        raw_scores = np.clip(raw_scores, scale.floor, scale.ceiling)
        means: Floats = (raw_scores * weights).sum(axis=1) / weights.sum()
        return means.clip(scale.minimum, scale.maximum)

    def compute_average_centre(self, locations: Floats, mapping: ScoreMapping) -> Floats:
        """Convert `locations` (rows, draws) to raw points, and average over the rows."""
        return np.asarray(mapping.to_raw_scores(locations).mean(axis=0))

    def get_coefficient_units(self, transform: ScoreTransform) -> str:
        """Return the units of a regression coefficient under `transform`, such as "raw points"."""
        return transform.coefficient_units

    def format_shape_caption(self, transform: ScoreTransform) -> str:
        """Return `shape_caption` with the units under `transform`."""
        return self.shape_caption.format(units=self.get_coefficient_units(transform))


class ZGradients(NamedTuple):
    """z and the log of its derivative in the score, and their (parameters, rows) gradients."""

    z: Floats
    log_slope: Floats
    z_gradient: Floats
    log_slope_gradient: Floats


class DifferentiableFamily(ScoreFamily):
    """A continuous family with analytic gradients, which replace finite differences."""

    @abstractmethod
    def compute_z_gradients(self, eta: Floats, scores: Floats) -> ZGradients:
        """Return the gradients in `eta`, (parameters, rows), at `scores`, (rows,)."""
