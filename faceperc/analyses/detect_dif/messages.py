"""The verdict and the notes of a DIF analysis."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from faceperc.analyses.detect_dif.contrasts import DifContrast
from faceperc.analyses.detect_dif.inputs import MAX_GROUP_COUNT
from faceperc.analyses.items.messages import advise_simpler_model, format_selected_items
from faceperc.analyses.items.usable_items import UsableItems
from faceperc.analyses.items.wording import get_wording
from faceperc.base.arrays import BLANK, Mask
from faceperc.base.formatting import format_count, format_list, format_person_count
from faceperc.base.message import Message, Option
from faceperc.base.result import Note
from faceperc.dif.decision import count_tested_items, has_dif
from faceperc.dif.diagnostics import (
    find_likelihood_ratio_outliers,
    find_unbounded_slopes,
    has_poor_overlap,
)
from faceperc.dif.findings import DifEstimates, DifSettings
from faceperc.dif.purification import MIN_ANCHORS, StopReason
from faceperc.stats.flag_count import is_flag_count_significant
from faceperc.stats.significance import SIGNIFICANCE_LEVEL

# In a smaller group, sampling error alone gives a typical item an NCDIF near the threshold.
MIN_RELIABLE_GROUP_SIZE = 200
# A sentence gives only the count of any further items.
MAX_ITEMS_IN_VERDICT, MAX_ITEMS_IN_NOTE = 6, 12

_TEST_LABELS = {
    "lord": "Lord's χ²",
    "raju": "Raju's z",
    "lrt": "The likelihood ratio",
    "score_test": "The score test",
}
_ANCHOR_ADVICE = Message(t"Name items that you trust with {Option('anchors')}.")
_STOP_REASON_NOTES = {
    StopReason.CYCLED: Note(
        "Purification went round in a cycle: some items are flagged only when others are "
        "anchors. The last round used the anchors that held throughout. Treat flags near p = "
        f"{SIGNIFICANCE_LEVEL} as uncertain.",
        "warning",
        code="purification",
    ),
    StopReason.TOO_FEW_ANCHORS: Note(
        f"Purification ran out of anchors: under {MIN_ANCHORS} items were left unflagged, so "
        "the anchors include flagged items and the flags are unreliable.",
        "warning",
        code="purification",
        advice=_ANCHOR_ADVICE,
    ),
    StopReason.ROUND_LIMIT: Note(
        "Purification had not settled when it stopped, so the flags are uncertain.",
        "warning",
        code="purification",
        advice=_ANCHOR_ADVICE,
    ),
}


def format_verdict(contrasts: Sequence[DifContrast], names: Sequence[str]) -> str:
    """State the findings of a single one of `contrasts`, or a flag count for each of several."""
    if len(contrasts) == 1:
        return _format_findings(contrasts[0], names)
    flag_counts = [
        f"{contrast.estimates.flagged.sum()} for {contrast.focal.label}" for contrast in contrasts
    ]
    labels = [contrast.focal.label for contrast in contrasts if has_dif(contrast.estimates)]
    outcome = (
        f"There is DIF for {format_list(labels, MAX_GROUP_COUNT)}."
        if labels
        else "There is no clear DIF for any group."
    )
    return (
        f"{outcome} Items flagged against {contrasts[0].reference.label}, of {len(names)}: "
        f"{format_list(flag_counts, MAX_GROUP_COUNT)}."
    )


def build_exclusion_notes(column: str, has_value: Mask) -> Iterator[Note]:
    """Yield a note on the people with a blank in `column`, for whom `has_value` is False."""
    if excluded_count := int((~has_value).sum()):
        yield Note(f"Left out {format_person_count(excluded_count)} with no '{column}'.")


def build_contrast_notes(
    contrasts: Sequence[DifContrast],
    usable: UsableItems,
    settings: DifSettings,
    *,
    has_user_anchors: bool,
) -> Iterator[Note]:
    """Yield the rule that flags an item, then the notes of each of `contrasts`."""
    names = usable.names
    yield _build_flag_rule_note(contrasts, fdr=settings.fdr)
    for contrast in contrasts:
        estimates, prefix = contrast.estimates, ""
        if len(contrasts) > 1:
            yield Note(_format_findings(contrast, names))
            prefix = f"For {contrast.focal.label}: "
        for note in (
            _build_anchor_note(estimates, has_user_anchors=has_user_anchors),
            *_build_mantel_haenszel_notes(contrast, usable),
            *_build_merge_notes(contrast, usable),
            *_build_undefined_test_notes(estimates, names),
            *_build_fit_warnings(estimates, names, settings),
            *_build_anchor_warnings(estimates, names, has_user_anchors=has_user_anchors),
            *_build_sample_warnings(contrast),
        ):
            yield replace(note, text=prefix + note.text)


def build_assumption_notes(within_table: pd.DataFrame) -> Iterator[Note]:
    """Yield a warning for the groups in `within_table` that are multidimensional or misfit."""
    multidimensional = within_table["group"][within_table["one_dimension"].eq(False)]
    if len(multidimensional):
        yield Note(
            f"One dimension is not enough within {_format_groups(multidimensional)}. A second "
            "trait on which the groups differ would show as DIF.",
            "warning",
        )
    misfitting = [
        row["group"]
        for row in within_table.dropna(subset="items_tested").to_dict("records")
        if is_flag_count_significant(int(row["items_misfit"]), int(row["items_tested"]))
    ]
    if misfitting:
        yield Note(
            f"More items misfit than chance would give within {_format_groups(misfitting)}. A "
            "wrong item model can show as DIF when the groups differ in θ.",
            "warning",
        )


def _format_findings(contrast: DifContrast, names: Sequence[str]) -> str:
    """State how many items are flagged, whether chance explains that, and the effect size."""
    estimates, phrase = contrast.estimates, contrast.phrase
    flag_count, tested_count = int(estimates.flagged.sum()), count_tested_items(estimates)
    if not estimates.converged.any() or not tested_count:
        return f"The model could not be fitted {phrase}, so these tests should not be used."
    flags = (
        f"{flag_count} of {format_count(tested_count, 'item')} "
        f"{'is' if flag_count == 1 else 'are'} flagged "
        f"({format_selected_items(names, estimates.flagged, MAX_ITEMS_IN_VERDICT)})"
    )
    if has_dif(estimates):
        return f"There is DIF {phrase}: {flags}. {_format_effect_size(contrast)}"
    opening = f"No DIF was found {phrase}."
    if flag_count:
        opening = f"There is no clear DIF {phrase}: {flags}, which chance alone could give."
    shifts = estimates.detectable_shifts[np.isfinite(estimates.detectable_shifts)]
    if not shifts.size:
        return opening
    parameter = "the thresholds" if estimates.family.is_ordinal else "difficulty"
    return (
        f"{opening} In a typical item, this sample would find a shift in {parameter} of "
        f"{np.median(shifts):.2f} SD eight times in ten, and could miss a smaller one."
    )


def _format_effect_size(contrast: DifContrast) -> str:
    flag_count, difference = contrast.estimates.flagged.sum(), contrast.total_difference
    notable_count = int(contrast.is_notable.sum())
    size = f"Of these, {notable_count} {'is' if notable_count == 1 else 'are'} of notable size"
    if notable_count in (0, flag_count):
        subject = "It" if flag_count == 1 else "Each"
        size = f"{subject} is {'notable' if notable_count else 'negligible'} in size"
    trait = get_wording(contrast.estimates.family).trait
    return (
        f"{size}, and at equal {trait} the expected total is "
        f"{abs(difference):.2f} points {'higher' if difference > 0 else 'lower'} for "
        f"{contrast.focal.label} than for {contrast.reference.label}."
    )


def _build_flag_rule_note(contrasts: Sequence[DifContrast], *, fdr: bool) -> Note:
    estimates = contrasts[0].estimates
    rule = "two of its three tests have" if len(estimates.tests) > 1 else "its score test has"
    if fdr:
        return Note(
            f"An item is flagged when {rule} a Benjamini–Hochberg adjusted p under "
            f"{SIGNIFICANCE_LEVEL}. Without DIF, chance alone would flag an item in about 1 "
            "comparison in 20 at most."
        )
    expected_flag_count = SIGNIFICANCE_LEVEL * count_tested_items(estimates)
    return Note(
        f"An item is flagged when {rule} p under {SIGNIFICANCE_LEVEL}. Chance alone would flag up "
        f"to about {expected_flag_count:.1f} items{' a group' if len(contrasts) > 1 else ''}.",
        code="multiple-testing",
        advice=Message(
            t"{Option('fdr', True)} adjusts for the number of items tested (Benjamini–Hochberg)."
        ),
    )


def _build_anchor_note(estimates: DifEstimates, *, has_user_anchors: bool) -> Note:
    anchors = format_count(int(estimates.anchors.sum()), "anchor")
    if has_user_anchors:
        return Note(f"The scale rests on your {anchors}. An anchor is tested against the others.")
    if estimates.stop_reason is StopReason.DISABLED:
        return Note("Each item was tested with all the others as anchors, without purification.")
    rounds = format_count(estimates.round_count, "round")
    return Note(f"Purification took {rounds}, and left {anchors}.")


def _build_mantel_haenszel_notes(contrast: DifContrast, usable: UsableItems) -> Iterator[Note]:
    if contrast.mantel_haenszel is None:
        return
    classes = np.array(contrast.mantel_haenszel.ets_classes)
    findings = [
        f"class {name} ({size}) for {_format_items(usable.names, classes == name)}"
        for name, size in (("C", "large"), ("B", "moderate"))
        if name in classes
    ]
    if not any(classes):
        yield Note("Mantel–Haenszel is undefined: the groups have no total score in common.")
        return
    outcome = ", and ".join(findings) or "no item a class above A (negligible)"
    matching = "the total"
    if usable.values.min() == BLANK:
        matching += " and on the number of items answered"
    yield Note(
        f"Mantel–Haenszel, matched on {matching}, gives {outcome}. It has no part in the flags.",
        code="mantel-haenszel",
    )


def _build_merge_notes(contrast: DifContrast, usable: UsableItems) -> Iterator[Note]:
    categories, scale = contrast.categories, usable.rating_scale
    if categories is None or scale is None:
        return
    descriptions = []
    for name, points, codes in zip(
        usable.names, usable.category_points, categories.codes, strict=True
    ):
        item_scale, ratings = scale.get_item(name), defaultdict(list)
        for value, code in zip(points, codes, strict=False):
            ratings[code].append(item_scale.format_rating(value))
        if merges := [" + ".join(members) for members in ratings.values() if len(members) > 1]:
            descriptions.append(f"{name} ({', '.join(merges)})")
    if descriptions:
        yield Note(
            "Where one group never or hardly ever gave a rating, it was merged with its neighbour, "
            "and the tests have fewer degrees of freedom: "
            f"{format_list(descriptions, MAX_ITEMS_IN_NOTE)}.",
            code="merged-categories",
        )
    if (is_improbable := categories.is_improbably_empty).any():
        yield Note(
            "One group never gave a rating that the other gave often, in "
            f"{_format_items(usable.names, is_improbable)}. The merged test cannot see that "
            "difference. Check that both groups had the same options.",
            "warning",
            code="merged-categories",
        )


def _build_undefined_test_notes(estimates: DifEstimates, names: Sequence[str]) -> Iterator[Note]:
    is_untested = np.asarray(np.isnan(estimates.p).all(axis=0))
    if is_untested.any():
        yield Note(
            "Not tested, for want of answers on both sides or of another anchor: "
            f"{_format_items(names, is_untested)}."
        )
    for test_name, test in estimates.tests.items():
        if (is_undefined := np.isnan(test.p) & ~is_untested).any():
            yield Note(
                f"{_TEST_LABELS[test_name]} is undefined for {_format_items(names, is_undefined)}: "
                "its variance did not come out positive. There it counts as not significant."
            )


def _build_fit_warnings(
    estimates: DifEstimates, names: Sequence[str], settings: DifSettings
) -> Iterator[Note]:
    converged = estimates.converged
    if not converged.all():
        items = _format_items(names, ~converged) if converged.any() else "any item"
        yield Note(
            f"The fit did not converge for {items}.",
            "warning",
            code="nonconvergence",
            advice=advise_simpler_model(priors=settings.priors),
        )
    if (is_unbounded := find_unbounded_slopes(estimates)).any():
        yield Note(
            f"The discrimination has no finite estimate for {_format_items(names, is_unbounded)}, "
            "whose tests are unreliable. The default priors prevent this.",
            "warning",
        )
    if (is_outlier := find_likelihood_ratio_outliers(estimates)).any():
        yield Note(
            "Not flagged, yet the likelihood ratio alone is very strong: "
            f"{_format_items(names, is_outlier)}. Look at the curves: the other two tests lose "
            "power when an item is near its ceiling or hardly discriminates in one group.",
            "warning",
        )


def _build_anchor_warnings(
    estimates: DifEstimates, names: Sequence[str], *, has_user_anchors: bool
) -> Iterator[Note]:
    if stop_reason_note := _STOP_REASON_NOTES.get(estimates.stop_reason):
        yield stop_reason_note
    elif 2 * estimates.flagged.sum() > len(names) and not has_user_anchors:
        yield Note(
            "Most items are flagged, so the data cannot say which are biased and which are fair.",
            "warning",
            code="purification",
            advice=_ANCHOR_ADVICE,
        )
    if has_user_anchors and (is_flagged_anchor := estimates.anchors & estimates.flagged).any():
        yield Note(
            f"Flagged among your anchors: {_format_items(names, is_flagged_anchor)}. A biased one "
            "distorts every test.",
            "warning",
        )


def _build_sample_warnings(contrast: DifContrast) -> Iterator[Note]:
    if has_poor_overlap(contrast.estimates):
        trait = get_wording(contrast.estimates.family).trait
        yield Note(
            f"The two sides differ greatly in the mean or the spread of {trait}, so few people can "
            f"be compared at equal {trait}, and the tests lean on the item model.",
            "warning",
        )
    if contrast.min_size < MIN_RELIABLE_GROUP_SIZE:
        scope = "" if contrast.focal.size is None else " in a group"
        yield Note(
            f"With only {format_person_count(contrast.min_size)}{scope}, only large DIF can be "
            "found, and chance inflates NCDIF, most of all in flagged items.",
            "warning",
        )


def _format_items(names: Sequence[str], is_selected: Mask) -> str:
    return format_selected_items(names, is_selected, MAX_ITEMS_IN_NOTE)


def _format_groups(levels: Iterable[str]) -> str:
    return format_list(f"group '{level}'" for level in levels)
