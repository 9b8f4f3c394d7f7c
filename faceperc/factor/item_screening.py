"""The selection of the items whose polychorics a factor analysis can use."""

import numpy as np

from faceperc.base.arrays import Mask, Responses
from faceperc.base.errors import InputError
from faceperc.base.message import Option
from faceperc.factor.item_pairs import to_symmetric_matrix
from faceperc.factor.polychoric import Polychorics, compute_polychorics

# One factor fits any three items exactly.
MIN_ITEM_COUNT = 4
# Pairs on the boundary, such as 2 × 2 tables with an empty cell, have inflated correlations, which
# appear as a factor. While a larger proportion of pairs is on it, the rarest items are dropped.
MAX_BOUNDARY_PROPORTION = 0.01
# An item is rare if fewer people than this gave any response but its most frequent one.
MIN_MINORITY_COUNT = 10
# Under either limit the data are separate forms of a test, with too little overlap to factor.
MIN_ESTIMABLE_PROPORTION = 0.5
MIN_ESTIMABLE_PAIRS_PER_ITEM = 2


def screen_items(responses: Responses, *, keep_rare: bool) -> tuple[Mask, Polychorics]:
    """Return a mask of the retained columns of `responses`, and their polychorics.

    Constant items are always dropped, and rare items unless `keep_rare`.
    """
    counts = np.array(
        [
            np.count_nonzero(responses == code, axis=0)
            for code in range(responses.max(initial=1) + 1)
        ]
    )
    minority_counts = counts.sum(axis=0) - counts.max(axis=0)
    for min_count in range(1, MIN_MINORITY_COUNT + 1):
        is_retained = minority_counts >= min_count
        _require_item_count(int(is_retained.sum()))
        polychorics = compute_polychorics(
            responses if is_retained.all() else responses[:, is_retained]
        )
        if (
            keep_rare
            or polychorics.is_on_boundary.mean() <= MAX_BOUNDARY_PROPORTION
            or minority_counts[is_retained].min() >= MIN_MINORITY_COUNT
        ):
            break
    _require_estimable_pairs(polychorics.is_estimable)
    return is_retained, polychorics


def _require_item_count(item_count: int) -> None:
    if item_count < MIN_ITEM_COUNT:
        raise InputError(
            f"Factor analysis needs {MIN_ITEM_COUNT} items on which enough people's answers "
            f"differ, and there {'is' if item_count == 1 else 'are'} {item_count}. "
            "Use more items or more people.",
            code="insufficient-data",
        )


def _require_estimable_pairs(is_estimable: Mask) -> None:
    pairs_per_item = to_symmetric_matrix(is_estimable.astype(float)).sum(axis=1)
    if (
        pairs_per_item.min() < MIN_ESTIMABLE_PAIRS_PER_ITEM
        or is_estimable.mean() < MIN_ESTIMABLE_PROPORTION
    ):
        raise InputError(
            "Too many pairs of items were never answered by the same people, so their "
            "correlations are unknown.",
            advice=t"Analyse one form of the test at a time, with {Option('items')} or "
            t"{Option('where')}.",
            code="insufficient-data",
        )
