"""Exploratory factor analysis, from responses to rotated loadings: step 0 of Cho et al. (2015)."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from faceperc.base.arrays import Floats, Mask, Responses
from faceperc.base.errors import InputError
from faceperc.base.formatting import format_count
from faceperc.base.message import Option
from faceperc.base.progress import Progress, ignore_progress, scale_progress
from faceperc.base.threads import limit_blas_threads
from faceperc.factor.fit_indices import FitIndices
from faceperc.factor.item_pairs import to_symmetric_matrix
from faceperc.factor.item_screening import screen_items
from faceperc.factor.limits import MAX_FACTORS
from faceperc.factor.parallel_analysis import compute_parallel_eigenvalues, count_parallel_factors
from faceperc.factor.polychoric import Polychorics
from faceperc.factor.rotation import compute_rotated_standard_errors, rotate_loadings
from faceperc.factor.wlsmv import FactorFit, count_degrees_of_freedom, fit_factor_models
from faceperc.irt.families.interface import validate_response_codes
from faceperc.irt.rating_scale import MAX_CATEGORIES

# Time and memory grow with the number of item pairs.
MAX_ITEM_COUNT = 200
# The criteria of Cho et al. (2015) for the first eigenvalue over the second, and for a loading.
DOMINANT_RATIO = 3.0
MIN_SALIENT_LOADING = 0.32


class Dimensionality(StrEnum):
    """The conclusion on the number of dimensions, which every analysis reports."""

    NONE = "none"
    ONE = "one"
    ONE_BY_PARALLEL_ANALYSIS = "one-by-parallel-analysis"
    DOMINANT = "dominant"
    SEVERAL = "several"


@dataclass(frozen=True, kw_only=True, eq=False)
class FactorModelSummary:
    """The diagnostics of the model with `factor_count` factors.

    Attributes
    ----------
    indices : FitIndices
        The χ² test and the fit indices.
    is_converged : bool
        Whether the extraction converged.
    heywood_items : (items,)
        Whether each item's communality is 1 or more, which leaves it no unique variance.
    """

    factor_count: int
    indices: FitIndices
    is_converged: bool
    heywood_items: Mask

    @property
    def is_proper(self) -> bool:
        """Whether the model converged with no Heywood case."""
        return self.is_converged and not self.heywood_items.any()


@dataclass(frozen=True, kw_only=True, eq=False)
class FactorSolution:
    """The outcome of `fit_efa`. It holds no value of any one person, so it can be cached.

    Attributes
    ----------
    retained_items : (columns,)
        Whether each column of the responses was analysed. The other arrays cover only those.
    thresholds : (items, K − 1)
        As in `Polychorics`, for items of up to K categories.
    correlations : (items, items)
        The polychorics, with NaN for a pair that is not estimable.
    boundary_pair_count, inestimable_pair_count : int
        The number of item pairs on the boundary (see `Polychorics`), and without a correlation.
    eigenvalues, parallel_eigenvalues : (items,)
        The eigenvalues in descending order, and their 95th percentiles for independent items.
    models : tuple of FactorModelSummary
        The fitted models, from one factor up.
    is_bifactor : bool
        Whether the rotation is bi-geomin, and the first factor is the general one.
    loadings, loading_se : (items, factors)
        The rotated loadings and their standard errors.
    factor_correlations, factor_correlation_se : (factors, factors)
        The correlations of the rotated factors and their standard errors.
    """

    retained_items: Mask
    thresholds: Floats
    correlations: Floats
    boundary_pair_count: int
    inestimable_pair_count: int
    eigenvalues: Floats
    parallel_eigenvalues: Floats
    models: tuple[FactorModelSummary, ...]
    is_bifactor: bool
    loadings: Floats
    loading_se: Floats
    factor_correlations: Floats
    factor_correlation_se: Floats

    @property
    def factor_count(self) -> int:
        """The number of factors of the rotated solution."""
        return int(self.loadings.shape[1])

    @property
    def is_binary(self) -> bool:
        """Whether every item has two categories, so that the correlations are tetrachorics."""
        return bool(self.thresholds.shape[1] == 1)

    @property
    def correlation_name(self) -> str:
        """The name of the kind of `correlations`."""
        return "tetrachoric" if self.is_binary else "polychoric"

    @property
    def rotated_model(self) -> FactorModelSummary:
        """The model that was rotated."""
        return self.models[self.factor_count - 1]

    @property
    def one_factor_indices(self) -> FitIndices:
        """The fit of the one-factor model."""
        return self.models[0].indices

    @property
    def eigenvalue_ratio(self) -> float:
        """The first eigenvalue over the second."""
        return _compute_eigenvalue_ratio(self.eigenvalues)

    @property
    def parallel_factor_count(self) -> int:
        """The number of factors that parallel analysis retains."""
        return count_parallel_factors(self.eigenvalues, self.parallel_eigenvalues)

    @property
    def dimensionality(self) -> Dimensionality:
        """The conclusion from parallel analysis, the one-factor fit and the eigenvalue ratio."""
        if self.parallel_factor_count == 0:
            return Dimensionality.NONE
        if self.one_factor_indices.is_acceptable:
            return Dimensionality.ONE
        # A short test has a low ratio even with one dimension, so parallel analysis comes first.
        if self.parallel_factor_count == 1:
            return Dimensionality.ONE_BY_PARALLEL_ANALYSIS
        if self.eigenvalue_ratio > DOMINANT_RATIO:
            return Dimensionality.DOMINANT
        return Dimensionality.SEVERAL

    @property
    def communalities(self) -> Floats:
        """(items,): the proportion of each item's variance that the factors explain."""
        return np.asarray(np.vecdot(self.loadings @ self.factor_correlations, self.loadings))

    @property
    def salient_loadings(self) -> Mask:
        """(items, factors): whether each loading reaches `MIN_SALIENT_LOADING` in magnitude."""
        return np.abs(self.loadings) >= MIN_SALIENT_LOADING

    @property
    def reversed_items(self) -> Mask:
        """(items,): whether each item loads over two SEs below zero on a factor common to all."""
        has_general_factor = self.parallel_factor_count > 0 and (
            self.is_bifactor or self.factor_count == 1
        )
        return (self.loadings[:, 0] < -2 * self.loading_se[:, 0]) & has_general_factor


