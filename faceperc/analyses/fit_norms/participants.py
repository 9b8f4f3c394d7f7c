"""The people that norms are fitted to: which rows are usable, and notes on the excluded ones."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from faceperc.analyses.fit_norms import messages
from faceperc.analyses.fit_norms.options import NormsOptions
from faceperc.analyses.fit_norms.predictor_columns import (
    PredictorColumns,
    define_adjustment,
    define_sites,
    read_predictor_columns,
    require_independent,
)
from faceperc.analyses.items.age_routing import is_total_age_routed
from faceperc.base.arrays import Floats, Ints
from faceperc.base.errors import InputError, Question
from faceperc.base.formatting import format_list, format_person_count
from faceperc.base.message import Command, Message, Option
from faceperc.base.parameters import to_list
from faceperc.base.result import Note
from faceperc.data.ages import Ages
from faceperc.data.margins import Margin, read_margins
from faceperc.data.request import AgeRequest, MeasureRequest, NormRequest, ReadRequest, SexRequest
from faceperc.data.sample import Sample, SampleData
from faceperc.data.scores import TotalScores
from faceperc.instruments.adjustments import Adjustment, Sites
from faceperc.io.column_names import find_age_columns
from faceperc.irt.families import ITEM_FAMILIES
from faceperc.norms.age_limits import FRACTION_SENSITIVE_AGES
from faceperc.norms.model import POOLED_LABEL, SEXES
from faceperc.norms.sample import NormSample, infer_scale
from faceperc.norms.screening import screen_sample
from faceperc.norms.weighting import apply_weights
from faceperc.stats.raking import rake_weights

# A smaller sample cannot estimate a curve and a spread. It suits the single-case tests.
MIN_SAMPLE_SIZE = 20
MIN_DISTINCT_SCORES = 3
# More scores than this outside the range are not typing errors: the maximum or the unit is wrong.
MAX_OUT_OF_RANGE_PROPORTION = 0.1
# Above this, the score column is the age in another unit.
MAX_AGE_CORRELATION = 0.99999


@dataclass(frozen=True, eq=False)
class NormParticipants:
    """The norming sample, and how it was read.

    Attributes
    ----------
    rows, ids
        Each person's index in the input table, and their ID.
    group_labels
        The label of the one group, or of each sex in the order of its code.
    age_column
        The column that stands in for age, such as a grade, or "" for a real age.
    person_columns
        The input columns that the norms already use.
    adjustments, sites
        The predictors of `sample` other than age and sex.
    survey_weights, margins
        Each row's weight after any raking, or None, and the margins that it was raked to.
    notes
        The rows that were excluded.
    """

    sample: NormSample
    rows: Ints
    ids: pd.Series[str]
    group_labels: tuple[str, ...]
    score_column: str
    age_column: str
    age_unit: str
    has_whole_ages: bool
    person_columns: frozenset[str]
    adjustments: tuple[Adjustment, ...]
    sites: Sites | None
    survey_weights: Floats | None
    margins: tuple[Margin, ...]
    notes: tuple[Note, ...]

    @property
    def sexes(self) -> pd.Categorical[str]:
        """Each person's group label."""
        codes = self.sample.female.astype(int)
        return pd.Categorical.from_codes(codes, pd.Index(self.group_labels))


def read_participants(source: Sample, options: NormsOptions) -> NormParticipants:
    """Read everyone in `source` with a usable score and age, and a known sex if it is needed."""
    try:
        data = source.read_data(_build_request(options))
    except Question as question:
        lacks_total = (question.code, question.parameter) == ("missing-column", "score")
        if lacks_total and (options.items is not None or source.item_columns):
            problem = "The table has item responses, and no column is named as the score."
            raise _build_model_question(problem) from question
        raise
    scores = data.measures[0].summarize_scores()
    scores = _reject_out_of_range(scores, options.min_score, options.max_score)
    participants = select_participants(source, options, data, scores)
    if not (data.ages and is_total_age_routed(source, scores.values, data.ages.values)):
        return participants
    problem = (
        f"Column '{scores.column}' counts the passes among the items given, and each age was given "
        "other items. So the totals of two people cannot be compared."
    )
    if options.score is None:
        raise _build_model_question(problem)
    advice = Message(t"Fit the responses with {Option('model')}.")
    note = Note(problem, "warning", code="age-routing", advice=advice)
    return replace(participants, notes=(*participants.notes, note))


