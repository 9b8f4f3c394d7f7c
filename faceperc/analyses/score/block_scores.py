"""The subtotal and the θ of each block of an item test."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from faceperc.analyses.score.adapted_scores import adapt_estimates
from faceperc.base.arrays import BLANK, Floats, Responses
from faceperc.irt.model import ItemModel
from faceperc.irt.scoring.lord_wingersky import score_totals
from faceperc.stats.adaptation import Adaptation


@dataclass(frozen=True, eq=False)
class BlockScores:
    """Each block's scores, computed on first access.

    Attributes
    ----------
    item_names : mapping
        The items of each block, by the block's name.
    responses : (people, items) array
        In the order of `model.all_names`.
    adaptation : Adaptation or None
        The conversion of θ to a lab's scale.
    """

    item_names: Mapping[str, Sequence[str]]
    model: ItemModel
    responses: Responses
    adaptation: Adaptation | None = None

    @cached_property
    def columns(self) -> dict[str, Floats]:
        """Each block's total, with its `_theta` and `_se`. NaN if any of its items is blank."""
        columns: dict[str, Floats] = {}
        for block, names in self.item_names.items():
            responses = self.responses[:, np.isin(self.model.all_names, names)]
            has_blank = responses.min(axis=1) == BLANK
            totals = np.where(has_blank, np.nan, responses.sum(axis=1, dtype=np.int16))
            estimates = adapt_estimates(
                self.adaptation, score_totals(self.model.select_items(names), totals)
            )
            columns[block] = totals
            columns[f"{block}_theta"] = estimates.theta
            columns[f"{block}_se"] = estimates.se
        return columns
