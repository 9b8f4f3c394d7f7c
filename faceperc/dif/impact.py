"""Whether DIF changes the scores: the two checks of Cho et al. (2015)."""

import numpy as np

from faceperc.base.arrays import Floats, Mask, Responses
from faceperc.base.progress import Progress, scale_progress
from faceperc.dif.findings import DifEstimates, DifSettings
from faceperc.dif.purification import MIN_ANCHORS
from faceperc.irt.diagnostics.classical import compute_kendall_tau
from faceperc.irt.estimation.em import fit_items
from faceperc.irt.scoring.eap import score_responses

IMPACT_STATISTICS = ("gap", "gap_se", "gap_without", "gap_without_se", "pearson", "kendall")
# All items, the unflagged items, the reference group and the focal group.
_FIT_COUNT = 4


def compute_impact(
    responses: Responses,
    is_focal: Mask,
    estimates: DifEstimates,
    settings: DifSettings,
    progress: Progress,
) -> Floats:
    """Return the value of each of `IMPACT_STATISTICS`, for the groups that `is_focal` defines.

    They are the difference in mean θ with and without the items that `estimates` flags, and the
    correlation of the scores from separate calibrations with those from a pooled one.
    """

    def calibrate_and_score(subset: Responses, fit_index: int) -> Floats:
        fit_progress = scale_progress(
            progress, fit_index / _FIT_COUNT, (fit_index + 1) / _FIT_COUNT
        )
        fit = fit_items(subset, settings.family, priors=settings.priors, progress=fit_progress)
        return score_responses(fit.to_item_model([""] * subset.shape[1]), subset).theta

    pooled_scores = unflagged_scores = calibrate_and_score(responses, 0)
    if (~estimates.flagged).sum() < MIN_ANCHORS:
        unflagged_scores = np.full_like(pooled_scores, np.nan)
    elif estimates.flagged.any():
        unflagged_scores = calibrate_and_score(responses[:, ~estimates.flagged], 1)
    # A separate calibration standardises its group, so the group's mean and SD restore the scale.
    separate_scores = np.empty_like(pooled_scores)
    for group, is_member in enumerate((~is_focal, is_focal)):
        group_scores = calibrate_and_score(responses[is_member], 2 + group)
        separate_scores[is_member] = estimates.means[group] + estimates.sds[group] * group_scores
    return np.array(
        [
            *_compute_mean_difference(pooled_scores, is_focal),
            *_compute_mean_difference(unflagged_scores, is_focal),
            np.corrcoef(pooled_scores, separate_scores)[0, 1],
            compute_kendall_tau(pooled_scores, separate_scores),
        ]
    )


def _compute_mean_difference(scores: Floats, is_focal: Mask) -> tuple[float, float]:
    """Return the focal group's mean of `scores` less the reference's, and its standard error."""
    reference, focal = (scores[mask & np.isfinite(scores)] for mask in (~is_focal, is_focal))
    if min(reference.size, focal.size) < 2:
        return np.nan, np.nan
    variance = reference.var(ddof=1) / reference.size + focal.var(ddof=1) / focal.size
    return float(focal.mean() - reference.mean()), float(variance**0.5)
