"""The options of `compare_cases`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated

from faceperc.analyses.options import AnalysisOptions
from faceperc.analyses.score.options import DIRECTIONS, StatedCorrelations
from faceperc.base.parameters import Choice, Column, Flag, FreeText, Integer

type TypedNumber = float | str | None
"""A number, or its text with a decimal point or comma."""
type TypedNumbers = TypedNumber | Sequence[float | str]
"""One number, or one for each score in order."""

_SUMMARY_PANEL = "Controls without a file"
_SECOND_PANEL = "Two scores"
_BATTERY_PANEL = "Several scores"

_NumberText = partial(FreeText, metavar="X", type_name="float or str")
_NumberList = partial(FreeText, metavar="X", type_name="float, str", is_repeatable=True)


@dataclass(frozen=True, kw_only=True)
class CasesOptions(AnalysisOptions):
    """The keywords of `compare_cases`, from which its command and its controls are derived."""

    score: Annotated[
        str | Sequence[str] | None,
        Column(
            "Score",
            "The column of scores. `A+B+C` adds columns. Give several for a profile.",
            is_repeatable=True,
            accepts_expression=True,
        ),
    ] = None
    value: Annotated[
        TypedNumbers,
        _NumberList(
            "The case's score",
            "The score of one case that is not in the table: one for each score, in order.",
        ),
    ] = None
    controls: Annotated[
        str | Sequence[str] | None,
        FreeText(
            "Controls",
            "The controls' rows, as `COLUMN=VALUE`. Every other row is a case.",
            metavar="COL=VALUE",
            is_repeatable=True,
        ),
    ] = None
    covariate: Annotated[
        str | Sequence[str] | None,
        Column(
            "Covariates",
            "A column to adjust for. A case that is not in the table adds its value, as `age=65`.",
            is_repeatable=True,
        ),
    ] = None
    higher: Annotated[
        bool,
        Flag(
            "Ask whether the case is higher",
            "Test whether a case is above the controls, as for times, errors or exceptional "
            "ability. With a direction, test the better side. Choose before you see the result.",
        ),
    ] = False
    mean: Annotated[
        TypedNumbers,
        _NumberList(
            "The controls' mean", "The controls' mean on each score.", panel=_SUMMARY_PANEL
        ),
    ] = None
    sd: Annotated[
        TypedNumbers,
        _NumberList("Their SD", "The controls' SD on each score.", panel=_SUMMARY_PANEL),
    ] = None
    n: Annotated[
        int | None,
        Integer("Their number", "The number of controls.", metavar="COUNT", panel=_SUMMARY_PANEL),
    ] = None
    second: Annotated[
        str | None,
        Column(
            "Second score",
            "The column of a second score, to test whether the gap between the two is unusual.",
            panel=_SECOND_PANEL,
        ),
    ] = None
    second_value: Annotated[
        TypedNumber,
        _NumberText("The case's second score", "The case's second score.", panel=_SECOND_PANEL),
    ] = None
    second_mean: Annotated[
        TypedNumber,
        _NumberText(
            "The controls' mean on it",
            "The controls' mean on the second score.",
            panel=_SECOND_PANEL,
        ),
    ] = None
    second_sd: Annotated[
        TypedNumber,
        _NumberText("Their SD on it", "The controls' SD on the second score.", panel=_SECOND_PANEL),
    ] = None
    direction: Annotated[
        str | Sequence[str] | None,
        Choice(
            "Direction",
            f"{' or '.join(DIRECTIONS)}, for every score, or as `COLUMN=VALUE` for one. A case is "
            "tested on the poorer side. By default a high score is the better.",
            metavar="DIRECTION",
            panel=_BATTERY_PANEL,
            is_repeatable=True,
            is_scoped=True,
            choices=DIRECTIONS,
        ),
    ] = None
    correlation: Annotated[
        StatedCorrelations | None,
        FreeText(
            "Correlation",
            "The correlations of the raw scores in the controls: one number for every pair, "
            "`A:B=0.5` for each pair, or a file with a matrix. By default their rows give them.",
            metavar="R",
            panel=_BATTERY_PANEL,
            is_repeatable=True,
            type_name="float, str, path, DataFrame, mapping",
        ),
    ] = None
