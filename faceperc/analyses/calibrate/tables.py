"""The tables that every calibration has. All are fast to build once the model is fitted."""

import numpy as np
import pandas as pd

from faceperc.analyses.calibrate.categories import format_separated_ratings
from faceperc.analyses.items.instrument_design import InstrumentDesign
from faceperc.analyses.items.parameter_columns import (
    build_estimate_table,
    find_imprecise_items,
    list_parameter_columns,
)
from faceperc.analyses.items.usable_items import UsableItems
from faceperc.base.arrays import BLANK, Ints, Responses
from faceperc.irt.diagnostics.classical import ClassicalStatistics
from faceperc.irt.diagnostics.precision import (
    compute_marginal_reliability,
    compute_se_from_information,
)
from faceperc.irt.estimation.fit import IrtFit
from faceperc.irt.estimation.selection import FamilyComparison, compare_fits
from faceperc.irt.families.interface import ItemFamily, ParameterRole
from faceperc.irt.model import ItemModel
from faceperc.irt.scoring.eap import score_responses
from faceperc.irt.scoring.lord_wingersky import compute_total_percentiles, score_totals
from faceperc.stats.pearson import compute_pearson_r

# Cho et al. (2015) call a slope or a difficulty with a larger standard error poorly estimated.
MAX_ACCEPTABLE_SE = 0.75
INFORMATION_THETA_GRID = np.linspace(-4, 4, 81)


def get_mean_column(family: ItemFamily) -> str:
    """Return the column of the item table that holds an item's mean, for the items of `family`."""
    return "mean_score" if family.is_ordinal else "proportion_correct"


def list_summary_columns(family: ItemFamily) -> list[str]:
    """List the item table's estimates under `family`, their errors and its classical statistics."""
    estimates = [column for name in family.parameter_names for column in (name, f"{name}_se")]
    return ["item", *estimates, get_mean_column(family), "item_rest_r"]


def build_item_table(
    usable: UsableItems, fit: IrtFit, classical: ClassicalStatistics, design: InstrumentDesign
) -> pd.DataFrame:
    """Build each `usable` item's estimates in `fit`, its `classical` statistics and its block."""
    table, model = build_estimate_table(fit, usable.names), usable.to_item_model(fit)
    table["n"] = classical.response_counts.astype(np.int64)
    table[get_mean_column(fit.family)] = classical.mean_points + _get_minimums(usable)
    table["item_rest_r"] = classical.item_rest_correlations
    table["large_se"] = find_imprecise_items(
        table, fit.family, MAX_ACCEPTABLE_SE, ParameterRole.SLOPE, ParameterRole.INTERCEPT
    )
    if usable.rating_scale:
        table["ratings"] = format_separated_ratings(model)
        table["reversed"] = [item.is_reversed for item in usable.rating_scale.items]
    if fit.family.is_ordinal and not fit.family.has_ordered_intercepts:
        intercept_steps = -model.discrimination[:, np.newaxis] * np.diff(model.difficulty)
        table["disordered"] = (intercept_steps > 0).any(axis=1)
    if fit.family.has_guessing and np.isfinite(design.chance_probability):
        table["c_above_chance"] = model.guessing > design.chance_probability
    if design.block_numbers is not None:
        table["block"] = design.block_numbers[usable.columns]
    if fit.family.is_ordinal:
        # The thresholds of the GRM and of the GPCM have the same names, and other meanings.
        table["model"] = fit.family.name
    return table


def build_fit_table(
    fit: IrtFit, comparison: FamilyComparison | None, person_count: int
) -> pd.DataFrame:
    """Build a row for each family in `comparison`, with that of `fit` first, or for `fit` alone."""
    if comparison is None:
        return _build_criterion_table(compare_fits([fit], person_count))
    table = _build_criterion_table(comparison).assign(
        lrt=comparison.lrt,
        df=comparison.lrt_df,
        lrt_p=comparison.lrt_p,
        preferred=[
            candidate.family.name == comparison.preferred.name for candidate in comparison.fits
        ],
    )
    return table.sort_values(
        "model", key=lambda names: names != fit.family.name, kind="stable", ignore_index=True
    )


