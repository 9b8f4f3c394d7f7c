"""The options of `lookup_tables`."""

from dataclasses import dataclass
from typing import Annotated

from faceperc.base.parameters import Choice, Number

SCALE_LABELS = {
    "standard": "Standard scores (100, 15)",
    "t": "T scores (50, 10)",
    "scaled": "Scaled scores (10, 3)",
    "stanine": "Stanines (5, 2)",
}


@dataclass(frozen=True, kw_only=True)
class LookupOptions:
    """The keywords of `lookup_tables`, from which its command and its controls are derived."""

    scale: Annotated[
        str,
        Choice(
            "Scale",
            "The scores that the tables give raw-score ranges for.",
            placeholder=SCALE_LABELS["standard"],
            choices=tuple(SCALE_LABELS),
            labels=SCALE_LABELS,
        ),
    ] = "standard"
    reliability: Annotated[
        float | None,
        Number(
            "Reliability",
            "The test's reliability. It gives each score the 95% interval of the true score.",
            metavar="R",
            minimum=0,
            maximum=1,
            is_open=True,
        ),
    ] = None
    age_step: Annotated[
        float | None,
        Number(
            "Age step",
            "The width of the age bands, and the step between the ages of the grids, in the norms' "
            "unit of age. By default it is smaller where scores change quickly.",
        ),
    ] = None
