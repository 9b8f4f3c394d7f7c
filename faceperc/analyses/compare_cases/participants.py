"""The cases and the controls, from a table, from stated scores, or from both."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from faceperc.analyses.compare_cases import messages
from faceperc.analyses.compare_cases.options import CasesOptions
from faceperc.analyses.compare_cases.stated_values import has_second_score, parse_stated_number
from faceperc.analyses.compare_cases.visits import label_case_visits, select_control_visits
from faceperc.analyses.score.options import DIRECTIONS, LOWER_IS_BETTER
from faceperc.base.arrays import Floats, Mask
from faceperc.base.errors import InputError
from faceperc.base.message import Option
from faceperc.base.parameters import to_list
from faceperc.base.result import Note
from faceperc.data.age_parsing import parse_age
from faceperc.data.covariates import MAX_CODE_COUNT, list_codes
from faceperc.data.groups import Covariate
from faceperc.data.measure_options import assign_test_values
from faceperc.data.sample import Sample
from faceperc.data.sexes import FEMALE, MALE
from faceperc.io.cells import normalize_label, quote_values

CONTROL_LABEL, CASE_LABEL = "controls", "cases"
BLANK_GROUP_LABEL, SELECTED_CONTROL_LABEL = "(blank)", "chosen controls"
LABEL_COLUMNS = ["id", "group", "age"]
_STATED_MEASURE_NAMES = ("score", "second score")


@dataclass(frozen=True, eq=False)
class CaseMeasure:
    """One score of every person. Where `values` is NaN, `reasons` has a sentence."""

    name: str
    values: Floats
    reasons: np.ndarray
    lower_is_better: bool = False

    @property
    def sign(self) -> int:
        """The factor that makes a higher value the better."""
        return -1 if self.lower_is_better else 1


@dataclass(frozen=True, eq=False)
class CaseParticipants:
    """The table's rows, followed by any stated case.

    Attributes
    ----------
    labels
        Each row's `id` and `group`, and its `age` if that is known and any case has several rows.
    is_control, is_case
        Beside a stated case, a row that is not a control is neither.
    ages
        For the warning on age, or None if not everyone is from a table with ages.
    control_description
        Which rows are the controls, as "whose group is 'Control'", or "" for all of them.
    repeated_row_count
        The number of control rows beyond one a person. Their `measures` are NaN.
    repeated_case_count
        The number of case rows beyond one a person. Each is tested.
    """

    labels: pd.DataFrame
    is_control: Mask
    is_case: Mask
    measures: Sequence[CaseMeasure]
    covariates: Sequence[Covariate] = ()
    ages: Floats | None = None
    notes: Sequence[Note] = ()
    control_description: str = ""
    repeated_row_count: int = 0
    repeated_case_count: int = 0

    @property
    def case_count(self) -> int:
        """The number of people among the cases."""
        return int(self.is_case.sum()) - self.repeated_case_count

    @property
    def control_count(self) -> int:
        """The number of people among the controls."""
        return int(self.is_control.sum()) - self.repeated_row_count

    def find_complete_controls(self, *measures: CaseMeasure) -> Mask:
        """Find the controls who have each of `measures` and every covariate."""
        columns = [measure.values for measure in measures]
        columns += [covariate.values for covariate in self.covariates]
        return np.asarray(self.is_control & np.isfinite(np.array(columns)).all(axis=0))


def read_participants(
    table: pd.DataFrame | None,
    options: CasesOptions,
    score_names: Sequence[str],
    case_scores: Sequence[float],
    *,
    has_control_rows: bool,
) -> CaseParticipants:
    """Read the rows of `table`, and append a case with any `case_scores`.

    The rows that meet `options.controls` are the controls, and the others are cases unless one is
    stated. Without that option, `has_control_rows` makes every row a control, or else a case.
    """
    if table is None:
        names = _name_stated_scores(options, score_names, len(case_scores))
        case = _build_stated_case(names, case_scores)
        return replace(case, measures=_apply_directions(case.measures, options))
    sample = Sample(table, replace(options, score=next(iter(score_names), None)))
    further_columns = [options.second] if options.second else score_names[1:]
    measures = _apply_directions(_read_measures(sample, further_columns, options), options)
    is_control, group_labels, description = _select_controls(
        sample, to_list(options.controls), has_control_rows=has_control_rows
    )
    covariate_options = [text.partition("=") for text in to_list(options.covariate)]
    covariates = [sample.read_covariate(column.strip()) for column, _, _ in covariate_options]
    covariate_texts = [text for _, _, text in covariate_options]
    type_notes = [
        messages.build_covariate_type_note(covariate.column, codes)
        for covariate in covariates
        if 0 < len(codes := list_codes(sample, covariate, options.age)) <= MAX_CODE_COUNT
    ]
    participants = CaseParticipants(
        labels=pd.DataFrame({"id": sample.ids.array, "group": group_labels}, dtype="str"),
        is_control=is_control,
        is_case=~is_control & (not case_scores),
        measures=measures,
        covariates=covariates,
        control_description=description,
    )
    ages = (
        _read_optional_ages(sample) if not case_scores or sample.person_codes is not None else None
    )
    participants = replace(participants, ages=ages)
    if sample.person_codes is not None:
        participants = select_control_visits(participants, sample.person_codes, ages, options.seed)
        participants = label_case_visits(participants, sample.person_codes, ages)
    if case_scores:
        participants = _append_stated_case(participants, sample, case_scores, covariate_texts)
    else:
        _validate_case_rows(participants, covariate_texts)
    return replace(participants, notes=(*sample.notes, *participants.notes, *type_notes))


def _read_measures(
    sample: Sample, further_columns: Sequence[str], options: CasesOptions
) -> list[CaseMeasure]:
    columns = [sample.read_scores(), *map(sample.read_scores, further_columns)]
    _check_distinct([scores.column for scores in columns], "second" if options.second else "score")
    return [CaseMeasure(scores.column, scores.values, scores.reasons) for scores in columns]


def _check_distinct(names: Sequence[str], parameter: str) -> None:
    if repeated := [name for index, name in enumerate(names) if name in names[:index]]:
        raise InputError(
            t"{Option(parameter)} selects '{repeated[0]}' a second time. The scores must differ.",
            code="conflicting-options",
        )


def _name_stated_scores(options: CasesOptions, names: Sequence[str], count: int) -> Sequence[str]:
    """Name `count` scores that have no column: by `names` if there are several, or by position."""
    if count == 1 or has_second_score(options):
        return _STATED_MEASURE_NAMES[:count]
    _check_distinct(names, "score")
    return names or [f"score {number}" for number in range(1, count + 1)]


def _apply_directions(measures: Sequence[CaseMeasure], options: CasesOptions) -> list[CaseMeasure]:
    """Give each of `measures` its stated direction, or else the one that names no measure."""
    aliases = [[measure.name] for measure in measures]
    # Naming the valid values keeps a header with a comma in one piece.
    directions, common = assign_test_values("direction", options.direction, aliases, [*DIRECTIONS])
    default = next(iter(common), None)
    measures = [
        replace(measure, lower_is_better=(direction or default) == LOWER_IS_BETTER)
        for measure, direction in zip(measures, directions, strict=True)
    ]
    if options.higher and all(measure.lower_is_better for measure in measures):
        raise InputError(
            t"{Option('direction', LOWER_IS_BETTER)} already tests the upper tail, and "
            t"{Option('higher')} would reverse that. Give one of them, or neither to test the "
            t"lower tail.",
            code="conflicting-options",
        )
    return measures


def _select_controls(
    sample: Sample, conditions: Sequence[str], *, has_control_rows: bool
) -> tuple[Mask, np.ndarray, str]:
    """Return which rows meet `conditions`, all group labels, and a phrase for the controls."""
    if not conditions:
        row_count, label = len(sample.table), CONTROL_LABEL if has_control_rows else CASE_LABEL
        return np.full(row_count, has_control_rows), np.full(row_count, label, dtype=object), ""
    is_control = sample.match_rows(conditions, "controls")
    groups = sample.read_groups(conditions[0].partition("=")[0].removesuffix("!").strip())
    labels = np.array([*groups.levels, BLANK_GROUP_LABEL], dtype=object)[groups.codes]
    description = messages.describe_conditions(conditions, groups.column, labels[is_control])
    if set(labels[is_control]) & set(labels[~is_control]):
        labels[is_control] = SELECTED_CONTROL_LABEL
    return is_control, labels, description


def _validate_case_rows(participants: CaseParticipants, covariate_texts: Sequence[str]) -> None:
    """Raise an `InputError` if no row is a case, or if `covariate_texts` states a case's value."""
    if stated_texts := list(filter(None, covariate_texts)):
        raise InputError(
            t"{Option('covariate')} takes a value only together with {Option('value')}, got "
            t"{quote_values(stated_texts)}. Give the column name alone.",
            code="conflicting-options",
        )
    if not participants.is_case.any():
        raise InputError(
            t"{Option('controls')} selects every row, which leaves no case to test.",
            code="insufficient-data",
        )


