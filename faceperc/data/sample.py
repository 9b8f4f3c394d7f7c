"""A user's table as typed arrays: resolves a `ReadPlan` for a request, and applies it."""

from collections.abc import Iterable
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePath
from typing import cast

import numpy as np
import pandas as pd

from faceperc.base.arrays import Floats, Ints, Mask
from faceperc.base.errors import InputError, Question
from faceperc.base.message import Message, Option
from faceperc.base.parameters import validate_options
from faceperc.base.result import Note
from faceperc.data.age_plan import has_ages, resolve_ages
from faceperc.data.ages import Ages, apply_age_plan
from faceperc.data.forms import check_context, check_stated_forms
from faceperc.data.groups import Covariate, Groups, read_covariate, read_groups
from faceperc.data.identity import resolve_people
from faceperc.data.item_columns import find_accuracy_columns, find_option_columns
from faceperc.data.measure_options import scope_to_test
from faceperc.data.measures import (
    MeasureData,
    apply_measure_plan,
    check_measure,
    is_read_from_responses,
    resolve_measure,
)
from faceperc.data.norm_checks import check_ability_trend, check_norm_sample
from faceperc.data.options import ReadOptions, normalize_score_option
from faceperc.data.plan import ReadPlan
from faceperc.data.questions import QuestionCollector
from faceperc.data.rating_columns import find_evident_ratings, find_rating_columns
from faceperc.data.rating_totals import (
    check_rating_measure,
    resolve_summed_items,
    select_summed_items,
    sum_ratings,
)
from faceperc.data.request import AgeRequest, MeasureRequest, ReadRequest
from faceperc.data.responses import ResponseData
from faceperc.data.rows import find_id_column, match_rows
from faceperc.data.scores import TotalScores
from faceperc.data.segments import check_file_options
from faceperc.data.sexes import Sexes, apply_sex_plan, resolve_sex
from faceperc.data.source import Source
from faceperc.data.trials.pivot import pivot_trials
from faceperc.data.trials.plan import TrialPlan
from faceperc.data.trials.table import find_trials
from faceperc.io.cells import Cells, Reasons, format_cell
from faceperc.io.column_names import find_age_columns
from faceperc.io.column_types import convert_to_text, make_names_unique
from faceperc.io.limits import check_shape
from faceperc.io.metadata import UNREAD_CELLS, TableMetadata
from faceperc.irt.model import ItemModel

SIMULATED_ID_PREFIX = "simulated-"
_INDEPENDENT_CODES = (
    "key-needed",
    "key-codes",
    "marks-disagree",
    "item-order",
    "all-correct",
    "all-wrong",
)
"""Questions that remain whichever loops are the test, and so are asked together with that one."""


@dataclass(frozen=True)
class SampleData:
    """The values that `Sample.read` returns.

    Attributes
    ----------
    plan : ReadPlan
        The decisions by which the values were read.
    measures : tuple of Measure
        One for each measure of the request, in its order.
    ages, sexes : Ages and Sexes, or None
        None if they were not read.
    """

    plan: ReadPlan
    measures: tuple[MeasureData, ...]
    ages: Ages | None
    sexes: Sexes | None


