"""Likelihood weights for a sample that has survey weights or several rows a person.

Each row's likelihood is raised to a power. The powers follow the survey weights, and are lower for
a person with more rows. Their sum, the effective sample size, is set by the magnitude adjustment of
Ribatet, Cooley and Davison (2012), so that the posterior variance of the mean score, averaged over
the sample, equals its sandwich variance.
"""

from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from faceperc.base.arrays import Floats, Ints
from faceperc.norms.candidates import Candidate
from faceperc.norms.curves.spline import SplineCurve
from faceperc.norms.design import NormDesign, build_design
from faceperc.norms.families.interface import LOCATION_INDEX, SPREAD_INDEX
from faceperc.norms.families.normal import Normal
from faceperc.norms.mode import find_mode
from faceperc.norms.sample import NormSample

# Weights are normalised within each sex and age band. A band has at least this many rows, so that
# its effective size is stable, and there are at most this many bands.
MIN_BAND_SIZE, MAX_BAND_COUNT = 40, 10


def apply_weights(sample: NormSample, survey_weights: Floats | None) -> NormSample:
    """Return `sample` with the powers for its `person_codes` and any positive `survey_weights`."""
    if survey_weights is None and sample.person_codes is None:
        return sample
    weights = (
        np.ones(len(sample))
        if survey_weights is None
        else _normalize_in_bands(sample, survey_weights)
    )
    design = build_design(replace(sample, weights=weights), Candidate(SplineCurve(), Normal()))
    mode = find_mode(design)
    eta = design.compute_eta(mode.coefficients)
    z = _compute_normal_scores(Normal().compute_z(eta, design.likelihood.scores), weights)
    codes = np.arange(len(sample))
    if sample.person_codes is not None:
        _, codes, row_counts = np.unique(
            sample.person_codes, return_inverse=True, return_counts=True
        )
        weights = weights / (1 + (row_counts[codes] - 1) * compute_intraclass_correlation(z, codes))
    prior_precision = design.compute_prior_precision(mode.log_tau)
    magnitude = _compute_magnitude(design, eta, z, weights, codes, prior_precision)
    # No design is more informative than as many independent, unweighted rows.
    magnitude = min(magnitude, len(sample) / weights.sum())
    # A person's visits say much about growth, but little about a difference between people.
    inflation = 1.0 if sample.person_codes is None else max(magnitude, 1.0)
    return replace(sample, weights=weights * magnitude, between_person_inflation=inflation)


def compute_kish_size(weights: Floats) -> float:
    """Return Kish's (1965) effective sample size, (Σw)² / Σw²."""
    return float(weights.sum() ** 2 / np.square(weights).sum())


def compute_intraclass_correlation(z: Floats, codes: Ints) -> float:
    """Estimate how `z` correlates between two rows with the same code, from 0 to 1.

    It is 1 minus the pooled variance within codes over the total variance.
    """
    row_counts = np.bincount(codes)
    deviations = z - (np.bincount(codes, z) / row_counts)[codes]
    within_variance = np.square(deviations).sum() / max(len(z) - len(row_counts), 1)
    return float(np.clip(1 - within_variance / z.var(ddof=1), 0, 1))


def _normalize_in_bands(sample: NormSample, survey_weights: Floats) -> Floats:
    """Scale `survey_weights` to sum to the effective size within each sex and age band.

    Norms are conditional on age and sex, so the part of a weight that only corrects for those
    would cost precision and remove no bias.
    """
    weights = np.empty(len(sample))
    for sex_code in np.unique(sample.female):
        rows = np.flatnonzero(sample.female == sex_code)
        band_count = np.clip(len(rows) // MIN_BAND_SIZE, 1, MAX_BAND_COUNT)
        edges = np.quantile(sample.age[rows], np.arange(1, band_count) / band_count, method="lower")
        bands = np.searchsorted(edges, sample.age[rows])
        for band in np.unique(bands):
            members = rows[bands == band]
            relative_weights = survey_weights[members] / survey_weights[members].sum()
            weights[members] = relative_weights * compute_kish_size(relative_weights)
    return weights


def _compute_normal_scores(values: Floats, weights: Floats) -> Floats:
    """Return the normal deviate of the weighted mid-rank of each of `values`."""
    _, codes = np.unique(values, return_inverse=True)
    totals = np.bincount(codes, weights)
    return ndtri((totals.cumsum() - totals / 2)[codes] / totals.sum())


def _compute_magnitude(
    design: NormDesign,
    eta: Floats,
    z: Floats,
    weights: Floats,
    codes: Ints,
    prior_precision: Floats,
) -> float:
    """Return tr(H V) / tr(J V) for the mean of the normal model `design`, with residuals `z`.

    H is the information under `weights`, J the sum of the outer products of each person's total
    gradient, and V the posterior covariance.
    """
    matrix, indices = design.parameter_matrices[LOCATION_INDEX]
    matrix = matrix * np.exp(-eta[SPREAD_INDEX])
    information = matrix * weights @ matrix.T
    gradients = np.array([np.bincount(codes, row) for row in matrix * weights * z])
    covariance = np.linalg.inv(information + np.diag(prior_precision[indices]))
    df, person_count = np.vdot(information, covariance), gradients.shape[1]
    # Residuals understate the variance by the fitted df, as in the HC1 estimator.
    return float(
        df / np.vdot(gradients @ gradients.T, covariance) * max(1 - df / person_count, 0.5)
    )
