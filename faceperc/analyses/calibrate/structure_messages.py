"""The sentences of a calibration on local dependence, testlets, forms and linking."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from faceperc.analyses.calibrate.dependence import TestletSource
from faceperc.analyses.calibrate.fitting import Calibration
from faceperc.analyses.calibrate.linking import Link
from faceperc.base.formatting import format_count, format_list, format_p_relation, format_signed
from faceperc.base.message import Message, Option
from faceperc.base.result import Note
from faceperc.data.item_names import MAX_LISTED_ITEMS
from faceperc.instruments.model import ModelMetadata
from faceperc.irt.diagnostics.anchor_drift import MIN_TESTED_ANCHORS
from faceperc.stats.significance import SIGNIFICANCE_LEVEL

type Tables = Mapping[str, pd.DataFrame]

# From this distance between the two samples' means, the shrinkage of the scores is worth a note.
MIN_NOTABLE_GAP = 0.5
MAX_LISTED_SETS = 8


def list_verdict_sentences(calibration: Calibration, tables: Tables) -> Iterator[str]:
    """Yield what the verdict adds on the testlets and the link of `calibration`."""
    summary = tables["summary"].iloc[0]
    if calibration.dependence.source is TestletSource.STATED:
        p = tables["testlet_comparison"]["lrt_p"].iloc[-1]
        relation = "better" if p < SIGNIFICANCE_LEVEL else "no better"
        yield f"Testlets fit {relation} than independent items (p {format_p_relation(p)})."
    if calibration.dependence.unmodelled:
        yield "The testlets leave some local dependence out, so the reliability may be too high."
    elif summary["locally_dependent"]:
        reliability = format_signed(summary["reliability_if_independent"])
        yield (
            "The reliability and the intervals allow for local dependence between items. Without "
            f"that, the reliability would be {reliability}."
        )
    if link := calibration.link:
        population = tables["population"].iloc[0]
        yield (
            f"On the linked scale, this sample's θ has {_format_moments(population)}, by "
            f"{format_count(len(link.reported.anchors.names), 'anchor')}."
        )
        if _has_drifted_anchor(link):
            yield "Some of those have drifted, so the scale may be wrong."


def build_dependence_notes(calibration: Calibration) -> Iterator[Note]:
    """Yield notes on the local dependence in `calibration`, and on what allows for it."""
    dependence, model = calibration.dependence, calibration.model
    testlets = dependence.model.testlets if dependence.model else None
    if testlets and dependence.source is not TestletSource.STATED:
        is_searched = dependence.source is TestletSource.SEARCHED
        origin = "were found in the responses" if is_searched else "were known beforehand"
        advice = t"If you know which items belong together, name them with {Option('testlets')}."
        yield Note(
            f"The items are locally dependent (p {format_p_relation(dependence.tests.p)}): the "
            f"items of a set share something beyond θ. These sets {origin}: "
            f"{_format_sets(testlets.names)}.",
            "warning",
            code="local-dependence",
            advice=Message(advice if is_searched else ""),
        )
    if model.error_model and not testlets:
        yield Note(
            "The anchors were locally dependent in the linked model's sample. This sample does "
            "not show that clearly, so their testlets keep the linked model's values.",
            code="local-dependence",
        )
    if model.error_model:
        widened = "intervals of θ and the reliability"
        remark = (
            " Without priors, the SEs of θ stay those of independent items, as other programs "
            "report them, and are too small."
        )
        yield Note(
            f"The item parameters and θ are those of the {model.family.label}. The "
            f"{'' if model.reports_own_se else 'SEs and '}{widened} come from a testlet model, "
            f"here and in the saved model.{remark * model.reports_own_se}",
            code="error-model",
        )
    if dependence.unmodelled:
        yield Note(
            "Some dependence remains beyond the testlets that were fitted, within these sets: "
            f"{_format_sets(dependence.unmodelled)}. The reliability and the intervals do not "
            "allow for that part.",
            "warning",
            code="unmodelled-dependence",
            advice=Message(t"Revise {Option('testlets')} so that those items are together."),
        )
    if model.error_model and dependence.fit and not dependence.fit.converged:
        text = "The testlet model did not converge, so the SEs and the intervals are approximate."
        yield Note(text, "warning", code="nonconvergence")


def build_form_notes(tables: Tables) -> Iterator[Note]:
    """Yield a note on the table `forms`, if `tables` has it."""
    if (forms := tables.get("forms")) is not None:
        means = format_list(map(format_signed, forms["mean"]), MAX_LISTED_ITEMS)
        yield Note(
            f"The blanks show {format_count(len(forms), 'form')}, each taken by its own group. On "
            f"the scale that their shared items give them, the groups' mean θ is {means}.",
            code="forms",
        )
        if (count := forms["shared_items"].min()) < MIN_TESTED_ANCHORS and "anchors" not in tables:
            text = f"A form shares only {format_count(count, 'item')}, so its link is imprecise."
            yield Note(text, "warning", code="weak-link")


def build_link_limitations(link: Link, reference: ModelMetadata) -> Iterator[Note]:
    """Yield the notes on `link` to the model of `reference` that the saved model also holds."""
    table = link.anchor_table
    yield Note(
        f"θ is on the scale of the linked model ({reference.test}), whose sample has a mean of 0 "
        "and an SD of 1. Percentiles compare a person with that sample.",
        code="linked-scale",
    )
    if len(table) < MIN_TESTED_ANCHORS:
        text = f"With only {len(table)} anchors, the link cannot be checked for drift."
        yield Note(text, "warning", code="anchor-drift")
    if not link.is_stable:
        yield Note(
            "More than half of the anchors disagree with the others, so the link cannot be "
            "trusted. They may be other items, or may work differently in this sample.",
            "warning",
            code="anchor-drift",
        )
    if not table["drifted"].any():
        return
    drifted = table[table["drifted"]]
    alternative = _format_moments(pd.Series(vars(link.alternative)))
    if link.is_stated:
        yield Note(
            f"Anchors that have drifted: {format_list(drifted['item'], MAX_LISTED_ITEMS)}. They "
            f"were kept fixed, as stated. With the worst of them freed, θ has {alternative}.",
            "warning",
            code="anchor-drift",
            advice=Message(t"Remove them from {Option('anchors')}, or leave that option out."),
        )
    else:
        released = format_list(drifted["item"][~drifted["fixed"]], MAX_LISTED_ITEMS)
        yield Note(
            f"Shared items that have drifted, and so were estimated anew: {released}. With every "
            f"shared item fixed, θ would have {alternative}.",
            "warning",
            code="anchor-drift",
        )


def build_shrinkage_notes(tables: Tables) -> Iterator[Note]:
    """Yield a note if a linked sample's scores shrink toward a mean that is not its own."""
    mean = tables["population"]["mean"].item()
    if abs(mean) >= MIN_NOTABLE_GAP:
        yield Note(
            "Each person is scored alone, with the linked model's sample as the prior, as the "
            "saved model will do. The scores therefore average "
            f"{format_signed(np.nanmean(tables['scores']['theta']))}, while the estimate of this "
            f"sample's mean is {format_signed(mean)}. Use the latter to compare the samples.",
            code="linked-scale",
        )


def _format_sets(names: Sequence[str]) -> str:
    """Join the `names` of sets of items by semicolons, since a name may be a list with commas."""
    listed = [name.replace(",", ", ") for name in names[:MAX_LISTED_SETS]]
    remainder = [f"and {len(names) - len(listed)} more"] * (len(names) > len(listed))
    return "; ".join(listed + remainder)


def _has_drifted_anchor(link: Link) -> bool:
    return bool((link.anchor_table["drifted"] & link.anchor_table["fixed"]).any())


def _format_moments(population: pd.Series) -> str:
    return f"a mean of {format_signed(population['mean'])} and an SD of {population['sd']:.2f}"
