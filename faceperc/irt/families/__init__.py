"""Item families, and the registry of them. Importing this package does not import numpy."""

from typing import TYPE_CHECKING

from faceperc.base.registry import Registry

if TYPE_CHECKING:
    from faceperc.irt.families.interface import ItemFamily

ITEM_FAMILIES: Registry[ItemFamily] = Registry(
    {
        "1pl": "faceperc.irt.families.logistic:ONE_PL",
        "2pl": "faceperc.irt.families.logistic:TWO_PL",
        "3pl": "faceperc.irt.families.logistic:THREE_PL",
        "grm": "faceperc.irt.families.ordinal:GRM",
        "gpcm": "faceperc.irt.families.ordinal:GPCM",
    }
)
"""Each family by its `name`: the binary ones, simplest first, and then those for ratings."""

DEFAULT_ITEM_FAMILY = "3pl"
