"""Evidence that an item is wrongly keyed or reversed."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from faceperc.base.arrays import BLANK, Floats, Ints, Mask, Responses
from faceperc.irt.diagnostics.classical import ClassicalStatistics, compute_rest_correlations
from faceperc.stats.significance import SIGNIFICANCE_LEVEL

# A correlation among fewer responses is no evidence against a key.
MIN_RESPONSE_COUNT = 20
# A statistic under this many standard errors from 0 is negative beyond sampling error.
REVERSAL_Z = -2.0


@dataclass(frozen=True, eq=False)
class OptionStatistics:
    """The distractor analysis of multiple-choice items. Each array is (options, items).

    Attributes
    ----------
    proportions : ndarray
        The proportion of the item's responses that chose the option.
    rest_correlations : ndarray
        The correlation of choosing the option with the score on the other items.
    is_keyed : ndarray of bool
    is_suspect : ndarray of bool
        Whether the option is a distractor with the item's highest correlation, and that is
        significant after a Bonferroni correction for every chosen option of the test.
    """

    proportions: Floats
    rest_correlations: Floats
    is_keyed: Mask
    is_suspect: Mask


def compute_option_statistics(
    responses: Responses, chosen_options: Responses, key: NDArray[np.integer], option_count: int
) -> OptionStatistics:
    """Analyze `chosen_options`, (people, items), which `key`, (items,), scored as `responses`.

    Options are the codes 0 to `option_count` − 1.
    """
    options = list(range(option_count))
    counts: Ints = np.stack([(chosen_options == option).sum(axis=0) for option in options])
    response_counts = np.maximum((chosen_options != BLANK).sum(axis=0), 1)
    rest_correlations = compute_rest_correlations(responses, chosen_options, options)
    is_keyed = np.array(options)[:, np.newaxis] == key
    correlations = np.nan_to_num(rest_correlations)
    critical_z = -ndtri(SIGNIFICANCE_LEVEL / max(int((counts > 0).sum()), 1))
    is_suspect = (
        ~is_keyed
        & (correlations * np.sqrt(response_counts) > critical_z)
        & (correlations == correlations.max(axis=0))
        & (response_counts >= MIN_RESPONSE_COUNT)
    )
    return OptionStatistics(counts / response_counts, rest_correlations, is_keyed, is_suspect)


def find_reversed_items(classical: ClassicalStatistics, slopes: Floats, slope_se: Floats) -> Mask:
    """Return which items have a significantly negative item–rest correlation or slope.

    `slopes` and `slope_se` are (items,). They are needed because with half the items reversed, the
    correlations in `classical` cancel.
    """
    correlation_z = classical.item_rest_correlations * np.sqrt(classical.response_counts)
    return np.asarray((correlation_z < REVERSAL_Z) | (slopes < REVERSAL_Z * slope_se))
