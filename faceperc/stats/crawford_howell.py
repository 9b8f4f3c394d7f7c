"""One case against a small sample of controls (Crawford & Howell, 1998).

    t = z / sqrt(1 + h)

z is the case's distance from the controls' mean in their SDs, h = 1 / n, and t has n − 1 df. With k
covariates the mean is the regression's at the case, the SD is the residual one, h is the case's
leverage and there are n − k − 1 df (Crawford & Garthwaite, 2006). The percentile's interval comes
from the noncentral t (Crawford & Garthwaite, 2002).
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import nctdtrinc, ndtr, ndtri, stdtr

from faceperc.base.arrays import Floats
from faceperc.stats.significance import SIGNIFICANCE_LEVEL, compute_critical_t

# Beyond this, the percentile's limits are 0 or 100 to any printed precision.
_MAX_INTERVAL_Z = 12.0


@dataclass(frozen=True, eq=False)
class CaseTest:
    """The test of each case against the same controls.

    Attributes
    ----------
    expected, z, leverage
        (cases,): the score that the controls predict, the distance from it in `sd`, and h.
    sd, df
        The controls' residual SD and its degrees of freedom.
    """

    expected: Floats
    z: Floats
    leverage: Floats
    sd: float
    df: int

    @property
    def t(self) -> Floats:
        """The test statistic."""
        return self.z / np.sqrt(1 + self.leverage)

    def compute_p_value(self, *, is_lower_tail: bool = True) -> Floats:
        """Compute the one-sided p, which also estimates the proportion of people in that tail."""
        return stdtr(self.df, self.t if is_lower_tail else -self.t)

    def compute_critical_scores(self, *, is_lower_tail: bool = True) -> Floats:
        """Compute the score at which each case's one-sided p equals the significance level."""
        critical_t = compute_critical_t(self.df, is_two_sided=False)
        margin = critical_t * self.sd * np.sqrt(1 + self.leverage)
        return self.expected - margin if is_lower_tail else self.expected + margin

    def compute_proportion_interval(self) -> tuple[Floats, Floats]:
        """Compute the 95% confidence limits of the proportion of the population scoring lower."""
        root_leverage = np.sqrt(self.leverage)
        observed_t = np.clip(self.z, -_MAX_INTERVAL_Z, _MAX_INTERVAL_Z) / root_leverage
        lower, upper = (
            ndtr(nctdtrinc(self.df, probability, observed_t) * root_leverage)
            for probability in (1 - SIGNIFICANCE_LEVEL / 2, SIGNIFICANCE_LEVEL / 2)
        )
        return lower, upper


def to_deviate(t: Floats, df: Floats | float) -> Floats:
    """Convert `t` to the normal deviate with the same percentile, which is finite for any `t`."""
    tails = np.maximum(stdtr(df, -np.abs(t)), np.finfo(float).tiny)
    return np.asarray(-np.sign(t) * ndtri(tails))


def compare_with_summary(
    case_scores: Floats, mean: float, sd: float, control_count: int
) -> CaseTest:
    """Test `case_scores` against `control_count` controls with this `mean` and `sd`."""
    return CaseTest(
        expected=np.full(len(case_scores), mean),
        z=(case_scores - mean) / sd,
        leverage=np.full(len(case_scores), 1 / control_count),
        sd=sd,
        df=control_count - 1,
    )


def compare_with_controls(
    case_scores: Floats, case_covariates: Floats, control_scores: Floats, control_covariates: Floats
) -> CaseTest:
    """Test each case against a least-squares regression in the controls.

    Parameters
    ----------
    case_scores, control_scores
        (cases,) and (controls,).
    case_covariates, control_covariates
        (cases, k) and (controls, k), without a constant. The controls' have full rank. k may be 0.
    """
    covariate_means = control_covariates.mean(axis=0)
    control_design = control_covariates - covariate_means
    case_design = case_covariates - covariate_means
    deviations = control_scores - control_scores.mean()
    pseudoinverse = np.linalg.pinv(control_design)
    slopes = pseudoinverse @ deviations
    df = len(control_scores) - control_design.shape[1] - 1
    sd = np.sqrt(np.sum((deviations - control_design @ slopes) ** 2) / df)
    inverse_gram = pseudoinverse @ pseudoinverse.T
    leverage = 1 / len(control_scores) + np.sum(case_design @ inverse_gram * case_design, axis=1)
    expected = control_scores.mean() + case_design @ slopes
    return CaseTest(expected, (case_scores - expected) / sd, leverage, float(sd), df)
