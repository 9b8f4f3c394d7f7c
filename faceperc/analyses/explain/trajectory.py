"""The mean θ of an explanatory model along one numeric covariate and by one grouping."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from faceperc.analyses.explain.tables import build_contrast_table
from faceperc.base.arrays import Floats
from faceperc.data.design import DesignMatrix, Variable
from faceperc.io.column_names import split_words
from faceperc.irt.diagnostics.binned_residuals import compute_binned_residuals
from faceperc.irt.scoring.eap import ThetaEstimates
from faceperc.stats.linear_coefficients import LinearCoefficients

CURVE_POINT_COUNT = 60
# The chart's palette has this many colors.
MAX_CURVE_COUNT = 6


@dataclass(frozen=True, eq=False)
class AbilityTrajectory:
    """The mean θ by the levels of `group`, along `covariate`. Either name may be "".

    `fitted` holds the model's curves, and `observed` the mean in each bin of people.
    """

    covariate: str
    group: str
    fitted: pd.DataFrame
    observed: pd.DataFrame


def build_trajectory(
    design: DesignMatrix, coefficients: LinearCoefficients, scores: ThetaEstimates
) -> AbilityTrajectory:
    """Build the trajectory of `coefficients`, with the other variables of `design` at their base.

    `scores` are the people's θ under a standard normal prior.
    """
    covariate, group = _select_variables(design)
    predicted_theta = design.build_standardized_columns() @ coefficients.estimates
    person_count = len(predicted_theta)

    def build_curve(level: float, values: Floats) -> pd.DataFrame:
        points = {covariate.name: values} if covariate else {}
        points |= {group.name: np.full(len(values), level)} if group else {}
        keys = pd.DataFrame(
            {"group": group.levels[level] if group else "everyone", "value": values}
        )
        contrasts = design.build_standardized_columns(points)
        return keys.join(build_contrast_table(coefficients, contrasts))

    fitted_tables, observed_tables = [], []
    for level in group.levels if group else [0.0]:
        is_member = group.values == level if group else np.ones(person_count, bool)
        values = covariate.values[is_member] if covariate else np.full(is_member.sum(), np.nan)
        grid = np.linspace(values.min(), values.max(), CURVE_POINT_COUNT if covariate else 1)
        fitted_tables.append(build_curve(level, grid))
        bins = compute_binned_residuals(
            values, predicted_theta[is_member], scores.theta[is_member], scores.se[is_member]
        )
        curve = build_curve(level, bins.covariate_means)
        observed_tables.append(
            curve[["group", "value"]].assign(n=bins.sizes, theta=curve["estimate"] + bins.residuals)
        )
    return AbilityTrajectory(
        covariate=covariate.name if covariate else "",
        group=group.name if group else "",
        fitted=pd.concat(fitted_tables, ignore_index=True),
        observed=pd.concat(observed_tables, ignore_index=True),
    )


def _select_variables(design: DesignMatrix) -> tuple[Variable | None, Variable | None]:
    """Return age or else the first numeric variable of `design`, and the first drawable factor."""
    variables = design.variables.values()
    numeric_variables = [variable for variable in variables if not variable.levels]
    covariate = min(
        numeric_variables,
        key=lambda variable: "age" not in split_words(variable.name),
        default=None,
    )
    max_level_count = MAX_CURVE_COUNT if covariate else np.inf
    factors = (variable for variable in variables if 0 < len(variable.levels) <= max_level_count)
    return covariate, next(factors, None)