class Sample:
    """A table with one row for each person, from which typed arrays are read.

    Parameters
    ----------
    table : DataFrame
        One row for each person or for each trial. It is never modified.
    options : ReadOptions, optional
        The user's statements about the table.

    Attributes
    ----------
    table : DataFrame
        The rows that `options.where` selects, with trials pivoted to one row for each person.
    source : str
        The file's name, or "".
    id_column : str or None
        The column of person IDs.
    simulated : bool
        Whether the data are simulated.
    """

    def __init__(self, table: pd.DataFrame, options: ReadOptions | None = None) -> None:
        if not isinstance(table, pd.DataFrame):
            message = (
                f"table must be a pandas DataFrame, got {type(table).__name__}. "
                "faceperc.read_table(path) reads a file."
            )
            raise InputError(message, code="invalid-option")
        options = options or ReadOptions()
        validate_options(options)
        check_shape(*table.shape)
        if table.empty:
            raise InputError("The table has no rows of data.", code="no-rows")
        metadata = cast(TableMetadata, table.attrs)
        self.source = str(metadata.get("source", ""))
        if options.key is None and (key := metadata.get("key")):
            options = replace(options, key=pd.DataFrame(key))
        options = replace(options, score=normalize_score_option(options.score))
        source = Source(_normalize_table(table), options, metadata)
        self._notes = _build_file_notes(metadata)
        is_selected = match_rows(source, options.where or ())
        if not is_selected.all():
            text = f"The conditions on rows kept {is_selected.sum():,} of {len(is_selected):,}."
            self._notes.append(Note(text, "read", code="row-filter"))
        self._trials = find_trials(source, is_selected, PurePath(self.source).stem)
        if self._trials:
            source = source.replace_table(self._trials.people)
        elif not is_selected.all():
            source = source.replace_table(source.table[is_selected])
        self._source = source
        self.table = source.table.reset_index(drop=True)
        self.id_column = self._trials.id_column if self._trials else find_id_column(source)
        first_id = format_cell(self.table[self.id_column].iloc[0]) if self.id_column else ""
        self.is_simulated = bool(table.attrs.get("simulated")) or first_id.startswith(
            SIMULATED_ID_PREFIX
        )
        if self.is_simulated:
            text = "These data are simulated. They describe no real person."
            self._notes.append(Note(text, code="simulated-data"))

    @property
    def notes(self) -> tuple[Note, ...]:
        """What has been read and set aside so far."""
        return tuple(dict.fromkeys(self._notes))

    @cached_property
    def ids(self) -> pd.Series[str]:
        """Each person's ID as text, or their row number if there is no ID column."""
        if self.id_column is None:
            return pd.Series(self._source.table.index + 1, name="id").astype("str")
        ids = self.table[self.id_column]
        if ids.dtype == "str" or ids.dtype.kind in "iu":
            return ids.astype("str").fillna("")
        return convert_to_text(ids)

    @cached_property
    def person_codes(self) -> Ints | None:
        """Each row's person, numbered from 0, or None if every row is a different person.

        Reading it adds a note on equal IDs that the evidence shows to be different people.
        """
        codes, notes = resolve_people(self._source, self.id_column)
        self._notes += notes
        return codes

    @cached_property
    def item_columns(self) -> list[str]:
        """The columns that look like item responses."""
        source = self._source
        items = find_accuracy_columns(source, (), "") or find_option_columns(source, (), "")
        items = items or find_evident_ratings(source, ())
        if source.options.is_rated:
            with suppress(Question):
                items = find_rating_columns(source, ()) or items
        return list(items)

    @cached_property
    def person_columns(self) -> list[str]:
        """The columns that could be groups or covariates: all but the ID and the items."""
        excluded = {*self.item_columns, self.id_column, UNREAD_CELLS}
        columns = [column for column in self._source.columns if column not in excluded]
        return (
            ["age", *columns] if self.has_ages and not any(find_age_columns(columns)) else columns
        )

    @property
    def has_ages(self) -> bool:
        """Whether ages were stated, or a column's name suggests them."""
        return has_ages(self._source)

    @property
    def has_sex(self) -> bool:
        """Whether a column of sex was stated, or one has a conventional name."""
        return self._source.options.sex is not None or bool(self._source.find_role_columns("sex"))

    def read_data(self, request: ReadRequest) -> SampleData:
        """Resolve every decision that `request` needs, and apply them.

        Raises
        ------
        InputError
            With all the open `questions`, if the evidence leaves any decision open.
        """
        source, collector = self._source, QuestionCollector()
        check_stated_forms(source, request.measures)
        is_shared = len(request.measures) > 1
        check_file_options(source, [measure.test for measure in request.measures if is_shared])
        plan, measures, ages = ReadPlan(self.id_column), [], None
        for measure_request in request.measures:
            scope = (
                scope_to_test(source, measure_request.test) if is_shared else nullcontext(source)
            )
            with collector.collect_questions(), scope as scoped:
                trial_plan, measure = self._read_measure(scoped, measure_request, request)
                measures.append(measure)
                plan = replace(
                    plan, trials=trial_plan or plan.trials, measures=(*plan.measures, measure.plan)
                )
        if (age := request.age) and (self.has_ages or not age.is_optional):
            with collector.collect_questions():
                plan = replace(plan, ages=resolve_ages(source, age))
                ages = apply_age_plan(source, plan.ages, age)
        if request.sex:
            with collector.collect_questions():
                plan = replace(plan, sex=resolve_sex(source, request.sex))
        if request.norm and measures:
            with collector.collect_questions():
                scores = measures[0].summarize_scores()
                lower_is_better = check_norm_sample(source, request.norm, scores, ages, plan.ages)
                plan = replace(plan, lower_is_better=lower_is_better)
        collector.raise_questions()
        self._notes += plan.build_notes()
        self._notes += [
            note for measure in measures if measure.responses for note in measure.responses.notes
        ]
        sexes = apply_sex_plan(source, plan.sex) if plan.sex else None
        return SampleData(plan, tuple(measures), ages, sexes)

    def read_responses(
        self, excluded: Iterable[str] = (), linked_model: ItemModel | None = None
    ) -> ResponseData:
        """Read the responses to whatever items the table has, apart from the `excluded` columns."""
        request = MeasureRequest(
            kind="responses", excluded=tuple(excluded), linked_model=linked_model
        )
        return cast(ResponseData, self.read_data(ReadRequest((request,))).measures[0].responses)

    def read_scores(self, column: str | None = None) -> TotalScores:
        """Read any numbers as scores, from `column` or else from the stated or the detected one."""
        request = MeasureRequest(kind="totals", column=column)
        return cast(TotalScores, self.read_data(ReadRequest((request,))).measures[0].totals)

    def read_ages(self) -> Ages:
        """Read the ages in the table's own unit."""
        return cast(Ages, self.read_data(ReadRequest(age=AgeRequest())).ages)

    def find_ages(self) -> Floats | None:
        """Return the ages in any unit, or None if they cannot be read. It adds no note."""
        if not self.has_ages:
            return None
        request, options = AgeRequest(), self._source.options
        # Days are the one unit in which no age is too old.
        in_days = replace(self._source, options=replace(options, age_unit="days"))
        for source in self._source, in_days:
            with suppress(InputError):
                return apply_age_plan(source, resolve_ages(source, request), request).values
        return None

    def check_abilities(self, data: SampleData, abilities: Floats, *, is_binary: bool) -> None:
        """Ask if the `abilities` that were fitted to the rows of `data` contradict its reading."""
        assert data.ages is not None
        check_ability_trend(self._source, abilities, data.ages, data.plan.ages, is_binary=is_binary)

    def read_groups(self, name: str, reference: object = None) -> Groups:
        """Read the groups of a column, or of a number cut at a value, as in "age:20"."""
        groups = read_groups(self._source, str(name), reference, self.read_ages)
        self._notes.append(Note(groups.format_description(), "read", code="group-column"))
        return groups

    def read_covariate(self, name: str) -> Covariate:
        """Read a column as numbers or as a factor. "age", or the column of ages, is the age."""
        return read_covariate(self._source, str(name), self.read_ages)

    def is_cut(self, grouping: str) -> bool:
        """Return whether `grouping` is a number cut at a value, and not a column's name."""
        return ":" in str(grouping) and grouping not in self.table

    def match_rows(self, conditions: object, parameter: str) -> Mask:
        """Find the rows that meet `conditions` such as "group=Control", from `parameter`."""
        return match_rows(self._source, conditions, parameter)

    def _read_measure(
        self, source: Source, request: MeasureRequest, whole_request: ReadRequest
    ) -> tuple[TrialPlan | None, MeasureData]:
        trial_plan, items, collector = None, None, QuestionCollector()
        if isinstance(scores := source.options.score, list) and not request.column:
            message = t"{Option('score')} takes one value, and was given {len(scores)} times."
            advice = t"To add columns, write {Option('score', '+'.join(scores))}."
            raise InputError(message, advice=advice, code="repeated-option")
        if request.model and request.model.family.is_ordinal:
            # A total of ratings need not count from 0, so it is checked against the scale.
            request = replace(request, maximum=None)
        with collector.suppress_dependent_errors(*_INDEPENDENT_CODES):
            if self._trials and is_read_from_responses(source, request) is not False:
                trial_plan, items, item_columns = pivot_trials(self._trials, request, collector)
                people = source.table.drop(columns=list(items.names), errors="ignore")
                self.table = pd.concat([people, item_columns], axis="columns")
                source = source.replace_table(self.table)
                with collector.collect_questions():
                    check_context(source, request, items.context)
            summed_items = select_summed_items(source, request)
            if summed_items:
                has_norms = bool(request.test or (whole_request.age and whole_request.age.unit))
                plan = resolve_summed_items(summed_items, request, items, has_norms=has_norms)
            else:
                plan = resolve_measure(source, request, items)
            sex_columns = self._source.find_role_columns("sex") if whole_request.sex else []
            unread_reasons = _get_unread_reasons(source, [*plan.columns, *sex_columns])
            measure = apply_measure_plan(source, plan, unread_reasons)
            measure = check_rating_measure(source, request, measure)
            if summed_items:
                measure = sum_ratings(source, measure)
            measure = check_measure(source, request, measure)
        return trial_plan, measure


