"""The report of a calibration."""

from collections.abc import Callable
from functools import partial

import numpy as np

from faceperc.analyses.calibrate.messages import format_model_label
from faceperc.analyses.calibrate.result import DEFAULT_TEST_NAME, CalibrationResult
from faceperc.analyses.calibrate.tables import MAX_ACCEPTABLE_SE
from faceperc.analyses.items.wording import get_wording
from faceperc.base.arrays import Floats
from faceperc.base.formatting import format_count, format_list, format_person_count, format_signed
from faceperc.irt.families.interface import ItemFamily, ParameterRole
from faceperc.reports.builders import dependence, item_fit, linking, rating_categories
from faceperc.reports.charts import item_curves, precision
from faceperc.reports.document import Block, Document, Figures, Heading, Notes, Section, Table, Text

# A longer list of people is left to the Excel export.
MAX_LISTED_PEOPLE = 100
# A sentence gives only the count of any further items.
MAX_LISTED_IMPRECISE_ITEMS = 12
_ROLE_DESCRIPTIONS = {
    ParameterRole.SLOPE: "discrimination",
    ParameterRole.INTERCEPT: "difficulty",
    ParameterRole.GUESSING: "guessing",
    ParameterRole.SHAPE: "shape",
}


def build_document(result: CalibrationResult) -> Document:
    """Build the verdict of `result`, its items, their precision, any checks, and the scores."""
    test, person_count = result.model.metadata.test, result.tables["summary"]["people"].item()
    subtitle = f"{format_person_count(person_count)}, {format_count(len(result.table), 'item')}"
    return Document(
        "Item analysis" if test == DEFAULT_TEST_NAME else f"{test}: item analysis",
        f"{subtitle}, from {result.source}" if result.source else subtitle,
        [Text(result.verdict, is_lead=True), _build_figures(result), Notes(result.notes)],
        [Section(title, partial(build, result)) for title, build in list_sections(result)],
    )


def list_sections(
    result: CalibrationResult,
) -> list[tuple[str, Callable[[CalibrationResult], list[Block]]]]:
    """List the title and the block builder of each section that `result` has, in order.

    The study's report identifies a section by its builder, never by its title: `build_item_blocks`,
    `build_precision_blocks`, `build_score_blocks` and `item_fit.build_fit_blocks`.
    """
    tables = result.tables
    has_dependence = "local_dependence" in tables or "testlets" in tables
    sections = [
        ("Items", build_item_blocks, True),
        ("Ratings", rating_categories.build_category_blocks, "categories" in tables),
        ("Options", _build_option_blocks, "options" in tables),
        ("Linking", linking.build_link_blocks, "population" in tables or "forms" in tables),
        ("Precision", build_precision_blocks, True),
        ("Model choice", item_fit.build_model_choice_blocks, True),
        ("Fit", item_fit.build_fit_blocks, "item_fit" in tables),
        ("Local dependence", dependence.build_dependence_blocks, has_dependence),
        ("Observed curves", item_fit.build_observed_curve_blocks, "curves" in tables),
        ("Scores", build_score_blocks, True),
    ]
    return [(title, build) for title, build, is_present in sections if is_present]


def build_item_blocks(result: CalibrationResult) -> list[Block]:
    """Build the section on the item parameters, which the study's report reuses."""
    family, summary = result.family, result.summary
    caption = (
        f"{_describe_parameters(family)}, each with its standard error. Then the share who got the "
        "item right, and its correlation with the rest of the test."
    )
    labels = {"proportion_correct": "Right", "mean_score": "Mean", "item_rest_r": "Item–rest r"}
    digits = dict.fromkeys(summary.columns.drop("item"), 2)
    if family.is_ordinal:
        summary, caption = rating_categories.describe_thresholds(result, summary)
        labels |= {name: name for name in family.parameter_names}
        labels |= {f"{name}_se": f"{name} SE" for name in family.parameter_names}
    blocks: list[Block] = [
        item_curves.build_curve_overlay_chart(result.model.parameters, result.table),
        Text(_format_item_summary(result)),
        Table(summary, caption, labels, digits, partial(_build_item_detail, result)),
    ]
    if "blocks" in result.tables:
        mean_labels = {f"mean_{name}": f"Mean {name}" for name in family.parameter_names}
        mean_labels |= {"mean_proportion_correct": "Mean share right", "mean_score": "Mean score"}
        mean_labels = {
            name: mean_labels[name] for name in mean_labels if name in result.tables["blocks"]
        }
        block_table = result.tables["blocks"][["block", "items", *mean_labels]]
        blocks.append(Table(block_table, "The mean of each block's items.", mean_labels))
    return blocks


def build_precision_blocks(result: CalibrationResult) -> list[Block]:
    """Build the section on information and standard errors, which the study's report reuses."""
    information, scores = result.tables["information"], result.tables["scores"]
    model, wording = result.model.parameters, get_wording(result.family)
    has_testlets = model.precision_model.testlets is not None
    return [
        precision.build_information_chart(information, wording, has_testlets=has_testlets),
        precision.build_standard_error_chart(information, scores, wording),
        item_curves.build_item_information_chart(model),
        precision.build_item_person_map(model.difficulty, scores["theta"].to_numpy(), wording),
    ]


