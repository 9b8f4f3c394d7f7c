"""Screening of a norming sample for entry errors. docs/methods/screening.md gives the method."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from faceperc.base.arrays import Floats, Ints, Mask
from faceperc.norms.gross_errors import (
    MAX_ERROR_PROPORTION,
    SCORE_CODES,
    find_age_codes,
    find_gross_scores,
    find_isolated_ages,
    find_zero_codes,
)
from faceperc.norms.sample import NormSample
from faceperc.norms.screening_fit import ScreeningFit, fit_predictive_model, fit_robust_model

# A suspect is excluded if 2n times its predictive tail probability is under this.
FAMILYWISE_ERROR_RATE = 0.001
# A gross score is far from those of every age, so Chauvenet's criterion at the mode suffices.
GROSS_ERROR_RATE = 0.5
# A suspect's robust residual exceeds this proportion of the critical deviate.
SUSPECT_PROPORTION = 0.85
# This many of the most extreme retained scores show whether a tail is longer than the model's.
TAIL_SCORE_COUNT = 3
# Suspects that pass are returned to the sample, which is refitted at most this many times.
MAX_REFIT_COUNT = 4
# A lost or an added digit, and months for years or the reverse.
AGE_ERROR_FACTORS = (1 / 10, 1 / 12, 10, 12)
# A score within this many SDs, the middle 99%, is typical of an age.
MAX_TYPICAL_DEVIATE = 2.58
# With fewer rows or distinct scores than these, no model is fitted.
MIN_ROW_COUNT, MIN_DISTINCT_SCORE_COUNT = 10, 3
# The ages are rescaled to this maximum, so that no rounded knot depends on their unit.
RESCALED_MAX_AGE = 100.0


@dataclass(frozen=True, eq=False)
class ScreeningResult:
    """The outcome of `screen_sample`. Each array is (rows,), and no row is in two masks.

    Attributes
    ----------
    is_score_outlier, is_age_outlier
        The rows to exclude for their score, and for their age.
    is_isolated_age
        The retained rows whose age is far from all others. The norms extend to them on few data.
    expected_scores
        The median score for the predictors of each row in `is_score_outlier`, and NaN elsewhere.
    """

    is_score_outlier: Mask
    is_age_outlier: Mask
    is_isolated_age: Mask
    expected_scores: Floats

    @property
    def is_excluded(self) -> Mask:
        """The rows to exclude for either reason."""
        return self.is_score_outlier | self.is_age_outlier


def screen_sample(sample: NormSample) -> ScreeningResult:
    """Find the rows of `sample` whose score or age is an entry error.

    The result is deterministic. Of `sample.scale` only the limits are read, and the weights and
    the person codes are ignored.
    """
    is_age_outlier = find_age_codes(sample.age, sample.age_unit)
    is_isolated = np.zeros(len(sample), dtype=bool)
    is_isolated[~is_age_outlier] = find_isolated_ages(sample.age[~is_age_outlier])
    is_regular = ~is_age_outlier & ~is_isolated
    is_gross = _find_gross_rows(sample) & ~is_age_outlier
    is_outlier, expected_scores = is_gross.copy(), np.full(len(sample), np.nan)
    if _is_fittable(sample, is_regular & ~is_gross):
        ages = (RESCALED_MAX_AGE * sample.age / sample.age[is_regular].max()).round(9)
        sample = replace(sample, age=ages, age_unit="years", weights=None, person_codes=None)
        fit = fit_robust_model(sample, is_regular & ~is_gross)
        is_age_outlier |= _find_mistyped_ages(sample, fit, is_isolated & ~is_gross, is_regular)
        is_outlier[is_regular], fit = _find_score_outliers(
            sample.select_rows(is_regular), is_gross[is_regular], fit
        )
        if is_outlier.any():
            # The curves are not extrapolated to an isolated age.
            sample = replace(sample, age=ages.clip(ages[is_regular].min(), RESCALED_MAX_AGE))
            expected_scores[is_outlier] = fit.compute_medians(sample.select_rows(is_outlier))
    elif is_outlier.any():
        expected_scores[is_outlier] = np.median(sample.raw_scores[~is_outlier])
    is_isolated &= ~is_age_outlier & ~is_outlier
    return ScreeningResult(is_outlier, is_age_outlier, is_isolated, expected_scores)


def _is_fittable(sample: NormSample, is_included: Mask) -> bool:
    return bool(
        is_included.sum() >= MIN_ROW_COUNT
        and np.ptp(sample.age[is_included]) > 0
        and len(np.unique(sample.raw_scores[is_included])) >= MIN_DISTINCT_SCORE_COUNT
    )


def _find_gross_rows(sample: NormSample) -> Mask:
    """Flag the scores that are far from those of every age, unless their whole site is."""
    raw_scores = sample.raw_scores
    if len(sample) < MIN_ROW_COUNT:
        return np.zeros(len(sample), dtype=bool)
    is_gross = find_gross_scores(raw_scores)
    if sample.site_codes is not None:
        for site_code in np.unique(sample.site_codes[is_gross]):
            is_in_site = sample.site_codes == site_code
            # One repeated value is a code, even if it is all that a site has.
            if is_gross[is_in_site].all() and np.ptp(raw_scores[is_in_site]):
                is_gross[is_in_site] = False
    return is_gross | find_zero_codes(raw_scores)


def _find_mistyped_ages(
    sample: NormSample, robust_fit: ScreeningFit, is_isolated: Mask, is_regular: Mask
) -> Mask:
    """Flag each isolated age that one of `AGE_ERROR_FACTORS` turns into an age with that score."""
    is_mistyped = np.zeros(len(sample), dtype=bool)
    min_age, max_age = sample.age[is_regular].min(), sample.age[is_regular].max()
    for factor in AGE_ERROR_FACTORS:
        ages = factor * sample.age
        if (is_candidate := is_isolated & (ages >= min_age) & (ages <= max_age)).any():
            corrected = replace(sample, age=ages).select_rows(is_candidate)
            deviates = robust_fit.compute_deviates(corrected)
            is_mistyped[is_candidate] |= np.abs(deviates) < MAX_TYPICAL_DEVIATE
    return is_mistyped


def _find_score_outliers(
    sample: NormSample, is_gross: Mask, robust_fit: ScreeningFit
) -> tuple[Mask, ScreeningFit]:
    """Return the outlying rows of `sample`, and the last fit."""
    error_rates = np.where(is_gross, GROSS_ERROR_RATE, FAMILYWISE_ERROR_RATE)
    critical_deviates = -ndtri(error_rates / (2 * len(sample)))
    is_suspect = is_gross | _find_suspects(sample, robust_fit, critical_deviates.max())
    if is_suspect.mean() > MAX_ERROR_PROPORTION or not _is_fittable(sample, ~is_suspect):
        is_suspect = is_gross
    # A small sample's fit can have a tail that reaches any score, so a gross code needs no test.
    is_code = is_gross & np.isin(np.abs(sample.raw_scores), SCORE_CODES)
    fit = robust_fit
    for _ in range(MAX_REFIT_COUNT):
        if not is_suspect.any():
            break
        fit = fit_predictive_model(sample, ~is_suspect, robust_fit)
        deviates = fit.compute_deviates(sample)
        if (is_tested := is_suspect & ~is_gross).any():
            deviates[is_tested] = fit.compute_predictive_deviates(sample.select_rows(is_tested))
        is_confirmed = is_code | _find_detached(deviates, critical_deviates, is_suspect)
        if (is_confirmed == is_suspect).all():
            break
        is_suspect = is_confirmed
    return is_suspect, fit


def _find_suspects(sample: NormSample, robust_fit: ScreeningFit, critical_deviate: float) -> Mask:
    """Flag the rows with a large residual under `robust_fit`, from their site's median too."""
    residuals = robust_fit.compute_deviates(sample)
    threshold = SUSPECT_PROPORTION * critical_deviate
    if sample.site_codes is not None:
        _centre_sites(residuals, sample.site_codes, np.abs(residuals) > threshold)
    return _find_detached(residuals, np.full(len(sample), threshold), np.ones(len(sample), bool))