def select_participants(
    source: Sample,
    options: NormsOptions,
    data: SampleData,
    scores: TotalScores,
    *,
    is_provisional: bool = False,
    excluded_rows: Ints | None = None,
) -> NormParticipants:
    """Select the usable rows of `data`, which was read from `source`, with their `scores`.

    If the scores are `is_provisional`, none is set aside as an outlier, and nobody has a weight.
    The `excluded_rows` are left out without a note.
    """
    ages = data.ages
    assert ages is not None
    sex_codes = np.zeros(len(scores.values))
    labels: tuple[str, ...] = (POOLED_LABEL,)
    if data.sexes and not np.isnan(data.sexes.female).all():
        sex_codes, labels = data.sexes.female, data.sexes.labels

    rows, notes = _select_complete_rows(scores, ages, sex_codes)
    if excluded_rows is not None:
        rows = np.setdiff1d(rows, excluded_rows)
    person_columns = frozenset(data.plan.person_columns)
    columns = read_predictor_columns(source, options, person_columns)
    rows, predictor_notes = _select_rows_with_predictors(rows, columns, len(sex_codes))
    notes += predictor_notes

    def build_sample(rows: Ints) -> tuple[NormSample, tuple[Adjustment, ...], Sites | None]:
        raw_scores, person_codes = scores.values[rows], _select_person_codes(source, rows)
        _validate_sample(raw_scores, ages.values[rows], person_codes, scores.column, notes)
        scale = infer_scale(
            raw_scores,
            options.max_score,
            options.min_score,
            lower_is_better=data.plan.lower_is_better,
        )
        female = sex_codes[rows] * np.ptp(sex_codes[rows])
        sample = NormSample(
            ages.values[rows], female, raw_scores, scale, ages.unit, person_codes=person_codes
        )
        return _add_predictors(sample, columns, rows)

    sample, adjustments, sites = build_sample(rows)
    screening = screen_sample(sample)
    if is_provisional:
        screening = replace(screening, is_score_outlier=np.zeros(len(sample), bool))
    notes += messages.build_screening_notes(screening, sample, source.ids.iloc[rows])
    if screening.is_excluded.any():
        rows = rows[~screening.is_excluded]
        sample, adjustments, sites = build_sample(rows)
    if len(labels) == 2 and not sample.has_both_sexes:
        labels = (labels[int(sex_codes[rows[0]])] if labels == SEXES else POOLED_LABEL,)
    margins = () if options.margins is None else tuple(read_margins(options.margins, source, rows))
    survey_weights = _compute_survey_weights(columns, margins, rows)
    return NormParticipants(
        sample=sample if is_provisional else apply_weights(sample, survey_weights),
        rows=rows,
        ids=source.ids.iloc[rows],
        group_labels=labels,
        score_column=scores.column,
        age_column="" if any(find_age_columns([ages.column])) else ages.column,
        age_unit=ages.unit,
        has_whole_ages=ages.has_whole_years or _has_whole_infant_months(sample),
        person_columns=person_columns | {covariate.column for covariate in columns},
        adjustments=adjustments,
        sites=sites,
        survey_weights=survey_weights,
        margins=margins,
        notes=tuple(notes),
    )


def _build_model_question(problem: str) -> Question:
    return Question(
        t"{problem} Norms can be fitted to the responses under an item model, or "
        t"{Option('score')} can name a total.",
        code="missing-option",
        parameter="model",
        choices={name: family.description for name, family in ITEM_FAMILIES.items()},
    )


def _has_whole_infant_months(sample: NormSample) -> bool:
    is_infant_sample = sample.age.min() < FRACTION_SENSITIVE_AGES["months"]
    return bool(sample.age_unit == "months" and is_infant_sample and not (sample.age % 1).any())


