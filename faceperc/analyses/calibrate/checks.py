"""The slower checks of a calibration, which run only with the option `checks`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Protocol

import numpy as np
import pandas as pd

from faceperc.analyses.calibrate.bifactor import build_bifactor_tables
from faceperc.analyses.calibrate.categories import describe_categories
from faceperc.analyses.calibrate.fit_checks import (
    FitChecks,
    build_comparison_tables,
    list_alternative_families,
)
from faceperc.analyses.calibrate.messages import build_complete_rows_note, build_subsample_note
from faceperc.analyses.calibrate.options import CalibrationOptions
from faceperc.analyses.items.misfit import check_item_fit
from faceperc.analyses.items.usable_items import UsableItems
from faceperc.base.arrays import BLANK, Ints, Responses
from faceperc.base.error_notes import convert_to_note
from faceperc.base.errors import InputError
from faceperc.base.progress import Progress, scale_progress
from faceperc.base.result import Note
from faceperc.irt.diagnostics.classical import compute_kendall_tau
from faceperc.irt.diagnostics.observed_curves import compute_observed_curves
from faceperc.irt.diagnostics.person_fit import compute_person_fit
from faceperc.irt.diagnostics.population import Population
from faceperc.irt.diagnostics.posterior_predictive import PredictiveCheck, run_predictive_check
from faceperc.irt.diagnostics.predictive_totals import compare_total_frequencies
from faceperc.irt.estimation.fit import IrtFit
from faceperc.irt.families.interface import ItemFamily
from faceperc.irt.model import ItemModel
from faceperc.irt.scoring.eap import score_responses

# With more responses, the posterior predictive and bifactor checks use a random subsample of rows.
MAX_CELL_COUNT = 500_000
# The predictive check of an alternative family reuses each draw of the item parameters and of θ
# this many times, which halves its time. A draw with testlets takes longer, and is reused more.
REPLICATIONS_PER_MODEL, REPLICATIONS_PER_TESTLET_MODEL = 4, 8
# The fraction of the progress that the fit checks take. The bifactor comparison takes the rest.
FIT_CHECK_PROGRESS = 0.7


class Refit(Protocol):
    """Fits `family` with its covariance, under the testlets and anchors of a calibration."""

    def __call__(self, family: ItemFamily, progress: Progress, *, priors: bool) -> IrtFit: ...


def run_checks(
    usable: UsableItems,
    fit: IrtFit,
    tables: Mapping[str, pd.DataFrame],
    options: CalibrationOptions,
    progress: Progress,
    refit: Refit,
    *,
    error_model: ItemModel | None = None,
) -> tuple[dict[str, pd.DataFrame], list[Note]]:
    """Check the item fit, person fit and dimensionality of `fit` to the `usable` responses.

    `refit` gives the other fits that the checks need. The lz* in `scores` and `summary` allows for
    the testlets of any `error_model`, as that of `score` does.

    Returns
    -------
    tables : dict of str to DataFrame
        The calibration's `tables`, with more columns in `scores` and `summary`, and then the
        tables of the checks.
    notes : list of Note
    """
    model, responses = usable.to_item_model(fit), usable.values
    generator = np.random.default_rng(options.seed)
    subsample_rows = _draw_subsample(responses, generator)
    subsample = responses[subsample_rows]
    notes = [build_subsample_note(len(subsample))] if len(subsample) < len(responses) else []
    if (complete_count := int(np.sum(responses.min(axis=1) != BLANK))) < len(responses):
        notes.append(build_complete_rows_note(complete_count))

    fit_progress = scale_progress(progress, 0, FIT_CHECK_PROGRESS)
    all_checks = _check_families(usable, fit, subsample, refit, generator, fit_progress)
    checks = all_checks[0]
    theta, totals = (tables["scores"][name].to_numpy()[usable.rows] for name in ("theta", "total"))
    if error_model:
        checks = replace(checks, lz=compute_person_fit(error_model, responses, theta))
    check_tables = {
        "scores": tables["scores"].assign(
            lz=pd.Series(checks.lz, usable.rows),
            predictive_p=pd.Series(checks.predictive.person_p_values, usable.rows[subsample_rows]),
        ),
        "summary": tables["summary"].assign(
            **checks.count_flags(), theta_total_tau=compute_kendall_tau(theta, totals)
        ),
        "item_fit": checks.build_item_table(usable.names),
        "curves": _build_curve_table(model, Population.from_fit(fit), responses),
        "total_distribution": _build_frequency_table(checks.predictive, model),
    }
    if len(all_checks) > 1:
        check_tables |= build_comparison_tables(all_checks, usable.names)
    bifactor_progress = scale_progress(progress, FIT_CHECK_PROGRESS, 1)
    try:
        check_tables |= build_bifactor_tables(usable, subsample, options, bifactor_progress)
    except InputError as error:
        notes.append(convert_to_note(error, "There is no comparison with a bifactor model."))
    return {**tables, **check_tables}, notes


def _check_families(
    usable: UsableItems,
    fit: IrtFit,
    subsample: Responses,
    refit: Refit,
    generator: np.random.Generator,
    progress: Progress,
) -> list[FitChecks]:
    """Check `fit`, and then each alternative family unless anchors fix the family."""
    alternatives = [] if fit.constraints.anchors else list_alternative_families(fit.family)
    families, priors, checks = [fit.family, *alternatives], fit.constraints.priors, []
    for index, family in enumerate(families):
        family_progress = scale_progress(
            progress, index / len(families), (index + 1) / len(families)
        )
        family_progress("Item and person fit", 0)
        refit_progress = scale_progress(family_progress, 0, 0)
        family_fit = refit(family, refit_progress, priors=priors) if index else fit
        model = usable.to_item_model(family_fit)
        replications = REPLICATIONS_PER_MODEL if index else 1
        predictive = run_predictive_check(
            # A posterior needs priors, however the reported parameters were fitted.
            family_fit if priors else refit(family, refit_progress, priors=True),
            subsample,
            generator,
            family_progress,
            category_points=usable.category_points,
            replications_per_model=REPLICATIONS_PER_TESTLET_MODEL
            if model.testlets
            else replications,
        )
        lz = compute_person_fit(model, usable.values, score_responses(model, usable.values).theta)
        checks.append(FitChecks(family, check_item_fit(family_fit, usable)[0], lz, predictive))
    return checks


def _draw_subsample(responses: Responses, generator: np.random.Generator) -> Ints:
    """Return sorted row indices that select at most `MAX_CELL_COUNT` of `responses`."""
    person_count, item_count = responses.shape
    max_person_count = MAX_CELL_COUNT // item_count
    if person_count <= max_person_count:
        return np.arange(person_count)
    rows: Ints = np.sort(generator.choice(person_count, max_person_count, replace=False))
    return rows


def _build_curve_table(
    model: ItemModel, population: Population, responses: Responses
) -> pd.DataFrame:
    """Build each item's observed and fitted proportion correct, or of each rating, by band of θ."""
    codes = np.arange(0 if model.family.is_ordinal else 1, model.family.category_count)
    standardized = population.standardize_model(model)
    curves = compute_observed_curves(standardized, responses, responses, codes.tolist())
    is_category = codes[:, np.newaxis] < model.category_counts
    is_shown = np.isfinite(curves.proportions) & is_category[..., np.newaxis]
    item, category, band = np.nonzero(is_shown.swapaxes(0, 1))
    theta = population.restore_theta(curves.theta)
    return describe_categories(model, item, codes[category]).assign(
        theta=theta[band],
        observed=curves.proportions[category, item, band],
        fitted=np.exp(model.compute_log_probabilities(theta))[codes[category], band, item],
    )


def _build_frequency_table(predictive: PredictiveCheck, model: ItemModel) -> pd.DataFrame:
    frequencies = compare_total_frequencies(predictive)
    first_total = model.min_total + len(model.always_correct)
    return pd.DataFrame(
        {
            "total": np.arange(len(frequencies.observed)) + first_total,
            "observed": frequencies.observed,
            "median": frequencies.median,
            "lower": frequencies.lower,
            "upper": frequencies.upper,
            "outside": frequencies.is_outside,
        }
    )
