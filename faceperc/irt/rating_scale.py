"""The response scale of each rated item: all that is needed to read another file in the same way.

A rating's *points* are the rating, after any reversal, less its item's minimum.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from faceperc.base.arrays import Ints

MAX_CATEGORIES = 21
"""A scale from 0 to 20, or from −10 to 10. A longer one is a continuous score."""


@dataclass(frozen=True)
class ItemScale:
    """The ratings that one item offers.

    Attributes
    ----------
    name : str
    minimum, maximum : int
        The lowest and the highest rating on offer, whether or not anyone chose it.
    labels : tuple of str
        The text of each rating from `minimum` to `maximum`, or empty if the ratings are numbers.
    is_reversed : bool
        Whether the highest rating has the fewest points.
    """

    name: str
    minimum: int
    maximum: int
    labels: tuple[str, ...] = ()
    is_reversed: bool = False

    @property
    def max_points(self) -> int:
        """The points of the top rating."""
        return self.maximum - self.minimum

    def to_points(self, rating: int) -> int:
        """Convert `rating`, as the form numbers it, to points."""
        return self.maximum - rating if self.is_reversed else rating - self.minimum

    def shift_ratings(self, shift: int) -> ItemScale:
        """Return this scale with `shift` added to every rating."""
        return replace(self, minimum=self.minimum + shift, maximum=self.maximum + shift)

    def format_rating(self, points: int) -> str:
        """Format the rating that has `points` as the form shows it: its label, or its number."""
        index = self.max_points - points if self.is_reversed else points
        return self.labels[index] if self.labels else str(self.minimum + index)


@dataclass(frozen=True)
class RatingScale:
    """The `ItemScale` of each item of a questionnaire. It may hold more items than a model uses."""

    items: tuple[ItemScale, ...]

    @cached_property
    def _items_by_name(self) -> dict[str, ItemScale]:
        return {item.name: item for item in self.items}

    @property
    def minimum(self) -> int:
        """The lowest rating of any item."""
        return min(item.minimum for item in self.items)

    @property
    def maximum(self) -> int:
        """The highest rating of any item."""
        return max(item.maximum for item in self.items)

    @property
    def reversed_items(self) -> tuple[str, ...]:
        """The names of the reversed items."""
        return tuple(item.name for item in self.items if item.is_reversed)

    def get_item(self, name: str) -> ItemScale:
        """Return the scale of the item `name`."""
        return self._items_by_name[name]

    def select_items(self, names: Iterable[str]) -> RatingScale:
        """Return the scale of `names` alone, in that order."""
        return RatingScale(tuple(map(self.get_item, names)))

    def get_max_points(self, names: Iterable[str]) -> Ints:
        """Return the points of the top rating of each of `names`."""
        return np.array([self.get_item(name).max_points for name in names], dtype=np.int64)

    def compute_min_total(self, names: Iterable[str]) -> int:
        """Return the sum of the lowest ratings of `names`: a total less its points."""
        return sum(self.get_item(name).minimum for name in names)
