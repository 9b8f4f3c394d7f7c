"""Total scores from item responses, for analyses that compare people."""

from itertools import compress

import numpy as np

from faceperc.base.arrays import BLANK, Floats, Ints, Mask, Responses
from faceperc.base.formatting import format_person_count
from faceperc.base.message import Message, Option
from faceperc.base.result import Note
from faceperc.irt.rating_scale import RatingScale
from faceperc.irt.scoring.prorated_totals import prorate_totals

# An item whose response rates differ more between groups would bias a total towards one group.
MAX_RESPONSE_RATE_RANGE = 0.4
# A smaller group's response rates are too imprecise to exclude an item.
MIN_GROUP_SIZE = 5


def find_common_items(responses: Responses, groups: Ints) -> Mask:
    """Return which items of `responses`, (people, items), all groups answered at similar rates.

    `groups`, (people,), holds codes from 0, and −1 for a person with no group.
    """
    codes = np.flatnonzero(np.bincount(groups[groups >= 0]) >= MIN_GROUP_SIZE)
    if not codes.size:
        return np.ones(responses.shape[1], bool)
    response_rates = [np.mean(responses[groups == code] != BLANK, axis=0) for code in codes]
    return np.asarray(np.ptp(response_rates, axis=0) <= MAX_RESPONSE_RATE_RANGE)


def compute_prorated_totals(
    responses: Responses, rating_scale: RatingScale | None = None
) -> tuple[Floats, list[Note]]:
    """Return each person's total, and a note if `responses`, (people, items), has blanks.

    A total with blanks is prorated. It is NaN if under half of the items were answered. With
    `rating_scale`, which has an item for each column of points, it is the sum of the ratings.
    """
    prorated = prorate_totals(responses)
    totals, measure = prorated.totals, "the share right of the items answered"
    advice = Message(t"If a blank means wrong, use {Option('blank_wrong', True)}.")
    if rating_scale:
        totals = np.where(np.isnan(totals), np.nan, _prorate_ratings(responses, rating_scale))
        measure, advice = "the mean rating of the items answered", Message()
    if not prorated.has_blanks:
        return totals, []
    text = (
        f"For {format_person_count(prorated.prorated_count)} with blanks, the total is {measure}, "
        f"times {prorated.item_count}. There is none for anyone who answered under half."
    )
    return totals, [Note(text, code="prorated-totals", advice=advice)]


def _prorate_ratings(points: Responses, scale: RatingScale) -> Floats:
    """Return the total at each person's proportion of the points on offer, as items may differ."""
    is_answered = points != BLANK
    names = list(compress((item.name for item in scale.items), is_answered.any(axis=0)))
    offered_points = is_answered @ np.array([item.max_points for item in scale.items])
    sums = np.maximum(points, 0).sum(axis=1) * scale.get_max_points(names).sum()
    return np.asarray(sums / np.maximum(offered_points, 1) + scale.compute_min_total(names))