def build_score_table(
    ids: pd.Series, responses: Responses, usable: UsableItems, model: ItemModel
) -> pd.DataFrame:
    """Build a row for each of `ids`, with θ under `model` if it answered any `usable` item.

    `responses` holds points, for the items with no variance too. Binary ones count in the total.
    """
    item_responses = responses[:, usable.columns]
    counted = item_responses if usable.rating_scale else responses
    is_answered = counted != BLANK
    answer_counts, totals = is_answered.sum(axis=1), np.maximum(counted, 0).sum(axis=1)
    if usable.rating_scale:
        totals += is_answered @ _get_minimums(usable)
    columns = {
        "id": ids,
        "answered": answer_counts,
        "total": np.where(answer_counts, totals, np.nan),
    }
    has_answer = item_responses.max(axis=1) != BLANK
    scores = score_responses(
        model, np.ascontiguousarray(model.to_categories(item_responses[has_answer]))
    )
    estimates = {
        "theta": scores.theta,
        "theta_se": scores.se,
        "theta_lower": scores.lower,
        "theta_upper": scores.upper,
    }
    for name, values in estimates.items():
        columns[name] = np.full(len(responses), np.nan)
        columns[name][has_answer] = values
    return pd.DataFrame(columns)


def build_summary_table(
    score_table: pd.DataFrame, classical: ClassicalStatistics, item_count: int
) -> pd.DataFrame:
    """Build one row for the whole test, from the people in `score_table` who have a θ."""
    is_scored = np.isfinite(score_table["theta"].to_numpy())
    theta, theta_se, totals = (
        score_table[name].to_numpy()[is_scored] for name in ("theta", "theta_se", "total")
    )
    row = {
        "people": len(theta),
        "items": item_count,
        "alpha": classical.alpha,
        "reliability": compute_marginal_reliability(theta_se),
        "mean_se": theta_se.mean(),
        "least_se": theta_se.min(),
        "greatest_se": theta_se.max(),
        "theta_total_r": compute_pearson_r(theta, totals),
    }
    return pd.DataFrame([row])


def build_information_table(model: ItemModel) -> pd.DataFrame:
    """Build the test information of `model`, its SE and the expected total, along θ."""
    information = model.compute_test_information(INFORMATION_THETA_GRID)
    return pd.DataFrame(
        {
            "theta": INFORMATION_THETA_GRID,
            "information": information,
            "theta_se": compute_se_from_information(information),
            "expected_total": model.compute_expected_total(INFORMATION_THETA_GRID)
            + model.min_total,
        }
    )


def build_total_table(model: ItemModel) -> pd.DataFrame:
    """Build the θ and the percentile of each possible total under `model`."""
    totals = np.arange(model.max_total + 1)
    scores = score_totals(model, totals.astype(float))
    return pd.DataFrame(
        {
            "total": totals + model.min_total,
            "theta": scores.theta,
            "theta_se": scores.se,
            "total_percentile": compute_total_percentiles(model, totals.astype(float)),
        }
    )


def build_block_table(item_table: pd.DataFrame, family: ItemFamily) -> pd.DataFrame:
    """Build the mean of each parameter of `family` in each block of `item_table`."""
    blocks = item_table.groupby("block")
    means = blocks[[*list_parameter_columns(family), get_mean_column(family)]].mean()
    means = means.rename(columns=lambda name: f"mean_{name.removeprefix('mean_')}")
    return blocks.size().to_frame("items").join(means).reset_index()


def _get_minimums(usable: UsableItems) -> Ints:
    """Return the score that 0 points stand for, on each of the `usable` items."""
    if usable.rating_scale is None:
        return np.zeros(len(usable.names), np.int64)
    return np.array([item.minimum for item in usable.rating_scale.items])


def _build_criterion_table(comparison: FamilyComparison) -> pd.DataFrame:
    fits = comparison.fits
    return pd.DataFrame(
        {
            "model": [fit.family.name for fit in fits],
            "log_likelihood": [fit.log_likelihood for fit in fits],
            "parameters": [fit.constraints.free_parameter_count for fit in fits],
            "priors": [fit.constraints.priors for fit in fits],
            "converged": [fit.converged for fit in fits],
            "aic": comparison.aic,
            "bic": comparison.bic,
        }
    )
