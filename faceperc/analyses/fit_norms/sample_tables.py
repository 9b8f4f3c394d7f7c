"""The tables that describe the norming sample, as Wang et al. (2020) describe theirs.

They are all lazy, and so are their imports of scipy.stats and scipy.optimize: most fits need none.
"""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from faceperc.analyses.fit_norms.fitting import FittedNorms
from faceperc.analyses.fit_norms.tables import TableSources
from faceperc.base.arrays import Floats, Ints
from faceperc.norms.profiles import ProfileGrid
from faceperc.stats.binning import compute_histogram
from faceperc.stats.intervals import compute_probability_positive, summarize_draws
from faceperc.stats.score_scales import STANDARD_SCALE, to_percentile

# The Shapiro–Wilk p is valid up to this sample size, and a correlation needs no more.
MAX_TEST_SAMPLE_SIZE = 5000
HISTOGRAM_BIN_COUNT = 30
# BEST on a smaller group is uninformative.
MIN_COMPARED_GROUP_SIZE = 5


def list_sample_tables(fit: FittedNorms) -> TableSources:
    """List the lazy tables that apply to `fit`."""
    builders = {
        "scores": _build_score_table,
        "histograms": _build_histogram_table,
        "normality": _build_normality_table,
        "correlation": _build_correlation_table,
    }
    if fit.model.has_both_sexes:
        builders["sex_difference"] = _build_sex_difference_table
        builders["sexes"] = _build_crossed_norms_table
    if _has_paper_scores(fit):
        builders["equations"] = _build_equation_table
    return {name: partial(build_table, fit) for name, build_table in builders.items()}


def _has_paper_scores(fit: FittedNorms) -> bool:
    """Return whether the paper's equations, which know only age and sex, apply to `fit`."""
    return fit.model.family.is_paper_family and not fit.sample.adjustments


def _build_score_table(fit: FittedNorms) -> pd.DataFrame:
    """Build each person's scores on the norms, and by the paper's equations if those apply."""
    prediction = fit.prediction
    table = pd.DataFrame(
        {
            "id": fit.participants.ids.array,
            "age": fit.sample.age,
            "sex": fit.participants.sexes.astype("str"),
            "raw": fit.sample.raw_scores,
            "expected": prediction.expected,
            "standard_score": prediction.standard_score,
            "percentile": prediction.percentile,
            "percentile_lower": to_percentile(prediction.z_lower),
            "percentile_upper": to_percentile(prediction.z_upper),
        }
    )
    if not _has_paper_scores(fit):
        return table
    paper_scores = fit.paper_scores
    return table.assign(paper_z=paper_scores.z, paper_standard_score=paper_scores.standard_score)


def _build_equation_table(fit: FittedNorms) -> pd.DataFrame:
    """Build the constants of equations 1 and 2, and their standard scores' gap from the norms'."""
    paper_scores = fit.paper_scores
    gaps = np.abs(paper_scores.standard_score - fit.prediction.standard_score)
    row = {
        "residual_variance": paper_scores.residual_variance,
        "z_sd": paper_scores.z_sd,
        "multiplier": STANDARD_SCALE.sd / paper_scores.z_sd,
        "mean_gap": gaps.mean(),
        "largest_gap": gaps.max(),
    }
    return pd.DataFrame([row])


def _build_histogram_table(fit: FittedNorms) -> pd.DataFrame:
    """Build the bins and the counts of age, the raw score and the standard score."""
    steps = {"raw": fit.model.scale.step}
    histograms = []
    for measure, values in _get_measures(fit).items():
        counts, edges = compute_histogram(values, HISTOGRAM_BIN_COUNT, steps.get(measure, 0))
        columns = {"measure": measure, "start": edges[:-1], "end": edges[1:], "n": counts}
        histograms.append(pd.DataFrame(columns))
    return pd.concat(histograms, ignore_index=True)


def _build_normality_table(fit: FittedNorms) -> pd.DataFrame:
    """Build the Shapiro–Wilk test of age, the raw score and the standard score."""
    from scipy.stats import shapiro

    test_rows, rows = _select_test_rows(fit), []
    for measure, values in _get_measures(fit).items():
        subsample = values[test_rows]
        test = shapiro((subsample - subsample.mean()) / values.std())
        moments = {"n": len(subsample), "mean": values.mean(), "sd": values.std(ddof=1)}
        rows.append({"measure": measure, **moments, "w": test.statistic, "p": test.pvalue})
    return pd.DataFrame(rows)


