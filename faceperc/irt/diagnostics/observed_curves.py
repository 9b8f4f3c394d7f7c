"""Observed item curves: the proportion who chose an option, in each bin of θ.

Each person is distributed over the bins by their posterior. Binning by the estimate of θ would make
every item look steeper than it is, as the estimate depends on the response.
"""

from dataclasses import dataclass

import numpy as np

from faceperc.base.arrays import BLANK, Floats, Responses
from faceperc.irt.model import ItemModel
from faceperc.irt.scoring.eap import build_scoring_nodes, iterate_posteriors

BIN_WIDTH = 0.5
# A proportion of fewer people than this is mostly noise.
MIN_PEOPLE_PER_BIN = 5


@dataclass(frozen=True, eq=False)
class ObservedCurves:
    """Observed proportions by θ.

    Attributes
    ----------
    theta : ndarray, (bins,)
        The mean θ in each bin.
    proportions : ndarray, (options, items, bins)
        NaN in a bin with under `MIN_PEOPLE_PER_BIN` responses.
    """

    theta: Floats
    proportions: Floats


def compute_observed_curves(
    model: ItemModel, responses: Responses, chosen_options: Responses, options: list[int]
) -> ObservedCurves:
    """Compute the observed curve of each of `options`.

    Parameters
    ----------
    model : ItemModel
    responses : ndarray, (people, items)
        Responses to `model.names`, which give the posteriors.
    chosen_options : ndarray, (people, any items)
        The option that each of the same people chose.
    options : list of int
    """
    nodes = build_scoring_nodes(model)
    node_bins = np.floor(nodes / BIN_WIDTH + 0.5)
    membership = (np.unique(node_bins)[:, np.newaxis] == node_bins).astype(float)
    mass = np.zeros(len(nodes))
    response_counts = np.zeros((chosen_options.shape[1], len(membership)))
    option_counts = np.zeros((len(options), *response_counts.shape))
    for rows, posteriors in iterate_posteriors(model, responses, nodes):
        mass += posteriors.sum(axis=1)
        weights = (membership @ posteriors).T
        response_counts += (chosen_options[rows] != BLANK).T @ weights
        for counts, option in zip(option_counts, options, strict=True):
            counts += (chosen_options[rows] == option).T @ weights
    response_counts[response_counts < MIN_PEOPLE_PER_BIN] = np.nan
    theta = membership @ (mass * nodes) / (membership @ mass)
    return ObservedCurves(theta, option_counts / response_counts)
