"""The choice among nested item families, by the likelihood ratio, AIC and BIC."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from faceperc.base.arrays import Floats, Responses
from faceperc.base.progress import Progress, ignore_progress, scale_progress
from faceperc.irt.estimation.em import fit_items
from faceperc.irt.estimation.fit import IrtFit
from faceperc.irt.families import ITEM_FAMILIES
from faceperc.irt.families.interface import ItemFamily
from faceperc.stats.model_selection import compute_aic, compute_bic, compute_likelihood_ratio_test
from faceperc.stats.significance import SIGNIFICANCE_LEVEL

# Each candidate takes about this many times as long to fit as the one before it.
FIT_TIME_RATIO = 2.5


@dataclass(frozen=True, eq=False)
class FamilyComparison:
    """Nested families, simplest first. Each array is (families,).

    Attributes
    ----------
    fits : tuple of IrtFit
    aic, bic : ndarray
    lrt, lrt_df, lrt_p : ndarray
        The likelihood ratio test of each family against the one before it. NaN for the first.
    """

    fits: tuple[IrtFit, ...]
    aic: Floats
    bic: Floats
    lrt: Floats
    lrt_df: Floats
    lrt_p: Floats

    @property
    def preferred(self) -> ItemFamily:
        """The family with the least AIC, among the first and those that pass their test.

        In small samples the likelihood ratio alone favours the larger family too often.
        """
        aic = np.where(self.lrt_p >= SIGNIFICANCE_LEVEL, np.nan, self.aic)
        return self.fits[np.nanargmin(aic)].family

    @property
    def best_by_likelihood_ratio(self) -> ItemFamily:
        """The last family that passes its test, or else the first family."""
        return self.fits[np.flatnonzero(self.lrt_p < SIGNIFICANCE_LEVEL).max(initial=0)].family

    @property
    def best_by_aic(self) -> ItemFamily:
        """The family with the least AIC."""
        return self.fits[np.argmin(self.aic)].family

    @property
    def best_by_bic(self) -> ItemFamily:
        """The family with the least BIC."""
        return self.fits[np.argmin(self.bic)].family


def list_candidate_families() -> list[ItemFamily]:
    """Return the families that `model="auto"` selects from, simplest first."""
    return [family for family in ITEM_FAMILIES.values() if family.is_selection_candidate]


def compare_families(
    responses: Responses, progress: Progress = ignore_progress
) -> FamilyComparison:
    """Fit each candidate family to `responses`, (people, items), and compare the fits.

    All are fitted without priors. Priors cost a family with more parameters more likelihood, which
    would bias the tests against it. The result can be cached.
    """
    families = list_candidate_families()
    durations = FIT_TIME_RATIO ** np.arange(len(families))
    progress_bounds = [0.0, *(durations.cumsum() / durations.sum()).tolist()]
    fits: list[IrtFit] = []
    for family, (start, end) in zip(families, pairwise(progress_bounds), strict=True):
        fit_progress = scale_progress(progress, start, end)
        fit = fit_items(responses, family, priors=False, progress=fit_progress)
        if fits and fit.log_likelihood < fits[-1].log_likelihood:
            # A family that fits worse than one that it nests has stopped at a local maximum.
            fit = fit_items(responses, family, priors=False, start=fits[-1], progress=fit_progress)
        fits.append(fit)
    return compare_fits(fits, len(responses))


def compare_fits(fits: Sequence[IrtFit], person_count: int) -> FamilyComparison:
    """Compare `fits` of nested families, simplest first, to the same `person_count` people.

    AIC and BIC need the maximum of the likelihood, so both are NaN for a fit with priors.
    """
    aic, bic, lrt, lrt_df, lrt_p = np.full((5, len(fits)), np.nan)
    for index, fit in enumerate(fits):
        parameter_count = fit.constraints.free_parameter_count
        if not fit.constraints.priors:
            aic[index] = compute_aic(fit.log_likelihood, parameter_count)
            bic[index] = compute_bic(fit.log_likelihood, parameter_count, person_count)
        if index:
            nested_fit = fits[index - 1]
            lrt_df[index] = df = parameter_count - nested_fit.constraints.free_parameter_count
            gain = fit.log_likelihood - nested_fit.log_likelihood
            lrt[index], lrt_p[index] = compute_likelihood_ratio_test(gain, df)
    return FamilyComparison(tuple(fits), aic, bic, lrt, lrt_df, lrt_p)
