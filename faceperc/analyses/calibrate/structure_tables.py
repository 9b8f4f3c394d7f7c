"""What testlets, forms and a link add to the tables of a calibration."""

import numpy as np
import pandas as pd

from faceperc.analyses.calibrate.dependence import TestletSource
from faceperc.analyses.calibrate.dependence_tables import (
    build_testlet_comparison,
    build_testlet_table,
)
from faceperc.analyses.calibrate.fitting import Calibration
from faceperc.analyses.calibrate.linking import build_population_table
from faceperc.analyses.calibrate.specification import build_form_table
from faceperc.irt.diagnostics.population import Population
from faceperc.irt.diagnostics.precision import compute_score_reliability


def mark_items(item_table: pd.DataFrame, calibration: Calibration) -> pd.DataFrame:
    """Return `item_table` with each item's `testlet`, and whether it is an `anchor`, if any is."""
    if testlets := calibration.model.precision_model.testlets:
        item_table = item_table.assign(testlet=np.array([*testlets.names, ""])[testlets.codes])
    if calibration.link:
        is_anchor = item_table["item"].isin(calibration.link.reported.anchors.names)
        item_table = item_table.assign(
            anchor=is_anchor, large_se=item_table["large_se"] & ~is_anchor
        )
    return item_table


def extend_summary(summary: pd.DataFrame, calibration: Calibration) -> pd.DataFrame:
    """Return `summary` with the test of local dependence, and a reliability that allows for it.

    The reliability of a linked calibration is that within this sample, whatever its mean and SD.
    """
    model, dependence = calibration.model, calibration.dependence
    summary = summary.assign(
        dependence_p=dependence.tests.p, locally_dependent=dependence.tests.is_significant
    )
    if calibration.link or model.reports_own_se:
        standardized = Population.from_fit(calibration.fit).standardize_model(model)
        summary["reliability"] = compute_score_reliability(standardized, calibration.usable.values)
    if dependence.model:
        # If one testlet dominates θ, its error can exceed the variance of the population.
        summary["reliability"] = summary["reliability"].clip(lower=0)
        plain_model = dependence.usable.to_item_model(dependence.plain_fit)
        reliability = compute_score_reliability(plain_model, dependence.usable.values)
        summary["reliability_if_independent"] = reliability
    return summary


def build_structure_tables(calibration: Calibration) -> dict[str, pd.DataFrame]:
    """Build the tables on the testlets, the forms and the link that `calibration` has."""
    tables, dependence = {}, calibration.dependence
    if calibration.model.testlets:
        tables["testlets"] = build_testlet_table(calibration.model, calibration.fit)
    elif dependence.fit and calibration.model.error_model:
        tables["testlets"] = build_testlet_table(calibration.model.error_model, dependence.fit)
    if dependence.fit and dependence.source is TestletSource.STATED:
        tables["testlet_comparison"] = build_testlet_comparison(
            dependence.plain_fit, dependence.fit, len(dependence.usable.rows)
        )
    if forms := calibration.specification.forms:
        tables["forms"] = build_form_table(calibration.grouped_fit, forms, calibration.usable.names)
    if calibration.link:
        tables["population"] = build_population_table(calibration.fit)
        tables["anchors"] = calibration.link.anchor_table
    return tables
