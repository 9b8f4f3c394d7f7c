"""The options of `detect_dif`."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from faceperc.analyses.options import (
    AnalysisOptions,
    ItemModelOption,
    PriorsOption,
    ReferenceOption,
)
from faceperc.base.parameters import Column, Flag, FreeText


@dataclass(frozen=True)
class DifOptions(AnalysisOptions):
    """The keywords of `detect_dif`, from which its command and its controls are derived."""

    group: Annotated[
        str | None,
        Column("Group", "The column of groups, or a numeric column cut at a value, as `age:20`."),
    ] = None
    _: KW_ONLY
    along: Annotated[
        str | None,
        Column("Along a number", "Test along a numeric column, such as age, without a cut."),
    ] = None
    reference: ReferenceOption = None
    model: ItemModelOption = None
    priors: PriorsOption = True
    purify: Annotated[
        bool,
        Flag(
            "Purify",
            "Drop flagged items from the anchors, and test again.",
            negated_description="Keep flagged items as anchors.",
        ),
    ] = True
    anchors: Annotated[
        str | Sequence[str] | None,
        FreeText(
            "Anchors",
            "Items that you trust to be fair, in place of purification, as "
            "`item_19:item_30, item_44`.",
            metavar="ITEMS",
            placeholder="Found by purification",
        ),
    ] = None
    free_guessing: Annotated[
        bool, Flag("Free guessing", "Let c differ between the groups, as in Cho et al. (2015).")
    ] = False
    fdr: Annotated[
        bool, Flag("False discovery rate", "Flag on Benjamini–Hochberg adjusted p values.")
    ] = False
    checks: Annotated[bool, Flag("Checks", "Check dimensionality and item fit in each group.")] = (
        False
    )