def _select_person_codes(source: Sample, rows: Ints) -> Ints | None:
    """Return a code from 0 for the person in each of `rows`, or None if nobody has two."""
    if source.person_codes is None:
        return None
    distinct_codes, codes = np.unique(source.person_codes[rows], return_inverse=True)
    return codes if len(distinct_codes) < len(rows) else None


def _select_rows_with_predictors(
    rows: Ints, columns: PredictorColumns, row_count: int
) -> tuple[Ints, list[Note]]:
    """Return the `rows` that have a value in each of `columns`, and a weight over 0."""
    notes = []
    for covariate in columns:
        is_missing = np.zeros(row_count, bool)
        values = covariate.values[rows]
        is_missing[rows] = ~np.isfinite(values) | ((covariate is columns.weights) & (values == 0))
        notes += messages.build_missing_value_notes(f"'{covariate.column}'", is_missing)
        rows = rows[~is_missing[rows]]
    return rows, notes


def _add_predictors(
    sample: NormSample, columns: PredictorColumns, rows: Ints
) -> tuple[NormSample, tuple[Adjustment, ...], Sites | None]:
    """Add the adjusted columns and the sites to `sample`, which is the table's `rows`."""
    adjustments, covariates = [], dict[str, Floats]()
    person_codes = rows if sample.person_codes is None else sample.person_codes
    for index, covariate in enumerate(columns.adjusted):
        is_numeric = covariate.column in columns.numeric_names
        adjustment, values = define_adjustment(
            covariate, rows, person_codes, index, is_numeric=is_numeric
        )
        predictors = adjustment.build_predictors(values)
        other_columns = np.column_stack([sample.age, sample.female, *covariates.values()])
        require_independent(adjustment, np.column_stack(list(predictors.values())), other_columns)
        adjustments.append(adjustment)
        covariates |= predictors
    sites, site_codes = define_sites(columns.site, rows) if columns.site else (None, None)
    return replace(sample, covariates=covariates, site_codes=site_codes), tuple(adjustments), sites


def _compute_survey_weights(
    columns: PredictorColumns, margins: Sequence[Margin], rows: Ints
) -> Floats | None:
    """Return the weights of `rows`, raked to any `margins`, or None if there are neither."""
    weights = None if columns.weights is None else columns.weights.values[rows]
    if not margins:
        return weights
    raked_weights = rake_weights(
        np.ones(len(rows)) if weights is None else weights,
        [(margin.codes, margin.proportions) for margin in margins],
    )
    if raked_weights is None:
        raise InputError(
            t"No weights reproduce all of {Option('margins')}: the sample lacks a combination of "
            t"{format_list(margin.column for margin in margins)} that they require. Merge levels, "
            t"or remove a column.",
            code="insufficient-data",
        )
    return raked_weights


def _build_request(options: NormsOptions) -> ReadRequest:
    """Validate the score's direction and maximum in `options`, and state what to read."""
    if options.lower_is_better and options.higher_is_better:
        raise InputError(
            t"Give {Option('lower_is_better', True)} or {Option('higher_is_better', True)}, not "
            t"both.",
            code="conflicting-options",
        )
    min_score, max_score = options.min_score, options.max_score
    if min_score is not None and not np.isfinite(min_score):
        raise InputError(
            t"{Option('min_score')} must be finite, got {min_score:g}.", code="invalid-option"
        )
    if max_score is not None and not (min_score or 0) < max_score < np.inf:
        raise InputError(
            t"{Option('max_score')} must be finite and over {min_score or 0:g}, got {max_score:g}.",
            code="invalid-option",
        )
    # Percentages are converted to totals only on request. Otherwise any numbers are normed.
    is_converted = any(not unit.endswith("raw") for unit in to_list(options.unit))
    return ReadRequest(
        (MeasureRequest(kind="totals", maximum=options.max_score if is_converted else None),),
        AgeRequest(),
        None if options.pool_sexes else SexRequest(labels=None),
        NormRequest(False if options.higher_is_better else options.lower_is_better),
    )


