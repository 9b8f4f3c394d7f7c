"""The contrasts of a DIF analysis: each focal group against the reference, or one trend."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from faceperc.analyses.detect_dif.inputs import MIN_GROUP_SIZE
from faceperc.analyses.items.usable_items import UsableItems
from faceperc.base.arrays import Floats, Ints, Mask, Responses
from faceperc.base.errors import InputError
from faceperc.base.formatting import format_count, format_person_count
from faceperc.base.message import Option
from faceperc.base.progress import Progress, scale_progress
from faceperc.data.groups import Covariate, Groups
from faceperc.dif.categories import CategoryMap, merge_sparse_categories
from faceperc.dif.effects import (
    NEGLIGIBLE_NCDIF,
    EffectSizes,
    compute_effect_sizes,
    compute_expected_points,
)
from faceperc.dif.findings import (
    DifEstimates,
    DifSettings,
    analyze_groups,
    analyze_trend,
    select_contrast_values,
)
from faceperc.dif.impact import IMPACT_STATISTICS, compute_impact
from faceperc.dif.mantel_haenszel import MantelHaenszel, compute_mantel_haenszel
from faceperc.dif.purification import MIN_ANCHORS
from faceperc.dif.refits import find_testable_items
from faceperc.storage.cache import load_or_compute

# The index of each side in the arrays of `DifEstimates`.
REFERENCE, FOCAL = 0, 1
MIN_TREND_SAMPLE_SIZE = 2 * MIN_GROUP_SIZE
# A level that is no longer than this, such as "F", is a code and not a word.
MAX_CODE_LENGTH = 3
# The fraction of a contrast's progress that the tests take. The impact takes the remainder.
TEST_PROGRESS = 0.9


@dataclass(frozen=True)
class ContrastSide:
    """A group, or one end of a numeric column.

    Attributes
    ----------
    level : str
        Its value in the `group` column of the tables.
    label : str
        How a sentence or a legend refers to it.
    size : int or None
        The number of people in a group. None for an end of a numeric column.
    """

    level: str
    label: str
    size: int | None = None


@dataclass(frozen=True, eq=False)
class DifContrast:
    """The reference against one focal group, or the low end of a column against its high end.

    Attributes
    ----------
    reference, focal : ContrastSide
    phrase : str
        The contrast in a sentence: "between female and male", or "along age".
    min_size : int
        The number of people in the smaller group, or in the whole sample of a trend.
    estimates : DifEstimates
    points : ndarray, (items, K)
        The score of each category that `estimates` has.
    max_points : ndarray, (items,)
        The highest score on offer, which is 1 for a binary item.
    categories : CategoryMap or None
        How the categories of ratings were merged to compare two groups.
    mantel_haenszel : MantelHaenszel or None
        For two groups on binary items.
    impact : dict of str to float
        The effect of DIF on two groups' scores, by table column. Empty for a trend.
    """

    reference: ContrastSide
    focal: ContrastSide
    phrase: str
    min_size: int
    estimates: DifEstimates
    points: Floats
    max_points: Ints
    categories: CategoryMap | None = None
    mantel_haenszel: MantelHaenszel | None = None
    impact: dict[str, float] = field(default_factory=dict)

    @cached_property
    def effects(self) -> EffectSizes:
        """Each item's effect on the focal group."""
        estimates = self.estimates
        return compute_effect_sizes(
            estimates.items,
            estimates.means[FOCAL],
            estimates.sds[FOCAL],
            estimates.family,
            self.points,
        )

    @property
    def ncdif_cutoffs(self) -> Floats:
        """(items,): the NCDIF under which DIF is negligible."""
        return np.asarray(NEGLIGIBLE_NCDIF * self.max_points**2)

    @property
    def is_notable(self) -> Mask:
        """(items,): whether the item is flagged, and its NCDIF reaches the cut-off."""
        return self.estimates.flagged & (self.effects.ncdif >= self.ncdif_cutoffs)

    @property
    def total_difference(self) -> float:
        """The points that the flagged items add to the focal group's total, at equal ability."""
        return float(self.effects.difference[self.estimates.flagged].sum())

    def compute_curves(self, theta: Floats, *, flagged_only: bool = False) -> Floats:
        """Return each item's expected points on both sides at `theta`, (2, items, nodes).

        With `flagged_only`, the other items have the reference's curve on both sides.
        """
        estimates = self.estimates
        is_free = estimates.flagged | (not flagged_only)
        items = np.where(is_free[:, np.newaxis], estimates.items, estimates.base_items)
        return compute_expected_points(items, theta, estimates.family, self.points)


