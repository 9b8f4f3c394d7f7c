"""Scoring people with published or saved models."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from faceperc.analyses.analysis import define_analysis
from faceperc.analyses.score import messages
from faceperc.analyses.score.battery.comparison import compare_battery
from faceperc.analyses.score.cautions import flag_repeated_ids
from faceperc.analyses.score.change_options import resolve_change_settings
from faceperc.analyses.score.controls import (
    build_repeated_control_notes,
    find_control_rows,
    run_lab_checks,
)
from faceperc.analyses.score.instrument_scores import InstrumentScores
from faceperc.analyses.score.options import ScoreOptions
from faceperc.analyses.score.reading import read_battery, read_member_profiles, score_battery
from faceperc.analyses.score.request import resolve_request, to_retest_options
from faceperc.analyses.score.result import ScoreResult
from faceperc.analyses.score.tables import (
    build_people_table,
    build_score_columns,
    build_tables,
    select_identifiers,
)
from faceperc.analyses.score.visit_changes import compute_changes
from faceperc.analyses.score.visits import Visits, find_visits, has_repeated_ids
from faceperc.data.sample import Sample


@define_analysis(ScoreOptions)
def score(table: pd.DataFrame, options: ScoreOptions) -> ScoreResult:
    """Compute each person's standard score and percentile, with no fitting and no random draw.

    Norms give the mid-rank percentile among people of the same age and sex, and with a
    reliability the true score (Kelley, 1947) and reliable change (Jacobson & Truax, 1991). An item
    model gives the EAP estimate of θ (Bock & Mislevy, 1982). Several tests give a profile, with
    base rates (Crawford, Garthwaite & Gault, 2007). A row that cannot be scored stays
    in the table, with its `reason`.

    Parameters
    ----------
    table : DataFrame
        One row a person, or one row a trial. It is not modified.
    {options}

    Returns
    -------
    ScoreResult
        Its tables are `scores` (the input with the score columns appended), `cohort`, `cutoffs`,
        `beyond` and `second_look`, then `blocks` for responses to a test with blocks, and
        `lab_check` with `controls`. Several tests add `profile`, `low_scores` and `correlations`,
        and each one's score columns and tables have its name as a prefix. Visits and a retest add
        `changes`.

    Raises
    ------
    InputError
        If the options do not suit the model, or the table leaves its reading open.

    Examples
    --------
    >>> child = pd.DataFrame({"age": ["8;0"], "sex": ["F"], "raw": [30]})
    >>> score(child, "bfrt").verdict
    'This BFRT score is lower than 97% of girls this age.'
    """
    sample = Sample(table, options)
    request = resolve_request(table, options)
    if request.options is not options:
        sample = Sample(table, request.options)
    data = read_battery(sample, request)
    profiles = read_member_profiles(sample, request)
    battery = score_battery(sample, data, request, profiles)
    aliases = [member.aliases for member in request.members]
    if all(scores.instrument.name for scores in battery):
        # The sign of `difference` must not depend on the order in which the tests were typed.
        battery, aliases = sorted(battery, key=lambda scores: scores.name), sorted(aliases)
    visits = find_visits(sample, battery, options)
    battery = [_apply_visits(scores, sample, visits) for scores in battery]
    people = build_people_table(sample, options.group, options.examiner)
    is_control = find_control_rows(sample, options.controls)
    person_codes = None if is_control is None else sample.person_codes

    retest = None
    if options.retest:
        retest_sample = Sample(table, to_retest_options(options))
        retest_data = read_battery(retest_sample, request)
        (retest,) = score_battery(retest_sample, retest_data, request, profiles)
    settings = resolve_change_settings(aliases, options.retest_correlation, options.practice_gain)
    changes = compute_changes(
        battery, visits, retest, people, settings, has_retest_age=bool(options.retest_age)
    )
    is_scored = np.any([scores.is_scored for scores in battery], axis=0)
    comparison = compare_battery(
        battery,
        aliases,
        options,
        identifiers=select_identifiers(people),
        is_counted=visits.select_latest(is_scored) if visits else battery[0].is_counted,
        is_control=is_control,
        person_codes=person_codes,
    )
    lab_checks, lab_notes = run_lab_checks(battery, is_control, person_codes)

    columns, joint_tables = dict(comparison.columns), dict(comparison.tables)
    findings = (*messages.list_findings(battery, lab_checks), *comparison.findings)
    if changes:
        columns |= changes.columns
        joint_tables["changes"] = partial(getattr, changes, "table")
        findings += changes.findings
    score_columns = build_score_columns(battery, columns)
    comparison_notes = [*comparison.notes, *build_repeated_control_notes(person_codes, is_control)]
    general_notes = messages.list_general_notes(sample.notes, battery, comparison_notes)
    result_notes = [*lab_notes, *(changes.notes if changes else ()), *general_notes]
    return ScoreResult(
        tables=build_tables(sample.table, score_columns, people, battery, lab_checks, joint_tables),
        notes=messages.list_all_notes(sample.notes, battery, lab_checks, result_notes),
        verdict=" ".join(findings),
        findings=findings,
        battery=tuple(battery),
        people=people,
        general_notes=general_notes,
        score_columns=tuple(score_columns.columns),
        comparison_columns=tuple(columns),
        has_lab_check=bool(lab_checks),
        is_simulated=sample.is_simulated,
        plan=data.plan,
        profile=comparison.profile,
        visits=visits,
        changes=changes,
    )


def _apply_visits(
    scores: InstrumentScores, sample: Sample, visits: Visits | None
) -> InstrumentScores:
    """Flag the repeated IDs that are not `visits`, and mark each person's latest score."""
    if not has_repeated_ids(sample):
        return scores
    scores = flag_repeated_ids(scores, sample.ids, visits)
    return replace(scores, is_latest=visits.select_latest(scores.is_scored)) if visits else scores
