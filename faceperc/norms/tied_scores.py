"""How many people a norm model expects at the floor or the ceiling of its score."""

import numpy as np

from faceperc.norms.model import NormModel
from faceperc.norms.prediction import predict_scores

# The curves are smooth, so this many ages locate their maximum.
_AGE_COUNT = 40


def compute_tied_percentage(model: NormModel, *, is_floor: bool) -> float:
    """Compute the highest percentage, at any age and sex, with the floor or else the ceiling score.

    It is 0 if that end of the scale is infinite.
    """
    scale, group_count = model.scale, len(model.groups)
    ages = np.linspace(*model.age_range, _AGE_COUNT).repeat(group_count)
    sex_codes = np.resize([model.get_sex_code(index) for index in range(group_count)], len(ages))
    raw_scores = np.full(len(ages), scale.floor if is_floor else scale.ceiling)
    percentiles = predict_scores(model, ages, sex_codes, raw_scores).percentile
    tail_percentages = percentiles if is_floor != scale.lower_is_better else 100 - percentiles
    # The mid-rank of a score at an end is half the percentage who have it.
    return float(2 * np.nanmax(np.append(tail_percentages, 0)))
