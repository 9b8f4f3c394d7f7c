"""The report of a DIF analysis."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd

from faceperc.analyses.detect_dif.contrasts import DifContrast
from faceperc.analyses.detect_dif.result import DifResult
from faceperc.analyses.items.wording import get_wording
from faceperc.base.formatting import format_count, format_person_count, format_signed
from faceperc.dif.mantel_haenszel import LARGE_DELTA, MODERATE_DELTA
from faceperc.factor.efa import DOMINANT_RATIO
from faceperc.reports.charts.dif import (
    build_effect_size_chart,
    build_item_curve_charts,
    build_test_curve_chart,
    format_cutoffs,
)
from faceperc.reports.charts.item_curves import MAX_PANELS_PER_CHART
from faceperc.reports.document import Block, Document, Figures, Heading, Notes, Section, Table, Text

_COLUMN_LABELS = {
    "lord": "Lord χ²",
    "lord_p": "Lord p",
    "raju": "Raju z",
    "raju_p": "Raju p",
    "lrt": "LRT χ²",
    "lrt_p": "LRT p",
    "score_test": "Score χ²",
    "score_test_p": "Score p",
    "mh_chi_square": "MH χ²",
    "mh_p": "MH p",
    "mh_odds_ratio": "Odds ratio",
    "mh_delta": "Delta",
    "mh_delta_se": "SE",
    "ets_class": "ETS class",
    "score_difference": "Score difference",
    "b_shift": "Shift in b",
    "total_difference": "Difference in total",
    "gap_without": "Gap without them",
    "gap_without_se": "SE without them",
    "gap_se": "SE",
    "pearson": "Pearson r",
    "kendall": "Kendall τ",
}
_COLUMN_DIGITS = {
    **dict.fromkeys(("lord", "lrt", "score_test"), 1),
    **dict.fromkeys(("raju", "mean", "sd", "b_shift", "score_difference", "total_difference"), 2),
    **dict.fromkeys(("gap", "gap_se", "gap_without", "gap_without_se", "pearson", "kendall"), 3),
    **dict.fromkeys(("mh_odds_ratio", "mh_delta", "mh_delta_se"), 2),
    "ncdif": 4,
}


def build_document(result: DifResult) -> Document:
    """Build the verdict of `result`, the flagged items, every item's tests, and the impact."""
    item_count = result.table["item"].nunique()
    subtitle = f"{format_person_count(result.person_count)}, {format_count(item_count, 'item')}"
    preposition = "along" if result.is_continuous else "by"
    return Document(
        f"Differential item functioning {preposition} {result.column}",
        f"{subtitle}, from {result.source}" if result.source else subtitle,
        [Text(result.verdict, is_lead=True), _build_figures(result), Notes(result.notes)],
        [Section(title, partial(build, result)) for title, build in list_sections(result)],
    )


def list_sections(result: DifResult) -> list[tuple[str, Callable[[DifResult], list[Block]]]]:
    """List the title and the block builder of each section that `result` has, in order.

    The study's report identifies a section by its builder, `build_item_test_blocks`, never by its
    title.
    """
    sections = [
        ("Flagged items", _build_flagged_item_blocks, True),
        ("All items", build_item_test_blocks, True),
        ("Mantel–Haenszel", _build_mantel_haenszel_blocks, "ets_class" in result.table),
        ("Impact", _build_impact_blocks, True),
        ("Within groups", _build_within_group_blocks, "within" in result.tables),
    ]
    return [(title, build) for title, build, is_present in sections if is_present]


def build_item_test_blocks(result: DifResult) -> list[Block]:
    """Build the section on every item's tests, which the study's report reuses."""
    summary = result.summary
    if result.settings.fdr:
        summary = summary.drop(columns=[f"{name}_p" for name in result.test_names])
    direction = "more points" if result.settings.family.is_ordinal else "easier"
    method = (
        "The score test asks whether an item's slope or intercept has a linear trend along "
        f"{result.column}."
        if result.is_continuous
        else "Lord's χ² compares an item's parameters with those in the reference group, Raju's z "
        f"the area between its curves (positive: {direction} in the reference), and the "
        "likelihood ratio (LRT) the fit with the item free and equal."
    )
    caption = f"{method} NCDIF is the size of the DIF."
    if "ets_class" in summary:
        caption += " The ETS class is Mantel–Haenszel's: A is negligible, B moderate and C large."
    build_detail = partial(_build_item_detail, result)
    return [Table(summary, caption, _COLUMN_LABELS, _COLUMN_DIGITS, build_detail)]


def _build_mantel_haenszel_blocks(result: DifResult) -> list[Block]:
    columns = ["item", "mh_chi_square", "mh_p", "mh_odds_ratio", "mh_delta", "mh_delta_se"]
    blocks: list[Block] = [
        Text(
            "The Mantel–Haenszel test compares people with the same total score, and uses no item "
            f"model. Class B (moderate) needs a significant χ² and a delta of {MODERATE_DELTA:g} "
            f"or more in size. Class C (large) needs {LARGE_DELTA:g} or more, and significantly "
            f"over {MODERATE_DELTA:g}. Other items are class A (negligible)."
        )
    ]
    for contrast, item_table, headings in _iterate_contrasts(result):
        caption = (
            f"An odds ratio over 1, and a negative delta, favour {contrast.reference.label} over "
            f"{contrast.focal.label}. The χ² has the continuity correction."
        )
        blocks += [*headings, _build_table(item_table[[*columns, "ets_class"]], caption)]
    return blocks


