"""Reads what each test needs from a sample, and scores it."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pandas as pd

from faceperc.analyses.score.battery.reversal import score_on_reversed_items
from faceperc.analyses.score.instrument_scores import InstrumentScores
from faceperc.analyses.score.item_norm_scores import score_on_item_norms
from faceperc.analyses.score.item_scores import score_on_items
from faceperc.analyses.score.member_options import check_rating_directions
from faceperc.analyses.score.members import Member
from faceperc.analyses.score.norm_scores import score_on_norms
from faceperc.analyses.score.options import ScoreOptions
from faceperc.analyses.score.profiles import Profiles, read_profiles
from faceperc.analyses.score.request import (
    ScoreRequest,
    build_age_request,
    build_read_request,
    build_sex_request,
    merge_age_requests,
)
from faceperc.base.errors import InputError
from faceperc.base.message import Option
from faceperc.base.parameters import to_list
from faceperc.data.ages import Ages
from faceperc.data.measure_options import scope_questions
from faceperc.data.questions import QuestionCollector
from faceperc.data.request import ReadRequest
from faceperc.data.sample import Sample, SampleData
from faceperc.data.score_pairing import check_distinct_columns, pair_score_columns
from faceperc.data.sexes import Sexes
from faceperc.io.cells import Cells
from faceperc.io.column_names import match_column
from faceperc.norms.age_limits import UNITS_PER_YEAR


def read_battery(sample: Sample, request: ScoreRequest) -> SampleData:
    """Read the scores on every test, or raise all the questions that are open."""
    members, options = request.members, request.options
    read_request = build_read_request(members, options.subset)
    if len(members) == 1:
        return sample.read_data(read_request)
    columns, collector = list(sample.table.columns), QuestionCollector()
    with collector.collect_questions():
        check_rating_directions(members, options)
    with collector.collect_questions():
        paired = pair_score_columns(options.score, [m.aliases for m in members], columns)
        measures = tuple(
            replace(measure, column=column)
            for measure, column in zip(read_request.measures, paired, strict=True)
        )
        data = sample.read_data(replace(read_request, measures=measures))
        # Each test's trials are pivoted to columns of their own, whose names may coincide.
        check_distinct_columns(
            [member.name for member in members],
            [plan.columns for plan in data.plan.measures],
            [
                bool(column or (data.plan.trials and plan.responses))
                for column, plan in zip(paired, data.plan.measures, strict=True)
            ],
            columns,
        )
    collector.raise_questions()
    return data


def read_member_profiles(sample: Sample, request: ScoreRequest) -> list[Profiles]:
    """Read each test's adjustments and sites. In a battery, each gets the options that suit it."""
    options, models = request.options, [member.instrument.model for member in request.members]
    adjusted_columns = [[a.column for a in model.adjustments] for model in models]
    profiles = []
    for model, columns in zip(models, adjusted_columns, strict=True):
        own_options: ScoreOptions = replace(
            options,
            adjust=[
                text
                for text in map(str, to_list(options.adjust))
                if _is_adjusted(text, columns)
                or not any(_is_adjusted(text, others) for others in adjusted_columns)
            ],
            site=options.site if model.sites or not any(m.sites for m in models) else None,
        )
        profiles.append(read_profiles(model, sample, own_options))
    return profiles


def score_battery(
    sample: Sample, data: SampleData, request: ScoreRequest, profiles: Sequence[Profiles]
) -> list[InstrumentScores]:
    """Score `data`, which was read from `sample`, on each test of `request`."""
    battery, is_single, collector = [], len(request.members) == 1, QuestionCollector()
    for member, measure, profile in zip(request.members, data.measures, profiles, strict=True):
        scope = nullcontext() if is_single else scope_questions(member.name)
        with collector.collect_questions(), scope:
            ages, sexes = _select_demographics(sample, data, request, member)
            arguments = member.instrument, measure, ages, sexes
            if member.instrument.model.normed_items:
                scores = score_on_item_norms(*arguments, profile, request.cutoffs)
            elif member.has_norms:
                scores = score_on_norms(*arguments, profile, request.cutoffs, member.reliability)
            else:
                score_items = score_on_reversed_items if member.is_reversed else score_on_items
                scores = score_items(*arguments, request.cutoffs, request.options.subset)
            battery.append(replace(scores, prefix="" if is_single else f"{member.name}_"))
    collector.raise_questions()
    return battery


def _is_adjusted(text: str, columns: Sequence[str]) -> bool:
    name, separator, _ = text.partition("=")
    return match_column(columns, name.strip()) is not None if separator else len(columns) == 1


def _select_demographics(
    sample: Sample, data: SampleData, request: ScoreRequest, member: Member
) -> tuple[Ages | None, Sexes | None]:
    """Return the ages in the unit of `member` and its sexes, read again if `data` has others."""
    ages, sexes, instruments = data.ages, data.sexes, [m.instrument for m in request.members]
    age_request, sex_request = (
        build_age_request(member.instrument),
        build_sex_request(member.instrument),
    )
    if sex_request and sex_request != next(filter(None, map(build_sex_request, instruments))):
        sexes = sample.read_data(ReadRequest(sex=sex_request)).sexes
    if sexes and data.plan.sex:
        sexes = _fill_blank_sexes(sample, sexes, data.plan.sex.column)
    if age_request is None:
        return None, sexes
    merged_request = merge_age_requests(request.members, age_request.column)
    if any(r and r.column < age_request.column for r in map(build_age_request, instruments)):
        if request.options.age is not None:
            raise InputError(
                t"'{member.name}' takes '{age_request.column}' in place of age, and another test "
                t"does not, so {Option('age')} cannot name the column of both. Rename the columns.",
                code="conflicting-options",
            )
        ages = sample.read_data(ReadRequest(age=merged_request)).ages
    if ages is None or merged_request is None or merged_request.unit == age_request.unit:
        return ages, sexes
    # Ages are read in years whenever the tests' units differ.
    unit = str(age_request.unit)
    return replace(ages, values=ages.values * UNITS_PER_YEAR[unit], unit=unit), sexes


def _fill_blank_sexes(sample: Sample, sexes: Sexes, column: str) -> Sexes:
    """Copy a person's sex to their rows that leave `column` blank, as it is often typed once."""
    if not np.isnan(sexes.female).any() or sample.person_codes is None:
        return sexes
    known = pd.Series(sexes.female).groupby(sample.person_codes).transform("first")
    is_filled = Cells(sample.table[column]).row_filled
    return replace(sexes, female=np.where(is_filled, sexes.female, known))
