"""A quick estimate of how ability grows with age, from responses to items that differ by age."""

from dataclasses import dataclass

import numpy as np

from faceperc.base.arrays import BLANK, Floats, Responses


@dataclass(frozen=True, eq=False)
class Growth:
    """One scoring step of a logistic regression on a trend, with an intercept for each item.

    Attributes
    ----------
    slope, slope_se : float
        In logits for each unit of the trend. The SE takes a person's responses as one cluster.
    item_locations : ndarray, (items,)
        The mean trend of the people who took each item.
    """

    slope: float
    slope_se: float
    item_locations: Floats


def estimate_growth(responses: Responses, trend: Floats) -> Growth:
    """Regress `responses`, (people, items), on `trend`, (people,), within each item."""
    is_answered = (responses != BLANK).astype(np.float32)
    scores = np.maximum(responses, 0).astype(np.float32)
    counts = np.maximum(is_answered.sum(axis=0, dtype=float), 1)
    locations, trend_squares = np.stack([trend, trend**2]) @ is_answered / counts
    means = scores.sum(axis=0, dtype=float) / counts
    variances = np.square(scores).sum(axis=0, dtype=float) / counts - means**2
    residuals = scores - means.astype(np.float32) * is_answered
    gradients = trend * residuals.sum(axis=1) - residuals @ locations
    # The 1 keeps the slope finite if no item was taken at two ages.
    information = counts @ (variances * (trend_squares - locations**2)) + 1
    se = np.sqrt(len(trend)) * gradients.std() / information
    return Growth(float(gradients.sum() / information), float(se), locations)
