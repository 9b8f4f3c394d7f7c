"""`calibrate`: item parameters and scores from item responses. Step 1 of Cho et al. (2015)."""

from dataclasses import replace

import pandas as pd

from faceperc.analyses.analysis import define_analysis
from faceperc.analyses.calibrate import messages, structure_messages
from faceperc.analyses.calibrate.categories import build_category_table
from faceperc.analyses.calibrate.dependence_tables import build_pair_table
from faceperc.analyses.calibrate.fitting import Calibration, fit_linked, fit_unlinked
from faceperc.analyses.calibrate.link_inputs import resolve_reference
from faceperc.analyses.calibrate.options import CalibrationOptions
from faceperc.analyses.calibrate.result import DEFAULT_TEST_NAME, CalibrationResult
from faceperc.analyses.calibrate.structure_tables import (
    build_structure_tables,
    extend_summary,
    mark_items,
)
from faceperc.analyses.calibrate.tables import (
    build_block_table,
    build_fit_table,
    build_information_table,
    build_item_table,
    build_score_table,
    build_summary_table,
    build_total_table,
)
from faceperc.analyses.items.age_routing import check_age_routing
from faceperc.analyses.items.answer_key import (
    build_key_notes,
    build_option_curve_table,
    build_option_table,
)
from faceperc.analyses.items.instrument_design import InstrumentDesign, resolve_design
from faceperc.analyses.items.visits import build_visit_notes, select_visits
from faceperc.base.formatting import format_person_count
from faceperc.base.progress import scale_progress
from faceperc.data.responses import ResponseData
from faceperc.data.sample import Sample
from faceperc.instruments.model import Model, ModelMetadata
from faceperc.irt.diagnostics.classical import ClassicalStatistics, compute_classical_statistics

# The fraction of the progress that fitting takes if the checks follow it.
FIT_PROGRESS_WITH_CHECKS = 0.35


