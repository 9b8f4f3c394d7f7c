"""The options that state what a file leaves open. Every analysis takes them as keywords."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from os import PathLike
from typing import TYPE_CHECKING, Annotated, Any

from faceperc.base.parameters import Choice, Column, Flag, FreeText, TableFile, to_list

if TYPE_CHECKING:
    import pandas as pd

type Code = str | int | float
type ItemTable = str | PathLike[str] | pd.DataFrame | Mapping[Any, Any] | Sequence[Code]
"""A value for each item: a file, a table, a mapping, or a list in the items' order."""
type Names = str | Sequence[str]

CHOICES = {
    "unit": {"raw": "raw totals", "percent": "percent correct", "proportion": "proportion correct"},
    "age_unit": {
        "years": "years, with any decimals as fractions of a year",
        "years.months": "years, with months after the point",
        "months": "months",
        "weeks": "weeks",
        "days": "days",
    },
    "date_order": {"dmy": "day first", "mdy": "month first"},
    "score_by": {"total": "score the number correct", "items": "score item by item"},
    "accept": {
        "at-chance": "the group really scored at chance",
        "all-correct": "every response really is correct",
        "all-wrong": "every response really is wrong",
        "filled-items": "every item with a response really was given",
        "item-misfit": "the responses really are to these items",
        "sex-labels": "the other labels mean another or an unknown sex",
    },
}
"""The values of each option that has few, and their meanings."""
FILE_OPTIONS = ("unit", "age_unit", "date_order")
"""The options that also take "FILE=VALUE", for one of several stacked files."""

AMBIGUITY_PANEL = "What a file leaves open"
_COLUMN_PANEL = "Columns (usual names are found without these)"
_RESPONSE_PANEL = "Item responses"
_TRIAL_PANEL = "With one row a trial"
_PER_FILE = "For one of several files, FILE=VALUE."

