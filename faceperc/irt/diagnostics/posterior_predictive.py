"""Posterior predictive checks of items, people and totals (Rubin, 1984; Sinharay, 2005).

Each draw takes item parameters from the normal approximation to their posterior, each person's θ
from its posterior given those, any testlet effects given θ, and replicated responses from them all.
The discrepancy is the squared standardised residual of the category code, (x − E x)² / Var x,
summed over an item's people or a person's items.
A p value is the proportion of draws in which the replicated responses are the more discrepant.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from faceperc.base.arrays import BLANK, Floats, Ints, Mask, Responses
from faceperc.base.progress import Progress, ignore_progress
from faceperc.irt.diagnostics.item_groups import list_item_groups
from faceperc.irt.diagnostics.population import build_standardized_model
from faceperc.irt.estimation.fit import IrtFit
from faceperc.irt.estimation.parameters import FIXED
from faceperc.irt.families.curves import ItemCurves
from faceperc.irt.model import ItemModel
from faceperc.irt.scoring.eap import accumulate_rows, build_scoring_nodes, iterate_posteriors
from faceperc.stats.significance import SIGNIFICANCE_LEVEL

# Ten draws are then expected in each tail that counts as misfit.
DRAWS = 400
EXTREME_P_VALUE = SIGNIFICANCE_LEVEL / 2
# Keeps the discrepancy finite in single precision.
MIN_RESPONSE_VARIANCE = 1e-7
# A smaller eigenvalue of the covariance is rounding error, from a tied or fixed parameter.
MIN_DRAW_VARIANCE = 1e-12


@dataclass(frozen=True, eq=False)
class PredictiveCheck:
    """The result of a posterior predictive check.

    Attributes
    ----------
    item_p_values : ndarray, (items,)
    person_p_values : ndarray, (people,)
    total_frequencies : ndarray, (draws, totals)
        The number of people with each total of points, in each replication.
    observed_frequencies : ndarray, (totals,)
    """

    item_p_values: Floats
    person_p_values: Floats
    total_frequencies: Ints
    observed_frequencies: Ints


def run_predictive_check(
    fit: IrtFit,
    responses: Responses,
    generator: np.random.Generator,
    progress: Progress = ignore_progress,
    *,
    category_points: Sequence[Sequence[int]] = (),
    replications_per_model: int = 1,
) -> PredictiveCheck:
    """Check `responses`, (people, items), against `fit`, which has priors and a covariance.

    Parameters
    ----------
    fit : IrtFit
    responses : ndarray, (people, items)
        Category codes.
    generator : Generator
    progress : Progress
    category_points : sequence of sequences of int, optional
        What each category of each item adds to a total. The default is its code.
    replications_per_model : int
        The number of the `DRAWS` that share one draw of the item parameters and of θ, which takes
        most of the time. It must divide `DRAWS`.
    """
    fitted_model = build_standardized_model(fit)
    nodes = build_scoring_nodes(fitted_model)
    count_totals = _build_total_counter(category_points or fitted_model.item_points)
    is_answered, observed = responses != BLANK, np.maximum(responses, 0)
    item_signs, person_signs = np.zeros(responses.shape[1]), np.zeros(len(responses))
    frequencies: list[Ints] = []
    replicated, differences = np.empty_like(observed), np.empty(responses.shape, np.float32)
    for model in _draw_models(fit, DRAWS // replications_per_model, generator):
        progress("Posterior predictive checks", len(frequencies) / DRAWS)
        abilities = list(_draw_abilities(model, responses, nodes, generator))
        for _ in range(replications_per_model):
            for columns, curves, indices in abilities:
                replicated[:, columns], differences[:, columns] = _replicate_responses(
                    curves, indices, observed[:, columns], is_answered[:, columns], generator
                )
            item_signs += np.sign(differences.sum(axis=0))
            person_signs += np.sign(differences.sum(axis=1))
            frequencies.append(count_totals(replicated))
    # A tie counts as half.
    item_p, person_p = ((1 + signs / DRAWS) / 2 for signs in (item_signs, person_signs))
    return PredictiveCheck(item_p, person_p, np.array(frequencies), count_totals(observed))


def is_extreme(p_values: Floats) -> Mask:
    """Return which `p_values` show misfit by the rule of Cho et al. (2015): in either tail."""
    return (p_values < EXTREME_P_VALUE) | (p_values > 1 - EXTREME_P_VALUE)


def _draw_models(fit: IrtFit, count: int, generator: np.random.Generator) -> Iterator[ItemModel]:
    """Yield `count` draws of the standardised model of `fit`."""
    variances, axes = np.linalg.eigh(np.nan_to_num(fit.get_covariance()))
    root = axes * np.sqrt(np.where(variances > MIN_DRAW_VARIANCE, variances, 0))
    # Rounding in the eigenvectors must not move a fixed parameter.
    root[fit.constraints.tie_indices == FIXED] = 0
    for deviation in generator.standard_normal((count, len(root))) @ root.T:
        drawn = fit.parameters.replace_vector(fit.parameters.vector + deviation)
        parameters = drawn.replace_vector(np.clip(drawn.vector, *fit.constraints.bounds))
        # Any slope and intercept give a valid curve: their bounds only limit the optimizer.
        np.copyto(parameters.items, drawn.items, where=fit.family.is_linear)
        if fit.family.has_ordered_intercepts:
            # The normal approximation can cross two thresholds that are close.
            intercepts = parameters.items[..., fit.family.is_intercept]
            parameters.items[..., fit.family.is_intercept] = -np.sort(-intercepts)
        yield build_standardized_model(replace(fit, parameters=parameters))


def _draw_abilities(
    model: ItemModel, responses: Responses, nodes: Floats, generator: np.random.Generator
) -> Iterator[tuple[Ints | slice, ItemCurves, Ints]]:
    """Yield each item group's columns, its curves at `nodes`, and a draw of each person's node."""
    theta_posteriors = (chunk for _, chunk in iterate_posteriors(model, responses, nodes))
    theta_indices = _draw_node_indices(theta_posteriors, generator)
    for group in list_item_groups(model):
        indices = theta_indices
        if group.effect_variance:
            posteriors = group.iterate_eta_posteriors(model, responses, nodes[indices], nodes)
            indices = _draw_node_indices(posteriors, generator)
        yield group.columns, group.compute_curves(model, nodes), indices


def _draw_node_indices(posteriors: Iterable[Floats], generator: np.random.Generator) -> Ints:
    """Draw the index of a node for each person, from chunks of `posteriors`, (nodes, people)."""
    indices = []
    for chunk in posteriors:
        uniform = generator.random(chunk.shape[1])
        indices.append((accumulate_rows(chunk[:-1]) < uniform).sum(axis=0, dtype=np.int16))
    return np.concatenate(indices, dtype=np.int64)


def _replicate_responses(
    curves: ItemCurves,
    node_indices: Ints,
    observed: Responses,
    is_answered: Mask,
    generator: np.random.Generator,
) -> tuple[Responses, NDArray[np.float32]]:
    """Draw responses at `node_indices`, and return them with their discrepancy less `observed`'s.

    `observed` and the replicated responses are 0 where `is_answered` is False.
    """

    def gather(values: Floats) -> NDArray[np.float32]:
        return np.ascontiguousarray(values.T, np.float32)[node_indices]

    # The response is the number of k for which the draw is under P(response ≥ k).
    upper_tails = curves.probabilities[:, ::-1].cumsum(axis=1).swapaxes(0, 1)
    uniform = generator.random(observed.shape, dtype=np.float32)
    replicated = np.zeros_like(observed)
    for upper_tail in upper_tails:
        replicated += (uniform < gather(upper_tail)).view(np.int8)
    replicated *= is_answered.view(np.int8)

    codes = np.arange(1.0, len(upper_tails) + 1)[np.newaxis, :, np.newaxis]
    variance = np.maximum(curves.compute_variance(codes), MIN_RESPONSE_VARIANCE)
    # (y − E)² − (x − E)² = (y − x) (1 − 2 E + x + y − 1), and binary x ≠ y have x + y = 1.
    factors = gather((1 - 2 * upper_tails.sum(axis=0)) / variance)
    if not curves.is_binary:
        factors += (replicated + observed - 1) * gather(1 / variance)
    factors *= replicated - observed
    return replicated, factors


def _build_total_counter(points: Sequence[Sequence[int]]) -> Callable[[Responses], Ints]:
    """Build the function that counts the people at each total of points, from category codes.

    `points` holds the points of each category of each item.
    """
    total_count = sum(item[-1] for item in points) + 1
    # Only an item with an unchosen rating has points that differ from its codes.
    offsets = {
        index: np.subtract(item, range(len(item)))
        for index, item in enumerate(points)
        if item[-1] >= len(item)
    }

    def count_totals(codes: Responses) -> Ints:
        totals = codes.sum(axis=1)
        for index, item_offsets in offsets.items():
            totals += item_offsets[codes[:, index]]
        return np.bincount(totals, minlength=total_count)

    return count_totals