def _build_figures(result: DifResult) -> Figures:
    item_table, settings = result.table, result.settings
    flagged_count = item_table["item"][item_table["flagged"]].nunique()
    is_notable = item_table["size"] == "notable"
    notable_count = item_table["item"][is_notable].nunique()
    figures = [
        ("Items flagged", f"{flagged_count:,}", f"of {item_table['item'].nunique():,}"),
        ("Of notable size", f"{notable_count:,}", f"NCDIF of {format_cutoffs(item_table)} or more"),
    ]
    if len(result.group_labels) == 2:
        reference, focal = result.group_labels.values()
        reference_mean, focal_mean = result.tables["groups"]["mean"]
        difference = format_signed(focal_mean - reference_mean)
        label = f"Gap in {get_wording(settings.family).trait} θ"
        figures.append((label, difference, f"{focal} less {reference}"))
    method = "with weak priors" if settings.priors else "plain maximum likelihood"
    if settings.family.has_guessing:
        method += ", c free" if settings.free_guessing else ", c shared"
    return Figures([*figures, ("Model", settings.family.label, method)])


def _iterate_contrasts(
    result: DifResult,
) -> Iterator[tuple[DifContrast, pd.DataFrame, list[Block]]]:
    """Yield each contrast, its rows of the main table, and a heading if there are several."""
    for contrast in result.contrasts:
        heading = Heading(f"{contrast.focal.label} against {contrast.reference.label}")
        item_table = result.table[result.table["group"] == contrast.focal.level]
        headings: list[Block] = [heading] if len(result.contrasts) > 1 else []
        yield contrast, item_table.reset_index(drop=True), headings


def _build_flagged_item_blocks(result: DifResult) -> list[Block]:
    blocks: list[Block] = []
    for contrast, item_table, headings in _iterate_contrasts(result):
        blocks += [*headings, build_effect_size_chart(item_table)]
        flagged = item_table[item_table["flagged"]].sort_values("ncdif", ascending=False)
        if flagged.empty:
            continue
        focal = contrast.focal.label
        meaning = (
            f"At equal trait level, the score difference is how many more points {focal} scores, "
            f"and the shift in b how much higher the item's thresholds are on average for {focal}"
            if result.settings.family.is_ordinal
            else f"At equal ability, the score difference is how much more often {focal} is right, "
            f"and the shift in b how much harder the item is for {focal}"
        )
        caption = f"The flagged items, largest first. {meaning}, in SDs of θ."
        columns = ["item", "ncdif", "size", "favours", "score_difference", "b_shift"]
        # The curves of any further items are drawn only on request, in the dashboard.
        names = flagged["item"].head(MAX_PANELS_PER_CHART)
        blocks += [
            _build_table(flagged[columns], caption),
            *build_item_curve_charts(contrast, names.index.to_numpy(), names.tolist()),
        ]
    return blocks


def _build_item_detail(result: DifResult, row_index: int) -> list[Block]:
    contrast_index, item = divmod(row_index, len(result.table) // len(result.contrasts))
    contrast = result.contrasts[contrast_index]
    if np.isnan(contrast.estimates.items[:, item]).any():
        return [Text("This item could not be tested.")]
    return [*build_item_curve_charts(contrast, np.array([item]), [result.table["item"][row_index]])]


def _build_impact_blocks(result: DifResult) -> list[Block]:
    curves, impact, groups = (result.tables[name] for name in ("test_curves", "impact", "groups"))
    trait = get_wording(result.settings.family).trait
    blocks: list[Block] = []
    for contrast, _, headings in _iterate_contrasts(result):
        curve_table = curves[curves["group"] == contrast.focal.level]
        blocks += [*headings, build_test_curve_chart(curve_table, contrast)]
    total_caption = (
        "The difference in total is the points that the flagged items give the group over the "
        f"reference at equal {trait}."
    )
    if result.is_continuous:
        return [
            *blocks,
            _build_table(impact, total_caption),
            _build_table(
                groups[["group", "mean"]],
                "The mean of θ at a low and at a high value, in SDs of people with the same value.",
            ),
        ]
    return [
        *blocks,
        _build_table(
            impact.drop(columns=["pearson", "kendall"]),
            f"{total_caption} The gap is the group's mean θ score less the reference's, with all "
            "items and without the flagged ones. Scores shrink towards the mean and are on the "
            f"pooled sample's scale, so it differs somewhat from the gap in {trait} below.",
        ),
        _build_table(
            impact[["group", "pearson", "kendall"]],
            "How scores from a calibration of each group alone correlate with those from a pooled "
            "one. Near 1, one set of item parameters serves both groups.",
        ),
        _build_table(
            groups,
            f"Each group's {trait} θ, as the anchors measure it. The reference sets the scale.",
        ),
    ]


def _build_within_group_blocks(result: DifResult) -> list[Block]:
    caption = (
        "The tests assume one dimension, and an item model that fits, in each group. One dimension "
        "is enough where one factor fits (RMSEA, CFI, TLI), parallel analysis finds no second, or "
        f"the first eigenvalue is over {DOMINANT_RATIO:g} times the second. Misfit is by S-X², "
        "which flags 1 item in 20 by chance."
    )
    return [_build_table(result.tables["within"], caption)]


def _build_table(frame: pd.DataFrame, caption: str) -> Table:
    return Table(frame, caption, _COLUMN_LABELS, _COLUMN_DIGITS)
