"""The likelihood-ratio test of DIF (Thissen, Steinberg and Wainer, 1988).

G² is twice the gain in log-likelihood from freeing an item, on one df for each parameter freed.
With priors the gain is in the penalised log-likelihood, whose penalty is the same in both models.
"""

import numpy as np

from faceperc.base.arrays import Floats, Mask
from faceperc.dif.significance import ItemTest, build_chi_square_test


def compute_likelihood_ratio_tests(gains: Floats, is_tested: Mask) -> ItemTest:
    """Test `gains`, (items,), from freeing the parameters in `is_tested`, (items, parameters).

    A gain is negative only by the tolerance of the fits, and counts as 0.
    """
    return build_chi_square_test(2 * np.maximum(gains, 0), is_tested.sum(axis=-1))
