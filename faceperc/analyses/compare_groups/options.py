"""The options of `compare_groups`."""

from dataclasses import dataclass
from typing import Annotated

from faceperc.analyses.options import AnalysisOptions, ReferenceOption
from faceperc.base.parameters import Column


@dataclass(frozen=True, kw_only=True)
class CompareOptions(AnalysisOptions):
    """The keywords of `compare_groups`, from which its command and its controls are derived."""

    group: Annotated[
        str,
        Column("Group", "The column of groups, or a numeric column cut at a value, as `age:20`."),
    ]
    reference: ReferenceOption = None
