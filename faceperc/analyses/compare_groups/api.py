"""`compare_groups`: the differences between groups' scores, by Bayesian estimation."""

import numpy as np
import pandas as pd

from faceperc.analyses.analysis import define_analysis
from faceperc.analyses.compare_groups import messages, tables
from faceperc.analyses.compare_groups.options import CompareOptions
from faceperc.analyses.compare_groups.participants import GroupScores, read_group_scores
from faceperc.analyses.compare_groups.result import CompareResult as CompareResult
from faceperc.base.errors import InputError
from faceperc.base.message import Option
from faceperc.base.progress import scale_progress
from faceperc.data.sample import Sample
from faceperc.stats.best import BestPosterior, adjust_for_pairing, fit_best
from faceperc.storage.cache import load_or_compute


@define_analysis(CompareOptions)
def compare_groups(table: pd.DataFrame, options: CompareOptions) -> CompareResult:
    """Compare each group's scores with those of the `reference`, by Kruschke's (2013) BEST.

    The score is the `score` column, or else the total of the items. Rows with one ID are one
    person, whose scores are averaged within a group and paired across groups.

    Parameters
    ----------
    table : DataFrame
        One row a person or a visit, with a group and either a score or item responses.
    {options}

    Returns
    -------
    CompareResult
        The table `difference` has each group minus the reference, with its 95% HDI, the
        probability that it is positive, and effect sizes. `groups` has each group's n, mean, SD,
        median and range.

    Raises
    ------
    InputError
        If under two groups have three people each, the scores do not vary, or the table can be
        read in several ways.

    Examples
    --------
    >>> import faceperc
    >>> result = compare_groups(faceperc.simulate("bfrt"), score="raw", group="sex")
    >>> result.table[["group", "reference"]].values.tolist()
    [['male', 'female']]
    """
    sample = Sample(table, options)
    groups = read_group_scores(sample, options)
    posteriors = _fit_posteriors(groups, options)
    difference_table = tables.build_difference_table(groups.scores, posteriors)
    group_table = tables.build_group_table(groups.scores)
    return CompareResult(
        tables={"difference": difference_table, "groups": group_table},
        notes=(
            *sample.notes,
            *groups.notes,
            messages.build_group_note(group_table),
            *messages.build_caution_notes(difference_table),
        ),
        verdict=messages.format_verdict(difference_table, groups.column),
        score_name=groups.score_name,
        group_column=groups.column,
        source=sample.source,
        score_histogram=tables.build_histogram(groups.scores),
        posterior_histogram=tables.build_posterior_histogram(posteriors),
    )


def _fit_posteriors(groups: GroupScores, options: CompareOptions) -> dict[str, BestPosterior]:
    """Fit each later one of `groups` against the first, which is the reference."""
    scores, people = groups.scores, groups.people
    reference, *levels = scores
    posteriors = {}
    for index, level in enumerate(levels):
        if np.ptp(np.concatenate([scores[reference], scores[level]])) == 0:
            raise InputError(
                t"Everyone in the groups '{reference}' and '{level}' has the same score, "
                t"{scores[level][0]:g}. Check {Option('score')}.",
                code="zero-variance",
            )
        generator = np.random.default_rng(options.seed)
        progress = scale_progress(options.progress, index / len(levels), (index + 1) / len(levels))
        pair = scores[reference], scores[level]
        posterior = load_or_compute(fit_best, *pair, generator, progress)
        posteriors[level] = adjust_for_pairing(posterior, pair, (people[reference], people[level]))
    return posteriors
