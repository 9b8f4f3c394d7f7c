"""Cut-offs on an item model, where each has one θ and one total for everyone."""

import numpy as np

from faceperc.analyses.score.cutoffs import Cutoff, ResolvedCutoff
from faceperc.base.arrays import Floats


def locate_cutoff(cutoff: Cutoff, theta_by_total: Floats, min_total: int = 0) -> float:
    """Return the θ of `cutoff`.

    A raw cut-off is interpolated in `theta_by_total`, (totals,), which starts at `min_total`.
    """
    totals = min_total + np.arange(len(theta_by_total))
    cutoff.check_range(min_total, int(totals[-1]))
    if cutoff.is_in_sds:
        return cutoff.value
    return float(np.interp(cutoff.value, totals, theta_by_total))


def resolve_item_cutoff(
    cutoff: Cutoff,
    *,
    theta: Floats,
    totals: Floats,
    probability_below: Floats,
    theta_by_total: Floats,
    total_distribution: Floats,
    min_total: int = 0,
) -> ResolvedCutoff:
    """Compare each person with `cutoff`: by total if it is raw and they have one, or else by θ.

    Parameters
    ----------
    theta, totals, probability_below : (people,) arrays
        The estimate, the total, and the posterior probability that θ is below the cut-off.
    theta_by_total, total_distribution : (totals,) arrays
        The estimate of θ from each possible total, and that total's population proportion.
    min_total : int
        The lowest possible total, at which those two arrays start.
    """
    cutoff_theta = locate_cutoff(cutoff, theta_by_total, min_total)
    is_lower_tail = cutoff.is_lower_tail(default=cutoff_theta <= 0)
    sign = 1 if is_lower_tail else -1
    is_beyond = sign * theta <= sign * cutoff_theta
    totals_beyond = np.flatnonzero(sign * theta_by_total <= sign * cutoff_theta)
    if not cutoff.is_in_sds:
        cutoff_total = cutoff.value
        is_beyond = np.where(np.isnan(totals), is_beyond, sign * totals <= sign * cutoff_total)
    elif len(totals_beyond):
        cutoff_total = float(min_total + totals_beyond[-1 if is_lower_tail else 0])
    else:
        cutoff_total = np.nan
    probability = probability_below if is_lower_tail else 1 - probability_below
    return ResolvedCutoff(
        cutoff=cutoff,
        is_lower_tail=is_lower_tail,
        z=cutoff_theta,
        raw=cutoff_total,
        is_beyond=is_beyond,
        probability=np.where(np.isnan(theta), np.nan, probability),
        expected_proportion=total_distribution[totals_beyond].sum(),
    )
