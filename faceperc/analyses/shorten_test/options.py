"""The options of `shorten_test`."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from faceperc.analyses.options import BlocksOption, SeedOption
from faceperc.base.parameters import Choice, FreeText, Integer, Number
from faceperc.base.seed import DEFAULT_SEED

MIN_LENGTH = 2
MAX_ABS_THETA = 5
"""Further out no test has information. A larger value is a standard or a raw score."""
NO_BALANCE = "none"


@dataclass(frozen=True)
class ShortenOptions:
    """The keywords of `shorten_test`, from which its command and its controls are derived."""

    length: Annotated[
        int,
        Integer("Number of items", "The number of items in the short form.", minimum=MIN_LENGTH),
    ]
    _: KW_ONLY
    keep: Annotated[
        str | int | Sequence[str | int] | None,
        FreeText(
            "Items to keep",
            "The items that must stay: names, `FIRST:LAST`, numbers such as `1-18`, or a block "
            "or a testlet, such as `block_1`. Separate several with commas.",
            metavar="ITEMS",
            placeholder="None",
            is_repeatable=True,
        ),
    ] = None
    at: Annotated[
        float | None,
        Number(
            "Cut-off (θ)",
            "Choose the items that measure best at this θ, in SDs from the mean, such as -2. By "
            "default they measure best over the whole population.",
            metavar="THETA",
            placeholder="The whole population",
            minimum=-MAX_ABS_THETA,
            maximum=MAX_ABS_THETA,
            is_open=True,
        ),
    ] = None
    balance: Annotated[
        str | None,
        Choice(
            "Balance",
            "Give each block, testlet or target face its proportion of the full test. By default "
            "that is done for the blocks if their sizes are given, or else for a model's testlets.",
            placeholder="Automatic",
            choices=("blocks", "testlets", "targets", NO_BALANCE),
        ),
    ] = None
    blocks: BlocksOption = None
    seed: SeedOption = DEFAULT_SEED
