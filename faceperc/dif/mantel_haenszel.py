"""The Mantel–Haenszel test of DIF in binary items (Holland and Thayer, 1988), and the ETS classes.

People are stratified by their total score, the tested item included. In a stratum of N people, A
and B are the reference group's correct and incorrect responses, and C and D the focal group's:

    χ² = (|Σ (A − E[A])| − ½)² / Σ Var(A),  odds ratio α = Σ (AD / N) / Σ (BC / N)

No item model is involved. The ETS delta is −2.35 ln α, which is positive if the item favours the
focal group.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from faceperc.base.arrays import BLANK, Floats, Mask, Responses
from faceperc.dif.significance import ItemTest, build_chi_square_test
from faceperc.stats.significance import SIGNIFICANCE_LEVEL

CONTINUITY_CORRECTION = 0.5
DELTA_PER_LOG_ODDS = -2.35
# The smallest absolute deltas of the ETS classes B and C.
MODERATE_DELTA, LARGE_DELTA = 1.0, 1.5
# An odds ratio of 0 or ∞ has no SE. Its class uses a further stratum with this count in each cell.
PSEUDOCOUNT = 0.5


@dataclass(frozen=True, eq=False)
class MantelHaenszel:
    """The Mantel–Haenszel statistics, each (items,). They are NaN if no stratum is informative.

    Attributes
    ----------
    test : ItemTest
        The χ² on 1 df, with the continuity correction.
    odds_ratio : ndarray
        Over 1 if the item favours the reference group.
    delta, delta_se : ndarray
    ets_classes : tuple of str
        "A" (negligible), "B" (moderate) or "C" (large), or "" if the test is undefined.
    """

    test: ItemTest
    odds_ratio: Floats
    delta: Floats
    delta_se: Floats
    ets_classes: tuple[str, ...]


def compute_mantel_haenszel(responses: Responses, is_focal: Mask) -> MantelHaenszel:
    """Test each item of the binary `responses` between the people in `is_focal` and the others."""
    tables = _count_stratum_tables(responses, is_focal)
    (a, b), (c, d) = tables
    sizes = np.maximum(a + b + c + d, 2)
    deviation = np.abs(np.sum((a * d - b * c) / sizes, axis=0))
    variance = np.sum((a + b) * (c + d) * (a + c) * (b + d) / (sizes**2 * (sizes - 1)), axis=0)
    # As in R's mantelhaen.test, the correction never reverses the sign of the deviation.
    deviation -= CONTINUITY_CORRECTION * (deviation >= CONTINUITY_CORRECTION)
    test = build_chi_square_test(deviation**2 / np.where(variance > 0, variance, np.nan), 1)

    odds_ratio, delta, delta_se = _estimate_odds_ratio(tables)
    pseudocounts = np.broadcast_to(PSEUDOCOUNT * ~np.isfinite(delta), (2, 2, 1, len(delta)))
    _, *finite_estimates = _estimate_odds_ratio(np.concatenate([tables, pseudocounts], axis=2))
    return MantelHaenszel(
        test, odds_ratio, delta, delta_se, assign_ets_classes(test, *finite_estimates)
    )


def assign_ets_classes(test: ItemTest, delta: Floats, delta_se: Floats) -> tuple[str, ...]:
    """Classify each item by the size of its `delta` and by significance.

    Class B requires a significant `test` and |delta| ≥ 1. Class C also requires |delta| ≥ 1.5, and
    |delta| > 1 by a one-sided test.
    """
    size = np.abs(delta)
    is_moderate = test.find_significant() & (size >= MODERATE_DELTA)
    lower_limit = size - ndtri(1 - SIGNIFICANCE_LEVEL) * delta_se
    is_large = is_moderate & (size >= LARGE_DELTA) & (lower_limit > MODERATE_DELTA)
    return tuple(np.select([np.isnan(test.p), is_large, is_moderate], ["", "C", "B"], "A").tolist())


def _count_stratum_tables(responses: Responses, is_focal: Mask) -> Floats:
    """Count [[A, B], [C, D]] for each stratum and item, as (2, 2, strata, items).

    The people of a stratum have equal numbers of responses and of correct responses, among the
    items that both groups answered.
    """
    is_correct, is_answered = responses == 1, responses != BLANK
    is_common = is_answered[is_focal].any(axis=0) & is_answered[~is_focal].any(axis=0)
    totals, response_counts = (mask[:, is_common].sum(axis=1) for mask in (is_correct, is_answered))
    keys, strata = np.unique(response_counts * (is_common.size + 1) + totals, return_inverse=True)
    indices = strata + keys.size * is_focal
    counts = [
        [np.bincount(indices[column], minlength=2 * keys.size) for column in mask.T]
        for mask in (is_correct, responses == 0)
    ]
    return np.array(counts, float).reshape(2, -1, 2, keys.size).transpose(2, 0, 3, 1)


def _estimate_odds_ratio(tables: Floats) -> tuple[Floats, Floats, Floats]:
    """Return α, the delta, and its SE by Robins, Breslow and Greenland (1986), from `tables`."""
    (a, b), (c, d) = tables
    sizes = np.maximum(a + b + c + d, 1)
    products, proportions = np.array([a * d, b * c]) / sizes, np.array([a + d, b + c]) / sizes
    sums = products.sum(axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        terms = (products / sums[:, np.newaxis]).sum(axis=0)
        variance = np.sum(terms * (proportions / sums[:, np.newaxis]).sum(axis=0), axis=0) / 2
        odds_ratio = sums[0] / sums[1]
        delta = DELTA_PER_LOG_ODDS * np.log(odds_ratio)
    return odds_ratio, delta, abs(DELTA_PER_LOG_ODDS) * np.sqrt(variance)
