"""The quick fits that screen a sample: posterior modes, and each score's deviate under one."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr, ndtri, softmax

from faceperc.base.arrays import Floats, Ints, Mask
from faceperc.norms.candidates import Candidate
from faceperc.norms.curves.spline import SplineCurve
from faceperc.norms.design import NormDesign, build_design
from faceperc.norms.families.interface import MAX_ABS_Z, SPREAD_INDEX, ScoreFamily
from faceperc.norms.families.normal import Normal
from faceperc.norms.families.sinh_arcsinh import SinhArcsinh
from faceperc.norms.families.student_t import StudentT4
from faceperc.norms.mode import PosteriorMode, find_mode
from faceperc.norms.sample import NormSample, infer_scale
from faceperc.norms.transforms import SCORE_TRANSFORMS

# A fit uses at most this many rows, spread evenly over the sites and this many bands of √age.
MAX_FIT_ROW_COUNT, AGE_BAND_COUNT = 3000, 20
# The sinh-arcsinh replaces the normal if it raises the expected log predictive density this much.
MIN_ELPD_GAIN = 2.0
# A far tail's probability comes from extreme parameters, so their draws are overdispersed.
DRAW_COUNT, PROPOSAL_SD = 1024, 2.0
# Each effective coefficient costs this many df, as the smoothness, the transform and the family
# were chosen on the same rows.
DF_PER_COEFFICIENT = 2
# A fit with fewer residual df nearly interpolates its rows, and is no evidence about a tail.
MIN_DF = 3.0
# Keeps the covariance of a row's parameters positive definite.
MIN_VARIANCE = 1e-10
# Rows in one batch, so that memory does not grow with the sample.
BATCH_SIZE, PREDICTIVE_BATCH_SIZE = 20_000, 200
# In a smaller sample the log spread is linear. With bends, its mode can shrink to 0 at one age.
MIN_SAMPLE_SIZE_FOR_SPREAD_BENDS = 150
_SPREAD_PRIOR = replace(
    ScoreFamily.spread_prior, min_sample_size_for_bends=MIN_SAMPLE_SIZE_FOR_SPREAD_BENDS
)


class _RobustFamily(StudentT4):
    spread_prior = _SPREAD_PRIOR


class _NormalFamily(Normal):
    spread_prior = _SPREAD_PRIOR


class _FlexibleFamily(SinhArcsinh):
    spread_prior = _SPREAD_PRIOR


@dataclass(frozen=True, eq=False)
class ScreeningFit:
    """A `design` on some rows of a sample, and its `mode`."""

    design: NormDesign
    mode: PosteriorMode

    @property
    def elpd(self) -> float:
        """The expected log predictive density of the fitted rows."""
        return float(self.mode.elpd.sum())

    def compute_deviates(self, sample: NormSample) -> Floats:
        """Return the (rows,) normal deviate of each score's smaller tail, at the mode.

        Under the robust fit it is the residual in SDs.
        """
        family = self.design.likelihood.family
        family = Normal() if isinstance(family, StudentT4) else family
        deviates = [
            self._average_tails(batch, family, self._compute_eta(batch), np.ones(1))
            for batch in _split_rows(sample, BATCH_SIZE)
        ]
        return np.concatenate(deviates)

    def compute_predictive_deviates(self, sample: NormSample) -> Floats:
        """Return `compute_deviates` with each tail averaged over the family's parameters.

        Their posterior is the normal approximation with the small-sample corrections of a
        regression: a t with the residual df, and a variance that is n / df times the mode's.
        """
        family, row_count = self.design.likelihood.family, len(self.design.sample)
        precision = self.design.compute_prior_precision(self.mode.log_tau)
        # Tied scores can make the information too ill-conditioned to invert directly.
        eigenvalues, eigenvectors = np.linalg.eigh(self.mode.information + np.diag(precision))
        covariance = eigenvectors / eigenvalues.clip(precision.min()) @ eigenvectors.T
        coefficient_count = np.sum(1 - precision * covariance.diagonal())
        if (df := row_count - DF_PER_COEFFICIENT * coefficient_count) < MIN_DF:
            return np.zeros(len(sample))
        noise, probabilities = _draw_weighted_noise(family.parameter_count, df)
        deviates = []
        for batch in _split_rows(sample, PREDICTIVE_BATCH_SIZE):
            weights = self._compute_weights(batch).swapaxes(0, 1)
            factors = np.linalg.cholesky(
                weights @ covariance @ weights.mT + MIN_VARIANCE * np.eye(len(noise))
            )
            eta = self._compute_eta(batch) + (factors @ noise).swapaxes(0, 1)
            eta[SPREAD_INDEX] += np.log(row_count / df) / 2
            deviates.append(self._average_tails(batch, family, eta, probabilities))
        return np.concatenate(deviates)

    def compute_medians(self, sample: NormSample) -> Floats:
        """Return the (rows,) median raw score at each row's predictors, within the scale."""
        likelihood = self.design.likelihood
        medians = [
            likelihood.family.compute_quantile(self._compute_eta(batch), np.zeros(1))[:, 0]
            for batch in _split_rows(sample, BATCH_SIZE)
        ]
        raw_medians = likelihood.to_raw_scores(np.concatenate(medians))
        return np.clip(raw_medians, likelihood.scale.floor, likelihood.scale.ceiling)

    def _compute_weights(self, sample: NormSample) -> Floats:
        """Return the (parameters, rows, coefficients) weights that give `eta`."""
        indices = range(self.design.likelihood.family.parameter_count)
        return np.array(
            [self.design.compute_weights(index, sample.predictors) for index in indices]
        )

    def _compute_eta(self, sample: NormSample) -> Floats:
        """Return the (parameters, rows, 1) parameters at the mode."""
        eta: Floats = self._compute_weights(sample) @ self.mode.coefficients[:, None]
        return eta

    def _average_tails(
        self, sample: NormSample, family: ScoreFamily, eta: Floats, probabilities: Floats
    ) -> Floats:
        """Return the deviate of each mean tail, which includes the score, or 0 if both exceed ½.

        `eta` is (parameters, rows, draws), and `probabilities` are the weights of the draws.
        """
        likelihood, raw = self.design.likelihood, sample.raw_scores
        scale, deviates = likelihood.scale, np.zeros(len(sample))
        for sign, is_censored in ((-1, raw >= scale.ceiling), (1, raw <= scale.floor)):
            edges = likelihood.transform.transform_scores(raw - sign * scale.step / 2)
            with np.errstate(over="ignore"):
                z = family.compute_z(eta, (edges[:, None] - likelihood.centre) / likelihood.spread)
            tail_z = -ndtri(np.minimum(ndtr(-sign * z) @ probabilities, 0.5))
            deviates += sign * np.where(is_censored, 0, tail_z.clip(max=MAX_ABS_Z))
        return deviates


