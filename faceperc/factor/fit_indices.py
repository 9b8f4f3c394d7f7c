"""The fit indices of a factor model, and their cut-offs."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import chdtr, chdtrc, chndtrinc

from faceperc.base.arrays import Floats
from faceperc.stats.significance import SIGNIFICANCE_LEVEL

# The cut-offs of Cho et al. (2015).
MAX_GOOD_RMSEA = 0.06
MIN_GOOD_CFI = MIN_GOOD_TLI = 0.95
MAX_GOOD_RMSR = 0.08
# The cumulative probabilities at the ends of the RMSEA's conventional 90% interval.
RMSEA_INTERVAL_PROBABILITIES = (0.95, 0.05)


class ChiSquareStatistic(NamedTuple):
    """A model's χ² and its degrees of freedom."""

    chi_square: float
    df: int


@dataclass(frozen=True, kw_only=True)
class FitIndices:
    """The fit of one model.

    Attributes
    ----------
    chi_square, df, p
        The scaled and shifted χ² test.
    rmsea, rmsea_lower, rmsea_upper
        The root mean square error of approximation, and its 90% interval.
    cfi, tli
        The comparative fit index and the Tucker–Lewis index. `tli` is NaN if the baseline fits.
    rmsr
        The root mean square residual.
    """

    chi_square: float
    df: int
    p: float
    rmsea: float
    rmsea_lower: float
    rmsea_upper: float
    cfi: float
    tli: float
    rmsr: float

    @property
    def meets_cutoffs(self) -> bool:
        """Whether the RMSEA, the CFI and the TLI all meet their cut-offs.

        The RMSR is excluded: sampling error alone exceeds its cut-off in a few hundred people.
        """
        return self.rmsea < MAX_GOOD_RMSEA and self.cfi > MIN_GOOD_CFI and self.tli > MIN_GOOD_TLI

    @property
    def is_acceptable(self) -> bool:
        """Whether the model meets the cut-offs, or its χ² is not significant."""
        return self.meets_cutoffs or self.p > SIGNIFICANCE_LEVEL


def compute_fit_indices(
    model: ChiSquareStatistic,
    baseline: ChiSquareStatistic,
    residuals: Floats,
    person_count: int,
    item_count: int,
) -> FitIndices:
    """Compute the indices of `model`, whose residual correlations are `residuals`, (pairs,).

    `baseline` is the model of independent items. The CFI is Bentler's (1990), and the TLI is
    Tucker and Lewis's (1973).
    """
    chi_square, df = model
    noncentrality = max(chi_square - df, 0)
    baseline_noncentrality = max(baseline.chi_square - baseline.df, noncentrality)
    baseline_excess = baseline.chi_square / baseline.df - 1
    rmsea, rmsea_lower, rmsea_upper = _compute_rmsea(model, person_count).tolist()
    return FitIndices(
        chi_square=chi_square,
        df=df,
        p=float(chdtrc(df, chi_square)),
        rmsea=rmsea,
        rmsea_lower=rmsea_lower,
        rmsea_upper=rmsea_upper,
        cfi=1 - noncentrality / baseline_noncentrality if noncentrality else 1.0,
        tli=1 - (chi_square / df - 1) / baseline_excess if baseline_excess > 0 else np.nan,
        # The diagonal is counted, as in the SRMR that the cut-off was set for.
        rmsr=float(np.sqrt(residuals @ residuals / (len(residuals) + item_count))),
    )


def _compute_rmsea(model: ChiSquareStatistic, person_count: int) -> Floats:
    """Compute Steiger and Lind's (1980) RMSEA of `model`, and its bounds from the noncentral χ²."""
    chi_square, df = model
    bounds = [
        chndtrinc(chi_square, df, probability) if chdtr(df, chi_square) > probability else 0.0
        for probability in RMSEA_INTERVAL_PROBABILITIES
    ]
    noncentralities = np.array([max(chi_square - df, 0), *bounds])
    return np.asarray(np.sqrt(noncentralities / df / (person_count - 1)))
