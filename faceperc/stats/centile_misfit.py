"""The decision whether the observed percentages under a set of centiles contradict them."""

import numpy as np

from faceperc.base.arrays import Floats, Ints

# A gap must be significant over all the cells at once, and large enough to matter.
MIN_MISFIT_Z = 3.5
MIN_MISFIT_POINTS = 1.5


def find_worst_misfit(gaps: Floats, standard_errors: Floats, person_counts: Ints) -> int | None:
    """Find the index of the cell with the strongest misfit, or None if every cell fits.

    Parameters
    ----------
    gaps
        (cells,): the observed percentage under a centile, minus that centile.
    standard_errors
        (cells,): the binomial SE of each gap.
    person_counts
        (cells,): the number of people behind each percentage.
    """
    # A difference of one person is never evidence, however small the binomial SE.
    z = (np.abs(gaps) - 100 / person_counts) / standard_errors
    is_misfit = (z > MIN_MISFIT_Z) & (np.abs(gaps) > MIN_MISFIT_POINTS)
    return int(np.where(is_misfit, z, -np.inf).argmax()) if is_misfit.any() else None
