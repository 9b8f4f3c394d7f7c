"""The decision whether a test has DIF at all, given the tests of its items."""

import numpy as np

from faceperc.dif.findings import DifEstimates
from faceperc.dif.significance import flag_by_majority
from faceperc.stats.flag_count import is_flag_count_significant


def count_tested_items(estimates: DifEstimates) -> int:
    """Return the number of items in `estimates` with at least one defined test."""
    return int(np.isfinite(estimates.p).any(axis=0).sum())


def has_dif(estimates: DifEstimates) -> bool:
    """Return whether the flags in `estimates` are more than chance explains.

    Either the number of flags is significant by a binomial test, or an item is still flagged after
    the Benjamini–Hochberg adjustment.
    """
    flag_count = int(estimates.flagged.sum())
    # The adjustment only raises p values, so it cannot flag an item that was not flagged.
    if not flag_count:
        return False
    if is_flag_count_significant(flag_count, count_tested_items(estimates)):
        return True
    return bool(flag_by_majority(list(estimates.tests.values()), fdr=True).any())