_RoleColumn = partial(Column, panel=_COLUMN_PANEL)
_FileChoice = partial(Choice, panel=AMBIGUITY_PANEL, is_repeatable=True, is_scoped=True)


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a table. An option that is None is resolved from the evidence."""

    id: Annotated[str | None, _RoleColumn("ID", "The column that identifies each person.")] = None
    score: Annotated[
        Names | Mapping[str, str] | None,
        _RoleColumn(
            "Score",
            "The column of raw or total scores. `A+B+C` adds columns. With several tests, "
            "give `TEST=COLUMN` for each.",
            is_repeatable=True,
            accepts_expression=True,
        ),
    ] = None
    age: Annotated[
        str | None,
        _RoleColumn(
            "Age", 'The column of ages, as 8.5, "8,5" or "8;6", or `YEARS+MONTHS` for two.'
        ),
    ] = None
    sex: Annotated[str | None, _RoleColumn("Sex", "The column of sexes.")] = None
    birth: Annotated[
        str | None, _RoleColumn("Birth date", "The column of birth dates, in place of ages.")
    ] = None
    tested: Annotated[str | None, _RoleColumn("Test date", "The column of test dates.")] = None
    items: Annotated[
        Names | None,
        FreeText(
            "Items",
            "The item columns: a range, a pattern such as `q*`, or names separated by commas. "
            "With several tests, give `TEST=ITEMS` for each.",
            metavar="FIRST:LAST",
            placeholder="such as q1:q72",
            is_scoped=True,
            panel=_COLUMN_PANEL,
        ),
    ] = None
    where: Annotated[
        Names | Mapping[str, Any] | None,
        FreeText(
            "Only rows where",
            "Use only the rows that match `COLUMN=VALUE` or `COLUMN!=VALUE`. Values of one column "
            "are alternatives.",
            metavar="COL=VALUE",
            placeholder="such as group=control",
            panel=AMBIGUITY_PANEL,
            is_repeatable=True,
        ),
    ] = None
    unit: Annotated[
        Names | None,
        _FileChoice(
            "Score unit",
            f"The unit of the scores: raw, percent or proportion. {_PER_FILE} "
            "For one of two tests, TEST=VALUE.",
            metavar="UNIT",
            choices=CHOICES["unit"],
            labels={"raw": "Raw total", "percent": "Percent", "proportion": "Proportion"},
        ),
    ] = None
    age_unit: Annotated[
        Names | None,
        _FileChoice(
            "Age unit",
            f"The unit of the ages: years, years.months, months, weeks or days. {_PER_FILE}",
            metavar="UNIT",
            choices=CHOICES["age_unit"],
            labels={unit: unit.capitalize() for unit in CHOICES["age_unit"]},
        ),
    ] = None
    date_order: Annotated[
        Names | None,
        _FileChoice(
            "Date order",
            f"dmy if the day comes first, and mdy if the month does. {_PER_FILE}",
            metavar="ORDER",
            choices=CHOICES["date_order"],
            labels={"dmy": "Day first", "mdy": "Month first"},
        ),
    ] = None
    female: Annotated[
        Code | None,
        FreeText(
            "Code for female",
            "The code for female in the column of sexes.",
            metavar="CODE",
            placeholder="such as 2",
            panel=AMBIGUITY_PANEL,
            type_name="str or int",
        ),
    ] = None
    male: Annotated[
        Code | None,
        FreeText(
            "Code for male",
            "The code for male in the column of sexes.",
            metavar="CODE",
            placeholder="such as 1",
            panel=AMBIGUITY_PANEL,
            type_name="str or int",
        ),
    ] = None
    missing: Annotated[
        Code | Sequence[Code] | None,
        FreeText(
            "Missing codes",
            "A code that means no value, such as 9. `COLUMN=CODE` applies to one column.",
            metavar="CODE",
            placeholder="such as 9, -99",
            panel=AMBIGUITY_PANEL,
            is_repeatable=True,
            separator=",",
            type_name="str, int",
        ),
    ] = None
    form: Annotated[
        Names | None,
        FreeText(
            "Form",
            "The form of a published test that was given, if a header suggests another.",
            metavar="FORM",
            panel=AMBIGUITY_PANEL,
        ),
    ] = None
    accept: Annotated[
        Names | None,
        Choice(
            "Confirmed",
            "Confirm implausible data that you have checked, by the code of the question.",
            metavar="CODE",
            placeholder="Nothing",
            panel=AMBIGUITY_PANEL,
            is_repeatable=True,
            choices=CHOICES["accept"],
        ),
    ] = None
    key: Annotated[
        ItemTable | None,
        TableFile(
            "Answer key",
            "If the responses are the options chosen: a table of each item and its right option.",
            panel=_RESPONSE_PANEL,
            type_name="path, DataFrame, mapping or list",
        ),
    ] = None
    blank_wrong: Annotated[
        bool | None,
        Flag(
            "A blank response",
            "Whether a blank response is wrong, and not missing.",
            panel=_RESPONSE_PANEL,
            labels={True: "Is wrong", False: "Is unanswered"},
        ),
    ] = None
    ratings: Annotated[
        bool,
        Flag(
            "The responses are ratings",
            "The responses are ordered ratings, such as 1 to 5, and not right or wrong.",
            panel=_RESPONSE_PANEL,
        ),
    ] = False
    rating_scale: Annotated[
        Names | None,
        FreeText(
            "Rating scale",
            "The ratings on offer: the lowest and the highest, as `1:5`, or the labels from the "
            "lowest, as `Never,Sometimes,Often`. `ITEMS=SCALE` applies to some items.",
            metavar="SCALE",
            placeholder="such as 1:5",
            panel=_RESPONSE_PANEL,
            is_repeatable=True,
        ),
    ] = None
    reverse: Annotated[
        Names | None,
        FreeText(
            "Reversed items",
            "The items whose ratings are reversed before scoring, or in which 1 means wrong. Also "
            "`all` or `none`.",
            metavar="ITEMS",
            placeholder="such as q3, q7",
            panel=_RESPONSE_PANEL,
        ),
    ] = None
    item_map: Annotated[
        ItemTable | None,
        TableFile(
            "Item map",
            "If the stimuli were shuffled: a table of each stimulus and its item number.",
            panel=_RESPONSE_PANEL,
            type_name="path, DataFrame, mapping or list",
        ),
    ] = None
    score_by: Annotated[
        str | None,
        Choice(
            "Score by",
            "Whether a model scores the pattern of responses or only their total.",
            panel=_RESPONSE_PANEL,
            choices=CHOICES["score_by"],
            labels={"items": "Items", "total": "Total"},
        ),
    ] = None
    loops: Annotated[
        Names | None,
        FreeText(
            "Loops",
            "The loops or blocks that are the test, or `all`.",
            metavar="NAMES",
            placeholder="such as learn, test",
            panel=_TRIAL_PANEL,
        ),
    ] = None
    trial: Annotated[
        str | None,
        Column("Item of a trial", "The column that identifies a trial's item.", panel=_TRIAL_PANEL),
    ] = None
    response: Annotated[
        Names | None,
        Column(
            "Answer of a trial",
            "The column of a trial's response. With several on a row, `a,b,c`.",
            panel=_TRIAL_PANEL,
            accepts_expression=True,
        ),
    ] = None
    key_column: Annotated[
        str | None,
        Column(
            "Column of right options",
            "The column of a trial's correct option. `COLUMN:1=a:2=b` translates its codes.",
            panel=_TRIAL_PANEL,
            accepts_expression=True,
        ),
    ] = None

    @property
    def is_rated(self) -> bool:
        """Whether the options state, or imply, that the responses are ratings."""
        return bool(self.ratings or self.rating_scale)

    def get_value(self, name: str) -> Any:
        """Return the value of the option `name`."""
        return getattr(self, name)


def select_choices(name: str, *values: str) -> dict[str, str]:
    """Select `values` of the option `name`, with their meanings."""
    return {value: CHOICES[name][value] for value in values}


def normalize_score_option(score: Names | Mapping[str, str] | None) -> Names | None:
    """Return the option `score` as None, one text or a list of several."""
    if isinstance(score, Mapping):
        return [f"{test}={column}" for test, column in score.items()] or None
    values = [str(value) for value in to_list(score)]
    return values if len(values) > 1 else next(iter(values), None)


def split_names(option: Names | None, column_names: Sequence[str] = ()) -> list[str]:
    """Split an option's values at commas, except a value that is itself one of `column_names`."""
    return [
        part
        for value in map(str, to_list(option))
        for part in (
            [value] if value in column_names else filter(None, map(str.strip, value.split(",")))
        )
    ]
