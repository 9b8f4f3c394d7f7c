"""A rating scale in a model file, validated on loading."""

from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from faceperc.irt.model import MAX_ITEMS
from faceperc.irt.rating_scale import MAX_CATEGORIES, ItemScale, RatingScale

# Ratings are read as floats, and summed in 64 bits.
_MAX_RATING = 10**6

type _Rating = Annotated[int, Field(ge=-_MAX_RATING, le=_MAX_RATING)]
type _Text = Annotated[str, Field(min_length=1)]


class _ItemScaleEntry(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    name: _Text
    minimum: _Rating
    maximum: _Rating
    labels: list[_Text] = []
    reversed: bool = False

    @model_validator(mode="after")
    def _validate_ratings(self) -> Self:
        category_count = self.maximum - self.minimum + 1
        if not 2 <= category_count <= MAX_CATEGORIES:
            raise ValueError(
                f"the item {self.name} must have 2 to {MAX_CATEGORIES} ratings, got "
                f"{self.minimum} to {self.maximum}"
            )
        if self.labels and not len(self.labels) == len(set(self.labels)) == category_count:
            raise ValueError(f"the item {self.name} must have {category_count} distinct labels")
        return self


class RatingSchema(BaseModel):
    """Each item's limits, labels and direction.

    The field names are those of the file, and must not change.
    """

    model_config = ConfigDict(extra="forbid")

    items: list[_ItemScaleEntry] = Field(min_length=1, max_length=MAX_ITEMS)

    @property
    def max_points(self) -> dict[str, int]:
        """The points of each item's top rating, by the item's name."""
        return {item.name: item.maximum - item.minimum for item in self.items}

    @model_validator(mode="after")
    def _validate_names(self) -> Self:
        if len(self.max_points) < len(self.items):
            raise ValueError("the rating scale must name each item once")
        return self

    @classmethod
    def from_scale(cls, scale: RatingScale) -> Self:
        """Return the file's form of `scale`."""
        return cls(
            items=[
                _ItemScaleEntry(
                    name=item.name,
                    minimum=item.minimum,
                    maximum=item.maximum,
                    labels=list(item.labels),
                    reversed=item.is_reversed,
                )
                for item in scale.items
            ]
        )

    def to_scale(self) -> RatingScale:
        """Return the scale."""
        return RatingScale(
            tuple(
                ItemScale(item.name, item.minimum, item.maximum, tuple(item.labels), item.reversed)
                for item in self.items
            )
        )
