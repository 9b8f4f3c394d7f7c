"""The options of `score`."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial
from os import PathLike
from typing import TYPE_CHECKING, Annotated

from faceperc.analyses.options import AnalysisOptions
from faceperc.base.parameters import Choice, Column, FreeText
from faceperc.instruments.registry import INSTRUMENTS

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import ArrayLike

    from faceperc.analyses.models import ModelSource

type ModelSources = ModelSource | Sequence[ModelSource] | Mapping[str, ModelSource]
type TestNumbers = str | float | Sequence[str | float] | Mapping[str, float]
"""One number, or one for each of several tests."""
type StatedCorrelations = ArrayLike | PathLike[str] | pd.DataFrame | Mapping[tuple[str, str], float]

LOWER_IS_BETTER = "lower-is-better"
DIRECTIONS = {
    "higher-is-better": "a high score is the better",
    LOWER_IS_BETTER: "a low score is the better, as for errors, times and symptoms",
}
CORRELATION_SCALES = {
    "raw": "raw scores, as papers report them",
    "standard": "standard scores, on which higher is always better",
}

_PRECISION_PANEL = "How sure is it?"
_COHORT_PANEL = "A lab's file"
_BATTERY_PANEL = "Several tests"
_TestNumber = partial(
    FreeText, panel=_PRECISION_PANEL, is_repeatable=True, type_name="float, str, mapping"
)


@dataclass(frozen=True)
class ScoreOptions(AnalysisOptions):
    """The keywords of `score`, from which its command and its controls are derived."""

    model: Annotated[
        ModelSources | None,
        FreeText(
            "Model",
            f"A published test ({', '.join(INSTRUMENTS)}), a saved model, a norm table, or a "
            "table of a, b and c. Give several for a profile; in Python, a mapping also names "
            "them. By default the headers must name the test.",
            metavar="MODEL",
            is_repeatable=True,
            type_name="str, path, Model, Result, DataFrame",
        ),
    ] = None
    _: KW_ONLY
    examiner: Annotated[
        str | None, FreeText("Examiner", "The examiner, for the reports.", metavar="NAME")
    ] = None
    subset: Annotated[
        str | None,
        FreeText(
            "Trials given",
            "The trials that were given, such as `1-48`, to score part of an item test.",
            metavar="TRIALS",
            placeholder="All",
        ),
    ] = None
    adjust: Annotated[
        str | Sequence[str] | None,
        FreeText(
            "Adjust for",
            "For norms that are adjusted for a column: everyone's value, as `education=College`, "
            "or the column that holds it, if it has another name.",
            metavar="COL=VALUE",
            is_repeatable=True,
        ),
    ] = None
    site: Annotated[
        str | None,
        Column(
            "Site",
            "For norms with site effects: one of their sites, or the column of sites. By default "
            "everyone is from a new site.",
            accepts_expression=True,
        ),
    ] = None
    cutoff: Annotated[
        str | float | Sequence[str | float] | None,
        FreeText(
            "Cut-offs",
            "A cut-off in SDs from the mean, as `-2sd` or `+2sd`, or raw, as `42` or `>68`.",
            metavar="X",
            placeholder="-1sd, -2sd",
            panel=_PRECISION_PANEL,
            is_repeatable=True,
            type_name="str, float",
        ),
    ] = None
    reliability: Annotated[
        TestNumbers | None,
        _TestNumber(
            "Reliability",
            "The test's reliability, for norms, as `0.8`, or `TEST=0.8` for one test of several. "
            "It gives the true score's interval.",
            metavar="R",
        ),
    ] = None
    retest: Annotated[
        str | None, Column("Retest", "The column of scores at a retest.", panel=_PRECISION_PANEL)
    ] = None
    retest_age: Annotated[
        str | None,
        Column(
            "Age at the retest",
            "The column of ages at the retest, if they differ from the first.",
            panel=_PRECISION_PANEL,
        ),
    ] = None
    retest_correlation: Annotated[
        TestNumbers | None,
        _TestNumber(
            "Retest correlation",
            "The correlation of standard scores between two visits, as `0.8`, or `TEST=0.8` for "
            "one test of several. By default it is the one that the norms saved.",
            metavar="R",
        ),
    ] = None
    practice_gain: Annotated[
        TestNumbers | None,
        _TestNumber(
            "Practice gain",
            "The standard-score points that people gain from having taken the test before, as "
            "`3`, or `TEST=3` for one test of several.",
            metavar="X",
            placeholder="0",
        ),
    ] = None
    group: Annotated[
        str | None, Column("Group", "The column that splits the cohort.", panel=_COHORT_PANEL)
    ] = None
    controls: Annotated[
        str | Sequence[str] | None,
        FreeText(
            "Controls",
            "Check whether the norms fit these rows: `COLUMN=VALUE`, or `all`.",
            metavar="COL=VALUE",
            panel=_COHORT_PANEL,
            is_repeatable=True,
        ),
    ] = None
    correlation: Annotated[
        StatedCorrelations | None,
        FreeText(
            "Correlation",
            "The tests' correlations, for a composite and base rates: one number for every pair, "
            "`A:B=0.5` for each pair, or a file with a matrix. By default the controls give them.",
            metavar="R",
            panel=_BATTERY_PANEL,
            is_repeatable=True,
            type_name="float, str, path, DataFrame, mapping",
        ),
    ] = None
    correlation_of: Annotated[
        str | None,
        Choice(
            "Correlations are of",
            "Whether the stated correlations are of raw or of standard scores. Their signs differ "
            "if a low raw score is the better on only one of two tests.",
            panel=_BATTERY_PANEL,
            choices=CORRELATION_SCALES,
            labels={"raw": "Raw scores", "standard": "Standard scores"},
        ),
    ] = None
    direction: Annotated[
        str | Sequence[str] | None,
        Choice(
            "Direction",
            f"{' or '.join(DIRECTIONS)}, for a norm table that does not say, or for an item model "
            "among several tests. For one test of several, `TEST=VALUE`.",
            metavar="DIRECTION",
            panel=_BATTERY_PANEL,
            is_repeatable=True,
            is_scoped=True,
            choices=DIRECTIONS,
        ),
    ] = None
