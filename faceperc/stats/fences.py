"""Outliers by Tukey's fences."""

import numpy as np

from faceperc.base.arrays import Floats, Mask

# Tukey's outer fence, in interquartile ranges beyond a quartile: 4.7 SDs for normal values.
OUTER_FENCE = 3


def find_extreme_outliers(values: Floats) -> Mask:
    """Find the `values` beyond the outer fences. There are none if the quartiles are equal."""
    lower_quartile, upper_quartile = np.quantile(values, [0.25, 0.75])
    margin = OUTER_FENCE * (upper_quartile - lower_quartile)
    is_outside = (values < lower_quartile - margin) | (values > upper_quartile + margin)
    return np.asarray((margin > 0) & is_outside)
