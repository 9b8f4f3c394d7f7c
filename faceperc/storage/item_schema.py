"""An item model in a model file, validated on loading. Its family is stored by name."""

from collections import Counter
from itertools import compress
from typing import Annotated, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, PositiveInt, model_validator

from faceperc.base.errors import InputError
from faceperc.irt.estimation.parameters import MAX_SD_RATIO
from faceperc.irt.families import ITEM_FAMILIES
from faceperc.irt.families.interface import ParameterRole
from faceperc.irt.model import MAX_DISCRIMINATION, MAX_ITEMS, ItemModel
from faceperc.irt.rating_scale import MAX_CATEGORIES
from faceperc.irt.testlets import MAX_VARIANCE, NO_TESTLET, Testlets
from faceperc.storage.rating_schema import RatingSchema

# An item with a slope near 0 has a very large b, but its product with any a must stay finite.
MAX_DIFFICULTY = 1e9
# A change of scale can take a testlet's variance past the bound of a fit.
MAX_SAVED_VARIANCE = MAX_VARIANCE * MAX_SD_RATIO**2

type _ItemName = Annotated[str, Field(min_length=1)]
type _Parameter = Annotated[float, Field(ge=-MAX_DIFFICULTY, le=MAX_DIFFICULTY)]


class _ItemEntry(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, strict=True)

    name: _ItemName
    a: float = Field(ge=-MAX_DISCRIMINATION, le=MAX_DISCRIMINATION)
    b: _Parameter | Annotated[list[_Parameter], Field(min_length=1, max_length=MAX_CATEGORIES - 1)]
    """For a rating, the list of the thresholds that the item has."""
    c: float = Field(ge=0, lt=1)
    shape: list[_Parameter] | None = None
    """Any further parameters of the family."""
    points: list[Annotated[int, Field(ge=0, lt=MAX_CATEGORIES)]] | None = None
    """The points of each category of a rating."""


class _TestletEntry(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, strict=True)

    name: _ItemName
    variance: float = Field(ge=0, le=MAX_SAVED_VARIANCE)
    items: list[_ItemName]


