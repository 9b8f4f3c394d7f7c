"""The order of the item pairs, which every (pairs, ...) array of this package follows."""

import numpy as np

from faceperc.base.arrays import Floats, Ints


def list_item_pairs(item_count: int) -> tuple[Ints, Ints]:
    """List the first and the second index of each pair of items: (0, 1), (0, 2) and so on."""
    first_items, second_items = np.triu_indices(item_count, 1)
    return first_items, second_items


def to_symmetric_matrix(pair_values: Floats) -> Floats:
    """Convert `pair_values`, (pairs,), to an (items, items) matrix with a zero diagonal."""
    item_count = int(np.ceil(np.sqrt(2 * len(pair_values))))
    upper_triangle = np.zeros((item_count, item_count))
    upper_triangle[list_item_pairs(item_count)] = pair_values
    return upper_triangle + upper_triangle.T