def build_score_blocks(result: CalibrationResult) -> list[Block]:
    """Build the section on the scores, which the study's report reuses."""
    summary, scores, totals = (result.tables[name] for name in ("summary", "scores", "totals"))
    correlations = f"Pearson's r = {_format_statistic(summary['theta_total_r'].item())}"
    if "theta_total_tau" in summary:
        correlations += f", Kendall's τ = {_format_statistic(summary['theta_total_tau'].item())}"
    wording = get_wording(result.family)
    origin = "the reference sample" if "population" in result.tables else "this sample"
    score_list: Block = Text("Everyone's θ is in the Excel export, on the sheet of scores.")
    if len(scores) <= MAX_LISTED_PEOPLE:
        score_list = Table(
            scores[["id", "answered", "total", "theta", "theta_se", "theta_lower", "theta_upper"]],
            f"θ is {wording.trait} in SDs from {origin}'s mean, with its standard error and 95% "
            "interval.",
        )
    return [
        precision.build_theta_total_chart(scores, totals, correlations, wording),
        precision.build_theta_percentile_chart(scores, totals, wording),
        score_list,
        Heading("From a total to θ"),
        Table(
            totals,
            "For someone who answered every item: θ and its standard error from the total alone, "
            f"and the per cent of {origin}'s population who score lower, counting half of those "
            "with the same total.",
            {"total_percentile": "Percentile"},
        ),
    ]


def _build_figures(result: CalibrationResult) -> Figures:
    summary = result.tables["summary"].to_dict("records")[0]
    method = "with weak priors" if result.priors else "plain maximum likelihood"
    model = result.model.parameters
    label = format_model_label(result.family, has_testlets=model.testlets is not None)
    reliability_method = "1 − mean SE²"
    if "population" in result.tables:
        reliability_method = "in this sample"
    alpha_meaning = "the reliability of the total"
    if model.precision_model.testlets:
        reliability_method = "allows for local dependence"
    if summary["locally_dependent"]:
        alpha_meaning = "ignores local dependence"
    se_range = f"from {summary['least_se']:.2f} to {summary['greatest_se']:.2f}"
    return Figures(
        [
            ("Model", label, method if result.converged else "did not converge"),
            ("Marginal reliability", format_signed(summary["reliability"]), reliability_method),
            ("Mean SE of θ", f"{summary['mean_se']:.2f}", se_range),
            ("Alpha", _format_statistic(summary["alpha"]), alpha_meaning),
        ]
    )


def _build_item_detail(result: CalibrationResult, row_index: int) -> list[Block]:
    model = result.model.parameters
    item_model = model.select_items([model.names[row_index]])
    return [*item_fit.build_curve_charts(item_model, result.tables.get("curves"))]


def _build_option_blocks(result: CalibrationResult) -> list[Block]:
    option_table = result.tables["options"]
    distractors = option_table[~option_table["keyed"]].sort_values("rest_r", ascending=False)
    key_table = (
        option_table.loc[option_table["keyed"], ["item", "option", "share", "rest_r"]]
        .merge(distractors.drop_duplicates("item"), how="left", on="item", suffixes=("", "_rival"))
        .drop(columns="keyed")
        .sort_values("suspect", ascending=False, kind="stable")
    )
    labels = {
        "option": "Key",
        "rest_r": "Rest r",
        "option_rival": "Best rival",
        "share_rival": "Its share",
        "rest_r_rival": "Its rest r",
        "suspect": "Key suspect",
    }
    caption = (
        "The keyed option and its best rival: the share who chose each, and its correlation with "
        "the rest score. The Excel export has every option."
    )
    names = key_table["item"].head(item_fit.MAX_PANEL_COUNT).tolist()
    return [
        *item_curves.build_option_curve_charts(result.tables["option_curves"], option_table, names),
        Table(key_table, caption, labels),
    ]


def _describe_parameters(family: ItemFamily) -> str:
    """Name the estimated parameters of `family`, as "a is discrimination and b difficulty"."""
    estimated = [parameter for parameter in family.parameters if parameter.is_estimated]
    return format_list(
        f"{parameter.reported_name} {'' if index else 'is '}{_ROLE_DESCRIPTIONS[parameter.role]}"
        for index, parameter in enumerate(estimated)
    )


def _format_item_summary(result: CalibrationResult) -> str:
    item_table, model = result.table, result.model.parameters
    text = (
        f"Discriminations run {_format_range(model.discrimination)}, and "
        f"{get_wording(model.family).locations} "
        f"{_format_range(model.difficulty)}."
    )
    if "c_above_chance" in item_table:
        items = format_count(int(item_table["c_above_chance"].sum()), "item")
        text += f" c is estimated above chance ({result.chance_probability:.2f}) for {items}."
    if "anchor" in item_table and item_table["anchor"].all():
        return f"{text} Every item is an anchor, so these are the linked model's values."
    imprecise_items = item_table["item"][item_table["large_se"]]
    if imprecise_items.empty:
        return f"{text} No a or b has a standard error over {MAX_ACCEPTABLE_SE}."
    return (
        f"{text} The standard error of a or b is over {MAX_ACCEPTABLE_SE} for "
        f"{format_count(len(imprecise_items), 'item')}: "
        f"{format_list(imprecise_items, MAX_LISTED_IMPRECISE_ITEMS)}."
    )


def _format_range(values: Floats) -> str:
    return f"from {format_signed(np.nanmin(values))} to {format_signed(np.nanmax(values))}"


def _format_statistic(value: float) -> str:
    return "unknown" if np.isnan(value) else format_signed(value)
