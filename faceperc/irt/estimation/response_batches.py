"""The responses of a fit, encoded once in batches that the E-step multiplies directly."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from faceperc.base.arrays import BLANK, Floats, Ints, Mask, Responses
from faceperc.irt.estimation.anchors import Anchors
from faceperc.irt.families.interface import ItemFamily
from faceperc.irt.posterior import encode_responses

# A group is split into this many batches, as a narrow range of ability needs few nodes. But a batch
# is large enough to repay its overhead, and small enough to stay in the processor's cache.
BATCHES_PER_GROUP, MIN_BATCH_SIZE, MAX_BATCH_SIZE = 16, 1000, 4096
# Scores are rounded to this many levels, as numpy sorts 16-bit keys by radix.
SORT_LEVELS = 1000


@dataclass(frozen=True, eq=False)
class ResponseBatch:
    """Some people of one group, with similar scores.

    Attributes
    ----------
    group : int
    indicators : ndarray, (people, columns)
        The responses, as `encode_responses` gives them.
    category_column_count : int
        The number of columns of `indicators` before those of the blanks: items × (K − 1).
    design : ndarray, (people, coefficients)
    spread_design, person_weights : ndarray or None
        The people's rows of those of `ResponseBatches`.
    """

    group: int
    indicators: Mask
    category_column_count: int
    design: Floats
    spread_design: Floats | None = None
    person_weights: Floats | None = None

    @property
    def has_blanks(self) -> bool:
        """Whether any response is blank."""
        return bool(self.indicators.shape[1] > self.category_column_count)

    @property
    def blanks(self) -> Mask:
        """(people, items): which responses are blank. It has no columns unless `has_blanks`."""
        return self.indicators[:, self.category_column_count :]


@dataclass(frozen=True, eq=False)
class ResponseBatches:
    """All the people of a fit. Iterating over it gives each batch.

    Attributes
    ----------
    batches : tuple of ResponseBatch
    category_counts : ndarray, (items,)
        Each item's number of categories.
    group_sizes : ndarray, (groups,)
    design : ndarray, (people, coefficients)
        An indicator of each group that has a free mean, then the covariates.
    gram : ndarray, (groups, coefficients, coefficients)
        Each group's cross-products of `design`.
    spread_design : ndarray, (people, coefficients), or None
        Predicts the log SD of θ, from the same coefficients. Each has a column of 0 here or in
        `design`.
    person_weights : ndarray, (people,), or None
        The power of each person's likelihood.
    """

    batches: tuple[ResponseBatch, ...]
    category_counts: Ints
    group_sizes: Ints
    design: Floats
    gram: Floats
    spread_design: Floats | None = None
    person_weights: Floats | None = None

    @classmethod
    def from_responses(
        cls,
        responses: Responses,
        family: ItemFamily,
        groups: Ints | None = None,
        covariates: Floats | None = None,
        anchors: Anchors | None = None,
        *,
        spread_design: Floats | None = None,
        person_weights: Floats | None = None,
    ) -> Self:
        """Validate and encode `responses`, (people, items), for `family`.

        `groups`, (people,), are codes from 0, the reference. `covariates` is (people, columns).
        With `anchors` the reference has a free mean too, and they keep all their categories.
        """
        family.validate_responses(responses)
        codes = np.zeros(len(responses), np.int64) if groups is None else groups
        group_sizes = np.bincount(codes)
        free_groups = np.arange(0 if anchors else 1, group_sizes.size)
        design = (codes[:, np.newaxis] == free_groups).astype(float)
        if covariates is not None:
            design = np.hstack([design, covariates])
        # Where the mean of θ ranges widely, its trend locates a person better than the score does.
        order = (
            _sort_by_score(responses, family.category_count)
            if spread_design is None
            else np.argsort(design[:, 0], kind="stable")
        )
        batches = tuple(
            ResponseBatch(
                group,
                encode_responses(responses[rows], family.category_count),
                responses.shape[1] * (family.category_count - 1),
                design[rows],
                None if spread_design is None else spread_design[rows],
                None if person_weights is None else person_weights[rows],
            )
            for group, rows in _split_rows(order, codes)
        )
        gram = np.zeros((group_sizes.size, design.shape[1], design.shape[1]))
        for batch in batches:
            gram[batch.group] += batch.design.T @ batch.design
        category_counts = np.full(responses.shape[1], family.category_count)
        if family.is_ordinal:
            category_counts = np.maximum(responses.max(axis=0).astype(np.int64) + 1, 2)
            if anchors:
                category_counts[anchors.indices] = anchors.model.category_counts
        return cls(
            batches, category_counts, group_sizes, design, gram, spread_design, person_weights
        )

    @property
    def item_count(self) -> int:
        """The number of items."""
        return len(self.category_counts)

    def __iter__(self) -> Iterator[ResponseBatch]:
        return iter(self.batches)

    def __len__(self) -> int:
        return len(self.batches)


def _sort_by_score(responses: Responses, category_count: int) -> Ints:
    item_count, max_score = responses.shape[1], category_count - 1
    blank_counts = np.count_nonzero(responses == BLANK, axis=1)
    totals = responses.sum(axis=1, dtype=np.int64) - BLANK * blank_counts
    proportions = totals / np.maximum(max_score * (item_count - blank_counts), 1)
    # Complete rows come first: a batch without blanks takes half the work.
    keys = SORT_LEVELS * proportions + (SORT_LEVELS + 1) * (blank_counts > 0)
    return np.argsort(keys.astype(np.int16), kind="stable")


def _split_rows(order: Ints, codes: Ints) -> Iterator[tuple[int, Ints]]:
    """Yield the group and the rows of each batch, which are consecutive in `order`."""
    for group in range(codes.max() + 1):
        members = order[codes[order] == group]
        batch_size = np.clip(members.size // BATCHES_PER_GROUP + 1, MIN_BATCH_SIZE, MAX_BATCH_SIZE)
        for rows in np.array_split(members, -(-members.size // batch_size)):
            yield group, rows