class ItemSchema(BaseModel):
    """Each item's a, b and c, and the names of the items that have none.

    The field names are those of the file, and must not change.
    """

    model_config = ConfigDict(extra="forbid")

    family: str
    items: list[_ItemEntry] = Field(min_length=1)
    always_right: list[_ItemName] = []
    always_wrong: list[_ItemName] = []
    order: list[_ItemName] = []
    rating_scale: RatingSchema | None = None
    testlets: Annotated[list[_TestletEntry], Field(min_length=1, max_length=MAX_ITEMS)] | None = (
        None
    )
    error_model: ItemSchema | None = None
    reports_own_se: bool | None = None
    sample_size: PositiveInt | None = None

    @model_validator(mode="after")
    def _validate_names(self) -> Self:
        names = [item.name for item in self.items] + self.always_right + self.always_wrong
        if len(names) > MAX_ITEMS:
            raise ValueError(f"there are {len(names):,} items, and the limit is {MAX_ITEMS}")
        name, count = Counter(names).most_common(1)[0]
        if count > 1:
            raise ValueError(f"the item {name} appears {count} times")
        if self.order and sorted(self.order) != sorted(names):
            raise ValueError("the order must name each item once")
        return self

    @model_validator(mode="after")
    def _validate_family(self) -> Self:
        if (family := ITEM_FAMILIES.get(self.family)) is None:
            raise ValueError(f"the family '{self.family}' is unknown to this version of faceperc")
        shape_count = int(family.select_role(ParameterRole.SHAPE).sum())
        for item in self.items:
            is_b_valid = isinstance(item.b, list) == family.is_ordinal
            is_c_valid = family.has_guessing or item.c == 0
            if not (is_b_valid and is_c_valid and len(item.shape or ()) == shape_count):
                raise ValueError(
                    f"the item {item.name} lacks the parameters of a {family.label} item"
                )
            if family.has_ordered_intercepts and np.any(item.a * np.diff(item.b) <= 0):
                raise ValueError(f"the thresholds of the item {item.name} are out of order")
        return self

    @model_validator(mode="after")
    def _validate_ratings(self) -> Self:
        has_points = [item.points is not None for item in self.items]
        is_ordinal = ITEM_FAMILIES[self.family].is_ordinal
        if (any(has_points) or self.rating_scale) and not is_ordinal:
            raise ValueError(f"the family '{self.family}' has no ratings")
        if any(has_points) != all(has_points):
            raise ValueError("either every item or none must have points")
        if is_ordinal and (self.always_right or self.always_wrong):
            raise ValueError("a rating cannot be always right or always wrong")
        max_points = self.rating_scale.max_points if self.rating_scale else None
        for item in self.items:
            category_count = np.size(item.b) + 1
            points = item.points or range(category_count)
            if len(points) != category_count or np.any(np.diff(points) <= 0):
                raise ValueError(f"the item {item.name} must have {category_count} rising points")
            if max_points is not None and points[-1] > max_points.get(item.name, 0):
                raise ValueError(f"the rating scale lacks ratings of the item {item.name}")
        return self

    @model_validator(mode="after")
    def _validate_testlets(self) -> Self:
        members = [name for testlet in self.testlets or () for name in testlet.items]
        if len(set(members) & {item.name for item in self.items}) < len(members):
            raise ValueError("the testlets must name items of the model, each at most once")
        if error_model := self.error_model:
            layouts = [
                (model.family, [(item.name, np.size(item.b)) for item in model.items])
                for model in (self, error_model)
            ]
            if layouts[0] != layouts[1] or error_model.error_model:
                raise ValueError("the error model must have the same family, items and categories")
        return self

    @classmethod
    def from_model(cls, model: ItemModel) -> Self:
        """Return the file's form of `model`, or raise InputError for an unregistered family."""
        family, registered = model.family, ITEM_FAMILIES.get(model.family.name)
        if not registered or registered.with_category_count(family.category_count) != family:
            raise InputError(
                f"A model file holds only registered item families, got '{model.family.name}'.",
                code="unsupported-model",
            )
        shapes, difficulties = model.shape_parameters, model.difficulty.tolist()
        if family.is_ordinal:
            difficulties = [row[np.isfinite(row)].tolist() for row in model.difficulty]
        return cls(
            family=model.family.name,
            items=[
                _ItemEntry(
                    name=name,
                    a=float(model.discrimination[index]),
                    b=difficulties[index],
                    c=float(model.guessing[index]),
                    shape=None if shapes is None else shapes[index].tolist(),
                    points=list(model.category_points[index]) if model.category_points else None,
                )
                for index, name in enumerate(model.names)
            ],
            always_right=list(model.always_correct),
            always_wrong=list(model.always_incorrect),
            order=list(model.order) if model.ordered_names != model.all_names else [],
            rating_scale=RatingSchema.from_scale(scale) if (scale := model.rating_scale) else None,
            testlets=_list_testlets(model.testlets, model.names) if model.testlets else None,
            error_model=cls.from_model(model.error_model) if model.error_model else None,
            reports_own_se=model.reports_own_se or None,
            sample_size=model.sample_size,
        )

    def to_model(self) -> ItemModel:
        """Return the model."""
        names = tuple(item.name for item in self.items)
        shapes = [item.shape for item in self.items]
        threshold_count = max(np.size(item.b) for item in self.items)
        family = ITEM_FAMILIES[self.family].with_category_count(threshold_count + 1)
        difficulty = np.full((len(self.items), threshold_count), np.nan)
        for row, item in zip(difficulty, self.items, strict=True):
            row[: np.size(item.b)] = item.b
        return ItemModel(
            names=names,
            discrimination=np.array([item.a for item in self.items]),
            difficulty=difficulty if family.is_ordinal else difficulty[:, 0],
            guessing=np.array([item.c for item in self.items]),
            always_correct=tuple(self.always_right),
            always_incorrect=tuple(self.always_wrong),
            order=tuple(self.order),
            family=family,
            shape_parameters=np.array(shapes) if shapes[0] else None,
            category_points=tuple(tuple(item.points) for item in self.items if item.points),
            rating_scale=self.rating_scale.to_scale() if self.rating_scale else None,
            testlets=_build_testlets(self.testlets, names) if self.testlets else None,
            error_model=self.error_model.to_model() if self.error_model else None,
            reports_own_se=bool(self.reports_own_se),
            sample_size=self.sample_size,
        )


def _list_testlets(testlets: Testlets, names: tuple[str, ...]) -> list[_TestletEntry]:
    return [
        _TestletEntry(name=name, variance=variance, items=list(compress(names, is_member)))
        for name, (is_member, variance) in zip(
            testlets.names, testlets.iterate_members(), strict=False
        )
    ]


def _build_testlets(entries: list[_TestletEntry], names: tuple[str, ...]) -> Testlets:
    codes = {name: code for code, entry in enumerate(entries) for name in entry.items}
    return Testlets(
        names=tuple(entry.name for entry in entries),
        codes=np.array([codes.get(name, NO_TESTLET) for name in names]),
        variances=np.array([entry.variance for entry in entries]),
    )
