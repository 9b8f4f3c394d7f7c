"""The result of `compare_groups`."""

from dataclasses import dataclass

import pandas as pd

from faceperc.base.result import Result

_SUMMARY_COLUMNS = [
    "group",
    "reference",
    "difference",
    "lower",
    "upper",
    "probability_positive",
    "d",
]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class CompareResult(Result):
    """A comparison of groups. `compare_groups` lists the tables.

    Attributes
    ----------
    score_name, group_column : str
        What was compared, and the column of the groups.
    source : str
        The name of the input file, or "".
    score_histogram, posterior_histogram : DataFrame
        The `start`, `end` and `share` of each bin, by `group`: of its scores, and of the posterior
        of its difference from the reference.
    """

    kind = "compare"

    score_name: str
    group_column: str
    source: str
    score_histogram: pd.DataFrame
    posterior_histogram: pd.DataFrame

    @property
    def summary(self) -> pd.DataFrame:
        """Each difference with its HDI, its probability and Cohen's d."""
        return self.table[_SUMMARY_COLUMNS]
