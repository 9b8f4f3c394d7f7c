"""The three DIF tests of Cho et al. (2015) on every item, for one reference and one focal group."""

from faceperc.base.arrays import Floats, Mask
from faceperc.base.progress import Progress, ignore_progress, scale_progress
from faceperc.dif.likelihood_ratio import compute_likelihood_ratio_tests
from faceperc.dif.lord import compute_lord_test
from faceperc.dif.purification import PurificationResult, purify_anchors
from faceperc.dif.raju import compute_raju_test
from faceperc.dif.refits import GroupComparison, Refits, refit_items
from faceperc.dif.significance import ItemTest, flag_by_majority

# The number of rounds is unknown in advance, so each takes this part of the remaining progress.
ROUND_PROGRESS = 0.45


def compute_dif_tests(refits: Refits, is_tested: Mask) -> dict[str, ItemTest]:
    """Return each test of the parameters in `is_tested`, under the name of its column."""
    return {
        "lord": compute_lord_test(refits.items, refits.covariance, is_tested),
        "raju": compute_raju_test(refits.items, refits.covariance, refits.family),
        "lrt": compute_likelihood_ratio_tests(refits.gains, is_tested),
    }


def compare_items(
    comparison: GroupComparison,
    anchors: Mask,
    *,
    purify: bool = True,
    fdr: bool = False,
    progress: Progress = ignore_progress,
) -> PurificationResult[Refits]:
    """Test every item against `anchors`, (items,), and flag it on two tests of the three.

    `purify` repeats the tests without the flagged anchors. `fdr` flags on adjusted p values.
    """
    rounds: list[Refits] = []

    def run_round(round_anchors: Mask) -> tuple[Refits, Mask, Floats]:
        remaining = (1 - ROUND_PROGRESS) ** len(rounds)
        end = 1 - remaining * (1 - ROUND_PROGRESS) if purify else 1
        start = rounds[-1].base if rounds else None
        round_progress = scale_progress(progress, 1 - remaining, end)
        rounds.append(refits := refit_items(comparison, round_anchors, start, round_progress))
        tests = compute_dif_tests(refits, comparison.tested)
        return refits, flag_by_majority(list(tests.values()), fdr), tests["lrt"].statistic

    return purify_anchors(run_round, anchors & comparison.testable, purify)
