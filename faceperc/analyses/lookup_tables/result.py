"""The result of `lookup_tables`."""

from dataclasses import dataclass

import pandas as pd

from faceperc.analyses.lookup_tables.manual import ManualLayout
from faceperc.base.result import Result
from faceperc.instruments.model import ModelMetadata


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class LookupResult(Result):
    """The look-up tables of one norm model. `lookup_tables` lists them.

    Attributes
    ----------
    metadata : ModelMetadata
        The model's test, sample and limits.
    age_unit : str
        The unit of every age in the tables.
    layout : ManualLayout
        How the tables print ages, raw scores and converted scores.
    """

    kind = "lookup"

    metadata: ModelMetadata
    age_unit: str
    layout: ManualLayout

    @property
    def summary(self) -> pd.DataFrame:
        """Each sex's range of ages and raw scores. The main table is too long for a terminal."""
        return (
            self.table.groupby("sex", sort=False)
            .agg(
                youngest=("age", "min"),
                oldest=("age", "max"),
                lowest=("raw", "min"),
                highest=("raw", "max"),
                rows=("raw", "size"),
            )
            .reset_index()
        )
