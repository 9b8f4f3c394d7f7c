"""`compare_cases`: single cases against a lab's own controls."""

from itertools import zip_longest

import numpy as np
import pandas as pd

from faceperc.analyses.analysis import define_analysis
from faceperc.analyses.compare_cases import messages, profile_messages, tables
from faceperc.analyses.compare_cases.comparisons import compare_difference, compare_measure
from faceperc.analyses.compare_cases.options import CasesOptions
from faceperc.analyses.compare_cases.participants import CaseParticipants, read_participants
from faceperc.analyses.compare_cases.profiles import compare_profiles
from faceperc.analyses.compare_cases.result import CasesResult as CasesResult
from faceperc.analyses.compare_cases.stated_values import has_second_score, read_stated_values
from faceperc.base.arrays import Floats
from faceperc.base.errors import InputError
from faceperc.base.message import Option
from faceperc.base.parameters import to_list
from faceperc.data.correlations import parse_correlations
from faceperc.data.options import split_names
from faceperc.io.column_names import match_column


@define_analysis(CasesOptions)
def compare_cases(table: pd.DataFrame | None, options: CasesOptions) -> CasesResult:
    """Test whether each case scores below the controls, or above them if `higher`.

    The test is Crawford and Howell's (1998), or with a `covariate` Crawford and Garthwaite's
    (2006). With two scores and no covariate, their difference is tested too, by the revised
    standardised difference test (Crawford & Garthwaite, 2005). Several values of `score` also give
    each case's count of low scores, with its base rate, and a composite. A control with several
    rows counts once: with the earliest visit, or with a `covariate` one that is drawn with `seed`.

    Parameters
    ----------
    table : DataFrame, optional
        One row a person. The rows that `controls` selects are the controls, and the others are the
        cases, unless `value` states the case. With `mean`, `sd` and `n` every row is a case, and
        with `value` as well there is no table.
    {options}

    Returns
    -------
    CasesResult
        The table `tests` has a row for each case and test, with z, t, p and the percentile, or the
        `reason` for having none. `groups` describes each group's scores, and `cases` has one row a
        case. Several values of `score` add `profile`, `differences` and `correlations`.

    Raises
    ------
    InputError
        If the options conflict or are incomplete, the controls are too few or do not vary, or no
        case can be tested.

    Examples
    --------
    >>> compare_cases(value=40, mean=58, sd=7.5, n=20).table["p"].round(4).tolist()
    [0.0151]
    """
    names = _list_score_names(table, options)
    case_scores, summaries = read_stated_values(options, names, has_table=table is not None)
    participants = read_participants(
        table, options, names, case_scores, has_control_rows=not summaries
    )
    measures, stated_correlations = participants.measures, _read_correlations(participants, options)
    comparisons = [
        compare_measure(participants, measure, summary, is_better_side=options.higher)
        for measure, summary in zip_longest(measures, summaries)
    ]
    difference, notes = None, list(messages.build_control_notes(participants, comparisons))
    if has_second_score(options):
        if not participants.covariates:
            correlation = None if np.isnan(stated := stated_correlations[0, 1]) else float(stated)
            difference = compare_difference(participants, measures, summaries, correlation)
        notes.append(messages.build_gap_note(difference))

    test_table = tables.build_test_table(comparisons, difference)
    if test_table["p"].isna().all():
        first_reason = test_table["reason"].iloc[0]
        raise InputError(f"No case can be tested. {first_reason}", code="unscorable")
    result_tables = {
        "tests": test_table,
        "groups": tables.build_group_table(participants, summaries),
    }
    if len(measures) > 1 and not has_second_score(options):
        profiles = compare_profiles(
            participants, comparisons, summaries, stated_correlations, options
        )
        result_tables |= tables.build_profile_tables(test_table, comparisons, profiles, measures)
        verdict = profile_messages.format_verdict(participants, summaries, comparisons, profiles)
        notes[:0] = profiles.notes
    else:
        result_tables["cases"] = tables.build_case_table(comparisons, difference)
        verdict = messages.format_verdict(participants, summaries, comparisons, difference)
    return CasesResult(
        tables=result_tables,
        notes=(*notes, *messages.build_test_notes(test_table), *participants.notes),
        verdict=verdict,
        participants=participants,
        critical_scores={
            comparison.measure_name: comparison.critical_score for comparison in comparisons
        },
        is_better_side=options.higher,
    )


def _list_score_names(table: pd.DataFrame | None, options: CasesOptions) -> list[str]:
    """List the values of `score`. A comma separates two, unless it is part of a header."""
    headers = [] if table is None else [str(column) for column in table.columns]
    return [
        name
        for text in map(str, to_list(options.score))
        for name in ([text] if "+" in text or match_column(headers, text) else split_names(text))
    ]


def _read_correlations(participants: CaseParticipants, options: CasesOptions) -> Floats:
    """Parse the stated correlations of the raw scores, with NaN for the other pairs."""
    if options.correlation is not None and len(participants.measures) == 1:
        raise InputError(
            t"{Option('correlation')} applies to two scores or more, and only one was given.",
            code="conflicting-options",
        )
    aliases = [[measure.name] for measure in participants.measures]
    return parse_correlations(options.correlation, aliases)
