"""Horn's (1965) parallel analysis: the null distribution of the eigenvalues."""

import numpy as np
from scipy.special import ndtri

from faceperc.base.arrays import BLANK, Floats, Responses
from faceperc.base.progress import Progress, ignore_progress
from faceperc.factor.contingency_tables import count_pair_tables
from faceperc.factor.polychoric import Polychorics, estimate_from_counts
from faceperc.stats.significance import CONFIDENCE_LEVEL

# An eigenvalue varies so little between replicates that this many estimate its 95th percentile.
REPLICATE_COUNT = 20
# With more people the pairs' tables are practically independent, and are sampled directly.
MAX_PERMUTED_PERSON_COUNT = 20_000
# The last Newton step of a replicate, whose error is then far under its sampling error.
REPLICATE_TOLERANCE = 1e-3


def compute_parallel_eigenvalues(
    responses: Responses,
    polychorics: Polychorics,
    rng: np.random.Generator,
    progress: Progress = ignore_progress,
) -> Floats:
    """Estimate each eigenvalue's 95th percentile when the items of `responses` are independent.

    Each item's responses are permuted among the people who gave them. That preserves the
    category proportions and the blanks, which determine the sampling error of `polychorics`.
    """
    replicates, category_count = [], polychorics.thresholds.shape[1] + 1
    for index in range(REPLICATE_COUNT):
        progress("Parallel analysis", index / REPLICATE_COUNT)
        if len(responses) <= MAX_PERMUTED_PERSON_COUNT:
            null_counts, _ = count_pair_tables(_permute_responses(responses, rng), category_count)
        else:
            null_counts = _sample_independent_counts(polychorics.counts, rng)
        null_polychorics = estimate_from_counts(
            polychorics.thresholds, null_counts, REPLICATE_TOLERANCE
        )
        replicates.append(null_polychorics.compute_eigenvalues())
    means, sds = np.mean(replicates, axis=0), np.std(replicates, axis=0, ddof=1)
    return np.asarray(means + ndtri(CONFIDENCE_LEVEL) * sds)


def count_parallel_factors(eigenvalues: Floats, parallel_eigenvalues: Floats) -> int:
    """Count the leading `eigenvalues` that exceed their `parallel_eigenvalues`."""
    return int(np.logical_and.accumulate(eigenvalues > parallel_eigenvalues).sum())


def _permute_responses(responses: Responses, rng: np.random.Generator) -> Responses:
    """Permute each column of `responses` independently, and leave the blanks where they are."""
    columns = responses.T.copy()
    for column in columns:
        answered_rows = np.flatnonzero(column != BLANK)
        column[answered_rows] = column[rng.permutation(answered_rows)]
    return columns.T


def _sample_independent_counts(counts: Floats, rng: np.random.Generator) -> Floats:
    """Sample each table of `counts` from the hypergeometric distribution of its margins."""
    tables, sampled_counts = counts[:BLANK, :BLANK].astype(int), counts.copy()
    row_totals = tables.sum(axis=1)
    for column in range(len(tables) - 1):
        column_total = tables[:, column].sum(axis=0)
        for row in range(len(tables) - 1):
            later_total = row_totals[row + 1 :].sum(axis=0)
            tables[row, column] = rng.hypergeometric(row_totals[row], later_total, column_total)
            column_total -= tables[row, column]
        tables[-1, column] = column_total
        row_totals -= tables[:, column]
    tables[:, -1] = row_totals
    sampled_counts[:BLANK, :BLANK] = tables
    return sampled_counts
