"""The groups of items that are independent given one ability η, which every check conditions on.

The items of a testlet depend on η = θ + γ, where the testlet's effect γ is normal with mean 0. All
other items form one group with η = θ.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from faceperc.base.arrays import Floats, Ints, Responses
from faceperc.irt.families.curves import ItemCurves
from faceperc.irt.model import ItemModel, split_into_chunks
from faceperc.irt.posterior import compute_posterior, encode_responses
from faceperc.irt.testlets import build_kernels

# An effect with a smaller variance, which has an SD of 0.001, is taken as none.
MIN_EFFECT_VARIANCE = 1e-6


@dataclass(frozen=True, eq=False)
class ItemGroup:
    """Items that share an ability η.

    Attributes
    ----------
    columns : ndarray of int, or slice
        Selects the items. A slice avoids a copy of the responses.
    effect_variance : float
        The variance of η given θ.
    """

    columns: Ints | slice
    effect_variance: float = 0.0

    def compute_curves(self, model: ItemModel, eta: Floats) -> ItemCurves:
        """Return the curves of this group's items in `model`, at each of `eta`."""
        return model.family.compute_curves(model.to_items()[self.columns], eta)

    def compute_effect_weights(self, nodes: Floats) -> Floats:
        """Return the probability of each of `nodes` as η given each as θ, (θ, η)."""
        if not self.effect_variance:
            return np.eye(len(nodes))
        return np.asarray(build_kernels(np.array([self.effect_variance]), nodes)[0][0])

    def iterate_eta_posteriors(
        self, model: ItemModel, responses: Responses, theta: Floats, nodes: Floats
    ) -> Iterator[Floats]:
        """Yield the posterior of η given `theta` and `responses` to `model`, as (nodes, rows)."""
        curves, precision = self.compute_curves(model, nodes), 1 / self.effect_variance
        for rows in split_into_chunks(len(responses), len(nodes)):
            indicators = encode_responses(
                responses[rows, self.columns], model.family.category_count
            )
            arguments = indicators.astype(float), curves.log_odds, curves.log_baseline, nodes
            yield compute_posterior(*arguments, theta[rows], precision)[0]


def list_item_groups(model: ItemModel) -> list[ItemGroup]:
    """List the groups of `model`. Each item is in exactly one."""
    if model.testlets is None:
        return [ItemGroup(slice(len(model.names)))]
    groups = [
        ItemGroup(np.flatnonzero(is_member), variance)
        for is_member, variance in model.testlets.iterate_members()
        if variance > MIN_EFFECT_VARIANCE and is_member.any()
    ]
    outside = np.flatnonzero(model.testlets.item_variances <= MIN_EFFECT_VARIANCE)
    return [*groups, ItemGroup(outside)] if outside.size else groups
