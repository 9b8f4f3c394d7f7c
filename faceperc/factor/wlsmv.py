"""WLSMV: least-squares factor models, with Asparouhov and Muthén's (2010) scaled and shifted χ².

    χ² = df + (T − tr M) √(df / tr M²)

T is the weighted sum of squares. M is the cross-product of people's influence on the polychorics,
less its projection on the model's tangent space. Its traces are the same over pairs of people as
over pairs of polychorics, and are computed over people.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from math import ceil

import numpy as np
from scipy.linalg.lapack import dtrtri

from faceperc.base.arrays import Floats, Responses
from faceperc.base.progress import Progress, ignore_progress, scale_progress
from faceperc.factor.fit_indices import ChiSquareStatistic, FitIndices, compute_fit_indices
from faceperc.factor.influence import Float32s, InfluenceFunction, compute_influence_function
from faceperc.factor.item_pairs import to_symmetric_matrix
from faceperc.factor.least_squares import Extraction, extract_factors
from faceperc.factor.polychoric import Polychorics

# Up to one block of people the traces are exact. With more they are unbiased estimates from the
# pairs of people within random blocks, which bounds time and memory.
MAX_BLOCK_SIZE = 4000
MAX_BLOCK_COUNT = 6
# Item pairs in one matrix product: few enough that `progress` can cancel promptly.
MAX_CHUNK_PAIRS = 3000
# In information scaled to a unit diagonal, a smaller eigenvalue is an unidentified direction.
MIN_INFORMATION_EIGENVALUE = 1e-9
# The proportion of the progress range that the extraction takes.
_EXTRACTION_PROGRESS = 0.4


@dataclass(frozen=True, eq=False)
class FactorFit:
    """One fitted model.

    Attributes
    ----------
    loadings : (items, factors)
        The unrotated loadings.
    compute_covariance : callable
        Returns the sandwich covariance of the flattened `loadings`.
    is_converged : bool
        Whether the extraction converged.
    indices : FitIndices
        The χ² test and the fit indices.
    """

    loadings: Floats
    compute_covariance: Callable[[], Floats]
    is_converged: bool
    indices: FitIndices


def count_degrees_of_freedom(pair_count: int, item_count: int, factor_count: int) -> int:
    """Subtract the number of identified loadings from the `pair_count` estimable correlations."""
    return pair_count - item_count * factor_count + factor_count * (factor_count - 1) // 2


def fit_factor_models(
    responses: Responses,
    polychorics: Polychorics,
    max_factors: int,
    rng: np.random.Generator,
    progress: Progress = ignore_progress,
) -> list[FactorFit]:
    """Fit 1 to `max_factors` factors to the `polychorics` of `responses`.

    Every model must have positive degrees of freedom. `rng` selects the blocks of people.
    """
    person_count, item_count = responses.shape
    influence = compute_influence_function(polychorics)
    weights, correlations = to_symmetric_matrix(influence.weights), polychorics.matrix
    # The model of no factors is the baseline of the CFI and the TLI.
    baseline_discrepancy = float(influence.weights @ polychorics.correlations**2)
    extractions = [Extraction(np.empty((item_count, 0)), baseline_discrepancy, is_converged=True)]
    accumulators = [_TraceAccumulator(extractions[0].loadings, weights)]
    for index in range(max_factors):
        start, end = (_EXTRACTION_PROGRESS * bound / max_factors for bound in (index, index + 1))
        extraction = extract_factors(
            correlations, weights, extractions[-1].loadings, scale_progress(progress, start, end)
        )
        extractions.append(extraction)
        accumulators.append(_TraceAccumulator(extraction.loadings, weights))
    _accumulate_blocks(
        accumulators, responses, influence, rng, scale_progress(progress, _EXTRACTION_PROGRESS, 1)
    )

    is_weighted = influence.weights > 0
    pair_count = int(is_weighted.sum())
    baseline = accumulators[0].compute_chi_square(baseline_discrepancy, pair_count, person_count)
    fits = []
    for extraction, accumulator in zip(extractions[1:], accumulators[1:], strict=True):
        loadings = extraction.loadings
        statistic = accumulator.compute_chi_square(extraction.discrepancy, pair_count, person_count)
        residuals = (correlations - loadings @ loadings.T)[polychorics.pairs][is_weighted]
        indices = compute_fit_indices(statistic, baseline, residuals, person_count, item_count)
        compute_covariance = partial(accumulator.compute_covariance, person_count)
        fits.append(FactorFit(loadings, compute_covariance, extraction.is_converged, indices))
    return fits


class _TraceAccumulator:
    """The sums over blocks of people that one model's χ² and standard errors need."""

    def __init__(self, loadings: Floats, weights: Floats) -> None:
        self.item_count, self.factor_count = loadings.shape
        # (items, items, factors): the derivative of standardised correlation (i, j) in item i's
        # loadings.
        jacobian = np.sqrt(weights)[:, :, np.newaxis] * loadings
        self.jacobian = jacobian.astype(np.float32)
        self.whitening = _compute_whitening_matrix(jacobian, loadings)
        self.score_products = np.zeros((self.whitening.shape[1],) * 2)
        self.person_count = self.person_pair_count = 0
        self.diagonal_squares = self.off_diagonal_squares = 0.0

    def add_block(self, scores: Float32s, gram_matrix: Float32s) -> None:
        """Add a block's `scores`, (loadings, people), and its influences' `gram_matrix`."""
        whitened_scores = self.whitening.T.astype(np.float32) @ scores
        self.score_products += whitened_scores @ whitened_scores.T
        residuals = whitened_scores.T @ whitened_scores
        residuals -= gram_matrix
        diagonal_squares = np.square(residuals.diagonal(), dtype=float).sum()
        total_squares = np.vecdot(residuals, residuals).sum(dtype=float)
        self.diagonal_squares += diagonal_squares
        self.off_diagonal_squares += total_squares - diagonal_squares
        self.person_count += len(residuals)
        self.person_pair_count += len(residuals) * (len(residuals) - 1)

    def compute_chi_square(
        self, discrepancy: float, pair_count: int, person_count: int
    ) -> ChiSquareStatistic:
        """Scale and shift `discrepancy`, with the traces extrapolated to `person_count` people."""
        df = count_degrees_of_freedom(pair_count, self.item_count, self.factor_count)
        trace = pair_count - np.trace(self.score_products) * person_count / self.person_count
        square_trace = person_count * (
            self.diagonal_squares / self.person_count
            + self.off_diagonal_squares * (person_count - 1) / self.person_pair_count
        )
        statistic = discrepancy * (person_count - 1) / person_count
        chi_square = float(df + (statistic - trace) * np.sqrt(df / square_trace))
        return ChiSquareStatistic(max(chi_square, 0.0), df)

    def compute_covariance(self, person_count: int) -> Floats:
        """Compute the sandwich covariance of the loadings in a sample of `person_count`."""
        sandwich = self.whitening @ self.score_products @ self.whitening.T
        covariance: Floats = sandwich * (person_count / self.person_count)
        return covariance


