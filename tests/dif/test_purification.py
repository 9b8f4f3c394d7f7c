import numpy as np
import pytest

from faceperc.dif.purification import MAX_ROUNDS, StopReason, purify_anchors


def build_round_stub(flags_by_round):
    """Return a `run_round` that flags the given items in turn. Statistics rise with the index."""
    flags = iter(flags_by_round)
    return lambda anchors: (anchors, np.isin(np.arange(20), next(flags)), np.arange(20.0))


@pytest.mark.parametrize(
    ("flags_by_round", "stop_reason", "removed_anchors"),
    [
        ([[]], StopReason.CONVERGED, []),
        ([[1], [1, 2], [1, 2]], StopReason.CONVERGED, [1, 2]),
        ([[1], [2], [1], [1]], StopReason.CYCLED, [1, 2]),
        ([range(1, 20), [18, 19], [18, 19]], StopReason.CONVERGED, [18, 19]),
        ([range(20)] * 4, StopReason.TOO_FEW_ANCHORS, list(range(3, 20))),
        ([[item] for item in range(MAX_ROUNDS)], StopReason.ROUND_LIMIT, [MAX_ROUNDS - 2]),
    ],
)
def test_purify_anchors_reports_stop_reason(flags_by_round, stop_reason, removed_anchors):
    result = purify_anchors(build_round_stub(flags_by_round), np.ones(20, bool))
    assert (result.stop_reason, result.round_count) == (stop_reason, len(flags_by_round))
    assert np.flatnonzero(~result.anchors).tolist() == removed_anchors
    assert np.array_equal(result.last_round, result.anchors)