@limit_blas_threads()
def fit_efa(
    responses: Responses,
    rng: np.random.Generator,
    *,
    max_factors: int = MAX_FACTORS,
    factors: int | None = None,
    force_bifactor: bool = False,
    keep_rare: bool = False,
    progress: Progress = ignore_progress,
) -> FactorSolution:
    """Fit factor models to the polychorics of `responses` by WLSMV, and rotate one of them.

    Parameters
    ----------
    responses : (people, items)
        Ordered category codes from 0, or `BLANK`.
    rng
        The generator for parallel analysis, the blocks of people and the rotation's starts.
    max_factors
        Models of 1 to this many factors are fitted, as far as they have degrees of freedom.
    factors
        The number of factors to rotate. None selects it from the fit and parallel analysis.
    force_bifactor
        Whether to require a general factor and at least one other, whatever the eigenvalues.
    keep_rare
        Whether to retain the items to which almost everybody gave the same response.
    progress
        The progress callback.

    Returns
    -------
    FactorSolution

    Raises
    ------
    InputError
        If a response is not a category code, or the items are too many, too few or too sparsely
        answered.
    """
    validate_response_codes(responses, MAX_CATEGORIES, "factor analysis")
    if responses.shape[1] > MAX_ITEM_COUNT:
        raise InputError(
            f"Factor analysis takes up to {MAX_ITEM_COUNT} items, and there are "
            f"{responses.shape[1]:,}.",
            advice=t"Select fewer with {Option('items')}.",
            code="limit-exceeded",
        )
    progress("Correlating the items", 0)
    retained_items, polychorics = screen_items(responses, keep_rare=keep_rare)
    if not retained_items.all():
        responses = responses[:, retained_items]
    min_factors = max(factors or 1, 2 if force_bifactor else 1)
    max_factors = _limit_factor_count(polychorics, min_factors, max(max_factors, min_factors))
    eigenvalues = polychorics.compute_eigenvalues()
    parallel_eigenvalues = compute_parallel_eigenvalues(
        responses, polychorics, rng, scale_progress(progress, 0.05, 0.2)
    )
    fits = fit_factor_models(
        responses, polychorics, max_factors, rng, scale_progress(progress, 0.2, 0.9)
    )
    models = tuple(map(_summarize_fit, fits))

    parallel_factor_count = count_parallel_factors(eigenvalues, parallel_eigenvalues)
    factor_count = factors or max(min_factors, _select_factor_count(models, parallel_factor_count))
    is_dominant = _compute_eigenvalue_ratio(eigenvalues) > DOMINANT_RATIO
    selected_fit = fits[factor_count - 1]
    rotation = rotate_loadings(
        selected_fit.loadings,
        rng,
        is_bifactor=bool(factor_count > 1 and (force_bifactor or is_dominant)),
        progress=scale_progress(progress, 0.9, 1),
    )
    loading_se, correlation_se = compute_rotated_standard_errors(
        rotation, selected_fit.compute_covariance()
    )
    is_estimable = polychorics.is_estimable
    return FactorSolution(
        retained_items=retained_items,
        thresholds=polychorics.thresholds,
        correlations=polychorics.matrix + to_symmetric_matrix(np.where(is_estimable, 0, np.nan)),
        boundary_pair_count=int(polychorics.is_on_boundary.sum()),
        inestimable_pair_count=int((~is_estimable).sum()),
        eigenvalues=eigenvalues,
        parallel_eigenvalues=parallel_eigenvalues,
        models=models,
        is_bifactor=rotation.is_bifactor,
        loadings=rotation.loadings,
        loading_se=loading_se,
        factor_correlations=rotation.correlations,
        factor_correlation_se=correlation_se,
    )


