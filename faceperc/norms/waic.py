"""Comparison of candidates by the WAIC (Watanabe, 2010), and the rule that selects one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from faceperc.base.arrays import Floats, Ints
from faceperc.norms.candidates import Candidate
from faceperc.norms.design import NormDesign
from faceperc.norms.posterior import iterate_log_likelihoods

# A few outliers can make a difference's SE as large as itself. Above this, it counts regardless.
DECISIVE_WAIC_DIFFERENCE = 10.0


@dataclass(frozen=True, eq=False)
class WaicComparison:
    """For each candidate: its `waic`, and the `se` of its difference from the lowest."""

    waic: Floats
    se: Floats

    @property
    def difference(self) -> Floats:
        """Each WAIC minus the lowest."""
        return self.waic - float(self.waic.min())


def compute_elpd(design: NormDesign, draws: Floats) -> Floats:
    """Return each person's log mean likelihood over `draws`, minus the variance of its log."""
    # Subtracting this keeps the exponentials and the sums of squares precise.
    offset = design.likelihood.compute_pointwise(design.compute_eta(draws.mean(axis=0)))
    sums = np.zeros((3, len(offset)))
    for batch in iterate_log_likelihoods(design, draws):
        batch -= offset
        sums += [np.exp(batch).sum(axis=0), batch.sum(axis=0), (batch**2).sum(axis=0)]
    mean_likelihood, mean_log, mean_squared_log = sums / len(draws)
    return np.asarray(offset + np.log(mean_likelihood) - (mean_squared_log - mean_log**2))


def compare_waic(elpds: Floats, person_codes: Ints | None = None) -> WaicComparison:
    """Compare candidates by their `elpds` of (candidates, rows).

    Rows with equal `person_codes` are correlated, so the SE is that of each person's sum.
    """
    waic = -2 * elpds.sum(axis=1)
    differences = elpds - elpds[waic.argmin()]
    if person_codes is not None:
        _, person_indices = np.unique(person_codes, return_inverse=True)
        differences = np.array([np.bincount(person_indices, row) for row in differences])
    se = 2 * np.sqrt(differences.shape[1] * differences.var(axis=1, ddof=1))
    return WaicComparison(waic, se)


def select_candidate(candidates: Sequence[Candidate], comparison: WaicComparison) -> int:
    """Return the index of the simplest candidate within its SE of the best. Ties go by WAIC."""
    is_close = comparison.difference <= np.minimum(comparison.se, DECISIVE_WAIC_DIFFERENCE)
    return min(
        (int(index) for index in np.flatnonzero(is_close)),
        key=lambda index: (candidates[index].complexity, comparison.waic[index]),
    )
