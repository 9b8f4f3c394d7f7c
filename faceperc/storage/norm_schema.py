"""Norms in a model file, validated on loading. The field names are the format's own.

Families, curves and transforms are stored by their registered names.
"""

from dataclasses import replace
from typing import Annotated, Literal, Self, cast

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from faceperc.instruments.model import Model, ModelMetadata
from faceperc.item_norms.model import NormedItems
from faceperc.norms.families import SCORE_FAMILIES
from faceperc.norms.families.beta_binomial import MAX_TRIALS
from faceperc.norms.families.normal import Normal
from faceperc.norms.model import POOLED_LABEL, NormGroup, NormModel, ScoreScale
from faceperc.norms.predictors import AGE, FEMALE, SITE
from faceperc.norms.transforms import SCORE_TRANSFORMS, RawTransform
from faceperc.storage.adjustment_schema import (
    STRICT_CONFIG,
    AdjustmentSchema,
    Name,
    Number,
    SitesSchema,
    to_adjustment_schema,
)
from faceperc.storage.item_schema import ItemSchema
from faceperc.storage.retest_schema import RetestSchema
from faceperc.storage.term_schema import (
    Age,
    LinearSchema,
    SiteSchema,
    SmoothSchema,
    TermSchema,
    get_curve,
    to_term_schema,
)

type AgeUnit = Literal["years", "months"]

# The least spread or margin that can be divided by.
MIN_DIVISOR = 1e-100


def _omit_infinite(limit: float) -> float | None:
    return limit if np.isfinite(limit) else None


class ScaleSchema(BaseModel):
    """A limit that the score does not have is omitted."""

    model_config = STRICT_CONFIG

    step: Annotated[Number, Field(ge=0)]
    lowest: Number | None = None
    highest: Number | None = None
    floor: Number | None = None
    ceiling: Number | None = None
    lower_is_better: bool

    @classmethod
    def from_scale(cls, scale: ScoreScale) -> Self:
        return cls(
            step=scale.step,
            lowest=_omit_infinite(scale.minimum),
            highest=_omit_infinite(scale.maximum),
            floor=_omit_infinite(scale.floor),
            ceiling=_omit_infinite(scale.ceiling),
            lower_is_better=scale.lower_is_better,
        )

    def to_scale(self) -> ScoreScale:
        return ScoreScale(
            step=self.step,
            minimum=-np.inf if self.lowest is None else self.lowest,
            maximum=np.inf if self.highest is None else self.highest,
            floor=-np.inf if self.floor is None else self.floor,
            ceiling=np.inf if self.ceiling is None else self.ceiling,
            lower_is_better=self.lower_is_better,
        )

    @model_validator(mode="after")
    def _check_limits(self) -> Self:
        scale = self.to_scale()
        lower, upper = max(scale.minimum, scale.floor), min(scale.maximum, scale.ceiling)
        if lower >= upper:
            raise ValueError(
                f"lowest and floor must be below highest and ceiling, got {lower:g} and {upper:g}"
            )
        return self


class _GroupSchema(BaseModel):
    model_config = STRICT_CONFIG

    label: Name
    ages: tuple[Age, Age]
    thin: Annotated[tuple[tuple[Age, Age], ...], Field(max_length=200)]

    @classmethod
    def from_group(cls, group: NormGroup) -> Self:
        return cls(label=group.label, ages=group.age_range, thin=group.sparse_age_ranges)

    def to_group(self) -> NormGroup:
        return NormGroup(label=self.label, age_range=self.ages, sparse_age_ranges=self.thin)

    @model_validator(mode="after")
    def _check_ranges(self) -> Self:
        for min_age, max_age in (self.ages, *self.thin):
            if min_age > max_age:
                raise ValueError(
                    f"a range in ages or thin must ascend, got {min_age:g} to {max_age:g}"
                )
        return self


