"""The decision whether items are locally dependent, and the search for the testlets behind it.

A set of items has the statistic Σ w z / √(Σ w²) over its pairs, with the `weights` w. That is the
score test of a testlet variance for the set, and its square approximates the likelihood ratio.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln, ndtr

from faceperc.base.arrays import Floats, Ints
from faceperc.irt.diagnostics.local_dependence import ResidualCovariances
from faceperc.irt.forms import label_components
from faceperc.irt.testlets import NO_TESTLET
from faceperc.stats.significance import SIGNIFICANCE_LEVEL

# Every calibration runs the check, and an alarm costs a testlet fit, so false ones must be rare.
DEPENDENCE_SIGNIFICANCE_LEVEL = 0.01
# Half of the gain that chance gives a search: a missed testlet does more harm than a needless one.
SEARCH_PENALTY = 0.5
# The reassignment finds a local maximum, so it also starts from these numbers of clusters.
START_CLUSTER_COUNTS = (3, 5, 8, 12)
# Stands in for the variance of a set with no tested pair.
MIN_VARIANCE = 1e-9
MAX_REASSIGNMENT_PASSES = 5


@dataclass(frozen=True)
class DependenceTests:
    """The p values of one dependent pair, of a diffuse factor and of known testlets (or NaN)."""

    pair_p: float
    diffuse_p: float
    known_p: float

    @property
    def p(self) -> float:
        """The p value of local independence, with Bonferroni's correction for the tests."""
        values = [p for p in (self.pair_p, self.diffuse_p, self.known_p) if not np.isnan(p)]
        return min(1.0, min(values) * len(values))

    @property
    def is_significant(self) -> bool:
        """Whether local independence is rejected."""
        return self.p < DEPENDENCE_SIGNIFICANCE_LEVEL


def run_dependence_tests(
    covariances: ResidualCovariances, known_codes: Ints | None = None
) -> DependenceTests:
    """Test local independence, also within any testlets that `known_codes`, (items,), give."""
    known_p = np.nan
    if known_codes is not None:
        sums, variances = _sum_testlets(covariances, known_codes)
        known_p = float(ndtr(-sums.sum() / np.sqrt(max(variances.sum(), MIN_VARIANCE))))
    return DependenceTests(covariances.compute_pair_p(), covariances.compute_diffuse_p(), known_p)


def find_testlets(covariances: ResidualCovariances) -> Ints:
    """Return each item's testlet code, numbered from 0 in item order, or `NO_TESTLET`.

    Average linkage on z proposes partitions, in which each item then moves to the testlet that it
    agrees with most. The one with the most evidence is kept. It has at least one testlet.
    """
    # Only a test with dependence pays for this import.
    from scipy.cluster.hierarchy import fcluster, linkage

    z, item_count = covariances.z, len(covariances.z)
    merges = linkage((z.max() - z)[np.triu_indices(item_count, 1)], "average")
    starts = [_select_merges(covariances, merges)]
    starts += [fcluster(merges, count, "maxclust").astype(int) for count in START_CLUSTER_COUNTS]
    largest_pair = np.where(np.isin(np.arange(item_count), merges[0, :2]), 0, NO_TESTLET)
    partitions = [_reassign_items(covariances, renumber_testlets(start)) for start in starts]
    partitions = [largest_pair, *(codes for codes in partitions if codes.max() != NO_TESTLET)]
    codes = max(
        partitions, key=lambda codes: compute_evidence(covariances, codes, SEARCH_PENALTY).sum()
    )
    # Items of forms that nobody took together share a cluster only by default.
    is_joined = (codes == codes[:, np.newaxis]) & (codes != NO_TESTLET) & (covariances.weights > 0)
    if is_joined.any():
        codes = renumber_testlets(label_components(is_joined))
    return _drop_chance_testlets(covariances, codes)


def compute_evidence(covariances: ResidualCovariances, codes: Ints, penalty: float = 0) -> Floats:
    """Return the approximate likelihood ratio of each testlet in `codes`, (items,), against none.

    A testlet that was searched for in the same data gains by chance. A `penalty` of 1 subtracts
    that gain, which is twice the log of the number of sets of its size.
    """
    sizes = np.bincount(codes[codes != NO_TESTLET])
    log_set_counts = gammaln(len(codes) + 1) - gammaln(sizes + 1) - gammaln(len(codes) - sizes + 1)
    return np.asarray(_square(*_sum_testlets(covariances, codes)) - 2 * penalty * log_set_counts)


