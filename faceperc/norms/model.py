"""A norm model: all that scoring needs, and no participant's row."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from faceperc.base.arrays import Floats, Mask
from faceperc.norms.age_grid import build_age_grid
from faceperc.norms.curves import AGE_CURVES
from faceperc.norms.curves.interface import AgeCurve
from faceperc.norms.curves.polynomial import ConstantCurve
from faceperc.norms.families.interface import LOCATION_INDEX, SPREAD_INDEX, ScoreFamily
from faceperc.norms.families.normal import Normal
from faceperc.norms.predictors import AGE, FEMALE, Predictors
from faceperc.norms.terms import FactorTerm, SmoothTerm, Term
from faceperc.norms.transforms import RawTransform, ScoreTransform
from faceperc.stats.adaptation import Adaptation

type AgeRange = tuple[float, float]
"""The lowest and the highest age, both included."""

POOLED_LABEL = "all"
SEXES = ("male", "female")
# Absorbs rounding at the ends of an age range, as when months are converted to years.
AGE_TOLERANCE = 1e-12
# A covariate has as many profiles as values, so the cache is emptied at this size.
MAX_CACHED_PROFILE_COUNT = 512
# A published model has this many pairs of antithetic draws.
ANTITHETIC_PAIR_COUNT = 200


@dataclass(frozen=True)
class ScoreScale:
    """The values that a score can take, and its direction.

    Attributes
    ----------
    step
        The distance between adjacent scores: 1 for integers, 0 for a continuous score.
    minimum, maximum
        The limits of the possible scores.
    floor, ceiling
        A score at either is censored: it stands for everyone who would have scored beyond it.
    lower_is_better
        Whether lower scores get the higher percentiles.
    """

    step: float = 0.0
    minimum: float = -np.inf
    maximum: float = np.inf
    floor: float = -np.inf
    ceiling: float = np.inf
    lower_is_better: bool = False


@dataclass(frozen=True)
class NormBand:
    """One row of a table of norms. `label` is its ages as printed, or "" if it has none.

    `count` is the number of people, or infinite if the table does not give it.
    """

    label: str
    age_range: AgeRange
    mean: float
    sd: float
    count: float = np.inf


@dataclass(frozen=True)
class NormGroup:
    """One sex, or everyone: the ages that the norms cover, and those with few people.

    Only norms from a table have `bands`. They ascend, and may leave gaps in `age_range`.
    """

    label: str
    age_range: AgeRange
    sparse_age_ranges: tuple[AgeRange, ...] = ()
    bands: tuple[NormBand, ...] = ()

    @property
    def covered_ranges(self) -> list[AgeRange]:
        """The ranges of the bands, or else `age_range`."""
        return [band.age_range for band in self.bands] or [self.age_range]

    def select_probe_ages(self, count: int, *, is_even: bool = False) -> Floats:
        """Select the first age of each band, or else `count` ages of `build_age_grid`.

        With `is_even`, those are evenly spaced.
        """
        if self.bands:
            return np.array([band.age_range[0] for band in self.bands], float)
        if is_even:
            return np.linspace(*self.age_range, count)
        return build_age_grid(*self.age_range, count)


@dataclass(frozen=True, eq=False)
class FittedTerm:
    """A `term` of the family parameter at `parameter_index`, with `draws` of (draws, values)."""

    parameter_index: int
    term: Term
    draws: Floats


@dataclass(frozen=True, kw_only=True, eq=False)
class NormModel:
    """The posterior of a score's distribution, as a function of the predictors.

    Attributes
    ----------
    curve
        The location's curve of age.
    family
        The distribution of (transformed raw score − `centre`) / `spread`.
    terms
        The addends of the family's parameters, each with the same number of draws.
    groups
        Male and female in that order, so that the value of `female` is the index. Or one group:
        `POOLED_LABEL`, or the only sex in the sample.
    profile
        The values of any predictors other than age and sex, at which the model is evaluated. One
        that is absent is at its reference value, or is a new site.
    alternatives
        The other candidates of a model average. Each has the same `groups`, `age_unit` and
        `profile`, and no alternatives. A component's weight is its proportion of all the draws.
        Only `prediction` averages: the methods that compute parameters are of this component alone.
    adaptation
        The conversion of z to a lab's own level, which `prediction` applies last, or None.
    correction_cache
        The corrections that `prediction` has computed, by group index and grid age index.
    profile_cache
        The results of `with_profile`, by the items of their profiles.
    """

    curve: AgeCurve
    family: ScoreFamily
    terms: tuple[FittedTerm, ...]
    groups: tuple[NormGroup, ...]
    scale: ScoreScale = ScoreScale()
    transform: ScoreTransform = field(default_factory=RawTransform)
    centre: float = 0.0
    spread: float = 1.0
    age_unit: str = "years"
    profile: dict[str, float] = field(default_factory=dict)
    alternatives: tuple[NormModel, ...] = ()
    adaptation: Adaptation | None = None
    correction_cache: dict[tuple[int, int], Floats] = field(
        default_factory=dict, init=False, repr=False
    )
    profile_cache: dict[tuple[tuple[str, float], ...], NormModel] = field(
        default_factory=dict, init=False, repr=False
    )

    @property
    def has_both_sexes(self) -> bool:
        """Whether each sex has its own norms."""
        return len(self.groups) == 2

    @property
    def is_tabulated(self) -> bool:
        """Whether the norms are a table of age bands."""
        return bool(self.groups[0].bands)

    @property
    def needs_age(self) -> bool:
        """Whether scores depend on age. They do not on a table with one band."""
        ranges = {age_range for group in self.groups for age_range in group.covered_ranges}
        return not self.is_tabulated or len(ranges) > 1

    @property
    def age_range(self) -> AgeRange:
        """The lowest and the highest age of any group."""
        min_ages, max_ages = zip(*(group.age_range for group in self.groups), strict=True)
        return min(min_ages), max(max_ages)

    @property
    def components(self) -> tuple[NormModel, ...]:
        """This model, then its `alternatives`."""
        return self, *self.alternatives

    @property
    def draw_count(self) -> int:
        """The number of draws of this component alone."""
        return len(self.terms[0].draws)

    @property
    def component_weights(self) -> Floats:
        """The weight of each of `components`. They sum to 1."""
        draw_counts = np.array([component.draw_count for component in self.components], float)
        return np.asarray(draw_counts / draw_counts.sum())

    def with_profile(self, profile: dict[str, float]) -> NormModel:
        """Return the norms for people who have the predictor values in `profile`.

        Equal profiles share one instance, so that its corrections are reused.
        """
        if profile == self.profile:
            return self
        key = tuple(profile.items())
        if (model := self.profile_cache.get(key)) is None:
            if len(self.profile_cache) >= MAX_CACHED_PROFILE_COUNT:
                self.profile_cache.clear()
            alternatives = tuple(replace(other, profile=profile) for other in self.alternatives)
            model = replace(self, profile=profile, alternatives=alternatives)
            self.profile_cache[key] = model
        return model

    def standardize_scores(self, raw_scores: Floats) -> Floats:
        """Convert `raw_scores` to the family's units."""
        return (self.transform.transform_scores(raw_scores) - self.centre) / self.spread

    def to_raw_scores(self, standardized_scores: Floats) -> Floats:
        """Convert `standardized_scores` from the family's units to raw scores."""
        return self.transform.to_raw_scores(self.centre + self.spread * standardized_scores)

    def compute_parameters(
        self, predictors: Predictors, *, use_posterior_mean: bool = False
    ) -> Floats:
        """Return `eta` of (parameters, rows, draws) at `predictors`.

        With `use_posterior_mean`, the last axis holds only the mean of the draws.
        """
        draw_count = 1 if use_posterior_mean else self.draw_count
        eta = np.zeros((self.family.parameter_count, len(predictors[AGE]), draw_count))
        for fitted_term in self.terms:
            draws = fitted_term.draws
            if use_posterior_mean:
                draws = draws.mean(axis=0, keepdims=True)
            basis = fitted_term.term.compute_basis(predictors)
            eta[fitted_term.parameter_index] += np.einsum("ak,dk->ad", basis, draws)
        return eta

    def compute_group_parameters(
        self, age: Floats, group_index: int, *, use_posterior_mean: bool = False
    ) -> Floats:
        """Return `compute_parameters` at each `age`, for the group at `group_index`."""
        constants = {FEMALE: float(group_index), **self.profile}
        predictors = {AGE: age} | {name: np.full(len(age), constants[name]) for name in constants}
        return self.compute_parameters(predictors, use_posterior_mean=use_posterior_mean)

    def get_sex_code(self, group_index: int) -> float:
        """Return the value of `female` that compares a person with the group at `group_index`."""
        return group_index if self.has_both_sexes else np.nan

    def match_groups(self, female: Floats) -> list[Mask]:
        """Return who is compared with each group. A NaN in `female` is compared with both."""
        if not self.has_both_sexes:
            return [np.ones(len(female), dtype=bool)]
        return [female != 1, female != 0]

    def is_in_range(self, age: Floats, female: Floats) -> Mask:
        """Return whether each `age` is covered by every group that the person is compared with."""
        is_outside = np.zeros(len(age), dtype=bool)
        for group, is_member in zip(self.groups, self.match_groups(female), strict=True):
            is_outside |= is_member & ~_is_within(age, group.covered_ranges)
        if not self.has_both_sexes and self.groups[0].label in SEXES:
            is_outside |= female == 1 - SEXES.index(self.groups[0].label)
        return ~is_outside

    def is_sparse(self, age: Floats, female: Floats) -> Mask:
        """Return whether the norming sample had few people of each person's `age` and sex."""
        is_sparse = np.zeros(len(age), dtype=bool)
        for group, is_member in zip(self.groups, self.match_groups(female), strict=True):
            is_sparse |= is_member & _is_within(age, group.sparse_age_ranges)
        return is_sparse


