"""What the DIF tests share: the form of their results, and the rule that flags an item."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from faceperc.base.arrays import Floats, Ints, Mask
from faceperc.stats.significance import SIGNIFICANCE_LEVEL


@dataclass(frozen=True, eq=False)
class ItemTest:
    """One test of every item.

    Attributes
    ----------
    statistic, p : ndarray, (items,)
        NaN where the test is undefined.
    """

    statistic: Floats
    p: Floats

    def adjust_p_values(self) -> Floats:
        """Return `p` adjusted for the false discovery rate (Benjamini and Hochberg, 1995)."""
        # Importing scipy.stats takes longer than reading a fit from the cache.
        from scipy.stats import false_discovery_control

        is_defined = np.isfinite(self.p)
        adjusted = np.full_like(self.p, np.nan)
        adjusted[is_defined] = false_discovery_control(self.p[is_defined])
        return adjusted

    def find_significant(self, fdr: bool = False) -> Mask:
        """Return which items the test rejects, on adjusted p values if `fdr`. NaN rejects none."""
        is_significant = self.p < SIGNIFICANCE_LEVEL
        if not fdr:
            return is_significant
        # Of m tests with k significant, the adjustment rejects every p under α / m and none over
        # kα / m. With no p between those bounds, the import of scipy.stats is unnecessary.
        bonferroni_p = self.p * np.isfinite(self.p).sum()
        is_rejected = bonferroni_p < SIGNIFICANCE_LEVEL
        if (bonferroni_p[~is_rejected] <= SIGNIFICANCE_LEVEL * is_significant.sum()).any():
            return self.adjust_p_values() < SIGNIFICANCE_LEVEL
        return is_rejected


def build_chi_square_test(statistic: Floats, df: Floats | Ints | int) -> ItemTest:
    """Return the test of `statistic`, which without DIF is χ² on `df` degrees of freedom."""
    return ItemTest(statistic, np.asarray(chdtrc(df, statistic)))


def compute_quadratic_form(vector: Floats, covariance: Floats) -> float:
    """Return v′ Σ⁻¹ v of `vector` v, or NaN unless `covariance` Σ is positive definite."""
    if not (vector.size and np.isfinite(covariance).all()):
        return np.nan
    try:
        root = np.linalg.cholesky(covariance)
    except np.linalg.LinAlgError:
        return np.nan
    return float(np.sum(np.linalg.solve(root, vector) ** 2))


def flag_by_majority(tests: Sequence[ItemTest], fdr: bool) -> Mask:
    """Return the items that most of `tests` reject: two of three, in Cho et al. (2015)."""
    rejection_counts = np.sum([test.find_significant(fdr) for test in tests], axis=0)
    return np.asarray(2 * rejection_counts > len(tests))
