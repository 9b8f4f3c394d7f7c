"""The base class of every analysis's options, and the declarations that several of them share."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, override

from faceperc.base.parameters import (
    Choice,
    Column,
    Flag,
    FreeText,
    Integer,
    Parameter,
    get_option_fields,
)
from faceperc.base.progress import Progress, ignore_progress
from faceperc.base.seed import DEFAULT_SEED
from faceperc.data.options import ReadOptions
from faceperc.irt.families import ITEM_FAMILIES

AUTOMATIC_MODEL = "auto"
OUTPUT_PANEL = "Output"

ItemModelOption = Annotated[
    str | None,
    Choice(
        "Model",
        "The item response model. The 1PL gives each item a difficulty, the 2PL adds its "
        "discrimination, and the 3PL adds guessing. For ratings, `grm` is the graded response "
        "model, which is their default, and `gpcm` the generalized partial credit model. `auto` "
        "selects the one that fits best.",
        choices=(*ITEM_FAMILIES, AUTOMATIC_MODEL),
    ),
]
PriorsOption = Annotated[
    bool,
    Flag(
        "No priors",
        "Use weak priors on the item parameters.",
        negated_description="Use plain maximum likelihood. Small samples then have items with no "
        "finite estimate.",
        is_inverted=True,
    ),
]
ChoicesOption = Annotated[
    int | None,
    Integer(
        "Options to an item",
        "The number of options to an item, to compare its guessing parameter with chance.",
        minimum=2,
    ),
]
BlocksOption = Annotated[
    str | None,
    FreeText(
        "Block sizes",
        "The number of items in each block, as `18,30,24`.",
        metavar="SIZES",
        placeholder="Such as 18,30,24",
    ),
]
TestletsOption = Annotated[
    str | Sequence[str | Sequence[str]] | None,
    FreeText(
        "Testlets",
        "Items that share a face, a passage or a wording, as `q1:q6`, once for each testlet. "
        "`targets` takes the target faces of a published test. It fits the testlet model.",
        metavar="ITEMS",
        placeholder="such as q1:q6; q7:q12",
        is_repeatable=True,
    ),
]
CategoricalOption = Annotated[
    str | Sequence[str] | None,
    Column(
        "Treat as groups",
        "A column of the formula whose values are codes for groups.",
        placeholder="Automatic",
        is_repeatable=True,
    ),
]
NumericOption = Annotated[
    str | Sequence[str] | None,
    Column(
        "Treat as numbers",
        "A column of the formula whose values are quantities, even if they are 1, 2 and 3.",
        placeholder="Automatic",
        is_repeatable=True,
    ),
]
ReferenceOption = Annotated[
    object,
    FreeText(
        "Reference",
        "The group that the others are compared with.",
        metavar="CODE",
        type_name="str or int",
    ),
]
TestNameOption = Annotated[
    str, FreeText("Test name", "The test's name, for reports and the saved model.")
]
AuthorOption = Annotated[str, FreeText("Author", "Who made the model, for the saved model.")]
SeedOption = Annotated[
    int, Integer("Random seed", "The seed of every random draw.", minimum=0, panel=OUTPUT_PANEL)
]


@dataclass(frozen=True, kw_only=True)
class AnalysisOptions(ReadOptions):
    """What every analysis of a table takes."""

    seed: SeedOption = DEFAULT_SEED
    progress: Annotated[
        Progress,
        Parameter(
            "Progress",
            "Called with the current step and the proportion done. It may raise "
            "`faceperc.CancelledError` to stop the analysis.",
            type_name="callable",
        ),
    ] = field(default=ignore_progress, compare=False)

    @property
    @override
    def is_rated(self) -> bool:
        """Whether the options state that the responses are ratings, or name a model of ratings."""
        model = getattr(self, "model", None)
        is_family = isinstance(model, str) and model in ITEM_FAMILIES
        return super().is_rated or (is_family and ITEM_FAMILIES[str(model)].is_ordinal)

    def convert_to[Target: AnalysisOptions](self, options_class: type[Target]) -> Target:
        """Return the defaults of `options_class`, with these reading options, seed and progress."""
        shared_names = get_option_fields(AnalysisOptions)
        values = {name: self.get_value(name) for name in shared_names}
        values["ratings"] = self.is_rated
        return options_class(**values)
