"""What turns item responses into a standing on norms of θ."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from faceperc.base.arrays import BLANK, Floats, Responses
from faceperc.irt.model import ItemModel
from faceperc.norms.model import NormModel

ABILITY_NAME = "Ability (θ)"
"""The name of the score that these norms are of."""


@dataclass(frozen=True, eq=False)
class NormedItems:
    """The part of norms from item responses that a `NormModel` of θ does not hold.

    Attributes
    ----------
    items
        On the scale of the norms' θ.
    correction
        The distribution of the ranks' normal deviates in the norming sample, with a single draw.
        None if they were standard normal, as the model implies.
    """

    items: ItemModel
    correction: NormModel | None = None

    def align_responses(self, responses: Responses, names: Sequence[str]) -> Responses:
        """Return `responses` to `names`, with a blank column for each of the other items."""
        aligned = np.full((len(responses), len(self.items.names)), BLANK, np.int8)
        aligned[:, list(map(self.items.names.index, names))] = responses
        return aligned

    def correct_deviates(self, age: Floats, z: Floats) -> Floats:
        """Return the corrected deviates of `z`, (..., people), at each `age`."""
        if (model := self.correction) is None:
            return z
        return model.family.compute_z(model.compute_group_parameters(age, 0)[..., 0], z)

    def uncorrect_deviates(self, age: Floats, z: Floats) -> Floats:
        """Return the deviates, (..., people), that `correct_deviates` converts to `z`."""
        if (model := self.correction) is None:
            return z
        return model.family.compute_quantile(model.compute_group_parameters(age, 0)[..., 0], z)