def _limit_factor_count(polychorics: Polychorics, min_factors: int, max_factors: int) -> int:
    """Reduce `max_factors` until the model has a degree of freedom, but not below `min_factors`."""
    item_count, pair_count = len(polychorics.thresholds), int(polychorics.is_estimable.sum())
    testable_count = sum(
        count_degrees_of_freedom(pair_count, item_count, factor_count) > 0
        for factor_count in range(1, min(max_factors, item_count) + 1)
    )
    if testable_count < min_factors:
        raise InputError(
            f"These {item_count} items are too few to test {format_count(min_factors, 'factor')}: "
            f"they allow {testable_count} at most.",
            code="insufficient-data",
        )
    return testable_count


def _summarize_fit(fit: FactorFit) -> FactorModelSummary:
    return FactorModelSummary(
        factor_count=fit.loadings.shape[1],
        indices=fit.indices,
        is_converged=fit.is_converged,
        heywood_items=np.square(fit.loadings).sum(axis=1) >= 1,
    )


def _select_factor_count(models: Sequence[FactorModelSummary], parallel_factor_count: int) -> int:
    """Select one factor if it fits, else the fewest that fit or `parallel_factor_count`, if more.

    Too few factors distort the loadings, and too many seldom do. An improper solution is replaced
    by the next smaller proper one.
    """
    if models[0].indices.is_acceptable:
        return 1
    proper_models = [model for model in models if model.is_proper]
    min_acceptable_count = min(
        (model.factor_count for model in proper_models if model.indices.is_acceptable), default=1
    )
    max_count = max(min_acceptable_count, parallel_factor_count)
    return max(
        (model.factor_count for model in proper_models if model.factor_count <= max_count),
        default=1,
    )


def _compute_eigenvalue_ratio(eigenvalues: Floats) -> float:
    return float(eigenvalues[0] / eigenvalues[1])
