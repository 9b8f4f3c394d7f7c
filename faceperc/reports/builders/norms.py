"""The norm report: whether the norms fit, their precision, the sample, and last the model."""

from functools import partial
from math import ceil

import pandas as pd

from faceperc.analyses.centile_table import build_centile_table
from faceperc.analyses.fit_norms.result import NormsResult
from faceperc.analyses.lookup_tables.age_notation import get_notation
from faceperc.norms.transforms import RawTransform
from faceperc.reports.builders.norm_design import list_design_sections
from faceperc.reports.builders.norm_sample import (
    HDI_LABELS,
    build_effect_section,
    build_sample_section,
    get_score_title,
)
from faceperc.reports.builders.norm_summary import (
    build_opening,
    build_precision_section,
    get_age_title,
)
from faceperc.reports.charts.norm_checks import (
    CHART_CENTILES,
    build_calibration_chart,
    build_centile_chart,
    build_coefficient_chart,
    build_trace_chart,
)
from faceperc.reports.charts.trajectory import build_trajectory_chart
from faceperc.reports.document import (
    Block,
    Document,
    Heading,
    Section,
    Table,
    Text,
)
from faceperc.stats.score_scales import STANDARD_SCALE

# A table of this many rows fits on one page with its chart.
MAX_CENTILE_ROWS = 24
# With this many whole ages, the table omits the ages between them.
MIN_WHOLE_AGE_ROWS = 8


def build_document(result: NormsResult) -> Document:
    """Build the findings of `result`, the sections on its norms and sample, and the appendix."""
    section_builders = {
        "Norms": _build_trajectory_section,
        "Fit": build_fit_section,
        "Precision": build_precision_section,
        "Centiles": _build_centile_section,
        "Sample": build_sample_section,
        "Effects": build_effect_section,
    }
    return Document(
        f"{get_notation(result.model).name} norms",
        format_subtitle(result),
        build_opening(result),
        [
            *(Section(title, partial(build, result)) for title, build in section_builders.items()),
            *list_design_sections(result),
            Section("Appendix: model", partial(_build_model_section, result)),
            Section("Appendix: sampler", partial(_build_sampling_section, result)),
        ],
    )


def format_subtitle(result: NormsResult) -> str:
    """Join the test, the author and the file of `result`."""
    metadata = result.model.metadata
    return " · ".join(filter(None, [metadata.test, metadata.author, result.source]))


def _build_trajectory_section(result: NormsResult) -> list[Block]:
    model = result.model.parameters
    chart = build_trajectory_chart(
        build_centile_table(model),
        result.tables["scores"][["age", "raw", "sex"]],
        score_title=get_score_title(result),
        age_title=get_age_title(result),
        height=360,
    )
    return [chart]


def _build_centile_section(result: NormsResult) -> list[Block]:
    model, table = result.model.parameters, result.tables["centiles"]
    centile_columns = table.columns.drop(["age", "sex", "thin"])
    labels = {name: name.removeprefix("p") for name in centile_columns} | {"thin": "Few people"}
    labels["age"] = get_age_title(result)
    digits = dict.fromkeys(centile_columns, 1) if model.scale.step >= 1 else {}
    caption = "The raw score at each percentile. Excel may have more rows."
    blocks: list[Block] = []
    for sex, curves in build_centile_table(model, CHART_CENTILES).groupby("sex", sort=False):
        if model.has_both_sexes:
            blocks.append(Heading(f"Sex: {sex}"))
        rows = _select_printed_ages(
            table[table["sex"] == sex].drop(columns="sex"),
            has_whole_ages=result.model.metadata.has_whole_ages,
        )
        blocks += [
            build_centile_chart(curves, get_score_title(result), get_age_title(result)),
            Table(
                rows if rows["thin"].any() else rows.drop(columns="thin"), caption, labels, digits
            ),
        ]
    return blocks


def _select_printed_ages(centiles: pd.DataFrame, *, has_whole_ages: bool) -> pd.DataFrame:
    """Select up to `MAX_CENTILE_ROWS` evenly spaced rows of `centiles`, preferring whole ages."""
    whole_age_rows = centiles[centiles["age"] % 1 == 0]
    rows = (
        whole_age_rows
        if len(whole_age_rows) >= (1 if has_whole_ages else MIN_WHOLE_AGE_ROWS)
        else centiles
    )
    return rows.iloc[:: ceil(len(rows) / MAX_CENTILE_ROWS)]


