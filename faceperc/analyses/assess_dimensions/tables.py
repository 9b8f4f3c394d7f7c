"""The tables of `assess_dimensions`."""

from itertools import compress

import numpy as np
import pandas as pd

from faceperc.analyses.items.usable_items import UsableItems
from faceperc.factor.efa import FactorSolution
from faceperc.stats.significance import SIGNIFICANCE_LEVEL, compute_two_sided_p


def build_item_table(
    solution: FactorSolution, usable_items: UsableItems, item_design: pd.DataFrame | None
) -> pd.DataFrame:
    """Build one row a retained item: its name, and its block and target in any `item_design`."""
    items = pd.DataFrame({"item": list(compress(usable_items.names, solution.retained_items))})
    if item_design is None:
        return items
    design_rows = item_design.iloc[usable_items.columns[solution.retained_items]]
    return items.assign(
        block=design_rows["block"].to_numpy(), target=design_rows["target"].to_numpy()
    )


def build_tables(solution: FactorSolution, items: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Build every table of `solution`. `items` is from `build_item_table`."""
    factor_names = _list_factor_names(solution)
    loadings = dict(zip(factor_names, solution.loadings.T, strict=True))
    return {
        "fit": _build_fit_table(solution),
        "eigenvalues": _build_eigenvalue_table(solution),
        "loadings": items.assign(**loadings, communality=solution.communalities),
        "loading_tests": _build_loading_test_table(solution, items, factor_names),
        "factor_correlations": _build_factor_correlation_table(solution, factor_names),
        f"{solution.correlation_name}s": _build_correlation_table(solution, items),
    }


def _list_factor_names(solution: FactorSolution) -> list[str]:
    if solution.is_bifactor:
        return ["general", *(f"specific_{number}" for number in range(1, solution.factor_count))]
    return [f"factor_{number}" for number in range(1, solution.factor_count + 1)]


def _build_fit_table(solution: FactorSolution) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "factors": model.factor_count,
            "chi_square": model.indices.chi_square,
            "df": model.indices.df,
            "p": model.indices.p,
            "rmsea": model.indices.rmsea,
            "rmsea_lower": model.indices.rmsea_lower,
            "rmsea_upper": model.indices.rmsea_upper,
            "cfi": model.indices.cfi,
            "tli": model.indices.tli,
            "rmsr": model.indices.rmsr,
            "converged": model.is_converged,
            "fits": model.indices.is_acceptable,
            "heywood_cases": model.heywood_items.sum(),
        }
        for model in solution.models
    )


def _build_eigenvalue_table(solution: FactorSolution) -> pd.DataFrame:
    item_count = len(solution.eigenvalues)
    return pd.DataFrame(
        {
            "factor": np.arange(item_count) + 1,
            "eigenvalue": solution.eigenvalues,
            "chance": solution.parallel_eigenvalues,
            "percent_of_variance": 100 * solution.eigenvalues / item_count,
        }
    )


def _build_loading_test_table(
    solution: FactorSolution, items: pd.DataFrame, factor_names: list[str]
) -> pd.DataFrame:
    estimates = items.merge(pd.DataFrame({"factor": factor_names}), how="cross").assign(
        loading=solution.loadings.ravel(), se=solution.loading_se.ravel()
    )
    tests = _append_wald_tests(estimates, "loading")
    return tests.assign(salient=solution.salient_loadings.ravel())


def _build_factor_correlation_table(
    solution: FactorSolution, factor_names: list[str]
) -> pd.DataFrame:
    """Build one row a pair. A general factor is omitted, as bi-geomin makes it orthogonal."""
    offset = int(solution.is_bifactor)
    rows, columns = np.add(np.triu_indices(solution.factor_count - offset, 1), offset)
    estimates = pd.DataFrame(
        {
            "factor": np.take(factor_names, rows),
            "other_factor": np.take(factor_names, columns),
            "r": solution.factor_correlations[rows, columns],
            "se": solution.factor_correlation_se[rows, columns],
        }
    )
    return _append_wald_tests(estimates, "r")


def _build_correlation_table(solution: FactorSolution, items: pd.DataFrame) -> pd.DataFrame:
    table = pd.DataFrame(solution.correlations, columns=items["item"].tolist())
    # An item can itself be named "item".
    table.insert(0, "_item" if "item" in table else "item", items["item"])
    return table


def _append_wald_tests(estimates: pd.DataFrame, estimate_column: str) -> pd.DataFrame:
    """Append the columns `p` and `significant`, from `estimate_column` and the column `se`."""
    p_values = compute_two_sided_p((estimates[estimate_column] / estimates["se"]).to_numpy())
    return estimates.assign(p=p_values, significant=p_values < SIGNIFICANCE_LEVEL)