def _compute_whitening_matrix(jacobian: Floats, loadings: Floats) -> Floats:
    """Compute W such that WW' is a generalised inverse of the information of `loadings`."""
    item_count, factor_count = loadings.shape
    item_blocks = np.einsum("ija,jib->iajb", jacobian, jacobian)
    item_blocks[np.arange(item_count), :, np.arange(item_count), :] = jacobian.mT @ jacobian
    information = item_blocks.reshape(loadings.size, loadings.size)
    scale = 1 / np.sqrt(np.maximum(np.diag(information), 1e-12))
    information *= np.outer(scale, scale)
    # A rotation changes no correlation, so its directions are in the null space. Every person's
    # score is orthogonal to them, so adding their projector changes no result.
    null_space = np.linalg.qr(_compute_rotation_directions(loadings) / scale[:, np.newaxis]).Q
    information += null_space @ null_space.T
    try:
        np.linalg.cholesky(information - MIN_INFORMATION_EIGENVALUE * np.eye(len(information)))
    except np.linalg.LinAlgError:
        eigenvalues, eigenvectors = np.linalg.eigh(information)
        is_identified = eigenvalues > MIN_INFORMATION_EIGENVALUE
        inverse_root = eigenvectors[:, is_identified] / np.sqrt(eigenvalues[is_identified])
    else:
        # LAPACK rejects the empty matrix of the model with no factors.
        inverse_root = dtrtri(np.linalg.cholesky(information).T)[0] if factor_count else information
    whitening: Floats = scale[:, np.newaxis] * inverse_root
    return whitening


def _compute_rotation_directions(loadings: Floats) -> Floats:
    """Differentiate `loadings` in each pair of factors' rotation angle, (loadings, pairs)."""
    factor_pairs = list(combinations(range(loadings.shape[1]), 2))
    directions = np.zeros((*loadings.shape, len(factor_pairs)))
    for index, (first_factor, second_factor) in enumerate(factor_pairs):
        directions[:, first_factor, index] = loadings[:, second_factor]
        directions[:, second_factor, index] = -loadings[:, first_factor]
    return directions.reshape(loadings.size, len(factor_pairs))


def _accumulate_blocks(
    accumulators: Sequence[_TraceAccumulator],
    responses: Responses,
    influence: InfluenceFunction,
    rng: np.random.Generator,
    progress: Progress,
) -> None:
    """Add random blocks of the rows of `responses` to each of `accumulators`."""
    person_count, item_count = responses.shape
    sample_size = min(person_count, MAX_BLOCK_SIZE * MAX_BLOCK_COUNT)
    sampled_rows = rng.choice(person_count, sample_size, replace=False)
    blocks = np.array_split(sampled_rows, ceil(sample_size / MAX_BLOCK_SIZE))
    pair_indices = to_symmetric_matrix(np.arange(len(influence.weights), dtype=float)).astype(int)
    jacobians = np.concatenate([accumulator.jacobian for accumulator in accumulators], axis=2)
    model_boundaries = np.cumsum([accumulator.factor_count for accumulator in accumulators])[:-1]

    def report_progress(completed_blocks: float) -> None:
        progress("Testing their fit", completed_blocks / len(blocks))

    for block_index, rows in enumerate(blocks):
        report_progress(block_index)
        influences = influence.evaluate_responses(responses[rows])
        gram_matrix = np.zeros((len(rows), len(rows)), np.float32)
        for start in range(0, len(influences), MAX_CHUNK_PAIRS):
            report_progress(block_index)
            chunk = influences[start : start + MAX_CHUNK_PAIRS]
            gram_matrix += chunk.T @ chunk
        report_progress(block_index)
        scores = np.stack(
            [jacobians[item].T @ influences[pair_indices[item]] for item in range(item_count)]
        )
        # The largest array is released before the models allocate theirs.
        del influences, chunk
        for index, model_scores in enumerate(np.split(scores, model_boundaries, 1)):
            report_progress(block_index + index / len(accumulators))
            accumulators[index].add_block(model_scores.reshape(-1, len(rows)), gram_matrix)
