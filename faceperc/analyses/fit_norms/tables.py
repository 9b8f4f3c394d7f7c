"""The tables of the model: its terms, the candidates, its centiles and the checks of its fit."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from faceperc.analyses.centile_table import build_centile_table
from faceperc.analyses.fit_norms.fitting import FittedNorms, NormedSample
from faceperc.analyses.fit_norms.messages import ALL_AGES_LABEL, format_age_span
from faceperc.analyses.fit_norms.terms import ESTIMATE_COLUMNS
from faceperc.analyses.lookup_tables.grid import select_table_ages
from faceperc.base.progress import Progress
from faceperc.norms.age_limits import round_label_ages
from faceperc.norms.calibration import CENTILES, compute_calibration
from faceperc.norms.derived_quantities import QuantityPart
from faceperc.norms.model import NormModel
from faceperc.storage.cache import load_or_compute

type TableSources = dict[str, pd.DataFrame | Callable[[], pd.DataFrame]]
"""Tables by name. One that is slow to build is a picklable function, called on first access."""

TABULATED_CENTILES = (2.3, 5, 10, 16, 25, 50, 75, 84, 90, 95, 97.7)


def list_model_tables(fit: FittedNorms) -> TableSources:
    """List the tables that every `fit` has of its model, with the main table first."""
    return {
        "coefficients": select_terms(fit, QuantityPart.CENTRE),
        "models": _build_candidate_table(fit),
        "centiles": partial(tabulate_centiles, fit.model),
        "sampling": _build_sampling_table(fit),
        "shape": select_terms(fit, QuantityPart.SHAPE),
        "calibration": build_calibration_table(fit),
    }


def build_cross_validation_table(fit: FittedNorms, progress: Progress) -> pd.DataFrame:
    """Build r and the RMSE for each run, for their mean, and for `fit` itself."""
    # The module imports joblib, which no other table needs.
    from faceperc.norms.cross_validation import compute_prediction_accuracy, cross_validate

    run_accuracies = load_or_compute(
        cross_validate,
        fit.sample,
        fit.selected_candidate,
        fit.model.groups,
        fit.seed,
        is_paper_analysis=fit.is_paper_analysis,
        progress=progress,
    )
    in_sample_accuracy = compute_prediction_accuracy(fit.prediction.expected, fit.sample.raw_scores)
    rows = [*run_accuracies, run_accuracies.mean(axis=0), in_sample_accuracy]
    table = pd.DataFrame(rows, columns=["r", "rmse"])
    table.insert(0, "run", [*map(str, range(1, len(run_accuracies) + 1)), "mean", "full fit"])
    return table


def select_terms(fit: NormedSample, part: QuantityPart) -> pd.DataFrame:
    """Select the estimates of the terms that describe `part`."""
    rows = fit.terms.loc[fit.terms["part"] == part, ["term", *ESTIMATE_COLUMNS]]
    return rows.reset_index(drop=True)


def _build_sampling_table(fit: FittedNorms) -> pd.DataFrame:
    """Build each term's ESS, and last the lowest ESS of any curve at any knot."""
    names = [*fit.terms["term"], "centile curves"]
    return pd.DataFrame({"term": names, "ess": fit.selection.posterior.ess})


def _build_candidate_table(fit: FittedNorms) -> pd.DataFrame:
    """Build a row for each curve and family on its best scale: the selected one, then by WAIC.

    A row's weight is the sum over its scales.
    """
    comparison = fit.selection.comparison
    table = pd.DataFrame(
        {
            "curve": [candidate.curve.name for candidate in fit.candidates],
            "family": [candidate.family.name for candidate in fit.candidates],
            "scale": [candidate.transform_name for candidate in fit.candidates],
            "waic": comparison.waic,
            "difference": comparison.difference,
            "difference_se": comparison.se,
            "sampled": fit.selection.is_sampled,
            "chosen": np.arange(len(fit.candidates)) == fit.selection.selected_index,
            "weight": fit.candidate_weights,
        }
    )
    table["weight"] = table.groupby(["curve", "family"])["weight"].transform("sum")
    table = table.sort_values(["chosen", "waic"], ascending=[False, True])
    return table.drop_duplicates(["curve", "family"], ignore_index=True)


def tabulate_centiles(model: NormModel) -> pd.DataFrame:
    """Build the raw score at each of `TABULATED_CENTILES`, at the ages of the look-up tables."""
    return build_centile_table(model, TABULATED_CENTILES, select_table_ages(model))


def build_calibration_table(fit: NormedSample) -> pd.DataFrame:
    """Build a row for each age band and centile. The first band is the whole sample."""
    calibration = compute_calibration(fit.percentile_bounds, fit.sample)
    limits = np.stack([calibration.min_ages[1:], calibration.max_ages[1:]])
    min_ages, max_ages = round_label_ages(limits, fit.model.age_unit).clip(*fit.model.age_range)
    min_ages[0], max_ages[-1] = fit.model.age_range
    band_labels = [ALL_AGES_LABEL, *map(format_age_span, min_ages, max_ages, strict=True)]
    return pd.DataFrame(
        {
            "ages": np.repeat(band_labels, len(CENTILES)),
            "n": np.repeat(calibration.person_counts, len(CENTILES)),
            "centile": np.tile(CENTILES, len(band_labels)),
            "share_under": calibration.observed_percentages.ravel(),
            "gap": (calibration.observed_percentages - CENTILES).ravel(),
            "se": calibration.se.ravel(),
        }
    )
