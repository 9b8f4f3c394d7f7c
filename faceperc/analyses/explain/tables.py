"""The tables of an explanatory model's coefficients and formulas."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from faceperc.base.arrays import Floats
from faceperc.data.design import DesignMatrix
from faceperc.data.formula import Formula
from faceperc.irt.estimation.regression_selection import RegressionComparison
from faceperc.stats.linear_coefficients import LinearCoefficients
from faceperc.stats.significance import compute_two_sided_p

# In SDs of a column.
ROUNDING_TOLERANCE = 1e-9


def build_contrast_table(coefficients: LinearCoefficients, contrasts: Floats) -> pd.DataFrame:
    """Build the estimate, SE and interval of each row of `contrasts` times the `coefficients`."""
    intervals = coefficients.estimate_contrasts(contrasts)
    return pd.DataFrame(
        {
            "estimate": intervals.estimate,
            "se": intervals.se,
            "lower": intervals.lower,
            "upper": intervals.upper,
        }
    )


def build_coefficient_table(design: DesignMatrix, coefficients: LinearCoefficients) -> pd.DataFrame:
    """Build a row for the intercept, then one for each term of `design` in the term's own unit.

    `coefficients` are those of the standardized columns.
    """
    base_row = design.build_standardized_columns({})
    # The rounding error in a centered column's mean would be reported as an estimate and an SE.
    base_row[np.abs(base_row) < ROUNDING_TOLERANCE] = 0
    table = build_contrast_table(coefficients, np.vstack([base_row, np.diag(1 / design.sds)]))
    table.insert(0, "term", ["intercept", *design.names])
    z_scores = (table["estimate"] / table["se"]).to_numpy()
    # The intercept only locates the scale's zero, so it has no test.
    return table.assign(p=np.append(np.nan, compute_two_sided_p(z_scores[1:])))


def build_formula_table(
    formulas: Sequence[Formula], comparison: RegressionComparison
) -> pd.DataFrame:
    """Build a row for each of `formulas` in `comparison`, and a last one for the null model."""
    names = np.array([*map(str, formulas), "no covariates"])
    fit_columns = {
        "formula": names,
        "chosen": np.arange(len(names)) == comparison.selected_index,
        "coefficients": comparison.coefficient_counts,
        "log_likelihood": [fit.log_likelihood for fit in comparison.fits],
        "aic": comparison.aic,
        "bic": comparison.bic,
        "converged": [fit.converged for fit in comparison.fits],
    }
    test_columns = {
        "against": names[comparison.baseline_indices],
        "chi_square": comparison.lrt,
        "df": comparison.lrt_df,
        "p": comparison.lrt_p,
    }
    return pd.DataFrame(fit_columns).join(pd.DataFrame(test_columns))
