"""`fit_norms`: age norms from a sample, with the analyses of Wang et al. (2020)."""

from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd

from faceperc.analyses.analysis import define_analysis
from faceperc.analyses.fit_norms import messages
from faceperc.analyses.fit_norms.adjustment_tables import build_adjustment_tables, compute_retest
from faceperc.analyses.fit_norms.age_groups import build_age_group_table, read_older_norms
from faceperc.analyses.fit_norms.effects import build_effect_table, read_covariates
from faceperc.analyses.fit_norms.fit_summary import format_fit_summary
from faceperc.analyses.fit_norms.fitting import fit_model, resolve_candidates
from faceperc.analyses.fit_norms.options import NormsOptions
from faceperc.analyses.fit_norms.participants import read_participants
from faceperc.analyses.fit_norms.precision import build_precision_table
from faceperc.analyses.fit_norms.result import NormsResult as NormsResult
from faceperc.analyses.fit_norms.sample_summary import build_summary_table, read_described_columns
from faceperc.analyses.fit_norms.sample_tables import list_sample_tables
from faceperc.analyses.fit_norms.tables import build_cross_validation_table, list_model_tables
from faceperc.base.lazy_tables import LazyTables
from faceperc.base.parameters import to_list
from faceperc.base.progress import Progress, scale_progress
from faceperc.data.sample import Sample
from faceperc.instruments.model import Model

# The duration of cross-validation, as a multiple of the main fit's.
CROSS_VALIDATION_COST = 20


@define_analysis(NormsOptions)
def fit_norms(table: pd.DataFrame, options: NormsOptions) -> NormsResult:
    """Fit the distribution of a score by age and sex, by Bayesian regression.

    The `curve` of age and the `family` of the score are selected by the WAIC (Watanabe, 2010)
    unless they are given, and models that are close to the best are averaged. The example
    fits the model of Wang et al. (2020). With `model`, the items and the norms of their θ are
    fitted together instead (Heister et al., 2024).

    Parameters
    ----------
    table : DataFrame
        One row a person, with a score or item responses, an age and optionally a sex. Rows with
        one ID are visits of one person.
    {options}

    Returns
    -------
    NormsResult
        Its `model` scores new people. The tables of the model are `coefficients`, `models`,
        `centiles`, `sampling`, `shape`, `calibration` and `precision`. Those of the sample are
        `sample`, `scores`, `histograms`, `normality`, `correlation` and `age_groups`. Norms by sex
        add `sex_difference`, `sexes` and `effects`, and the paper's family adds `equations`.
        `covariate` adds `effects`, and `cross_validate` adds `cross_validation`. `adjust` adds
        `adjustments`, `site` adds `sites`, weights add `weighting`, and repeated IDs add `retest`.
        With `model`, the tables are `items`, `scores`, `coefficients`, `shape`, `centiles`,
        `calibration`, `precision` and `sample`, and any of the last four that apply.

    Raises
    ------
    InputError
        If under 20 people are usable, the scores or the ages do not vary, the `curve` or the
        `family` does not suit the sample, or the table can be read in several ways.

    Examples
    --------
    >>> import faceperc
    >>> result = fit_norms(faceperc.simulate("bfrt"), curve="inverse", family="normal")
    >>> result.tables["coefficients"]["term"].tolist()
    ['intercept', '1/age', 'female']
    """
    source = Sample(table, options)
    if options.model:
        # Norms of a total need none of the item engine's imports.
        from faceperc.analyses.fit_norms.item_api import fit_norms_from_items

        return fit_norms_from_items(source, options)
    participants = read_participants(source, options)
    candidates = resolve_candidates(participants.sample, options)
    covariates = read_covariates(source, participants, to_list(options.covariate))
    older_norms = None if options.older_norms is None else read_older_norms(options.older_norms)

    fit_progress, effect_progress, validation_progress = _split_progress(options)
    fit = fit_model(participants, candidates, options, fit_progress)
    tables = list_model_tables(fit)
    described_columns = read_described_columns(source, participants, options)
    tables["sample"] = partial(build_summary_table, fit, described_columns)
    tables |= list_sample_tables(fit)
    tables["precision"] = partial(build_precision_table, fit)
    tables["age_groups"] = partial(build_age_group_table, fit, older_norms)
    if covariates.names:
        tables["effects"] = build_effect_table(fit, covariates, effect_progress)
    elif fit.model.has_both_sexes:
        tables["effects"] = partial(build_effect_table, fit, covariates)
    if options.cross_validate:
        tables["cross_validation"] = build_cross_validation_table(fit, validation_progress)

    retest = compute_retest(fit)
    tables |= build_adjustment_tables(fit, retest)
    lazy_tables = LazyTables(tables)
    limits = messages.build_limit_notes(fit, lazy_tables["calibration"])
    limits += messages.build_sampler_notes(fit)
    metadata = messages.build_metadata(fit, options, limits, is_simulated=source.is_simulated)
    model = Model(metadata, fit.model, participants.adjustments, participants.sites, retest)
    fit_summary = format_fit_summary(model, lazy_tables["calibration"])
    model_choice = messages.format_model_choice(fit, lazy_tables["models"])
    return NormsResult(
        tables=lazy_tables,
        notes=(*source.notes, *participants.notes, *limits, *messages.build_fit_notes(fit)),
        verdict=f"{fit_summary} {model_choice}",
        fit_summary=fit_summary,
        model_choice=model_choice,
        model=model,
        score_column=participants.score_column,
        source=source.source,
        draws=fit.coefficient_draws,
        trace=fit.coefficient_trace,
    )


def _split_progress(options: NormsOptions) -> list[Progress]:
    """Return callbacks for the main fit, the covariates' fit and cross-validation, by cost."""
    costs = [1, bool(to_list(options.covariate)), CROSS_VALIDATION_COST * options.cross_validate]
    bounds = np.cumsum([0, *costs]) / sum(costs)
    return [scale_progress(options.progress, start, end) for start, end in pairwise(bounds)]
