"""The `subset` option, which selects part of an item test."""

import re

from faceperc.base.errors import InputError
from faceperc.base.message import Option
from faceperc.irt.model import ItemModel

MIN_SUBSET_SIZE = 2
_RANGE_PATTERN = re.compile(r"(?P<first>[0-9]{1,4})(?:[-–:](?P<last>[0-9]{1,4}))?")


def select_subset(model: ItemModel, subset: str | None) -> ItemModel:
    """Return the model of the items that `subset` lists by position, as in "1-48,55"."""
    if not subset:
        return model
    names, indices = model.ordered_names, set[int]()
    for range_text in str(subset).replace(" ", "").split(","):
        match = _RANGE_PATTERN.fullmatch(range_text)
        first, last = (
            (int(match["first"]), int(match["last"] or match["first"])) if match else (0, 0)
        )
        if not 1 <= first <= last <= len(names):
            raise InputError(
                t"{Option('subset')} must be trial numbers from 1 to {len(names)}, such as 1-48, "
                t"got '{subset}'.",
                code="invalid-option",
            )
        indices.update(range(first - 1, last))
    subset_model = model.select_items(names[index] for index in sorted(indices))
    if len(subset_model.names) < MIN_SUBSET_SIZE:
        raise InputError(
            t"{Option('subset')} must select at least {MIN_SUBSET_SIZE} trials, got "
            t"{len(subset_model.names)}. For the first 48, use {Option('subset', '1-48')}.",
            code="invalid-option",
        )
    return subset_model
