"""The choice of a short form's items, and its reliability.

A form is judged by its posterior variance 1 / (1 + I(θ)), averaged over a standard normal
population or taken at one θ. Items are added greedily, and then exchanged one at a time until no
exchange lowers it.

The information I adds up over items, except within a testlet, whose sum is discounted. So a
further item of the same testlet is worth less than an equal item of another.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import ndtri

from faceperc.base.arrays import Floats, Ints, Mask, Responses
from faceperc.irt.diagnostics.precision import compute_score_reliability
from faceperc.irt.model import ItemModel
from faceperc.irt.posterior import compute_normal_weights
from faceperc.irt.scoring.lord_wingersky import compute_total_distribution, score_totals
from faceperc.irt.testlets import NO_TESTLET, discount_information

POPULATION_NODES = np.linspace(-4, 4, 33)
SIMULATED_PERSON_COUNT = 5000
"""With θ at the normal quantiles, this leaves a reliability with an SD of about 0.001 or less."""
_MAX_FULL_SAMPLE_COST, _TESTLET_COST = 100, 20
"""The cost of scoring is counted in items. A costlier form is scored on proportionally fewer
people, who suffice because its posterior variances are small."""
_MIN_IMPROVEMENT = 1e-12
"""A smaller fall in the variance is rounding error, and could make exchanges cycle."""


@dataclass(frozen=True, eq=False)
class ItemPool:
    """What each candidate item adds to a form. Items are in the order of `ordered_names`.

    Attributes
    ----------
    information : (items, nodes) array
        It is 0 for an item without parameters.
    weights : (nodes,) array
        The weight of each node's variance.
    testlet_codes, testlet_variances : (items,) arrays
        Independent items share the code 0, whose variance is 0.
    """

    information: Floats
    weights: Floats
    testlet_codes: Ints
    testlet_variances: Floats

    @classmethod
    def from_model(cls, model: ItemModel, theta: float | None = None) -> Self:
        """Build the pool for the whole population, or for people at `theta`."""
        nodes = POPULATION_NODES if theta is None else np.array([float(theta)])
        weights = compute_normal_weights(nodes)
        item_count, indices = len(model.all_names), locate_items(model)
        information = np.zeros((item_count, len(nodes)))
        information[indices] = model.precision_model.compute_information(nodes).T
        codes, variances = np.zeros(item_count, np.int64), np.zeros(item_count)
        if testlets := model.precision_model.testlets:
            codes[indices] = testlets.codes - NO_TESTLET
            variances[indices] = testlets.item_variances
        return cls(information, weights, codes, variances)

    def compute_candidate_variances(self, is_selected: Mask) -> Floats:
        """Return the (items,) mean posterior variance of the selected items with each one added."""
        codes, variances = self.testlet_codes, self.testlet_variances[:, np.newaxis]
        sums = np.zeros((codes.max() + 1, len(self.weights)))
        np.add.at(sums, codes[is_selected], self.information[is_selected])
        current = discount_information(sums[codes], variances)
        _, representatives = np.unique(codes, return_index=True)
        gains = discount_information(sums[codes] + self.information, variances) - current
        precision = 1 + current[representatives].sum(axis=0) + gains
        return np.asarray((1 / precision) @ self.weights)


def locate_items(model: ItemModel) -> Ints:
    """Return the index in `model.ordered_names` of each item that has parameters."""
    index_by_name = {name: index for index, name in enumerate(model.ordered_names)}
    return np.array([index_by_name[name] for name in model.names])


def select_form(pool: ItemPool, length: int, is_kept: Mask, strata: Ints) -> Mask:
    """Select the `length` items of `pool` that measure best, with all those of `is_kept`.

    `strata`, (items,), are codes from 0. Each stratum gets its quota of `compute_quotas`, rounded
    up or down.
    """
    quotas = compute_quotas(strata, is_kept, length)
    min_counts, max_counts = np.floor(quotas), np.ceil(quotas)
    is_selected = is_kept.copy()

    def compute_variances() -> Floats:
        """Return the variance with each item added, or infinity if that breaks a quota."""
        counts = np.bincount(strata[is_selected], minlength=len(quotas))
        has_spare_item = np.maximum(counts, min_counts).sum() < length
        is_open = counts < (max_counts if has_spare_item else min_counts)
        variances = pool.compute_candidate_variances(is_selected)
        return np.where(is_open[strata] & ~is_selected, variances, np.inf)

    for _ in range(length - int(is_kept.sum())):
        is_selected[compute_variances().argmin()] = True
    is_improved = True
    while is_improved:
        is_improved = False
        for index in np.flatnonzero(is_selected & ~is_kept):
            is_selected[index] = False
            variances = compute_variances()
            is_better = variances.min() < variances[index] - _MIN_IMPROVEMENT
            is_selected[variances.argmin() if is_better else index] = True
            is_improved |= is_better
    return is_selected


def compute_quotas(strata: Ints, is_kept: Mask, length: int) -> Floats:
    """Divide `length` among `strata` in proportion to their sizes, as (strata,) fractional counts.

    A stratum with more kept items than its quota gets just those, and the others divide the rest.
    """
    sizes = np.bincount(strata)
    kept_counts = np.bincount(strata[is_kept], minlength=len(sizes))
    is_fixed = np.zeros(len(sizes), bool)
    while True:
        free_count = length - kept_counts[is_fixed].sum()
        quotas = np.where(is_fixed, kept_counts, free_count * sizes / sizes[~is_fixed].sum())
        if not (is_exceeded := kept_counts > quotas).any():
            return quotas
        is_fixed |= is_exceeded


def simulate_population(model: ItemModel, generator: np.random.Generator) -> Responses:
    """Simulate responses to `model.names` from θ at evenly spaced quantiles of the normal."""
    theta = ndtri((np.arange(SIMULATED_PERSON_COUNT) + 0.5) / SIMULATED_PERSON_COUNT)
    return model.precision_model.simulate_responses(theta, generator)


def estimate_reliability(form: ItemModel, model: ItemModel, responses: Responses) -> float:
    """Return the marginal reliability of `form`, from simulated `responses` to all of `model`.

    This is the squared correlation of the EAP estimate with θ. The variance 1 / (1 + I) ranks
    forms well, but it misjudges that figure on a short test.
    """
    index_by_name = {name: index for index, name in enumerate(model.names)}
    columns = [index_by_name[name] for name in form.names]
    testlets = form.precision_model.testlets
    cost = len(columns) + (_TESTLET_COST * len(testlets.names) if testlets else 0)
    stride = max(1, cost // _MAX_FULL_SAMPLE_COST)
    return compute_score_reliability(form, responses[stride // 2 :: stride, columns])


def compute_total_reliability(form: ItemModel) -> float:
    """Return the marginal reliability of θ from the total on `form`, allowing for any testlets."""
    form = replace(form.select_items(form.names), reports_own_se=False)
    proportions = compute_total_distribution(form.precision_model)
    se = score_totals(form, np.arange(len(proportions), dtype=float)).se
    return float(1 - proportions @ se**2)
