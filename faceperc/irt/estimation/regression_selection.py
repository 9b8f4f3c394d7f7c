"""The choice among latent regressions of θ that are fitted to the same responses."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from faceperc.base.arrays import Floats, Ints, Mask
from faceperc.irt.estimation.fit import IrtFit
from faceperc.stats.model_selection import compute_aic, compute_bic, compute_likelihood_ratio_test

# A difference in AIC of at most this does not distinguish two regressions.
AIC_TOLERANCE = 2


@dataclass(frozen=True, eq=False)
class RegressionComparison:
    """Candidate regressions, followed by the null model, which has no covariates.

    Attributes
    ----------
    fits : tuple of IrtFit
        The candidates, then the null model.
    coefficient_counts, aic, bic : ndarray, (candidates + 1,)
    baseline_indices : ndarray, (candidates,)
        The index in `fits` of the largest model that is nested in each candidate.
    lrt, lrt_df, lrt_p : ndarray, (candidates,)
        The likelihood ratio test of each candidate against that model.
    selected_index : int
        The candidate with the fewest coefficients among those within `AIC_TOLERANCE` of the best.
    """

    fits: tuple[IrtFit, ...]
    coefficient_counts: Ints
    aic: Floats
    bic: Floats
    baseline_indices: Ints
    lrt: Floats
    lrt_df: Ints
    lrt_p: Floats
    selected_index: int


def compare_regressions(
    candidates: Sequence[IrtFit], null_fit: IrtFit, is_nested: Mask, person_count: int
) -> RegressionComparison:
    """Compare the `candidates` with each other and with `null_fit`, on `person_count` people.

    `is_nested[i, j]`, (candidates, candidates), is True if candidate i is strictly nested in j.
    """
    fits, null_index = (*candidates, null_fit), len(candidates)
    coefficient_counts = np.array([fit.parameters.coefficients.size for fit in fits])
    aic, bic = np.empty((2, len(fits)))
    for index, fit in enumerate(fits):
        parameter_count = fit.constraints.free_parameter_count
        aic[index] = compute_aic(fit.log_likelihood, parameter_count)
        bic[index] = compute_bic(fit.log_likelihood, parameter_count, person_count)

    baseline_indices = np.array(
        [
            max(np.flatnonzero(column), key=coefficient_counts.item, default=null_index)
            for column in is_nested.T
        ]
    )
    lrt_df = coefficient_counts[:null_index] - coefficient_counts[baseline_indices]
    lrt, lrt_p = np.empty((2, len(candidates)))
    for index, baseline_index in enumerate(baseline_indices):
        gain = fits[index].log_likelihood - fits[baseline_index].log_likelihood
        lrt[index], lrt_p[index] = compute_likelihood_ratio_test(gain, lrt_df[index])

    candidate_aic = aic[:null_index]
    tied_indices = np.flatnonzero(candidate_aic <= candidate_aic.min() + AIC_TOLERANCE).tolist()
    selected_index = min(tied_indices, key=lambda index: (coefficient_counts[index], aic[index]))
    return RegressionComparison(
        fits, coefficient_counts, aic, bic, baseline_indices, lrt, lrt_df, lrt_p, selected_index
    )
