"""Base rates and composites of correlated scores (Crawford, Garthwaite & Gault, 2007).

Scores are (people, tests) arrays of normal deviates, with NaN for a test that was not taken. In
the population they are multivariate normal, with unit SDs. Nothing is drawn at random.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import count, islice
from math import isqrt

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from faceperc.base.arrays import Floats, Ints, Mask
from faceperc.stats.crawford_howell import to_deviate
from faceperc.stats.deviates import MAX_ABS_CORRELATION

MIN_PAIR_COUNT = 5
"""A correlation is not estimated from fewer people."""
MIN_EIGENVALUE = (1 - MAX_ABS_CORRELATION) / 2
"""A matrix with a smaller eigenvalue counts as singular: some weighted sum has no variance."""
NODE_COUNT = 8192
"""The quasi-Monte Carlo nodes for a count's distribution, which is then within 0.5 points."""


@dataclass(frozen=True, eq=False)
class Correlations:
    """The correlations between tests.

    Attributes
    ----------
    matrix : (tests, tests) array
        NaN where a correlation is unknown.
    counts : (tests, tests) array
        The number of people behind each estimate, or infinity for a stated value.
    """

    matrix: Floats
    counts: Floats

    @classmethod
    def from_matrix(cls, matrix: Floats, sample_size: float = np.inf) -> Correlations:
        """Wrap a `matrix` that is exact, or was estimated from `sample_size` people."""
        return cls(matrix, np.full(matrix.shape, float(sample_size)))

    @property
    def is_valid(self) -> bool:
        """Whether every correlation is known, and the matrix is positive definite."""
        return bool(
            np.isfinite(self.matrix).all() and np.linalg.eigvalsh(self.matrix)[0] >= MIN_EIGENVALUE
        )

    def select_tests(self, indices: Ints) -> Correlations:
        """Return the correlations of the tests at `indices`."""
        block = np.ix_(indices, indices)
        return Correlations(self.matrix[block], self.counts[block])


def estimate_correlations(z: Floats) -> Correlations:
    """Estimate each pair's correlation from the rows of `z` that have both scores.

    A pair with under `MIN_PAIR_COUNT` rows, or without variance, is NaN. Pairwise estimates need
    not be positive definite, so a complete matrix is shrunk towards the identity until it is.
    """
    is_present = np.isfinite(z).astype(float)
    matrix = pd.DataFrame(z).corr(min_periods=MIN_PAIR_COUNT).to_numpy(copy=True)
    matrix = np.clip(matrix, -MAX_ABS_CORRELATION, MAX_ABS_CORRELATION)
    np.fill_diagonal(matrix, 1)
    if np.isfinite(matrix).all():
        smallest, required = np.linalg.eigvalsh(matrix)[0], 1 - MAX_ABS_CORRELATION
        if smallest < required:
            matrix *= (1 - required) / (1 - smallest)
            np.fill_diagonal(matrix, 1)
    return Correlations(matrix, is_present.T @ is_present)


def attenuate_correlations(
    correlations: Correlations, norm_counts: Floats, is_shared: Mask
) -> Correlations:
    """Allow for deviates that were standardized on norm samples of `norm_counts`, (tests,).

    A sample's mean and SD add the variances 1 / n and about 1 / (2 n) to a deviate. Those errors
    are independent between tests, except for the pairs that `is_shared` marks as normed together.
    """
    factors = 1 / np.sqrt(1 + 1.5 / norm_counts)
    is_unchanged = is_shared | np.eye(len(factors), dtype=bool)
    ratios = np.where(is_unchanged, 1, np.outer(factors, factors))
    return Correlations(correlations.matrix * ratios, correlations.counts)


def standardize_sums(z: Floats, weights: Floats, correlations: Correlations) -> Floats:
    """Convert each row's sum of `z` with `weights` to its deviate in the population.

    With the correlations R, the sum has the variance V = w'Rw. If R is estimated from n people,
    the sum over √V is referred to Student's t with Satterthwaite's df, which by the delta method
    are (n − 1) V² / tr((A R)²), where A = w w' − diag(w ∘ R w). For unequal n, this takes their
    harmonic mean. V is corrected for the bias of r, −r (1 − r²) / (2 n), in proportion so that it
    stays positive. The result is NaN unless `correlations.is_valid`.
    """
    if not correlations.is_valid:
        return np.full(len(z), np.nan)
    matrix = correlations.matrix
    variance = weights @ matrix @ weights
    t_values: Floats = z @ weights / np.sqrt(variance)
    pair_counts = correlations.counts[np.triu_indices(len(weights), 1)]
    if np.isinf(pair_counts).all():
        return t_values
    bias = -weights @ (matrix * (1 - matrix**2) / (2 * correlations.counts)) @ weights
    t_values *= np.exp(bias / variance / 2)
    product = (np.outer(weights, weights) - np.diag(weights * (matrix @ weights))) @ matrix
    df = (1 / np.mean(1 / pair_counts) - 1) * variance**2 / np.sum(product * product.T)
    return to_deviate(t_values, df)


