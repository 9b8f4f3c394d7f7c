"""The conditions under which the estimates of a DIF analysis need a caveat."""

import numpy as np

from faceperc.base.arrays import Mask
from faceperc.dif.effects import EffectSizes
from faceperc.dif.findings import DifEstimates
from faceperc.irt.estimation.parameters import MAX_SD_RATIO
from faceperc.irt.families.interface import SLOPE

# Groups whose means are more SDs apart have few people of equal ability.
MAX_MEAN_DIFFERENCE = 1.5
# After a Bonferroni correction for the items, one test with a smaller p is evidence on its own.
DECISIVE_P_VALUE = 0.001
# If the mean gap is a smaller fraction of the root-mean-square gap, the two curves cross.
MIN_UNIFORM_GAP_RATIO = 0.5


def find_unbounded_slopes(estimates: DifEstimates) -> Mask:
    """Return which items of `estimates` have a slope at its bound in either group."""
    slopes = np.abs(estimates.items[..., SLOPE])
    return np.asarray(slopes.max(axis=0) >= estimates.family.parameters[SLOPE].upper_bound)


def find_likelihood_ratio_outliers(estimates: DifEstimates) -> Mask:
    """Return which items of `estimates` are not flagged despite a decisive likelihood ratio."""
    if (test := estimates.tests.get("lrt")) is None:
        return np.zeros_like(estimates.flagged)
    return ~estimates.flagged & (test.p < DECISIVE_P_VALUE / len(test.p))


def has_poor_overlap(estimates: DifEstimates) -> bool:
    """Return whether the groups in `estimates` differ greatly in the mean or the SD of θ."""
    (reference_mean, focal_mean), (_, focal_sd) = estimates.means, estimates.sds
    return bool(
        abs(focal_mean - reference_mean) > MAX_MEAN_DIFFERENCE
        or abs(np.log(focal_sd)) > np.log(MAX_SD_RATIO) / 2
    )


def find_crossing_curves(effects: EffectSizes) -> Mask:
    """Return which items of `effects` favor one group at low θ and the other at high θ."""
    return np.abs(effects.difference) < MIN_UNIFORM_GAP_RATIO * np.sqrt(effects.ncdif)