def build_published_model(
    curve: str,
    estimate: Sequence[float],
    covariance: Floats,
    sd: float,
    *,
    groups: tuple[NormGroup, NormGroup],
    scale: ScoreScale,
) -> NormModel:
    """Build normal norms from a published regression with a constant residual SD.

    Parameters
    ----------
    curve
        The key in `AGE_CURVES` of a parametric curve.
    estimate, covariance
        Of the intercept, the uncentred age terms (age; age and age²; or 1 / age) and female.
    sd
        The residual SD. The predictive variance is `sd`² plus the variance of the expected score.
    groups, scale
        The age ranges of males and of females, and the range of the scores.
    """
    age_curve = AGE_CURVES[curve]()
    deviates = np.random.default_rng(0).standard_normal((ANTITHETIC_PAIR_COUNT, len(estimate)))
    # Whitened and antithetic, the draws have exactly the published mean and covariance.
    deviates = deviates @ np.linalg.inv(np.linalg.cholesky(deviates.T @ deviates / len(deviates))).T
    deviates = np.vstack([deviates, -deviates])
    draws = np.asarray(estimate) + deviates @ np.linalg.cholesky(covariance).T
    knots = age_curve.select_knots(np.array(groups[0].age_range), len(estimate) - 1)
    regressors = np.column_stack([np.ones(len(knots)), age_curve.compute_trend(knots, 0.0)])
    female_effect, constant = draws[:, -1:], SmoothTerm(AGE, ConstantCurve(), (0.0,))
    knot_values = draws[:, :-1] @ regressors.T + female_effect / 2
    terms = (
        FittedTerm(LOCATION_INDEX, SmoothTerm(AGE, age_curve, tuple(knots.tolist())), knot_values),
        FittedTerm(LOCATION_INDEX, FactorTerm(FEMALE, constant), female_effect),
        FittedTerm(SPREAD_INDEX, constant, np.full_like(female_effect, np.log(sd))),
    )
    return NormModel(curve=age_curve, family=Normal(), terms=terms, groups=groups, scale=scale)


def _is_within(age: Floats, age_ranges: Sequence[AgeRange]) -> Mask:
    is_within = np.zeros(len(age), dtype=bool)
    for min_age, max_age in age_ranges:
        is_within |= (age >= min_age * (1 - AGE_TOLERANCE)) & (age <= max_age * (1 + AGE_TOLERANCE))
    return is_within
