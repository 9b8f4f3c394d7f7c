"""The probability of each category of an item given the total, which S-X² compares with the data.

The recursion of Lord and Wingersky (1984) gives the distribution of the total of the other items.
A testlet's total is first averaged over its effect, and then counts as one item (Cai, 2015).
"""

from collections.abc import Iterator

import numpy as np

from faceperc.base.arrays import Floats
from faceperc.irt.diagnostics.item_groups import list_item_groups
from faceperc.irt.model import ItemModel
from faceperc.irt.posterior import compute_normal_weights
from faceperc.irt.scoring.eap import build_scoring_nodes
from faceperc.irt.scoring.lord_wingersky import compute_total_likelihoods


def iterate_probabilities_by_total(model: ItemModel) -> Iterator[tuple[int, Floats]]:
    """Yield each item's index, and its probabilities given the total, (totals, categories).

    A total is a sum of category codes, and θ is standard normal.
    """
    nodes, groups = build_scoring_nodes(model), list_item_groups(model)
    category_counts, prior = model.category_counts, compute_normal_weights(nodes)[:, np.newaxis]
    max_total = int(np.sum(category_counts - 1))
    curves = [group.compute_curves(model, nodes) for group in groups]
    # Each is (nodes, items, K − 1), as the recursion takes it.
    probabilities = [group_curves.probabilities.transpose(2, 0, 1) for group_curves in curves]
    effect_weights = [group.compute_effect_weights(nodes) for group in groups]
    group_totals = [
        (weights @ compute_total_likelihoods(items))[:, np.newaxis, 1:]
        for weights, items in zip(effect_weights, probabilities, strict=True)
    ]
    for index, other_groups in enumerate(_iterate_rest_likelihoods(group_totals, prior)):
        items = np.arange(len(model.names))[groups[index].columns].tolist()
        # The joint probability of this group's η and the other groups' total.
        initial = effect_weights[index].T @ other_groups
        parts = np.split(probabilities[index], len(items), axis=1)
        for position, rest in enumerate(_iterate_rest_likelihoods(parts, initial)):
            count = category_counts[items[position]]
            categories = [curves[index].baseline[position], *curves[index].probabilities[position]]
            joint = np.zeros((max_total + 1, count))
            rest_count = max_total + 2 - count
            for code in range(count):
                joint[code : code + rest_count, code] = categories[code] @ rest[:, :rest_count]
            marginal = np.maximum(joint.sum(axis=1, keepdims=True), np.finfo(float).tiny)
            yield items[position], joint / marginal


def _iterate_rest_likelihoods(parts: list[Floats], initial: Floats) -> Iterator[Floats]:
    """Yield the likelihoods of the total of `initial` and `parts`, with each part omitted in turn.

    Each part is the `probabilities` of `compute_total_likelihoods`. Bisection shares the recursion
    between parts, so it takes n² log n steps rather than n³.
    """
    if len(parts) == 1:
        yield initial
        return
    first, second = parts[: len(parts) // 2], parts[len(parts) // 2 :]
    for omitted, included in ((first, second), (second, first)):
        likelihoods = initial
        for part in included:
            likelihoods = compute_total_likelihoods(part, likelihoods)
        yield from _iterate_rest_likelihoods(omitted, likelihoods)