@define_analysis(CalibrationOptions)
def calibrate(table: pd.DataFrame, options: CalibrationOptions) -> CalibrationResult:
    """Estimate each item's parameters, and score the people.

    The default model is P = c + (1 − c) / (1 + exp(−a (θ − b))). The fit is marginal maximum
    likelihood (Bock & Aitkin, 1981), with weak priors unless `priors` is False. `model="auto"`
    selects the model that the likelihood ratio and AIC prefer. `checks` adds the model comparison,
    item and person fit, and the bifactor comparison of Cho et al. (2015). Of rows with one ID, one
    is drawn with `seed` for the fit and the checks, and all are scored.

    Every calibration tests for local dependence. If it finds any, the reliability and the errors
    of θ come from a testlet model. `testlets` fits that model for the items and θ too. `link` fixes
    the `anchors` at another model's values, which puts the items and the scores on its scale.

    Parameters
    ----------
    table : DataFrame
        Item responses.
    {options}

    Returns
    -------
    CalibrationResult
        With the tables `items`, `fit`, `scores`, `summary`, `information` and `totals`. Ratings add
        `categories`, known blocks add `blocks`, and an answer key adds `options` and
        `option_curves`. Testlets add `testlets`, and `testlet_comparison` if they were stated.
        `link` adds `population` and `anchors`, and several forms in one table add `forms`. `checks`
        adds `item_fit`, `curves`, `total_distribution` and `local_dependence`; `fit_checks` and
        `item_fit_by_model` if the model has a rival; and `bifactor` and `discriminations` if a
        bifactor model can be fitted.

    Raises
    ------
    InputError
        If the responses cannot be read, under 10 people or 3 items are usable, `blocks` does not
        add up to the number of items, `testlets` overlap, or forms share no item.

    Examples
    --------
    >>> import faceperc
    >>> result = calibrate(faceperc.simulate("cfmt", 500), model="2pl")
    >>> result.tables["items"].columns[:3].tolist()
    ['item', 'a', 'a_se']
    """
    reference = resolve_reference(options)
    linked_model = reference.model.parameters if reference else None
    if linked_model and linked_model.family.is_ordinal:
        options = replace(options, ratings=True)
    sample = Sample(table, options)
    data = sample.read_responses(linked_model=linked_model)
    check_age_routing(sample, data)
    is_selected = select_visits(sample, data, options.seed)
    design = resolve_design(data, options.blocks, options.choices)
    progress = scale_progress(
        options.progress, 0, FIT_PROGRESS_WITH_CHECKS if options.checks else 1
    )
    calibration = (
        fit_linked(data, is_selected, design, reference, options, progress)
        if reference
        else fit_unlinked(data, is_selected, design, options, progress)
    )
    usable, fit, comparison = calibration.usable, calibration.fit, calibration.comparison
    dependence, person_count = calibration.dependence, len(usable.rows)

    classical = compute_classical_statistics(usable.points)
    tables = _build_tables(calibration, sample, data, design, classical)
    limitations = list(messages.build_limitation_notes(fit, tables["items"], person_count))
    description = f"{format_person_count(person_count)}, calibrated with the {fit.family.label}."
    notes = [*sample.notes, *build_visit_notes(sample), *design.notes, *usable.notes]
    if reference and calibration.link:
        origin = reference.model.metadata
        limitations += structure_messages.build_link_limitations(calibration.link, origin)
        description = f"{origin.sample} The items were linked to that scale in {description}"
        notes += [*limitations, *structure_messages.build_shrinkage_notes(tables)]
    else:
        notes += limitations
    if not (reference or usable.rating_scale):
        notes += messages.build_published_model_notes(design, len(data.names), person_count)
    notes += structure_messages.build_form_notes(tables)
    notes += structure_messages.build_dependence_notes(calibration)
    if data.key is not None:
        tables["options"] = build_option_table(data.select_rows(is_selected))
        tables["option_curves"] = build_option_curve_table(data, usable, calibration.model)
        notes += build_key_notes(tables["options"])
    notes += messages.build_item_notes(fit, tables["items"], classical)
    notes += messages.build_guessing_notes(fit.family, design.chance_probability)
    if comparison:
        notes += messages.build_comparison_notes(comparison)
    if options.checks:
        # Importing the checks' dependencies takes longer than a calibration without them.
        from faceperc.analyses.calibrate.checks import run_checks

        progress = scale_progress(options.progress, FIT_PROGRESS_WITH_CHECKS, 1)
        refit, error_model = calibration.specification.fit_family, calibration.model.error_model
        tables, check_notes = run_checks(
            usable, fit, tables, options, progress, refit, error_model=error_model
        )
        tables["local_dependence"] = build_pair_table(dependence)
        notes += check_notes

    verdict = messages.format_verdict(
        fit, comparison, tables["summary"], is_dependent=dependence.tests.is_significant
    )
    metadata = ModelMetadata(
        test=options.test or DEFAULT_TEST_NAME,
        sample=description,
        author=options.author,
        limits=tuple(note.text for note in limitations),
        is_simulated=sample.is_simulated,
    )
    return CalibrationResult(
        tables=tables,
        notes=tuple(notes),
        verdict=" ".join(
            [verdict, *structure_messages.list_verdict_sentences(calibration, tables)]
        ),
        model=Model(metadata, calibration.model),
        priors=options.priors,
        converged=fit.converged,
        chance_probability=design.chance_probability,
        source=sample.source,
    )


def _build_tables(
    calibration: Calibration,
    sample: Sample,
    data: ResponseData,
    design: InstrumentDesign,
    classical: ClassicalStatistics,
) -> dict[str, pd.DataFrame]:
    """Build the tables of `calibration` that need neither the checks nor an answer key."""
    usable, fit, model = calibration.usable, calibration.fit, calibration.model
    item_table = mark_items(build_item_table(usable, fit, classical, design), calibration)
    score_table = build_score_table(sample.ids, data.values, usable, model)
    if sample.person_codes is not None:
        score_table["in_calibration"] = score_table.index.isin(usable.rows)
    summary = build_summary_table(score_table.iloc[usable.rows], classical, len(item_table))
    tables = {
        "items": item_table,
        "fit": build_fit_table(calibration.grouped_fit, calibration.comparison, len(usable.rows)),
        "scores": score_table,
        "summary": extend_summary(summary, calibration),
        "information": build_information_table(model),
        "totals": build_total_table(model),
    }
    if usable.rating_scale:
        tables["categories"] = build_category_table(usable)
    if design.block_numbers is not None:
        tables["blocks"] = build_block_table(item_table, fit.family)
    return tables | build_structure_tables(calibration)
