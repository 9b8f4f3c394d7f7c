"""The norm report's opening: whether the norms fit, how precise they are, and whom they lack."""

from itertools import groupby

import pandas as pd

from faceperc.analyses.fit_norms.fit_summary import (
    find_band_misfits,
    format_covered_ages,
)
from faceperc.analyses.fit_norms.messages import ALL_AGES_LABEL
from faceperc.analyses.fit_norms.precision import TARGET_WIDTH
from faceperc.analyses.fit_norms.result import NormsResult
from faceperc.analyses.lookup_tables.age_notation import AgeNotation, get_notation, join_bands
from faceperc.base.formatting import format_list
from faceperc.norms.model import POOLED_LABEL
from faceperc.reports.document import Block, Facts, Figures, Notes, Table, Text


def get_age_title(result: NormsResult) -> str:
    """Return the title of the ages in `result`."""
    return result.model.metadata.format_age_title(result.model.parameters.age_unit)


def build_opening(result: NormsResult) -> list[Block]:
    """Build the finding on fit, the headline figures, the findings on precision, and the notes."""
    precision, calibration = result.tables["precision"], result.tables["calibration"]
    notation, misfits = get_notation(result.model), find_band_misfits(calibration)
    is_fitting = [row is None for band, row in misfits.items() if band != ALL_AGES_LABEL]
    figures = [
        ("People", f"{calibration['n'].iloc[0]:,}", format_covered_ages(result.model)),
        ("Fit", f"{sum(is_fitting)} of {len(is_fitting)}", f"groups, by {notation.noun}"),
        (
            "Precision",
            f"±{precision['width_at_minus_2sd'].median() / 2:.1f}",
            "points at −2 SD, typically",
        ),
        (
            "More people",
            f"{precision['more_people'].sum():,}",
            f"for ±{TARGET_WIDTH / 2:g} in every band",
        ),
    ]
    precision_text = _describe_precision(precision, notation)
    if result.model.sites:
        precision_text += (
            " That is at one of the sample's own sites. At a new site, the interval also includes "
            "that site's unknown level."
        )
    facts = [
        ("Precision", precision_text),
        ("More people", _describe_recruitment(precision, notation)),
    ]
    lead = Text(result.fit_summary, is_lead=True)
    return [lead, Figures(figures), Facts(facts), Notes(result.notes)]


def build_precision_section(result: NormsResult) -> list[Block]:
    """Build the table `precision` of `result`, without the columns that add nothing."""
    table = result.tables["precision"].drop(columns=["age_from", "age_to"])
    if (table["effective_n"] == table["n"]).all():
        table = table.drop(columns="effective_n")
    if (table["sex"] == POOLED_LABEL).all():
        table = table.drop(columns="sex")
    labels = {
        "ages": get_notation(result.model).title,
        "n": "People",
        "width_at_median": "Width at the median",
        "width_at_minus_2sd": "Width at −2 SD",
    }
    caption = (
        "The width of the 95% interval of a standard score, for the uncertainty of the norms "
        "alone: measurement error comes on top. More people is roughly how many would narrow the "
        f"width at −2 SD to {TARGET_WIDTH} points, if every band recruits its number. A band "
        "borrows precision from its neighbours, so it can be precise with few people."
    )
    digits = {"width_at_median": 1, "width_at_minus_2sd": 1, "effective_n": 0}
    return [Table(table, caption, labels, digits)]


def _describe_precision(precision: pd.DataFrame, notation: AgeNotation) -> str:
    margins = precision[["width_at_median", "width_at_minus_2sd"]].median() / 2
    worst = precision.iloc[int(precision["width_at_minus_2sd"].argmax())]
    return (
        f"In a typical band, the norms fix a standard score to within ±{margins.iloc[0]:.1f} "
        f"points at the median and ±{margins.iloc[1]:.1f} at −2 SD (95% intervals). They are "
        f"least precise at {notation.noun} {worst['ages']}{_format_sex(worst['sex'])}: "
        f"±{worst['width_at_minus_2sd'] / 2:.1f} at −2 SD."
    )


def _describe_recruitment(precision: pd.DataFrame, notation: AgeNotation) -> str:
    """State the additional people of each run of adjacent bands that needs any."""
    target = f"±{TARGET_WIDTH / 2:g} points at −2 SD"
    needs = []
    runs = groupby(precision.to_dict("records"), lambda row: (row["sex"], row["more_people"] > 0))
    for (sex, is_needed), run in runs:
        if is_needed:
            rows = list(run)
            span = join_bands(rows[0]["ages"], rows[-1]["ages"])
            count = sum(row["more_people"] for row in rows)
            needs.append(f"{count:,} at {notation.noun} {span}{_format_sex(sex)}")
    if not needs:
        return f"None are needed: every band is within {target}."
    return f"To reach {target} everywhere, add about {format_list(needs)}."


def _format_sex(sex: str) -> str:
    return "" if sex == POOLED_LABEL else f" ({sex})"