def _build_correlation_table(fit: FittedNorms) -> pd.DataFrame:
    """Build the robust Bayesian correlation and Pearson's r of the raw score with age."""
    from faceperc.stats.robust_correlation import sample_correlation

    subsample = fit.sample.select_rows(_select_test_rows(fit))
    draws = sample_correlation(subsample.age, subsample.raw_scores, np.random.default_rng(fit.seed))
    pearson_r = np.corrcoef(subsample.age, subsample.raw_scores)[0, 1]
    return pd.DataFrame([{"n": len(subsample), **_summarize_effect("rho", draws), "r": pearson_r}])


def _build_sex_difference_table(fit: FittedNorms) -> pd.DataFrame:
    """Build the second sex's raw scores minus the first's, unadjusted for age."""
    first_label, second_label = fit.participants.group_labels
    sample = fit.sample.select_rows(_select_independent_rows(fit))
    first_scores, second_scores = (sample.raw_scores[sample.female == code] for code in (0, 1))
    comparison = _compare_scores(first_scores, second_scores, fit.seed)
    return pd.DataFrame([{"sex": second_label, "against": first_label} | comparison])


def _build_crossed_norms_table(fit: FittedNorms) -> pd.DataFrame:
    """Compare each sex, scored on the other's norms where those cover its ages, with that sex."""
    independent_rows, labels = _select_independent_rows(fit), fit.participants.group_labels
    sample = fit.sample.select_rows(independent_rows)
    swapped = replace(sample, female=1 - sample.female)
    all_crossed_scores = (
        ProfileGrid.from_sample(fit.model, sample)
        .predict_scores(swapped.age, swapped.sex_codes, swapped.raw_scores)
        .standard_score
    )
    rows = []
    for code in (1, 0):
        is_member = sample.female == code
        crossed_scores = all_crossed_scores[is_member & np.isfinite(all_crossed_scores)]
        other_scores = fit.prediction.standard_score[independent_rows][~is_member]
        row = {"sex": labels[code], "scored_as": labels[1 - code], "n": len(crossed_scores)}
        if comparison := _compare_scores(other_scores, crossed_scores, fit.seed):
            row["standard_score"] = crossed_scores.mean()
            row["other_standard_score"] = other_scores.mean()
        rows.append(row | comparison)
    return pd.DataFrame(rows)


def _get_measures(fit: FittedNorms) -> dict[str, Floats]:
    standard_scores = fit.prediction.standard_score
    return {"age": fit.sample.age, "raw": fit.sample.raw_scores, "standard_score": standard_scores}


def _select_independent_rows(fit: FittedNorms) -> Ints:
    """Draw one row of each person, the same at each call."""
    return fit.sample.draw_independent_rows(np.random.default_rng(fit.seed))


def _select_test_rows(fit: FittedNorms) -> Ints:
    """Draw one row each of up to `MAX_TEST_SAMPLE_SIZE` people, the same at each call."""
    rows = _select_independent_rows(fit)
    return np.random.default_rng(fit.seed).permutation(rows)[:MAX_TEST_SAMPLE_SIZE]


def _compare_scores(first_scores: Floats, second_scores: Floats, seed: int) -> dict[str, float]:
    """Return the columns of the difference by BEST, or none if either group is too small."""
    from faceperc.stats.best import compute_cohens_d, fit_best

    if min(len(first_scores), len(second_scores)) < MIN_COMPARED_GROUP_SIZE:
        return {}
    draws = fit_best(first_scores, second_scores, np.random.default_rng(seed)).difference
    cohens_d = compute_cohens_d(first_scores, second_scores)
    return _summarize_effect("difference", draws) | {"d": cohens_d}


def _summarize_effect(median_column: str, draws: Floats) -> dict[str, float]:
    summary = summarize_draws(draws)
    return {
        median_column: summary.median,
        "lower": summary.lower,
        "upper": summary.upper,
        "probability_positive": compute_probability_positive(draws),
    }
