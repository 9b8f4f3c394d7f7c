"""A whole DIF analysis, with one form of result for two groups and for a continuous variable."""

from dataclasses import dataclass

import numpy as np

from faceperc.base.arrays import Floats, Mask, Responses
from faceperc.base.progress import Progress, scale_progress
from faceperc.dif.effects import compute_detectable_shifts
from faceperc.dif.lord import compute_difference_covariance
from faceperc.dif.purification import StopReason
from faceperc.dif.refits import GroupComparison
from faceperc.dif.score_test import build_polynomial_design, build_trend_basis, run_trend_tests
from faceperc.dif.significance import ItemTest
from faceperc.dif.two_groups import compare_items, compute_dif_tests
from faceperc.irt.estimation.em import fit_items
from faceperc.irt.families.interface import SLOPE, ItemFamily
from faceperc.irt.families.logistic import THREE_PL

# A continuous variable's effect is measured between these quantiles, which stand for two groups.
CONTRAST_QUANTILES = (0.1, 0.9)
# The latent regression takes this proportion of the progress of a trend analysis.
REGRESSION_PROGRESS = 0.6


@dataclass(frozen=True)
class DifSettings:
    """The model and the rules of an analysis.

    Attributes
    ----------
    family : ItemFamily
    priors : bool
    free_guessing : bool
        Whether the guessing parameter may differ between the groups.
    purify : bool
        Whether flagged items are removed from the anchors and the tests repeated.
    fdr : bool
        Whether items are flagged on Benjamini–Hochberg adjusted p values.
    """

    family: ItemFamily = THREE_PL
    priors: bool = True
    free_guessing: bool = False
    purify: bool = True
    fdr: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class DifEstimates:
    """The result of an analysis. It holds no value of any one person, so it can be cached.

    An axis of length 2 is the reference group and then the focal group.

    Attributes
    ----------
    family : ItemFamily
    tests : dict of str to ItemTest
        Each test under the name of its column.
    items : ndarray, (2, items, parameters)
        Each item's parameters when it is free.
    base_items : ndarray, (items, parameters)
        The reference group's parameters in the base model.
    detectable_shifts : ndarray, (items,)
    means, sds : ndarray, (2,)
        Of θ.
    anchors, flagged : ndarray, (items,)
    converged : ndarray, (items,)
        All False if the base model did not converge.
    round_count : int
    stop_reason : StopReason
    """

    family: ItemFamily
    tests: dict[str, ItemTest]
    items: Floats
    base_items: Floats
    detectable_shifts: Floats
    means: Floats
    sds: Floats
    anchors: Mask
    flagged: Mask
    converged: Mask
    round_count: int
    stop_reason: StopReason

    @property
    def p(self) -> Floats:
        """The p values, (tests, items)."""
        return np.array([test.p for test in self.tests.values()])


def analyze_groups(
    responses: Responses, is_focal: Mask, anchors: Mask, settings: DifSettings, progress: Progress
) -> DifEstimates:
    """Compare the people in `is_focal`, (people,), with the others, starting from `anchors`."""
    family = settings.family.match_responses(responses)
    comparison = GroupComparison.from_responses(
        responses,
        is_focal.astype(np.int64),
        family,
        priors=settings.priors,
        free_guessing=settings.free_guessing,
    )
    purification = compare_items(
        comparison, anchors, purify=settings.purify, fdr=settings.fdr, progress=progress
    )
    refits = purification.last_round
    base_items, covariance = refits.base.items[0], compute_difference_covariance(refits.covariance)
    return DifEstimates(
        family=family,
        tests=compute_dif_tests(refits, comparison.tested),
        items=refits.items,
        base_items=base_items,
        detectable_shifts=compute_detectable_shifts(
            base_items[:, SLOPE], covariance, comparison.tested, family.is_intercept
        ),
        means=np.append(0, refits.base.coefficients),
        sds=np.exp(refits.base.log_sd),
        anchors=purification.anchors,
        flagged=purification.flagged,
        converged=refits.converged & refits.base_converged,
        round_count=purification.round_count,
        stop_reason=purification.stop_reason,
    )


def analyze_trend(
    responses: Responses, values: Floats, anchors: Mask, settings: DifSettings, progress: Progress
) -> DifEstimates:
    """Test for a trend along `values`, (people,), starting from `anchors`.

    The two values from `select_contrast_values` stand for the reference and the focal group.
    """
    family, design = settings.family.match_responses(responses), build_polynomial_design(values)
    fit_progress = scale_progress(progress, 0, REGRESSION_PROGRESS)
    fit = fit_items(responses, family, priors=settings.priors, design=design, progress=fit_progress)
    purification = run_trend_tests(
        responses,
        design,
        fit,
        anchors,
        purify=settings.purify,
        fdr=settings.fdr,
        progress=scale_progress(progress, REGRESSION_PROGRESS, 1),
    )
    trends, base_items = purification.last_round, fit.parameters.items[0]
    contrast = design[[np.argmax(values == value) for value in select_contrast_values(values)]]
    changes = trends.changes @ build_trend_basis(family)
    items = base_items + contrast[:, 0, np.newaxis, np.newaxis] * changes
    return DifEstimates(
        family=family,
        tests={"score_test": trends.test},
        items=items,
        base_items=base_items,
        detectable_shifts=compute_detectable_shifts(
            base_items[:, SLOPE],
            trends.covariance * np.ptp(contrast[:, 0]) ** 2,
            is_tested=np.array([not family.has_common_slope, True]),
            is_intercept=np.array([False, True]),
        ),
        means=contrast @ fit.parameters.coefficients,
        sds=np.ones(2),
        anchors=purification.anchors,
        flagged=purification.flagged,
        converged=np.full(len(base_items), fit.converged),
        round_count=purification.round_count,
        stop_reason=purification.stop_reason,
    )


def select_contrast_values(values: Floats) -> Floats:
    """Return the `CONTRAST_QUANTILES` among `values`, or the extremes if those are equal."""
    quantiles = np.quantile(values, CONTRAST_QUANTILES, method="nearest")
    return quantiles if quantiles[0] < quantiles[1] else np.array([values.min(), values.max()])