class _ComponentSchema(BaseModel):
    """One candidate of the model average. Its weight is its share of all the draws."""

    model_config = STRICT_CONFIG

    curve: Name
    family: Name
    warp: Name
    margin: Annotated[Number, Field(ge=0)]
    centre: Number
    spread: Annotated[Number, Field(ge=MIN_DIVISOR)]
    scale: ScaleSchema
    terms: Annotated[list[TermSchema], Field(max_length=300)]

    @classmethod
    def from_model(cls, model: NormModel) -> Self:
        return cls(
            curve=model.curve.name,
            family=model.family.name,
            warp=model.transform.name,
            margin=model.transform.margin,
            centre=model.centre,
            spread=model.spread,
            scale=ScaleSchema.from_scale(model.scale),
            terms=[to_term_schema(term) for term in model.terms],
        )

    def to_model(self, groups: tuple[NormGroup, ...], age_unit: str) -> NormModel:
        scale = self.scale.to_scale()
        return NormModel(
            curve=get_curve(self.curve),
            family=SCORE_FAMILIES[self.family]().adapt_to_scale(scale),
            terms=tuple(term.to_term() for term in self.terms),
            groups=groups,
            scale=scale,
            transform=RawTransform()
            if self.warp == RawTransform.name
            else SCORE_TRANSFORMS[self.warp](margin=self.margin, maximum=scale.maximum),
            centre=self.centre,
            spread=self.spread,
            age_unit=age_unit,
        )

    @property
    def smooth_terms(self) -> list[SmoothSchema]:
        return [term for term in self.terms if isinstance(term, SmoothSchema)]

    @field_validator("curve")
    @classmethod
    def _check_curve(cls, name: str) -> str:
        return get_curve(name).name

    @field_validator("family")
    @classmethod
    def _check_family(cls, name: str) -> str:
        if name not in SCORE_FAMILIES:
            raise ValueError(f"the family '{name}' is unknown to this version of faceperc")
        return name

    @model_validator(mode="after")
    def _check_transform(self) -> Self:
        if self.warp not in SCORE_FAMILIES[self.family].transform_names:
            raise ValueError(f"family '{self.family}' cannot have warp '{self.warp}'")
        if not SCORE_TRANSFORMS[self.warp].is_suitable(self.scale.to_scale()):
            raise ValueError(
                f"warp '{self.warp}' is undefined for scores with lowest={self.scale.lowest} and "
                f"highest={self.scale.highest}"
            )
        if self.warp != RawTransform.name and self.margin < MIN_DIVISOR:
            raise ValueError(f"warp '{self.warp}' needs a positive margin, got {self.margin:g}")
        return self

    @model_validator(mode="after")
    def _check_terms(self) -> Self:
        expected_indices = set(range(SCORE_FAMILIES[self.family]().parameter_count))
        shared_indices = {term.parameter for term in self.smooth_terms if not term.by_sex}
        if not shared_indices == expected_indices == {term.parameter for term in self.terms}:
            raise ValueError(
                f"family '{self.family}' needs a term without by_sex for each of parameters "
                f"{sorted(expected_indices)}, and no term for any other"
            )
        draw_counts = {len(draws) for term in self.terms for draws in term.values}
        if len(draw_counts) != 1 or 0 in draw_counts:
            raise ValueError(
                f"every knot must have the same positive number of draws, got {sorted(draw_counts)}"
            )
        return self

    @model_validator(mode="after")
    def _check_counts(self) -> Self:
        if not SCORE_FAMILIES[self.family].is_discrete:
            return self
        scale = self.scale.to_scale()
        trial_count = scale.maximum / self.spread
        expected_values = (0, 0, self.spread, scale.maximum)
        if (self.centre, scale.floor, scale.step, scale.ceiling) != expected_values:
            raise ValueError(
                f"family '{self.family}' needs centre = floor = 0, step = spread and "
                "ceiling = highest"
            )
        if not 1 <= trial_count < MAX_TRIALS + 0.5:
            raise ValueError(
                f"highest / step must be from 1 to {MAX_TRIALS} for family '{self.family}', got "
                f"{trial_count:g}"
            )
        for term in self.terms:
            term.check_link_values()
        return self


class _NormedItemsSchema(BaseModel):
    """The items of norms of θ, and any correction of their ranks."""

    model_config = ConfigDict(extra="forbid")

    item_model: ItemSchema
    correction: _ComponentSchema | None = None

    @classmethod
    def from_normed_items(cls, normed: NormedItems) -> Self:
        correction = _ComponentSchema.from_model(normed.correction) if normed.correction else None
        return cls(item_model=ItemSchema.from_model(normed.items), correction=correction)

    def to_normed_items(self, norms: NormModel) -> NormedItems:
        groups = (NormGroup(POOLED_LABEL, norms.age_range),)
        correction = self.correction.to_model(groups, norms.age_unit) if self.correction else None
        return NormedItems(self.item_model.to_model(), correction)


