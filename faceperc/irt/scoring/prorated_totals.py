"""Totals that allow for blank responses."""

from dataclasses import dataclass

import numpy as np

from faceperc.base.arrays import BLANK, Floats, Responses

# A total prorated from a smaller proportion of the items is mostly extrapolation.
MIN_ANSWERED_PROPORTION = 0.5


@dataclass(frozen=True, eq=False)
class ProratedTotals:
    """Each person's mean score, times the number of items.

    Attributes
    ----------
    totals : ndarray, (people,)
        NaN for a person who answered under `MIN_ANSWERED_PROPORTION` of the items.
    item_count : int
        The number of items that anyone answered.
    prorated_count : int
        The number of people who have both a blank and a total.
    has_blanks : bool
        Whether anyone left one of those items blank.
    """

    totals: Floats
    item_count: int
    prorated_count: int
    has_blanks: bool


def prorate_totals(responses: Responses) -> ProratedTotals:
    """Compute the prorated totals of `responses`, (people, items)."""
    is_answered = responses != BLANK
    item_count = int(is_answered.any(axis=0).sum())
    answer_counts = np.count_nonzero(is_answered, axis=1)
    sums = responses.sum(axis=1, dtype=np.int64) - BLANK * (responses.shape[1] - answer_counts)
    has_total = answer_counts >= max(MIN_ANSWERED_PROPORTION * item_count, 1)
    has_blank = answer_counts < item_count
    totals = np.where(has_total, sums * item_count / np.maximum(answer_counts, 1), np.nan)
    prorated_count = int((has_total & has_blank).sum())
    return ProratedTotals(totals, item_count, prorated_count, bool(has_blank.any()))
