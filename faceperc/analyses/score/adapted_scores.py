"""An adapted item model's θ, on the scale of the lab's controls.

Each function returns the model's own values if `adaptation` is None. Norms convert their z in
`norms.prediction`.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr

from faceperc.base.arrays import Floats
from faceperc.base.formatting import format_count
from faceperc.base.result import Note
from faceperc.irt.scoring.eap import ThetaEstimates
from faceperc.stats.adaptation import Adaptation


def adapt_estimates(adaptation: Adaptation | None, estimates: ThetaEstimates) -> ThetaEstimates:
    """Convert `estimates` to the lab's scale. Intervals carry over, as the order is kept."""
    if adaptation is None:
        return estimates
    theta, se, convert = estimates.theta, estimates.se, adaptation.to_local
    return ThetaEstimates(
        theta=convert(theta),
        se=(convert(theta + se) - convert(theta - se)) / 2,
        lower=convert(estimates.lower),
        upper=convert(estimates.upper),
        probability_below=estimates.probability_below,
    )


def to_model_thetas(adaptation: Adaptation | None, thetas: Sequence[float]) -> Sequence[float]:
    """Convert `thetas` from the lab's scale to that of the item parameters."""
    return adaptation.to_reference(np.array(thetas)).tolist() if adaptation else thetas


def adapt_total_distribution(
    adaptation: Adaptation | None, distribution: Floats, theta_by_total: Floats
) -> Floats:
    """Return the lab's proportion with each total, from each total's θ on the lab's scale."""
    if adaptation is None:
        return distribution
    edges = ndtr((theta_by_total[:-1] + theta_by_total[1:]) / 2)
    return np.diff(edges, prepend=0, append=1)


def list_adaptation_notes(adaptation: Adaptation | None) -> list[Note]:
    """Return the note that scores are relative to a lab's controls."""
    if adaptation is None:
        return []
    controls = format_count(adaptation.control_count, "control")
    text = f"Scores are at one lab's level, as the model was adapted to its {controls}."
    return [Note(text, code="adapted-model")]
