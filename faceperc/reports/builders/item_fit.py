"""The sections of a calibration's report on whether the model fits."""

import pandas as pd

from faceperc.analyses.assess_dimensions.messages import format_bifactor_verdict
from faceperc.analyses.calibrate.result import CalibrationResult
from faceperc.analyses.items.wording import get_wording
from faceperc.base.formatting import format_count, format_person_count, format_signed
from faceperc.irt.diagnostics.person_fit import MISFIT_THRESHOLD
from faceperc.irt.diagnostics.posterior_predictive import EXTREME_P_VALUE
from faceperc.irt.families import ITEM_FAMILIES
from faceperc.irt.model import ItemModel
from faceperc.reports.builders.fit_comparison import build_side_by_side_blocks
from faceperc.reports.charts import item_curves, precision
from faceperc.reports.charts.category_curves import build_category_curve_charts
from faceperc.reports.document import Block, Chart, Heading, Table, Text
from faceperc.stats.significance import SIGNIFICANCE_LEVEL

# Three pages of panels.
MAX_PANEL_COUNT = 3 * item_curves.MAX_PANELS_PER_CHART
MAX_MISFITTING_PEOPLE = 10
_COLUMN_LABELS = {
    "s_x2": "S-X²",
    "s_x2_p": "p",
    "lrt": "χ²",
    "lrt_p": "p",
    "predictive_p": "Predictive p",
}


def build_model_choice_blocks(result: CalibrationResult) -> list[Block]:
    """Build the section that compares the item families, and one of them with a bifactor model."""
    blocks: list[Block] = [_build_family_table(result)]
    if "fit_checks" in result.tables:
        blocks += build_side_by_side_blocks(result)
    if "bifactor" in result.tables:
        comparison = result.tables["bifactor"].to_dict("records")[0]
        family = ITEM_FAMILIES[comparison["model"]]
        verdict = format_bifactor_verdict(result.tables["bifactor"], family.label)
        specific_count = comparison["factors"] - 1
        standard_errors = (
            f"The scores' mean SE is {comparison[f'mean_se_{family.name}']:.2f} in the "
            f"{family.label} and "
            f"{comparison['mean_se_general']:.2f} on the general factor, which has "
            f"{format_count(specific_count, 'specific factor') if specific_count else 'no other'} "
            "beside it."
        )
        blocks += [
            Heading("One dimension against several"),
            Text(f"{verdict} {standard_errors}"),
            precision.build_discrimination_chart(result.tables["discriminations"], family),
        ]
    return blocks


def build_fit_blocks(result: CalibrationResult) -> list[Block]:
    """Build the section on the totals, person fit and item fit, which the study's report reuses."""
    wording = get_wording(result.family)
    return [
        precision.build_total_distribution_chart(result.tables["total_distribution"], wording),
        Heading("Person fit"),
        *_build_person_fit_blocks(result),
        Heading("Item fit"),
        *_build_item_fit_blocks(result),
    ]


def build_observed_curve_blocks(result: CalibrationResult) -> list[Block]:
    """Build a panel for each item, or for the `MAX_PANEL_COUNT` items that fit worst."""
    worst_fits = result.tables["item_fit"].sort_values("s_x2_p").head(MAX_PANEL_COUNT).sort_index()
    model = result.model.parameters.select_items(worst_fits["item"])
    blocks: list[Block] = [*build_curve_charts(model, result.tables["curves"])]
    if len(worst_fits) < len(result.table):
        blocks.insert(0, Text(f"These are the {len(worst_fits)} items that fit worst."))
    return blocks


def build_curve_charts(model: ItemModel, curve_table: pd.DataFrame | None) -> list[Chart]:
    """Chart each item of `model`, or each of its ratings, with any points in `curve_table`."""
    if model.rating_scale:
        return build_category_curve_charts(model, curve_table)
    return item_curves.build_fitted_curve_charts(model, curve_table)


def _build_family_table(result: CalibrationResult) -> Table:
    table = result.tables["fit"].sort_values("parameters")
    table["model"] = [ITEM_FAMILIES[name].label for name in table["model"]]
    table = table.drop(columns="priors").dropna(axis=1, how="all")
    if "preferred" not in table:
        return Table(table, "The fitted model. It was not compared with any other.")
    if table["converged"].all():
        table = table.drop(columns="converged")
    caption = (
        "Each model at its maximum likelihood, without priors. χ² tests it against the row above; "
        "lower AIC and BIC are better. A richer model is preferred if both χ² and AIC favour it."
    )
    if "lrt" not in table:
        caption = (
            "Each model at its maximum likelihood, without priors. They are not nested, so there "
            "is no χ² test: the one with the lower AIC is preferred."
        )
    return Table(table, caption, _COLUMN_LABELS, {"lrt": 1})


def _build_person_fit_blocks(result: CalibrationResult) -> list[Block]:
    summary, scores = result.tables["summary"].to_dict("records")[0], result.tables["scores"]
    tested_count = summary["lz_tested"]
    text = Text(
        f"lz* flags {summary['lz_flags']:,} of {format_person_count(tested_count)}, where chance "
        f"would flag about {SIGNIFICANCE_LEVEL * tested_count:,.0f}. The posterior predictive "
        f"check, which is more cautious, flags {summary['predictive_person_flags']:,}."
    )
    misfits = scores[scores["lz"] < MISFIT_THRESHOLD].nsmallest(MAX_MISFITTING_PEOPLE, "lz")
    if misfits.empty:
        return [text]
    caption = (
        f"The most unusual patterns. lz* under {format_signed(MISFIT_THRESHOLD)} means "
        f"{get_wording(result.family).misfit}."
    )
    columns = ["id", "answered", "total", "theta", "lz", "predictive_p"]
    return [text, Table(misfits[columns], caption, _COLUMN_LABELS, {"predictive_p": 3})]


def _build_item_fit_blocks(result: CalibrationResult) -> list[Block]:
    summary, fit_table = result.tables["summary"].to_dict("records")[0], result.tables["item_fit"]
    tested_count = summary["s_x2_tested"]
    text = (
        f"S-X² flags {summary['s_x2_flags']} of {format_count(tested_count, 'item')}, where "
        f"chance would flag about {SIGNIFICANCE_LEVEL * tested_count:.1f}. The posterior "
        f"predictive check, which has little power, flags {summary['predictive_item_flags']}."
    )
    if summary["locally_dependent"]:
        text += " Neither tests local dependence, which these items show."
    if untested_count := len(fit_table) - tested_count:
        text += f" The data are too thin for S-X² on {format_count(untested_count, 'item')}."
    caption = (
        "Worst first. S-X² compares the observed and expected "
        f"{get_wording(result.family).proportion} at each total: p under "
        f"{SIGNIFICANCE_LEVEL} is misfit, and so is a posterior predictive p under "
        f"{EXTREME_P_VALUE:g} or over {1 - EXTREME_P_VALUE:g}."
    )
    digits = {"s_x2": 1, "df": 1, "predictive_p": 3}
    return [Text(text), Table(fit_table.sort_values("s_x2_p"), caption, _COLUMN_LABELS, digits)]