def fit_group_contrasts(
    usable: UsableItems, groups: Groups, anchors: Mask, settings: DifSettings, progress: Progress
) -> list[DifContrast]:
    """Test each focal one of `groups` against the reference, calibrating those two alone."""
    codes, focal_count = groups.codes[usable.rows], len(groups.levels) - 1
    reference, *focal_sides = (
        ContrastSide(level, _format_level(groups.column, level), int((codes == code).sum()))
        for code, level in enumerate(groups.levels)
    )
    contrasts, (points, max_points) = [], _build_point_arrays(usable)
    for code, focal in enumerate(focal_sides, start=1):
        is_member = (codes == 0) | (codes == code)
        responses, is_focal = usable.values[is_member], codes[is_member] == code
        _require_common_items(responses, is_focal, anchors, reference, focal)
        categories = mantel_haenszel = None
        if settings.family.is_ordinal:
            category_counts = np.array(list(map(len, usable.category_points)))
            categories = merge_sparse_categories(responses, is_focal, category_counts)
            responses = categories.recode_responses(responses)
        else:
            mantel_haenszel = compute_mantel_haenszel(responses, is_focal)
        contrast_progress = scale_progress(progress, (code - 1) / focal_count, code / focal_count)
        test_progress = scale_progress(contrast_progress, 0, TEST_PROGRESS)
        estimates = load_or_compute(
            analyze_groups, responses, is_focal, anchors, settings, test_progress
        )
        impact_progress = scale_progress(contrast_progress, TEST_PROGRESS, 1)
        impact = load_or_compute(
            compute_impact, responses, is_focal, estimates, settings, impact_progress
        )
        contrasts.append(
            DifContrast(
                reference,
                focal,
                phrase=f"between {reference.label} and {focal.label}",
                min_size=int(min(is_focal.sum(), (~is_focal).sum())),
                estimates=estimates,
                points=categories.average_points(points) if categories else points,
                max_points=max_points,
                categories=categories,
                mantel_haenszel=mantel_haenszel,
                impact=dict(zip(IMPACT_STATISTICS, impact.tolist(), strict=True)),
            )
        )
    return contrasts


def fit_trend_contrast(
    usable: UsableItems,
    covariate: Covariate,
    anchors: Mask,
    settings: DifSettings,
    progress: Progress,
) -> DifContrast:
    """Test the `usable` items for a linear trend along `covariate`."""
    values, column = covariate.values[usable.rows], covariate.column
    if values.size < MIN_TREND_SAMPLE_SIZE or not np.ptp(values):
        raise InputError(
            t"{Option('along')} requires {format_person_count(MIN_TREND_SAMPLE_SIZE)} or more, who "
            t"vary in '{column}', got {format_person_count(values.size)} and "
            t"{format_count(len(np.unique(values)), 'distinct value')}.",
            code="insufficient-data",
        )
    estimates = load_or_compute(analyze_trend, usable.values, values, anchors, settings, progress)
    low, high = (f"{column} {float(f'{end:.4g}'):g}" for end in select_contrast_values(values))
    points, max_points = _build_point_arrays(usable)
    return DifContrast(
        ContrastSide(low, low),
        ContrastSide(high, high),
        phrase=f"along {column}",
        min_size=values.size,
        estimates=estimates,
        points=points,
        max_points=max_points,
    )


def _build_point_arrays(usable: UsableItems) -> tuple[Floats, Ints]:
    """Return the points of each category of the `usable` items, (items, K), and their maxima."""
    item_count, scale = len(usable.names), usable.rating_scale
    if scale is None:
        return np.tile([0.0, 1.0], (item_count, 1)), np.ones(item_count, np.int64)
    points = np.zeros((item_count, max(map(len, usable.category_points))))
    for row, item_points in zip(points, usable.category_points, strict=True):
        row[: len(item_points)] = item_points
    return points, scale.get_max_points(usable.names)


def _format_level(column: str, level: str) -> str:
    """Prefix `level` with `column` if it is unclear alone, as 1, F or "over 20" is."""
    is_code = (
        len(level) <= MAX_CODE_LENGTH
        or any(map(str.isdigit, level))
        or level.lower() in ("true", "false")
    )
    return f"{column} {level}" if is_code else level


def _require_common_items(
    responses: Responses,
    is_focal: Mask,
    anchors: Mask,
    reference: ContrastSide,
    focal: ContrastSide,
) -> None:
    is_testable = find_testable_items(responses, is_focal)
    if is_testable.sum() < MIN_ANCHORS or not (is_testable & anchors).any():
        raise InputError(
            "Too few of the items, or none of the anchor items, were answered in both "
            f"{reference.label} and {focal.label}. DIF needs at least {MIN_ANCHORS} in common.",
            advice=t"Check {Option('items')} and {Option('anchors')}.",
            code="insufficient-data",
        )