def compute_composite(z: Floats, correlations: Correlations) -> Floats:
    """Compute the deviate of the sum of the scores that each person has, if there are several."""
    composite = np.full(len(z), np.nan)
    for rows, tests in _iterate_patterns(np.isfinite(z)):
        weights, selected = np.ones(len(tests)), correlations.select_tests(tests)
        composite[rows] = standardize_sums(z[np.ix_(rows, tests)], weights, selected)
    return composite


def compute_difference_base_rates(
    z: Floats,
    first: int,
    second: int,
    correlations: Correlations,
    sds: tuple[float, float] = (1, 1),
) -> Floats:
    """Compute the proportion of people who differ as much on two tests, in either direction.

    The difference is that of the columns `first` and `second` of `z`, each times its SD in `sds`.
    """
    tests = np.array([first, second])
    weights = np.array([sds[0], -sds[1]], dtype=float)
    deviates = standardize_sums(z[:, tests], weights, correlations.select_tests(tests))
    return 2 * ndtr(-np.abs(deviates))


def compute_count_base_rates(
    is_low: Mask, is_present: Mask, proportions: Floats, correlations: Correlations
) -> Floats:
    """Compute the proportion of people with at least as many low scores on the same tests.

    Parameters
    ----------
    is_low, is_present : (people, tests) bool arrays
        Which scores are low, and which exist. A person with under two tests gets NaN.
    proportions : (tests,) array
        The proportion of the population that is low on each test.
    """
    low_counts, base_rates = (is_low & is_present).sum(axis=1), np.full(len(is_low), np.nan)
    for rows, tests in _iterate_patterns(is_present):
        if not (selected := correlations.select_tests(tests)).is_valid:
            continue
        base_rates[rows] = 1
        if low_counts[rows].any():
            tails = compute_count_tails(
                selected.matrix, proportions[tests], int(low_counts[rows].max())
            )
            base_rates[rows] = tails[low_counts[rows]]
    return base_rates


def compute_count_tails(
    matrix: Floats, proportions: Floats, max_count: int | None = None
) -> Floats:
    """Return the probability of 0, 1, … or more low scores, up to `max_count` or all the tests.

    With λ the smallest eigenvalue of the correlation `matrix`, the scores are a shared part with
    the covariance `matrix` − λ I, plus independent errors of variance λ. Given the shared part
    the count is Poisson binomial, and that is averaged over a fixed quasi-random rule.
    """
    test_count = len(matrix)
    eigenvalues, eigenvectors = np.linalg.eigh(matrix)
    loadings = (eigenvectors * np.sqrt(eigenvalues - eigenvalues[0]))[:, :0:-1]
    shared_parts = loadings @ _build_nodes(test_count - 1)
    probabilities = ndtr(
        (ndtri(proportions)[:, np.newaxis] - shared_parts) / np.sqrt(eigenvalues[0])
    )
    tails = np.zeros(((max_count or test_count) + 1, NODE_COUNT))
    tails[0] = 1
    for probability in probabilities:
        tails[1:] += (tails[:-1] - tails[1:]) * probability
    return np.asarray(tails.mean(axis=1))


def group_rows(keys: Floats | Mask) -> list[Ints]:
    """Group the indices of the equal rows of `keys`, (people, columns)."""
    groups = pd.DataFrame(keys).groupby(list(range(keys.shape[1])), sort=False).indices
    return [np.asarray(rows) for rows in groups.values()]


def _iterate_patterns(is_present: Mask) -> Iterator[tuple[Ints, Ints]]:
    """Yield the rows and the tests of each pattern of `is_present` that has several tests."""
    for rows in group_rows(is_present):
        if len(tests := np.flatnonzero(is_present[rows[0]])) > 1:
            yield rows, tests


@cache
def _build_nodes(dimension_count: int) -> Floats:
    """Build standard normal nodes, (dimensions, nodes): a grid, and then Richtmyer's sequence."""
    primes = (n for n in count(2) if all(n % divisor for divisor in range(2, isqrt(n) + 1)))
    steps = [1 / NODE_COUNT, *np.sqrt(list(islice(primes, dimension_count - 1)))]
    return np.asarray(ndtri(np.outer(steps, np.arange(NODE_COUNT) + 0.5) % 1))
