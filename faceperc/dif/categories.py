"""The merging of rating categories that one of two groups lacks.

A threshold next to an empty category has no finite estimate in that group, so the χ² tests would
have the wrong degrees of freedom. Such a category joins a neighbour, in both groups.
"""

from dataclasses import dataclass

import numpy as np

from faceperc.base.arrays import BLANK, Floats, Ints, Mask, Responses

# Cochran's (1954) least expected count for a χ² test. A category under it is nearly empty.
MIN_EXPECTED_COUNT = 1.0
# Chance leaves a category with this expected count empty about once in 20,000 times.
IMPROBABLE_EXPECTED_COUNT = 10.0


@dataclass(frozen=True, eq=False)
class CategoryMap:
    """The categories in which two groups are compared. K is the most that an item had before.

    Attributes
    ----------
    counts : ndarray, (items, 2, K)
        The responses in each original category, from the reference and from the focal group.
    codes : ndarray, (items, K)
        The merged category of each original one.
    category_counts : ndarray, (items,)
        The number of merged categories.
    """

    counts: Ints
    codes: Ints
    category_counts: Ints

    @property
    def is_improbably_empty(self) -> Mask:
        """(items,): whether one group lacks a category that the other uses often."""
        is_frequent = _compute_expected_counts(self.counts) >= IMPROBABLE_EXPECTED_COUNT
        return np.asarray((is_frequent & (self.counts == 0)).any(axis=(1, 2)))

    def recode_responses(self, responses: Responses) -> Responses:
        """Convert `responses`, (people, items), to the merged categories."""
        if (np.diff(self.codes) == 1).all():
            return responses
        # The appended column is the one that `BLANK` indexes.
        codes = np.pad(self.codes, ((0, 0), (0, 1)), constant_values=BLANK).astype(np.int8)
        return codes[np.arange(len(codes)), responses]

    def average_points(self, points: Floats) -> Floats:
        """Return the mean of `points`, (items, K), over the responses in each merged category."""
        is_member = self.codes[..., np.newaxis] == np.arange(self.codes.shape[1])
        weights = is_member * self.counts.sum(axis=1)[..., np.newaxis]
        totals = weights.sum(axis=1)
        means = np.einsum("ik,ikm->im", points, weights) / np.maximum(totals, 1)
        return np.where(totals > 0, means, points)


def merge_sparse_categories(
    responses: Responses, is_focal: Mask, category_counts: Ints
) -> CategoryMap:
    """Merge each category that is empty, or nearly, among the people in or outside `is_focal`.

    Each item of `responses` has `category_counts` categories, and retains at least two.
    """
    codes = np.tile(np.arange(category_counts.max()), (len(category_counts), 1))
    counts = np.array(
        [
            [np.count_nonzero(group_responses == code, axis=0) for code in codes[0]]
            for group_responses in (responses[~is_focal], responses[is_focal])
        ]
    ).transpose(2, 0, 1)
    for item, category_count in enumerate(category_counts):
        starts = _find_category_starts(counts[item, :, :category_count])
        codes[item] -= np.cumsum(~np.isin(codes[item], starts) & (codes[item] < category_count))
    return CategoryMap(counts, codes, codes[np.arange(len(codes)), category_counts - 1] + 1)


def _find_category_starts(counts: Ints) -> Ints:
    """Return the first original category of each merged one, from one item's `counts`, (2, K).

    The rarest sparse category joins its rarer neighbour, until none is sparse.
    """
    # A group that never answered the item does not test it, and imposes no condition.
    counts = counts[counts.any(axis=1)]
    starts = np.arange(counts.shape[1])
    while starts.size > 2:
        merged_counts = np.add.reduceat(counts, starts, axis=1)
        is_sparse = (merged_counts == 0) | (
            _compute_expected_counts(merged_counts) < MIN_EXPECTED_COUNT
        )
        if not is_sparse.any():
            break
        totals = merged_counts.sum(axis=0, dtype=float)
        index = int(np.where(is_sparse.any(axis=0), totals, np.inf).argmin())
        lower_total, _, upper_total = np.pad(totals, 1, constant_values=np.inf)[index : index + 3]
        starts = np.delete(starts, index + (upper_total < lower_total))
    return starts


def _compute_expected_counts(counts: Ints) -> Floats:
    """Return the `counts`, (..., groups, K), that equal proportions in the groups would give."""
    group_totals, category_totals = (counts.sum(axis=axis, keepdims=True) for axis in (-1, -2))
    total = np.maximum(group_totals.sum(axis=-2, keepdims=True), 1)
    return np.asarray(group_totals * category_totals / total)