def _reject_out_of_range(
    scores: TotalScores, min_score: float | None, max_score: float | None
) -> TotalScores:
    """Replace the `scores` outside the stated limits by NaN and a reason, if they are few."""
    if min_score is None and max_score is None:
        return scores
    minimum, maximum = min_score or 0, np.inf if max_score is None else max_score
    is_out_of_range = (scores.values < minimum) | (scores.values > maximum)
    limits = f"under {minimum:g}" if max_score is None else f"outside {minimum:g} to {maximum:g}"
    max_count = max(1, MAX_OUT_OF_RANGE_PROPORTION * np.isfinite(scores.values).sum())
    if is_out_of_range.sum() > max_count:
        example = scores.values[is_out_of_range][0]
        raise InputError(
            t"Column '{scores.column}' has {is_out_of_range.sum():,} scores {limits}, such as "
            t"{example:g}. Correct {Option('min_score' if example < minimum else 'max_score')}, or "
            t"if the column is percent correct, use {Option('unit', 'percent')}.",
            code="score-range",
        )
    return replace(
        scores,
        values=np.where(is_out_of_range, np.nan, scores.values),
        reasons=np.where(is_out_of_range, f"The score is {limits}.", scores.reasons),
    )


def _select_complete_rows(
    scores: TotalScores, ages: Ages, sex_codes: Floats
) -> tuple[Ints, list[Note]]:
    """Return the rows with all three values, and a note for each first missing value."""
    lacks_score = np.isnan(scores.values)
    lacks_age = np.isnan(ages.values) & ~lacks_score
    lacks_sex = np.isnan(sex_codes) & ~lacks_score & ~lacks_age
    notes = [
        *messages.build_missing_value_notes("score", lacks_score, scores.reasons),
        *messages.build_missing_value_notes("age", lacks_age, ages.reasons),
        *messages.build_missing_sex_notes(lacks_sex),
    ]
    return np.flatnonzero(~(lacks_score | lacks_age | lacks_sex)), notes


def _validate_sample(
    raw_scores: Floats,
    ages: Floats,
    person_codes: Ints | None,
    score_column: str,
    exclusion_notes: Sequence[Note],
) -> None:
    """Raise an `InputError` unless a curve of `ages` can be fitted to `raw_scores`."""
    person_count = len(raw_scores) if person_codes is None else int(person_codes.max()) + 1
    if person_count < MIN_SAMPLE_SIZE:
        row_text = f", in {len(raw_scores):,} rows," * (person_codes is not None)
        exclusions = Message(
            *(t"{note.text} {note.advice}{' ' * bool(note.advice)}" for note in exclusion_notes)
        )
        raise InputError(
            t"Norms need at least {MIN_SAMPLE_SIZE} people, and only "
            t"{format_person_count(person_count)}{row_text} can be used. {exclusions}To compare "
            t"one person with a few controls, use {Command('case', 'compare_cases')}.",
            code="insufficient-data",
        )
    if len(distinct_scores := np.unique(raw_scores)) < MIN_DISTINCT_SCORES:
        score_list = format_list((f"{score:g}" for score in distinct_scores), joiner="or")
        raise InputError(
            t"Every score in column '{score_column}' is {score_list}. Norms need at least "
            t"{MIN_DISTINCT_SCORES} distinct scores: select the score column with "
            t"{Option('score')}.",
            code="zero-variance",
        )
    if np.ptp(ages) == 0:
        raise InputError(
            t"Everyone's age is {ages[0]:g}, so there is no curve to fit. Check {Option('age')}, "
            t"or use {Command('case', 'compare_cases')} to compare a person with this one group.",
            code="zero-variance",
        )
    if abs(correlation := np.corrcoef(ages, raw_scores)[0, 1]) > MAX_AGE_CORRELATION:
        raise InputError(
            t"Column '{score_column}' only repeats the age: their correlation is "
            t"{correlation:.0f}. Select the score column with {Option('score')}.",
            code="collinear-columns",
        )
