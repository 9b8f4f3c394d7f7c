"""Iterative purification of the anchors (Lord, 1980).

Biased anchors distort the scale that links the groups. So the flagged items are removed from the
anchors and every item is tested again, until two consecutive rounds flag the same items. A few
strongly biased anchors can cause nearly every unbiased item to be flagged, so a round removes at
most half of the anchors, and retains those with the smallest statistics.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from faceperc.base.arrays import Floats, Mask

# With fewer, the link between the groups rests on too few items.
MIN_ANCHORS = 3
MAX_ROUNDS = 10


class StopReason(StrEnum):
    """Why a round of purification was the last."""

    DISABLED = "unpurified"
    CONVERGED = "settled"
    CYCLED = "cycled"
    TOO_FEW_ANCHORS = "ran out"
    ROUND_LIMIT = "unsettled"


@dataclass(frozen=True, eq=False)
class PurificationResult[Round]:
    """The last round of a purification.

    Attributes
    ----------
    last_round : Round
        The result of its tests.
    anchors, flagged : ndarray, (items,)
        The anchors that it used, and the items that it flagged.
    round_count : int
    stop_reason : StopReason
    """

    last_round: Round
    anchors: Mask
    flagged: Mask
    round_count: int
    stop_reason: StopReason


def purify_anchors[Round](
    run_round: Callable[[Mask], tuple[Round, Mask, Floats]], candidates: Mask, purify: bool = True
) -> PurificationResult[Round]:
    """Repeat `run_round` until the anchors are stable.

    After a cycle, a last round uses only the items that were anchors throughout the cycle.

    Parameters
    ----------
    run_round : callable
        Takes the anchors. Returns its result, the flags and a statistic for each item.
    candidates : ndarray, (items,)
        The anchors of the first round.
    purify : bool
        False stops after the first round.
    """
    history = [candidates]
    while True:
        anchors = history[-1]
        result, flagged, statistics = run_round(anchors)
        next_anchors = _select_anchors(candidates, int(anchors.sum()), flagged, statistics)
        repeats = [np.array_equal(next_anchors, earlier) for earlier in history]
        if not purify:
            reason = StopReason.DISABLED
        elif any(repeats) and flagged.any() and np.sum(candidates & ~flagged) < MIN_ANCHORS:
            reason = StopReason.TOO_FEW_ANCHORS
        elif repeats[-1]:
            reason = StopReason.CONVERGED
        elif any(repeats):
            reason = StopReason.CYCLED
            stable_anchors = np.logical_and.reduce(history[repeats.index(True) :])
            if stable_anchors.sum() >= MIN_ANCHORS and not np.array_equal(stable_anchors, anchors):
                result, flagged, _ = run_round(stable_anchors)
                history.append(stable_anchors)
        elif len(history) == MAX_ROUNDS:
            reason = StopReason.ROUND_LIMIT
        else:
            history.append(next_anchors)
            continue
        return PurificationResult(result, history[-1], flagged, len(history), reason)


def _select_anchors(
    candidates: Mask, previous_count: int, flagged: Mask, statistics: Floats
) -> Mask:
    """Return the unflagged `candidates`, and enough others to reach half of `previous_count`."""
    anchors = candidates & ~flagged
    shortfall = max(MIN_ANCHORS, -(-previous_count // 2)) - int(anchors.sum())
    flagged_indices = np.flatnonzero(candidates & flagged)
    anchors[flagged_indices[np.argsort(statistics[flagged_indices])][: max(shortfall, 0)]] = True
    return anchors
