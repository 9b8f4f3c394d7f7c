"""The table columns of item parameters, which the item family names."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from faceperc.base.arrays import Floats, Mask
from faceperc.irt.estimation.fit import IrtFit
from faceperc.irt.families.interface import ItemFamily, ParameterRole


def list_parameter_columns(family: ItemFamily, *roles: ParameterRole) -> list[str]:
    """List the columns of the parameters of `family`, fixed ones too, filtered by any `roles`."""
    return [
        parameter.reported_name
        for parameter in family.parameters
        if not roles or parameter.role in roles
    ]


def build_parameter_columns(family: ItemFamily, items: Floats) -> pd.DataFrame:
    """Build a column for each reported parameter of `items`, (items, parameters), of `family`."""
    return pd.DataFrame(family.to_reported(items), columns=list_parameter_columns(family))


def build_estimate_table(fit: IrtFit, names: Sequence[str]) -> pd.DataFrame:
    """Build a row for each of `names`, with each parameter in `fit` and its standard error."""
    estimates = build_parameter_columns(fit.family, fit.parameters.items[0])
    table = pd.DataFrame({"item": names})
    for name, standard_errors in zip(estimates.columns, fit.compute_standard_errors(), strict=True):
        table[name], table[f"{name}_se"] = estimates[name], standard_errors
    return table


def get_standard_errors(
    table: pd.DataFrame, family: ItemFamily, *roles: ParameterRole
) -> pd.DataFrame:
    """Return the standard errors of the parameters with `roles`, from an estimate `table`."""
    return table[[f"{name}_se" for name in list_parameter_columns(family, *roles)]]


def find_imprecise_items(
    table: pd.DataFrame, family: ItemFamily, max_se: float, *roles: ParameterRole
) -> Mask:
    """Return which rows of an estimate `table` have an SE that is over `max_se` or undefined.

    Only the parameters with `roles` count, and of those only the ones that the item has.
    """
    is_present = table[list_parameter_columns(family, *roles)].notna().to_numpy()
    is_precise = get_standard_errors(table, family, *roles).to_numpy() <= max_se
    return np.asarray((is_present & ~is_precise).any(axis=1))
