"""The precision of θ estimates under a standard normal prior."""

from dataclasses import replace

import numpy as np

from faceperc.base.arrays import Floats, Responses
from faceperc.irt.model import ItemModel
from faceperc.irt.scoring.eap import score_responses


def compute_marginal_reliability(theta_se: Floats) -> float:
    """Return 1 − mean SE² (Green et al., 1984), for the people's `theta_se`."""
    return float(1 - np.mean(theta_se**2))


def compute_score_reliability(model: ItemModel, responses: Responses) -> float:
    """Return the marginal reliability of the scores of `responses`, allowing for any dependence."""
    estimates = score_responses(replace(model, reports_own_se=False), responses)
    return compute_marginal_reliability(estimates.se)


def compute_se_from_information(information: Floats) -> Floats:
    """Return 1 / √(`information` + 1), where the 1 is the prior's information."""
    return 1 / np.sqrt(information + 1)
