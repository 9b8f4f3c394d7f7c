"""The tables of the adjustments, the sites, the weights and the visits, where a fit has them."""

import numpy as np
import pandas as pd

from faceperc.analyses.fit_norms.fitting import NormedSample
from faceperc.analyses.fit_norms.terms import ESTIMATE_COLUMNS
from faceperc.instruments.adjustments import FactorAdjustment, Sites
from faceperc.norms.age_limits import UNITS_PER_YEAR
from faceperc.norms.derived_quantities import QuantityPart
from faceperc.norms.prediction import compute_centiles, predict_scores
from faceperc.norms.predictors import SITE
from faceperc.norms.retest import RetestCorrelation, compute_retest_correlations
from faceperc.norms.weighting import compute_kish_size
from faceperc.stats.score_scales import STANDARD_SCALE


def compute_retest(fit: NormedSample) -> tuple[RetestCorrelation, ...]:
    """Compute how z correlates between the visits of one person, if `fit` has any."""
    if (person_codes := fit.sample.person_codes) is None:
        return ()
    years = fit.sample.age / UNITS_PER_YEAR[fit.sample.age_unit]
    return compute_retest_correlations(fit.prediction.z, years, person_codes)


def build_adjustment_tables(
    fit: NormedSample, retest: tuple[RetestCorrelation, ...]
) -> dict[str, pd.DataFrame]:
    """Build those of `adjustments`, `sites`, `weighting` and `retest` that apply to `fit`."""
    participants, tables = fit.participants, {}
    if participants.adjustments:
        tables["adjustments"] = _build_adjustment_table(fit)
    if participants.sites:
        tables["sites"] = _build_site_table(fit, participants.sites)
    if participants.survey_weights is not None:
        tables["weighting"] = _build_weighting_table(fit, participants.survey_weights)
    if retest:
        rows = [(entry.interval, entry.correlation, entry.person_count) for entry in retest]
        tables["retest"] = pd.DataFrame(rows, columns=["interval_years", "correlation", "n"])
    return tables


def _build_adjustment_table(fit: NormedSample) -> pd.DataFrame:
    """Build each level's difference from the reference, and each numeric column's slope."""
    rows = []
    for adjustment in fit.participants.adjustments:
        if isinstance(adjustment, FactorAdjustment):
            reference, *levels = adjustment.levels
            rows += [(adjustment.column, f"{level} less {reference}", 1.0) for level in levels]
        else:
            rows.append((adjustment.column, "for each unit", adjustment.unit))
    table = pd.DataFrame(rows, columns=["column", "effect", "unit"])
    estimates = fit.terms.loc[fit.terms["part"] == QuantityPart.COVARIATE, ESTIMATE_COLUMNS]
    return table.join(estimates.reset_index(drop=True).div(table.pop("unit"), axis="index"))


def _build_site_table(fit: NormedSample, sites: Sites) -> pd.DataFrame:
    """Build the standard score that each site's median gets on the norms for a new site."""
    sample, rows = fit.sample, []
    for code, label in enumerate(sites.labels, 1):
        members = sample.select_rows(sample.adjustments[SITE] == code)
        group_index = int(np.median(members.female))
        age = np.median(members.age[members.female == group_index], keepdims=True)
        (median,) = compute_centiles(fit.model.with_profile({SITE: code}), age, group_index, [50])
        sex_code = np.array([fit.model.get_sex_code(group_index)], float)
        (z,) = predict_scores(fit.model, age, sex_code, median).z
        rows.append((label, members.person_count, STANDARD_SCALE.from_z(z)))
    return pd.DataFrame(rows, columns=["site", "n", "median_standard_score"])


def _build_weighting_table(fit: NormedSample, weights: np.ndarray) -> pd.DataFrame:
    """Build a row for the whole sample, and for each level of each margin."""
    rows = [("all", "", len(weights), compute_kish_size(weights), 100.0, 100.0)]
    for margin in fit.participants.margins:
        for code, level in enumerate(margin.levels):
            is_member = margin.codes == code
            sample_percent = 100 * is_member.sum() / (margin.codes >= 0).sum()
            sizes = int(is_member.sum()), compute_kish_size(weights[is_member])
            rows.append(
                (margin.column, level, *sizes, sample_percent, 100 * margin.proportions[code])
            )
    columns = ["column", "value", "n", "effective_n", "sample_percent", "weighted_percent"]
    return pd.DataFrame(rows, columns=columns)
