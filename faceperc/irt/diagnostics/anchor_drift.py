"""Whether each anchor of a linked calibration still has the curve at which it was fixed.

It is a score test with 2 degrees of freedom, of a shift and a stretch of the anchor's curve along
θ (Glas, 1998). Its variance allows for the estimated mean and SD of the new sample, and for the
sampling error of the fixed values. Without the latter, any large sample would show drift.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from faceperc.base.arrays import Floats, Ints, Mask, Responses
from faceperc.irt.diagnostics.population import Population
from faceperc.irt.families.interface import FINITE_DIFFERENCE_STEP
from faceperc.irt.model import ItemModel
from faceperc.irt.posterior import compute_normal_weights
from faceperc.irt.scoring.eap import build_scoring_nodes, iterate_posteriors
from faceperc.stats.significance import SIGNIFICANCE_LEVEL

# Of two anchors that disagree, either may have drifted.
MIN_TESTED_ANCHORS = 3
# A curve that moves by less, in units of θ, does no harm however many people show it.
MIN_DISPLACEMENT = 0.1
# The earlier sample's θ was not observed, so it counts as this fraction of its size.
REFERENCE_EFFICIENCY = 0.5


@dataclass(frozen=True, eq=False)
class AnchorDrift:
    """The test of each anchor against the others. Each array is (anchors,).

    Attributes
    ----------
    shift : ndarray
        The estimated change in difficulty, in units of θ. Positive if the item is now harder.
    displacement : ndarray
        The root mean square of the curve's movement along θ, by shift and stretch together.
    chi_square, p : ndarray
        `p` has Bonferroni's correction for the number of anchors.
    """

    shift: Floats
    displacement: Floats
    chi_square: Floats
    p: Floats

    @property
    def has_drifted(self) -> Mask:
        """Which anchors have moved significantly, and by enough to matter."""
        return (self.p < SIGNIFICANCE_LEVEL) & (self.displacement >= MIN_DISPLACEMENT)


def compute_anchor_drift(
    model: ItemModel,
    responses: Responses,
    indices: Ints,
    population: Population,
    reference_size: int,
) -> AnchorDrift:
    """Test the anchors of a linked calibration. All is NaN with under `MIN_TESTED_ANCHORS`.

    Parameters
    ----------
    model : ItemModel
        The linked items, on the scale where the new sample's θ is standard normal.
    responses : ndarray, (people, items)
    indices : ndarray of int
        The anchors among the items.
    population : Population
        The new sample's mean and SD on the scale of the anchors.
    reference_size : int
        The number of people from whom the anchors' values were estimated.
    """
    if len(indices) < MIN_TESTED_ANCHORS:
        return AnchorDrift(*np.full((4, len(indices)), np.nan))
    mean, sd = population.mean, population.sd
    nodes = build_scoring_nodes(model)
    below, centre, above = (
        model.compute_log_probabilities(nodes + step)[..., indices]
        for step in (-FINITE_DIFFERENCE_STEP, 0, FINITE_DIFFERENCE_STEP)
    )
    # These are (categories, nodes, anchors).
    derivatives, counts = (above - below) / (2 * FINITE_DIFFERENCE_STEP), np.zeros_like(centre)
    for rows, posteriors in iterate_posteriors(model, responses, nodes):
        for category, category_counts in enumerate(counts):
            category_counts += posteriors @ (responses[rows][:, indices] == category)
    basis = np.stack([np.ones_like(nodes), nodes])

    def sum_outer_products(weights: Floats) -> Floats:
        return np.asarray(np.einsum("qj,gq,hq->jgh", weights, basis, basis))

    information = np.sum(np.exp(centre) * derivatives**2, axis=0)
    expected = sum_outer_products(counts.sum(axis=0) * information)
    observed = sum_outer_products(np.sum(counts * derivatives**2, axis=0))
    reference_counts = compute_normal_weights(mean + sd * nodes) * reference_size
    reference = sum_outer_products(reference_counts[:, np.newaxis] * information)
    absorbed = expected @ np.linalg.pinv(expected.sum(axis=0))
    scores = (basis @ np.sum(counts * derivatives, axis=0)).T[..., np.newaxis]
    scores -= absorbed @ scores.sum(axis=0)
    remaining = expected - absorbed @ expected
    reference_error = remaining @ np.linalg.pinv(REFERENCE_EFFICIENCY * reference) @ expected

    def compute_statistic(variance: Floats) -> Floats:
        return np.asarray((scores.mT @ np.linalg.pinv(variance) @ scores).ravel())

    # With few errors on an easy item, the expected information alone gives false alarms.
    chi_square = np.minimum(
        compute_statistic(remaining + reference_error),
        compute_statistic(observed - absorbed @ observed + reference_error),
    ).clip(min=0)
    shift_information = np.maximum(remaining[:, 0, 0], np.finfo(float).eps)
    return AnchorDrift(
        shift=-sd * scores[:, 0, 0] / shift_information,
        displacement=sd * np.sqrt(compute_statistic(remaining).clip(min=0) / shift_information),
        chi_square=chi_square,
        p=np.minimum(chdtrc(2, chi_square) * len(indices), 1),
    )