class NormSchema(BaseModel):
    """Saved norms. The first of `components` is the selected candidate."""

    model_config = STRICT_CONFIG

    age_unit: AgeUnit
    groups: Annotated[list[_GroupSchema], Field(min_length=1, max_length=2)]
    adjustments: Annotated[list[AdjustmentSchema], Field(max_length=10)] = []
    sites: SitesSchema | None = None
    retest: Annotated[list[RetestSchema], Field(max_length=100)] = []
    components: Annotated[list[_ComponentSchema], Field(min_length=1, max_length=100)]
    normed_items: _NormedItemsSchema | None = None

    @classmethod
    def from_model(cls, model: Model[NormModel]) -> Self:
        """Convert `model`. Raise an InputError if it has a part that the format cannot hold."""
        norms, normed = model.parameters, model.normed_items
        return cls(
            age_unit=cast(AgeUnit, norms.age_unit),
            groups=[_GroupSchema.from_group(group) for group in norms.groups],
            adjustments=[to_adjustment_schema(adjustment) for adjustment in model.adjustments],
            sites=SitesSchema.from_sites(model.sites) if model.sites else None,
            retest=[RetestSchema.from_retest(entry) for entry in model.retest],
            components=[_ComponentSchema.from_model(part) for part in (norms, *norms.alternatives)],
            normed_items=_NormedItemsSchema.from_normed_items(normed) if normed else None,
        )

    def to_model(self, metadata: ModelMetadata) -> Model[NormModel]:
        """Build the model that scores people."""
        groups = tuple(group.to_group() for group in self.groups)
        selected, *alternatives = (part.to_model(groups, self.age_unit) for part in self.components)
        return Model(
            metadata=metadata,
            parameters=replace(selected, alternatives=tuple(alternatives)),
            adjustments=tuple(adjustment.to_adjustment() for adjustment in self.adjustments),
            sites=self.sites.to_sites() if self.sites else None,
            retest=tuple(entry.to_retest() for entry in self.retest),
            normed_items=self.normed_items.to_normed_items(selected) if self.normed_items else None,
        )

    @model_validator(mode="after")
    def _check_normed_items(self) -> Self:
        kinds = [(part.family, part.warp, part.scale.lower_is_better) for part in self.components]
        if self.normed_items and kinds != [(Normal.name, RawTransform.name, False)]:
            raise ValueError("normed_items needs one normal component, on which higher is better")
        return self

    @model_validator(mode="after")
    def _check_components(self) -> Self:
        """Require one direction, and in each component a term for each adjustment and the sites."""
        if len({component.scale.lower_is_better for component in self.components}) > 1:
            raise ValueError("every component must have the same lower_is_better")
        names = sorted(name for adjustment in self.adjustments for name in adjustment.predictors)
        if len({*names, AGE, FEMALE, SITE}) < len(names) + 3:
            raise ValueError(f"predictors must be distinct and not reserved, got {names}")
        site_counts = [len(self.sites.labels) + 1] if self.sites else []
        for terms in (component.terms for component in self.components):
            if sorted(term.predictor for term in terms if isinstance(term, LinearSchema)) != names:
                raise ValueError(f"a component needs one linear term for each of {names}")
            if [len(term.values) for term in terms if isinstance(term, SiteSchema)] != site_counts:
                raise ValueError("a site term needs values for a new site and for each of sites")
        return self

    @model_validator(mode="after")
    def _check_groups(self) -> Self:
        terms = [term for component in self.components for term in component.smooth_terms]
        labels = [group.label for group in self.groups]
        if len(set(labels)) < len(labels):
            raise ValueError(f"groups must have different labels, got {labels}")
        if len(labels) == 1 and any(term.by_sex for term in terms):
            raise ValueError("a term with by_sex needs 2 groups, got 1")
        ages = [age for group in self.groups for age in group.ages]
        if min(ages) == max(ages):
            raise ValueError(f"ages must cover more than one age, got only {ages[0]:g}")
        for term in terms:
            min_age, limit = min(term.knots[0], *ages), get_curve(term.shape).min_age
            if min_age < limit:
                raise ValueError(
                    f"shape '{term.shape}' needs ages and knots of at least {limit:g}, got "
                    f"{min_age:g}"
                )
        return self
