"""The columns `ratings` and `reversed` of a parameter table, which `calibrate` writes."""

from dataclasses import replace

import pandas as pd

from faceperc.base.errors import InputError
from faceperc.data.rating_limits import MIN_END_COUNT, infer_limits
from faceperc.io.accuracy_codes import ACCURACY_CODES
from faceperc.io.cells import Cells, normalize_label, parse_number
from faceperc.irt.model import ItemModel
from faceperc.irt.rating_scale import ItemScale, RatingScale


def attach_listed_ratings(
    model: ItemModel, ratings: pd.Series[str], reversals: pd.Series[str]
) -> ItemModel:
    """Return `model` with the scale that the columns `ratings` and `reversals` give.

    `ratings` lists each item's categories from the fewest points, as "5 | 4 | 2 | 1".
    """
    listed, is_reversed = {}, {}
    rows = zip(model.names, Cells(ratings).row_texts, Cells(reversals).row_texts, strict=True)
    for name, text, reversal in rows:
        is_reversed[name] = bool(ACCURACY_CODES.get(normalize_label(reversal)))
        listed[name] = [part.strip() for part in text.split("|")][:: -1 if is_reversed[name] else 1]
    numbers = {
        name: [int(parse_number(text)) for text in texts]
        for name, texts in listed.items()
        if all(parse_number(text).is_integer() for text in texts)
    }
    # The table has no counts, so each listed rating is taken as a common one.
    limits = infer_limits(
        {name: dict.fromkeys(numbers[name], 2 * MIN_END_COUNT) for name in numbers}
    )
    scales, category_points = [], []
    for name, category_count in zip(model.names, model.category_counts, strict=True):
        if name in numbers:
            scale, values = ItemScale(name, *limits[name]), numbers[name]
        else:
            labels = max(
                (texts for texts in listed.values() if {*listed[name]} <= {*texts}), key=len
            )
            scale = ItemScale(name, 1, len(labels), tuple(labels))
            values = [1 + labels.index(text) for text in listed[name]]
        is_valid = scale.minimum <= values[0] and values[-1] <= scale.maximum
        if not is_valid or values != sorted(set(values)) or len(values) != category_count:
            raise InputError(
                f"In the parameter table, column '{ratings.name}' must list the {category_count} "
                f"ratings of {name} in order, got '{' | '.join(listed[name])[:100]}'.",
                code="invalid-table",
            )
        scales.append(replace(scale, is_reversed=is_reversed[name]))
        category_points.append(tuple(sorted(map(scales[-1].to_points, values))))
    return replace(
        model, rating_scale=RatingScale(tuple(scales)), category_points=tuple(category_points)
    )
