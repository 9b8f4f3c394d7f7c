"""The options of `assess_dimensions`."""

from dataclasses import dataclass
from typing import Annotated

from faceperc.analyses.options import AnalysisOptions
from faceperc.base.parameters import Flag, Integer
from faceperc.factor.limits import MAX_FACTORS


@dataclass(frozen=True, kw_only=True)
class DimensionsOptions(AnalysisOptions):
    """The keywords of `assess_dimensions`, from which its command and its controls are derived."""

    max_factors: Annotated[
        int,
        Integer(
            "Most factors", "Fit models of 1 to this many factors.", minimum=1, maximum=MAX_FACTORS
        ),
    ] = MAX_FACTORS
    factors: Annotated[
        int | None,
        Integer(
            "Factors to show",
            "Rotate the model with this many factors, and not the number that is suggested.",
            placeholder="As the data suggest",
            minimum=1,
            maximum=MAX_FACTORS,
        ),
    ] = None
    keep_rare: Annotated[
        bool,
        Flag(
            "Keep rare items",
            "Keep the items that almost everybody answered alike.",
        ),
    ] = False
