"""The result of `compare_cases`."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from faceperc.analyses.compare_cases.participants import CaseParticipants
from faceperc.base.result import Result


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class CasesResult(Result):
    """Single-case tests. `compare_cases` lists the tables.

    Attributes
    ----------
    participants : CaseParticipants
        The scores of every case and control, for the chart.
    critical_scores : mapping of str to float or None
        For each measure, the score at which p is 0.05. It is None if covariates make it differ
        from case to case.
    is_better_side : bool
        Whether the tests ask if a case is better than the controls, and not poorer.
    """

    kind = "cases"

    participants: CaseParticipants
    critical_scores: Mapping[str, float | None]
    is_better_side: bool = False

    @property
    def summary(self) -> pd.DataFrame:
        """The tests, without `expected` and the labels that are the same on every row.

        A profile has one kind of test, and its `tail` shows each direction.
        """
        omitted = [name for name in ("id", "group", "measure") if self.table[name].nunique() == 1]
        if "profile" in self.tables:
            omitted += ["test", "direction"]
        table = self.table.drop(columns=[*omitted, "expected"])
        return table.dropna(axis="columns", how="all")
