"""The norm report's sections on the sample: its description, and the correlates of its scores."""

import re

import numpy as np

from faceperc.analyses.fit_norms.result import NormsResult
from faceperc.analyses.lookup_tables.age_notation import get_notation
from faceperc.base.formatting import format_significant_digits
from faceperc.reports.builders.norm_summary import get_age_title
from faceperc.reports.charts.norm_checks import build_age_group_chart, build_count_histogram
from faceperc.reports.document import Block, Heading, Table
from faceperc.stats.score_scales import STANDARD_SCALE

HDI_LABELS = {"lower": "95% HDI from", "upper": "to"}
_EFFECT_LABELS = HDI_LABELS | {
    "probability_positive": "P(over 0)",
    "rho": "ρ",
    "other_standard_score": "The other sex's",
}
_EFFECT_DIGITS = {"probability_positive": 3}


def get_score_title(result: NormsResult) -> str:
    """Return the name of the score in `result`, for an axis."""
    return "Raw score" if result.score_column.lower() in ("raw", "score") else result.score_column


def build_sample_section(result: NormsResult) -> list[Block]:
    """Build Table 1 and Figures 1, 3 and 4 of Wang et al. (2020) for the sample of `result`."""
    tables, notation = result.tables, get_notation(result.model)
    age_title, score_title = get_age_title(result), get_score_title(result)
    titles = {
        "age": age_title,
        "raw": score_title,
        "standard_score": "Standard score",
    }
    bins = tables["histograms"]
    normality = tables["normality"].assign(measure=tables["normality"]["measure"].map(titles))
    normality_caption = (
        "Shapiro–Wilk's W is 1 for a normal distribution, and a small p is evidence against one. "
        f"Only the standard scores should be near normal, with a mean of {STANDARD_SCALE.mean} and "
        f"an SD of {STANDARD_SCALE.sd}."
    )
    group_caption = "The mean raw score of each group, with its bootstrapped 95% HDI."
    if "older_mean" in tables["age_groups"]:
        group_caption += " The difference is this sample's mean less the older norms'."
    group_labels = HDI_LABELS | {"ages": age_title, "age": f"Mean {notation.noun}"}
    return [
        build_summary_table(result),
        *(
            build_count_histogram(bins[bins["measure"] == measure], title)
            for measure, title in titles.items()
        ),
        Table(normality, normality_caption, digits={"w": 3}),
        Heading(f"{notation.name} groups"),
        build_age_group_chart(tables["age_groups"], score_title, age_title),
        Table(tables["age_groups"], group_caption, group_labels),
    ]


def build_summary_table(result: NormsResult) -> Table:
    """Lay out the table `sample` as the paper does: counts, their total, then means and ranges."""
    table, metadata = result.tables["sample"], result.model.metadata
    count_labels = {
        name: name[2:].replace("=", ": ", 1) for name in table.columns if re.match("n_.*=", name)
    }
    labels = count_labels | {"n": "Total n" if count_labels else "n"}
    frame = table[["sex", *count_labels, "n"]]
    titles = {"age": metadata.age_name, "raw": get_score_title(result)}
    for stem in (name[:-3] for name in table.columns.drop([*labels]) if name.endswith("_sd")):
        limits = table[[f"{stem}_min", f"{stem}_max"]].to_numpy()
        ranges = [
            " to ".join(format_significant_digits(limit, 4) for limit in pair)
            if np.isfinite(pair).all()
            else ""
            for pair in limits
        ]
        frame = frame.join(table[[f"{stem}_mean", f"{stem}_sd"]]).assign(
            **{f"{stem}_range": ranges}
        )
        labels |= {
            f"{stem}_{word.lower()}": f"{titles.get(stem, stem)} {word}"
            for word in ("mean", "SD", "range")
        }
    caption = "The people that the norms were fitted to, within and across the sexes."
    if not metadata.age_column:
        caption += f" Age is in {result.model.parameters.age_unit}."
    return Table(frame, caption, labels, label_column_count=1)


def build_effect_section(result: NormsResult) -> list[Block]:
    """Build the tables of `result` on age, sex and any further covariates."""
    tables, model = result.tables, result.model.parameters
    notation = get_notation(result.model)
    correlation_caption = (
        f"ρ is the Bayesian correlation of the raw score with {notation.noun}, which outliers sway "
        "little, and r is Pearson's. Both measure only the straight-line part of the trend."
    )
    blocks: list[Block] = [
        Heading(notation.name),
        Table(tables["correlation"], correlation_caption, _EFFECT_LABELS, _EFFECT_DIGITS),
    ]
    if "sexes" in tables:
        raw_caption = "The difference in raw scores, by Bayesian estimation (BEST). d is in SDs."
        crossed_caption = (
            "The mean standard score of each sex on the other's norms, and its gap from that "
            f"sex: the difference at the same {notation.noun}."
        )
        blocks += [
            Heading("Sex"),
            Table(tables["sex_difference"], raw_caption, _EFFECT_LABELS, _EFFECT_DIGITS),
            Table(tables["sexes"], crossed_caption, _EFFECT_LABELS, _EFFECT_DIGITS),
        ]
    if "effects" in tables:
        units = model.family.get_coefficient_units(model.transform)
        effect_caption = (
            f"From a second fit, in {units}: for one unit of a number, or for a group against the "
            "first. A term with a colon is how the sex difference changes with age. An HDI that "
            "holds 0 shows no clear effect. Covariates do not enter the norms."
        )
        blocks += [
            Heading("Interaction and covariates"),
            Table(tables["effects"], effect_caption, _EFFECT_LABELS),
        ]
    return blocks