def _get_unread_reasons(source: Source, columns: list[str]) -> Reasons:
    """Return the reason of each short line that left one of `columns` unread, or ""."""
    if UNREAD_CELLS not in source.table:
        return np.full(len(source.table), "", dtype=object)
    is_affected = source.table[columns].isna().any(axis="columns").to_numpy()
    return np.where(is_affected, Cells(source.table[UNREAD_CELLS]).row_texts, "")


def _build_file_notes(metadata: TableMetadata) -> list[Note]:
    guessed_parameters = {
        text: parameter for parameter, text in metadata.get("guesses", {}).items()
    }
    return [
        Note(text, "read", code=name, advice=Message(t"If that is wrong, set {Option(name)}."))
        if (name := guessed_parameters.get(text))
        else Note(text, "read", code="file-layout")
        for text in map(str, metadata.get("notes", ()))
    ]


def _normalize_table(table: pd.DataFrame) -> pd.DataFrame:
    """Return the cells under unique text names and numbered rows. A named index becomes columns."""
    if any(name is not None and name not in table.columns for name in table.index.names):
        table = table.reset_index(allow_duplicates=True)
    names = (
        " ".join(map(format_cell, name)) if isinstance(name, tuple) else name
        for name in table.columns
    )
    normalized = table.set_axis(make_names_unique(names), axis="columns").reset_index(drop=True)
    normalized.attrs = {}
    return normalized
