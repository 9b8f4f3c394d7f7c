"""`fit_norms` with the option `model`: age norms from item responses."""

from dataclasses import replace
from functools import partial

import numpy as np

from faceperc.analyses.fit_norms import item_messages, messages
from faceperc.analyses.fit_norms.adjustment_tables import build_adjustment_tables, compute_retest
from faceperc.analyses.fit_norms.fit_summary import format_fit_summary
from faceperc.analyses.fit_norms.item_fitting import fit_item_norms
from faceperc.analyses.fit_norms.item_tables import build_item_table, build_score_table
from faceperc.analyses.fit_norms.options import NormsOptions
from faceperc.analyses.fit_norms.precision import build_precision_table
from faceperc.analyses.fit_norms.result import ItemNormsResult
from faceperc.analyses.fit_norms.sample_summary import build_summary_table, read_described_columns
from faceperc.analyses.fit_norms.tables import (
    TableSources,
    build_calibration_table,
    select_terms,
    tabulate_centiles,
)
from faceperc.base.errors import InputError
from faceperc.base.lazy_tables import LazyTables
from faceperc.base.message import Option
from faceperc.base.parameters import to_list
from faceperc.data.sample import Sample
from faceperc.instruments.model import Model
from faceperc.norms.derived_quantities import QuantityPart

TOTAL_OPTIONS = (
    "score",
    "max_score",
    "min_score",
    "curve",
    "family",
    "lower_is_better",
    "covariate",
    "older_norms",
    "cross_validate",
)
"""The options that only norms of a total take."""


def fit_norms_from_items(source: Sample, options: NormsOptions) -> ItemNormsResult:
    """Fit the items of `source` under `options.model`, with the norms of their θ."""
    _reject_total_options(options)
    fit = fit_item_norms(source, options)
    participants, retest = fit.participants, compute_retest(fit)
    item_table, pass_ages = build_item_table(fit)
    calibration = build_calibration_table(fit)
    described_columns = read_described_columns(source, participants, options)
    tables: TableSources = {
        "items": item_table,
        "scores": partial(build_score_table, fit),
        "coefficients": select_terms(fit, QuantityPart.CENTRE),
        "shape": select_terms(fit, QuantityPart.SHAPE),
        "centiles": partial(tabulate_centiles, fit.model),
        "calibration": calibration,
        "precision": partial(build_precision_table, fit),
        "sample": partial(build_summary_table, fit, described_columns),
        **build_adjustment_tables(fit, retest),
    }
    limits = [
        *messages.build_limit_notes(fit, calibration),
        *item_messages.iterate_limit_notes(fit),
    ]
    metadata = replace(
        messages.build_metadata(fit, options, limits, is_simulated=source.is_simulated),
        test=options.test or item_messages.DEFAULT_TEST_NAME,
        score_column="",
    )
    model = Model(
        metadata,
        fit.model,
        participants.adjustments,
        participants.sites,
        retest,
        normed_items=fit.normed_items,
    )
    fit_summary = format_fit_summary(model, calibration)
    model_choice = item_messages.format_model_description(fit)
    return ItemNormsResult(
        tables=LazyTables(tables),
        notes=(*source.notes, *participants.notes, *fit.usable.notes, *limits),
        verdict=f"{fit_summary} {model_choice}",
        fit_summary=fit_summary,
        model_choice=model_choice,
        model=model,
        score_column=participants.score_column,
        source=source.source,
        draws=fit.coefficient_draws,
        trace=np.empty((0, 0, fit.coefficient_draws.shape[1])),
        pass_ages=pass_ages,
    )


def _reject_total_options(options: NormsOptions) -> None:
    for name in TOTAL_OPTIONS:
        if (value := options.get_value(name)) is not False and to_list(value):
            raise InputError(
                t"{Option(name)} applies to norms of a total, and {Option('model', options.model)} "
                t"fits item responses. Leave one of them out.",
                code="conflicting-options",
            )
