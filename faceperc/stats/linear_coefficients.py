"""Regression coefficients with their covariance: Wald intervals, and a least-squares fit."""

from dataclasses import dataclass

import numpy as np

from faceperc.base.arrays import Floats
from faceperc.stats.significance import CRITICAL_Z


@dataclass(frozen=True, eq=False)
class WaldIntervals:
    """Estimates with their standard errors and confidence limits, each (contrasts,)."""

    estimate: Floats
    se: Floats
    lower: Floats
    upper: Floats


@dataclass(frozen=True, eq=False)
class LinearCoefficients:
    """The `estimates`, (columns,), of a regression, and their `covariance`, (columns, columns)."""

    estimates: Floats
    covariance: Floats

    def estimate_contrasts(self, contrasts: Floats) -> WaldIntervals:
        """Estimate each row of `contrasts`, (contrasts, columns), times the coefficients."""
        estimate = contrasts @ self.estimates
        se = np.sqrt(np.maximum(np.vecdot(contrasts @ self.covariance, contrasts), 0))
        return WaldIntervals(estimate, se, estimate - CRITICAL_Z * se, estimate + CRITICAL_Z * se)

    def compute_explained_variance(self, predictors: Floats) -> float:
        """Return the proportion of variance that `predictors` explain, if the residual SD is 1."""
        variance = float(np.var(predictors @ self.estimates))
        return variance / (variance + 1)


def regress_standardized_outcome(predictors: Floats, outcome: Floats) -> LinearCoefficients:
    """Regress the z score of `outcome` on `predictors`, with White's (1980) HC1 covariance.

    Parameters
    ----------
    predictors : ndarray, (people, columns)
        Without a constant column. The intercept is fitted, and not returned.
    outcome : ndarray, (people,)
        Rows with NaN are excluded.

    Returns
    -------
    LinearCoefficients
        NaN if `outcome` is constant, or if there are no residual degrees of freedom.
    """
    is_observed, column_count = np.isfinite(outcome), predictors.shape[1]
    predictors, outcome = predictors[is_observed], outcome[is_observed]
    residual_df = len(outcome) - column_count - 1
    if residual_df <= 0 or not np.ptp(outcome):
        undefined = np.full(column_count, np.nan)
        return LinearCoefficients(undefined, np.diag(undefined))
    centered = predictors - predictors.mean(axis=0)
    z_scores = (outcome - outcome.mean()) / outcome.std(ddof=1)
    pseudoinverse = np.linalg.pinv(centered.T @ centered) @ centered.T
    estimates = pseudoinverse @ z_scores
    influence = pseudoinverse * (z_scores - centered @ estimates)
    return LinearCoefficients(estimates, influence @ influence.T * (len(outcome) / residual_df))
