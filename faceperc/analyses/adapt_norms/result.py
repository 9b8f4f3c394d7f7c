"""The result of `adapt_norms`."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from faceperc.analyses.model_result import ModelResult


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class AdaptationResult(ModelResult[Any]):
    """A model at a lab's own level. `adapt_norms` lists the tables, and `model` scores people.

    Attributes
    ----------
    histogram : DataFrame
        The `percent` of controls with a standard score from `start` to `end`, by `group`: on the
        original model, and on the adapted one.
    source : str
        The name of the input file, or "".
    """

    kind = "adaptation"

    histogram: pd.DataFrame
    source: str