def fit_robust_model(sample: NormSample, is_included: Mask) -> ScreeningFit:
    """Fit splines with t errors to the included rows, on the best of the suitable transforms."""
    fit_sample = _select_fit_sample(sample, is_included)
    fits = [
        _fit_family(fit_sample, _RobustFamily(), name)
        for name, transform in SCORE_TRANSFORMS.items()
        if transform.is_suitable(fit_sample.scale)
    ]
    return max(fits, key=lambda fit: fit.elpd)


def fit_predictive_model(
    sample: NormSample, is_included: Mask, robust_fit: ScreeningFit
) -> ScreeningFit:
    """Fit normal or sinh-arcsinh splines to the included rows, on the transform of `robust_fit`."""
    fit_sample = _select_fit_sample(sample, is_included)
    transform_name = robust_fit.design.candidate.transform_name
    normal_fit = _fit_family(fit_sample, _NormalFamily(), transform_name)
    flexible_fit = _fit_family(fit_sample, _FlexibleFamily(), transform_name)
    return flexible_fit if flexible_fit.elpd > normal_fit.elpd + MIN_ELPD_GAIN else normal_fit


def _fit_family(sample: NormSample, family: ScoreFamily, transform_name: str) -> ScreeningFit:
    design = build_design(sample, Candidate(SplineCurve(), family, transform_name))
    return ScreeningFit(design, find_mode(design))


def _select_fit_sample(sample: NormSample, is_included: Mask) -> NormSample:
    """Return at most `MAX_FIT_ROW_COUNT` included rows, with the scale of all that are included."""
    included = sample.select_rows(is_included)
    # An infinite minimum may be due to an excluded code, such as −99.
    minimum = sample.scale.minimum if np.isfinite(sample.scale.minimum) else None
    scale = infer_scale(included.raw_scores, sample.scale.maximum, minimum)
    if len(included) > MAX_FIT_ROW_COUNT:
        included = included.select_rows(_select_stratified_rows(included))
    return replace(included, scale=scale)


def _select_stratified_rows(sample: NormSample) -> Ints:
    """Select equally many rows from each site and age band, and all the rows of a small one."""
    root_ages = np.sqrt(sample.age)
    cells = ((root_ages - root_ages.min()) / np.ptp(root_ages) * (AGE_BAND_COUNT - 1)).round()
    if sample.site_codes is not None:
        cells += AGE_BAND_COUNT * sample.site_codes
    rows = np.random.default_rng(0).permutation(len(sample))
    rows = rows[np.argsort(cells[rows], kind="stable")]
    ranks = np.arange(len(rows)) - np.searchsorted(cells[rows], cells[rows])
    return rows[np.argsort(ranks, kind="stable")[:MAX_FIT_ROW_COUNT]]


def _draw_weighted_noise(dimension_count: int, df: float) -> tuple[Floats, Floats]:
    """Return (dimensions, draws) and their importance weights, for a multivariate t with `df`."""
    normals = np.random.default_rng(0).standard_normal((dimension_count, DRAW_COUNT // 2))
    normals = np.hstack([normals, -normals])
    squared_norms = np.square(normals).sum(axis=0)
    log_densities = -(df + dimension_count) / 2 * np.log1p(PROPOSAL_SD**2 * squared_norms / df)
    return PROPOSAL_SD * normals, softmax(log_densities + squared_norms / 2)


def _split_rows(sample: NormSample, batch_size: int) -> Iterator[NormSample]:
    for start in range(0, len(sample), batch_size):
        yield sample.select_rows(np.arange(start, min(start + batch_size, len(sample))))
