"""The result of `assess_dimensions`."""

from dataclasses import dataclass

import pandas as pd

from faceperc.base.result import Result
from faceperc.factor.efa import FactorSolution


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class DimensionsResult(Result):
    """The tables of `assess_dimensions`, and the factor solution that they describe.

    Attributes
    ----------
    solution : FactorSolution
        The arrays behind the tables. `calibrate` takes it as `factor_solution`.
    person_count : int
        The number of people analysed.
    source : str
        The name of the input file, or "".
    """

    kind = "dimensions"

    solution: FactorSolution
    person_count: int
    source: str

    @property
    def summary(self) -> pd.DataFrame:
        """The fit table, without the RMSEA's interval and the convergence flag."""
        return self.table.drop(columns=["rmsea_lower", "rmsea_upper", "converged"])
