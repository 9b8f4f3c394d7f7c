"""The options of `fit_norms`."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Annotated

from faceperc.analyses.options import AnalysisOptions, AuthorOption, TestNameOption
from faceperc.base.parameters import Choice, Column, Flag, Number, TableFile
from faceperc.irt.families import ITEM_FAMILIES
from faceperc.norms.curves import AGE_CURVES
from faceperc.norms.families import SCORE_FAMILIES

if TYPE_CHECKING:
    import pandas as pd

type OlderNorms = pd.DataFrame | str | PathLike[str]
type Margins = pd.DataFrame | str | PathLike[str]

_POPULATION_PANEL = "Representative norms"


@dataclass(frozen=True, kw_only=True)
class NormsOptions(AnalysisOptions):
    """The keywords of `fit_norms`, from which its command and its controls are derived."""

    model: Annotated[
        str | None,
        Choice(
            "Model",
            "Fit the norms to item responses under this item model, and not to a total. It suits a "
            "test in which each age gets different items.",
            placeholder="None: norms of a total",
            choices=ITEM_FAMILIES,
            labels={name: f"Item responses: {name.upper()}" for name in ITEM_FAMILIES},
        ),
    ] = None
    max_score: Annotated[
        float | None, Number("Highest possible score", "The highest possible score.")
    ] = None
    min_score: Annotated[
        float | None,
        Number(
            "Lowest possible score",
            "The lowest possible score. By default it is 0, if no score is negative.",
        ),
    ] = None
    curve: Annotated[
        str | None,
        Choice(
            "Curve",
            "The curve of age. By default the WAIC selects it.",
            placeholder="As the data suggest",
            choices=AGE_CURVES,
        ),
    ] = None
    family: Annotated[
        str | None,
        Choice(
            "Family",
            "The distribution of the scores. By default the WAIC selects it.",
            placeholder="As the data suggest",
            choices=SCORE_FAMILIES,
        ),
    ] = None
    lower_is_better: Annotated[
        bool | None,
        Flag(
            "Direction",
            "Whether lower scores are better, as with times and errors.",
            labels={False: "Higher is better", True: "Lower is better"},
        ),
    ] = None
    higher_is_better: Annotated[
        bool,
        Flag("Direction", "Higher scores are better, although they look like times or errors."),
    ] = False
    pool_sexes: Annotated[bool, Flag("Pool the sexes", "Fit one set of norms for everyone.")] = (
        False
    )
    weights: Annotated[
        str | None, Column("Weights", "The column of survey weights.", panel=_POPULATION_PANEL)
    ] = None
    margins: Annotated[
        Margins | None,
        TableFile(
            "Margins",
            "The population's proportions, to rake the sample to: one row a level, with column, "
            "value and share.",
            panel=_POPULATION_PANEL,
        ),
    ] = None
    adjust: Annotated[
        str | Sequence[str] | None,
        Column(
            "Adjust for",
            "A column, such as education, that goes into the norms. Scoring then asks for it.",
            panel=_POPULATION_PANEL,
            is_repeatable=True,
        ),
    ] = None
    numeric: Annotated[
        str | Sequence[str] | None,
        Column(
            "Treat as numbers",
            "An adjusted column whose values are quantities, even if they are 1, 2 and 3.",
            placeholder="Automatic",
            panel=_POPULATION_PANEL,
            is_repeatable=True,
        ),
    ] = None
    site: Annotated[
        str | None,
        Column(
            "Site",
            "The column of sites. Each gets a random effect, and a new site is scored on the wider "
            "distribution.",
            panel=_POPULATION_PANEL,
        ),
    ] = None
    covariate: Annotated[
        str | Sequence[str] | None,
        Column(
            "Covariates",
            "A column whose effect is reported, but stays out of the norms.",
            is_repeatable=True,
        ),
    ] = None
    older_norms: Annotated[
        OlderNorms | None,
        TableFile(
            "Older norms",
            "Binned norms to compare with: one row an age group, with age_from, age_to and mean.",
        ),
    ] = None
    cross_validate: Annotated[
        bool,
        Flag("Cross-validate", "Run ten times ten-fold cross-validation, which is 100 more fits."),
    ] = False
    test: TestNameOption = ""
    author: AuthorOption = ""