def build_fit_section(result: NormsResult) -> list[Block]:
    """Build the calibration of `result` by age, and any cross-validation."""
    table = result.tables["calibration"]
    wide_table = table.pivot_table("share_under", ["ages", "n"], "centile", sort=False)
    wide_table = wide_table.rename(columns=lambda centile: f"Under {centile:g}")
    caption = (
        "The percentage of the sample under each centile. Someone whose score spans a centile "
        "counts in part. These are the people that the norms were fitted to, so new people will "
        "fit a little less well."
    )
    labels = {"ages": get_age_title(result), "n": "People"}
    blocks: list[Block] = [
        build_calibration_chart(table, get_age_title(result)),
        Table(wide_table.reset_index(), caption, labels, dict.fromkeys(wide_table.columns, 1)),
    ]
    if "cross_validation" in result.tables:
        caption = (
            "In each run, each tenth of the sample is predicted from a fit to the other nine. r is "
            "the correlation with the real scores, and RMSE the typical miss in raw points. "
            "Figures close to the full fit's mean that the model is not following noise."
        )
        blocks += [
            Heading("Cross-validation"),
            Table(result.tables["cross_validation"], caption, digits={"r": 3}),
        ]
    return blocks


def _build_model_section(result: NormsResult) -> list[Block]:
    model, tables = result.model.parameters, result.tables
    comparison_caption = (
        "A lower WAIC predicts new people better, and the difference is from the lowest. A model "
        "that was not sampled was judged at its mode."
    )
    if model.alternatives:
        comparison_caption += (
            " The norms are the average of the models, with these weights. The terms above are the "
            "chosen model's."
        )
    digits = {"difference": 1, "difference_se": 1, "weight": 2}
    blocks: list[Block] = [
        Text(result.model_choice),
        Table(tables["coefficients"], _format_coefficient_caption(result), HDI_LABELS),
        Heading("Spread and shape"),
        Table(tables["shape"], model.family.format_shape_caption(model.transform), HDI_LABELS),
        Heading("Models compared"),
        Table(tables["models"], comparison_caption, digits=digits),
    ]
    return blocks + (_build_equation_blocks(result) if "equations" in tables else [])


def _format_coefficient_caption(result: NormsResult) -> str:
    model = result.model.parameters
    units = RawTransform.coefficient_units
    if model.curve.is_parametric:
        units = model.family.get_coefficient_units(model.transform)
    sentences = [f"These describe the {model.family.centre_name}, in {units}."]
    if model.has_both_sexes:
        first_group, second_group = model.groups
        sentences.append(f"The sex term is what {second_group.label} adds to {first_group.label}.")
    sentences += [model.curve.coefficient_note, "The HDI holds the 95% likeliest values."]
    return " ".join(filter(None, sentences))


def _build_equation_blocks(result: NormsResult) -> list[Block]:
    constants = result.tables["equations"].iloc[0]
    scores = result.tables["scores"].sort_values("standard_score")
    examples = scores.iloc[[int(centile * (len(scores) - 1) / 100) for centile in CHART_CENTILES]]
    columns = ["age", "raw", "paper_z", "paper_standard_score", "standard_score", "percentile"]
    labels = {"paper_z": "Equation 1", "paper_standard_score": "Equation 2"}
    labels["age"] = get_age_title(result)
    return [
        Heading("The paper's equations"),
        Text(
            "Wang et al. (2020) take z = (raw − expected) / √(predictive variance + "
            f"{constants['residual_variance']:.4g}), then a standard score of "
            f"{STANDARD_SCALE.mean} + {constants['multiplier']:.2f} z. That z has an SD of "
            f"{constants['z_sd']:.2f}, so no percentile can be read from it. Their standard scores "
            f"differ from ours by {constants['mean_gap']:.1f} points on average, and "
            f"{constants['largest_gap']:.1f} at most."
        ),
        Table(examples[columns], "Five people from across the sample, scored both ways.", labels),
    ]


def _build_sampling_section(result: NormsResult) -> list[Block]:
    coefficients = result.tables["coefficients"].to_dict("records")
    chart_caption = "How probable each value of a coefficient is. The thick line is its 95% HDI."
    table_caption = "The ESS is how many independent draws the sample of the posterior is worth."
    return [
        *(
            build_coefficient_chart(
                result.draws[row["term"]].to_numpy(),
                row["term"],
                (row["lower"], row["upper"]),
                chart_caption if row is coefficients[-1] else "",
            )
            for row in coefficients
        ),
        build_trace_chart(result.trace, list(result.draws.columns)),
        Table(result.tables["sampling"], table_caption),
    ]