def _centre_sites(residuals: Floats, site_codes: Ints, is_extreme: Mask) -> None:
    """Subtract its median from the `residuals` of each site that has an extreme one, in place."""
    for site_code in np.unique(site_codes[is_extreme]):
        is_in_site = site_codes == site_code
        residuals[is_in_site] -= np.median(residuals[is_in_site])


def _find_detached(deviates: Floats, thresholds: Floats, is_eligible: Mask) -> Mask:
    """Flag the eligible `deviates` beyond their `thresholds`, scaled up for a long tail.

    In each tail the scale is the ratio of the most extreme unflagged deviates to their expected
    values, if that is over 1. So a tail that continues without a gap is never cut off.
    """
    is_detached = np.zeros(len(deviates), dtype=bool)
    ranks = np.arange(1, TAIL_SCORE_COUNT + 1)
    # Blom's approximation to the expected normal order statistics.
    expected_sum = -ndtri((ranks - 0.375) / (len(deviates) + 0.25)).sum()
    for tail in (-deviates, deviates):
        is_flagged = is_eligible & (tail > thresholds)
        while is_flagged.any():
            extremes = np.partition(tail[~is_flagged], -TAIL_SCORE_COUNT)[-TAIL_SCORE_COUNT:]
            is_attached = is_flagged & (tail <= thresholds * extremes.sum() / expected_sum)
            if not is_attached.any():
                break
            is_flagged &= ~is_attached
        is_detached |= is_flagged
    return is_detached
