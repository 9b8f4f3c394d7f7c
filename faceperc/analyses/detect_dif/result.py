"""The result of `detect_dif`."""

from dataclasses import dataclass

import pandas as pd

from faceperc.analyses.detect_dif.contrasts import DifContrast
from faceperc.base.result import Result
from faceperc.dif.findings import DifSettings


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class DifResult(Result):
    """The tests of each item for differential item functioning, and its effect on the scores.

    Attributes
    ----------
    column : str
        The column of the groups, or the numeric column that the items were tested along.
    is_continuous : bool
        Whether it is the latter.
    has_dif : bool
        Whether the flags of any contrast are more than chance explains.
    group_labels : dict of str to str
        How a sentence or a legend refers to each `group` of the tables. The reference is first.
    test_names : tuple of str
        The column of each test's statistic in the main table.
    contrasts : tuple of DifContrast
        The arrays behind the tables, for each focal group.
    person_count : int
    settings : DifSettings
        The item family and the rules of the analysis.
    source : str
        The name of the input file, or "".
    """

    kind = "dif"

    column: str
    is_continuous: bool
    has_dif: bool
    group_labels: dict[str, str]
    test_names: tuple[str, ...]
    contrasts: tuple[DifContrast, ...]
    person_count: int
    settings: DifSettings
    source: str

    @property
    def summary(self) -> pd.DataFrame:
        """The tests and their outcome, with the group only if there are several focal groups."""
        keys = ["item", "group"] if len(self.group_labels) > 2 else ["item"]
        suffixes = ["", "_p", "_adjusted_p"] if self.settings.fdr else ["", "_p"]
        tests = [name + suffix for name in self.test_names for suffix in suffixes]
        classes = ["ets_class"] if "ets_class" in self.table else []
        return self.table[[*keys, *tests, "ncdif", "flagged", "favours", *classes]]
