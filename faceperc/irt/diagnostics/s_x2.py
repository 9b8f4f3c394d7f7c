"""The item-fit statistic S-X² (Orlando & Thissen, 2000; for ratings, Kang & Chen, 2008).

    S-X² = Σ (O − E)² / E

The sum is over an item's categories, in each group of people with the same total of category codes.
O is the observed count, and E the count that the model expects given the total. The df is the
number of cells, less the number of groups and the item's number of parameters.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from faceperc.base.arrays import Floats, Responses
from faceperc.irt.diagnostics.cell_merging import EXPECTED, OBSERVED, merge_sparse_cells
from faceperc.irt.diagnostics.conditional_probabilities import iterate_probabilities_by_total
from faceperc.irt.estimation.fit import IrtFit
from faceperc.irt.estimation.priors import compute_log_prior
from faceperc.irt.model import ItemModel


@dataclass(frozen=True, eq=False)
class ItemFit:
    """S-X² of each item.

    Attributes
    ----------
    statistic, df, p : ndarray, (items,)
        All are NaN where too few cells leave no df.
    """

    statistic: Floats
    df: Floats
    p: Floats


def compute_s_x2(model: ItemModel, responses: Responses, parameter_counts: Floats) -> ItemFit:
    """Test the fit of each item.

    Parameters
    ----------
    model : ItemModel
    responses : ndarray, (people, items)
        Category codes of `model.names`, without blanks.
    parameter_counts : ndarray, (items,)
        Subtracted from the df. See `count_effective_parameters`.
    """
    model.family.validate_responses(responses)
    totals = responses.sum(axis=1, dtype=np.int64)
    statistic, free_cell_counts = np.empty((2, len(model.names)))
    for item, probabilities in iterate_probabilities_by_total(model):
        cells = np.ravel_multi_index((totals, responses[:, item]), probabilities.shape)
        observed = np.bincount(cells, minlength=probabilities.size).reshape(probabilities.shape)
        # An expected count of exactly 0 would mark a cell that does not exist.
        expected = observed.sum(axis=1, keepdims=True) * probabilities + np.finfo(float).tiny
        table = merge_sparse_cells(_merge_extreme_totals(np.stack([observed, expected], axis=1)))
        is_cell = table[:, EXPECTED] > 0
        residuals = (table[:, OBSERVED] - table[:, EXPECTED])[is_cell]
        statistic[item] = np.sum(residuals**2 / table[:, EXPECTED][is_cell])
        free_cell_counts[item] = is_cell.sum() - len(table)
    is_tested = free_cell_counts > np.ceil(parameter_counts)
    df = np.where(is_tested, free_cell_counts - parameter_counts, np.nan)
    return ItemFit(np.where(is_tested, statistic, np.nan), df, chdtrc(df, statistic))


def count_effective_parameters(fit: IrtFit) -> Floats:
    """Return how many of each item's parameters the data determine, not the priors, as (items,).

    A parameter counts as 1 less its posterior variance over its prior's (MacKay, 1992).
    """
    is_counted = fit.constraints.is_estimated & fit.family.is_item_specific
    parameter_counts = is_counted.sum(axis=1, dtype=float)
    if fit.covariance is None or not fit.constraints.priors:
        return np.asarray(parameter_counts)
    variances = np.nan_to_num(fit.covariance.diagonal())[fit.parameters.item_indices[0]]
    ratios = variances * compute_log_prior(fit.parameters, fit.constraints).expected_information[0]
    counts: Floats = np.maximum(parameter_counts - np.minimum(ratios, 1).sum(axis=1), 0)
    return counts


def _merge_extreme_totals(table: Floats) -> Floats:
    """Merge each total of `table` that rules out a category into the nearest that does not.

    The lowest and the highest total are dropped, as they determine every response.
    """
    max_total, max_category = len(table) - 1, table.shape[2] - 1
    totals = np.arange(1, max_total)
    merged = np.zeros_like(table)
    np.add.at(merged, np.clip(totals, max_category, max_total - max_category), table[totals])
    return merged
