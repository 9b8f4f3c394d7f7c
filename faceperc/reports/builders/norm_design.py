"""The norm report's sections on weights, adjustments, sites and visits, where a fit has them."""

from functools import partial

from faceperc.analyses.fit_norms.result import NormsResult
from faceperc.reports.builders.norm_sample import HDI_LABELS
from faceperc.reports.document import Block, Section, Table


def list_design_sections(result: NormsResult) -> list[Section]:
    """List a section for each of the four optional tables that `result` has."""
    builders = {
        "weighting": _build_weighting_section,
        "adjustments": _build_adjustment_section,
        "sites": _build_site_section,
        "retest": _build_retest_section,
    }
    return [
        Section(name.capitalize(), partial(builder, result))
        for name, builder in builders.items()
        if name in result.tables
    ]


def _build_weighting_section(result: NormsResult) -> list[Block]:
    caption = (
        "The whole sample, and each group that it was raked by, before and after weighting. The "
        "effective n is the number of unweighted rows that would be as informative."
    )
    labels = {"sample_percent": "Sample %", "weighted_percent": "Weighted %"}
    digits = dict.fromkeys(labels, 1) | {"effective_n": 0}
    return [Table(result.tables["weighting"], caption, labels, digits)]


def _build_adjustment_section(result: NormsResult) -> list[Block]:
    model = result.model.parameters
    caption = (
        f"What each column adds to the {model.family.centre_name}, in "
        f"{model.family.get_coefficient_units(model.transform)}. These effects are in the norms, "
        "so a person is compared with others who have the same value."
    )
    return [Table(result.tables["adjustments"], caption, HDI_LABELS)]


def _build_site_section(result: NormsResult) -> list[Block]:
    caption = (
        "The standard score that each site's median person gets on the norms for a new site. 100 "
        "is an average site, and the estimate for a small site is drawn towards it."
    )
    return [Table(result.tables["sites"], caption, {"n": "People"})]


def _build_retest_section(result: NormsResult) -> list[Block]:
    caption = (
        "The correlation between one person's standard scores at two visits, by the time between "
        "them. It reflects both measurement error and real change."
    )
    labels = {"interval_years": "Interval (years)", "n": "People"}
    return [Table(result.tables["retest"], caption, labels)]
