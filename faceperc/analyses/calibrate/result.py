"""The result of `calibrate`."""

from dataclasses import dataclass

import pandas as pd

from faceperc.analyses.calibrate.tables import list_summary_columns
from faceperc.analyses.model_result import ModelResult
from faceperc.irt.families.interface import ItemFamily
from faceperc.irt.model import ItemModel

DEFAULT_TEST_NAME = "Item test"


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class CalibrationResult(ModelResult[ItemModel]):
    """Item parameters and scores. Its `model` scores new people.

    Attributes
    ----------
    priors : bool
        Whether the reported parameters were fitted with priors.
    converged : bool
    chance_probability : float
        The probability that a guess is correct, or NaN if it is unknown.
    source : str
        The name of the input file, or "".
    """

    kind = "calibration"

    priors: bool
    converged: bool
    chance_probability: float
    source: str

    @property
    def family(self) -> ItemFamily:
        """The item family that was fitted."""
        return self.model.parameters.family

    @property
    def summary(self) -> pd.DataFrame:
        """The estimated parameters with their standard errors, and two classical statistics."""
        return self.table[list_summary_columns(self.family)]
