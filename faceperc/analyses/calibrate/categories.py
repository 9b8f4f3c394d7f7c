"""The categories of rated items, in the units of their rating scale.

A category's `rating` is as the form shows it. Its `score` is what it adds to a total: the rating's
number, after any reversal.
"""

import numpy as np
import pandas as pd

from faceperc.analyses.items.usable_items import UsableItems
from faceperc.base.arrays import Ints
from faceperc.irt.model import ItemModel


def describe_categories(model: ItemModel, item_indices: Ints, codes: Ints) -> pd.DataFrame:
    """Build the `item` of each of `item_indices` and, for ratings, the `rating` and `score`."""
    table = pd.DataFrame({"item": np.array(model.names)[item_indices]})
    if model.rating_scale is None:
        return table
    scales, item_points = model.rating_scale.select_items(model.names).items, model.item_points
    categories = [
        (scales[index], item_points[index][code])
        for index, code in zip(item_indices.tolist(), codes.tolist(), strict=True)
    ]
    return table.assign(
        rating=[scale.format_rating(points) for scale, points in categories],
        score=[scale.minimum + points for scale, points in categories],
    )


def format_separated_ratings(model: ItemModel) -> list[str]:
    """Format the ratings of each item of `model` with a bar for each threshold: "1 | 2 | 4"."""
    scales = model.rating_scale.select_items(model.names).items if model.rating_scale else ()
    return [
        " | ".join(map(scale.format_rating, points))
        for scale, points in zip(scales, model.item_points, strict=True)
    ]


def build_category_table(usable: UsableItems) -> pd.DataFrame:
    """Build a row for each rating on offer, chosen or not, of the `usable` rated items.

    `threshold` names the parameter that separates a rating from the next lower one that was chosen.
    """
    rows = []
    scales = usable.rating_scale.items if usable.rating_scale else ()
    for scale, chosen, codes in zip(scales, usable.category_points, usable.values.T, strict=True):
        counts = {points: int(np.sum(codes == code)) for code, points in enumerate(chosen)}
        thresholds = {points: f"b{code}" for code, points in enumerate(chosen) if code}
        rows += [
            {
                "item": scale.name,
                "rating": scale.format_rating(points),
                "score": scale.minimum + points,
                "n": counts.get(points, 0),
                "share": counts.get(points, 0) / sum(counts.values()),
                "threshold": thresholds.get(points, ""),
            }
            for points in range(scale.max_points + 1)
        ]
    return pd.DataFrame(rows)