def renumber_testlets(codes: Ints) -> Ints:
    """Number the testlets in `codes` from 0 in item order, and dissolve those of one item."""
    renumbered = np.full(len(codes), NO_TESTLET)
    for code in dict.fromkeys(codes[codes != NO_TESTLET].tolist()):
        if np.count_nonzero(is_member := codes == code) > 1:
            renumbered[is_member] = renumbered.max() + 1
    return renumbered


def _select_merges(covariances: ResidualCovariances, merges: Floats) -> Ints:
    """Return the codes of the disjoint clusters of the linkage `merges` with the most evidence."""
    item_count = len(covariances.z)
    members = list(np.eye(item_count, dtype=bool))
    evidences = [0.0] * item_count
    codes = np.full(item_count, NO_TESTLET)
    for code, (left, right) in enumerate(merges[:-1, :2].astype(int)):
        members.append(is_member := members[left] | members[right])
        (merged,) = compute_evidence(covariances, is_member + NO_TESTLET, SEARCH_PENALTY)
        if is_member.sum() > _get_max_size(item_count):
            merged = -np.inf
        evidences.append(max(merged, evidences[left] + evidences[right]))
        if evidences[-1] == merged:
            codes[is_member] = code
    return codes


def _drop_chance_testlets(covariances: ResidualCovariances, codes: Ints) -> Ints:
    """Keep only the testlets that chance would not give, if those explain the dependence."""
    evidence = compute_evidence(covariances, codes, penalty=1)
    is_certain = (evidence > 0) | (evidence == evidence.max())
    certain_codes = np.where(np.isin(codes, np.flatnonzero(is_certain)), codes, NO_TESTLET)
    remainder = run_dependence_tests(covariances.exclude_testlets(certain_codes))
    return codes if remainder.p < SIGNIFICANCE_LEVEL else renumber_testlets(certain_codes)


def _reassign_items(covariances: ResidualCovariances, codes: Ints) -> Ints:
    """Move each item in turn to the testlet, or to none, where it adds most to the evidence."""
    if codes.max() == NO_TESTLET:
        return codes
    codes, item_count = codes.copy(), len(codes)
    products, squares = covariances.weights * covariances.z, covariances.weights**2
    sums, variances = _sum_testlets(covariances, codes)
    for _ in range(MAX_REASSIGNMENT_PASSES):
        previous_codes = codes.copy()
        for item in range(item_count):
            code, codes[item] = codes[item], NO_TESTLET
            item_sums, item_variances, sizes = (
                np.bincount(codes + 1, values, len(sums) + 1)[1:]
                for values in (products[item], squares[item], None)
            )
            if code != NO_TESTLET:
                sums[code] -= item_sums[code]
                variances[code] -= item_variances[code]
            gains = _square(sums + item_sums, variances + item_variances) - _square(sums, variances)
            gains -= 2 * SEARCH_PENALTY * np.log(np.maximum((item_count - sizes) / (sizes + 1), 1))
            gains[sizes >= _get_max_size(item_count)] = -np.inf
            if gains[best := gains.argmax()] > 0:
                codes[item] = best
                sums[best] += item_sums[best]
                variances[best] += item_variances[best]
        if np.array_equal(codes, previous_codes):
            break
    return renumber_testlets(codes)


def _get_max_size(item_count: int) -> int:
    """Return the size of the largest testlet to seek. What most items share is θ itself."""
    return (item_count + 1) // 2


def _sum_testlets(covariances: ResidualCovariances, codes: Ints) -> tuple[Floats, Floats]:
    """Return Σ w z and Σ w² over the pairs of each testlet in `codes`."""
    is_member = (codes == np.arange(codes.max() + 1)[:, np.newaxis]).astype(float)
    sums, variances = (
        np.sum((is_member @ (covariances.weights * values)) * is_member, axis=1) / 2
        for values in (covariances.z, covariances.weights)
    )
    return sums, variances


def _square(sums: Floats, variances: Floats) -> Floats:
    """Return `sums`² / `variances`, or 0 for a sum that is not positive."""
    return np.asarray(np.maximum(sums, 0) ** 2 / np.maximum(variances, MIN_VARIANCE))