def _read_optional_ages(sample: Sample) -> Floats | None:
    """Read any ages. They serve only for a warning, so an unreadable column is not an error."""
    try:
        return sample.read_ages().values if sample.has_ages else None
    except InputError:
        return None


def _build_stated_case(names: Sequence[str], case_scores: Sequence[float]) -> CaseParticipants:
    """Build one case with `case_scores`, and no controls."""
    return CaseParticipants(
        labels=pd.DataFrame({"id": ["case"], "group": [CASE_LABEL]}),
        is_control=np.array([False]),
        is_case=np.array([True]),
        measures=[
            CaseMeasure(name, np.array([score]), np.array([""], dtype=object))
            for name, score in zip(names, case_scores, strict=True)
        ],
    )


def _append_stated_case(
    participants: CaseParticipants,
    sample: Sample,
    case_scores: Sequence[float],
    covariate_texts: Sequence[str],
) -> CaseParticipants:
    """Append the only case to the rows of `sample`, with a text for each covariate's value."""
    case_labels = _build_stated_case((), ()).labels
    measures = [
        replace(
            measure, values=np.append(measure.values, score), reasons=np.append(measure.reasons, "")
        )
        for measure, score in zip(participants.measures, case_scores, strict=True)
    ]
    covariates = []
    for covariate, text in zip(participants.covariates, covariate_texts, strict=True):
        case_value = _parse_covariate_value(sample, covariate, text)
        covariates.append(replace(covariate, values=np.append(covariate.values, case_value)))
    return replace(
        participants,
        labels=pd.concat([participants.labels, case_labels], ignore_index=True),
        is_control=np.append(participants.is_control, False),
        is_case=np.append(np.zeros_like(participants.is_case), True),
        measures=measures,
        covariates=covariates,
        ages=None,
    )


def _parse_covariate_value(sample: Sample, covariate: Covariate, text: str) -> float:
    """Parse `text` as a number, as an age in the unit of `sample`, or as the index of a level."""
    column = covariate.column
    if not text.strip():
        example = Option("covariate", f"{column}=VALUE")
        raise InputError(
            t"The case's {column} is missing. Give it as {example}.", code="missing-option"
        )
    if not covariate.levels:
        if sample.has_ages and (ages := sample.read_ages()).column == column:
            return parse_age(text, ages.unit)
        return parse_stated_number(text, Option("covariate"), f"The case's {column}")
    label = normalize_label(text)
    synonyms = next((labels for labels in (FEMALE, MALE) if label in labels), frozenset())
    for accepted_labels in ({label}, synonyms):
        for index, level in enumerate(covariate.levels):
            if normalize_label(level) in accepted_labels:
                return index
    raise InputError(
        t"No control has '{text}' as {column}. In {Option('covariate')}, use one of "
        t"{quote_values(covariate.levels)}.",
        code="invalid-option",
        choices={f"{column}={level}": level for level in covariate.levels},
    )
