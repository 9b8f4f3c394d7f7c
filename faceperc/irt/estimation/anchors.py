"""Items with known parameters, which put a calibration on their scale (Kim, 2006)."""

from dataclasses import dataclass

import numpy as np

from faceperc.base.arrays import Floats, Ints
from faceperc.irt.families.interface import ItemFamily
from faceperc.irt.model import ItemModel


@dataclass(frozen=True, eq=False)
class Anchors:
    """The columns `indices` of the responses, which are the items of `model`, in its order."""

    indices: Ints
    model: ItemModel

    def to_items(self, family: ItemFamily) -> Floats:
        """Return the parameters, (anchors, parameters), in the layout of the fitted `family`.

        That layout may have further thresholds, for other items with more categories.
        """
        reported = self.model.family.to_reported(self.model.to_items())
        padding = len(family.parameters) - reported.shape[1]
        return family.from_reported(
            np.pad(reported, [(0, 0), (0, padding)], constant_values=np.nan)
        )
