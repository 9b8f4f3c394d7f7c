"""The report of `shorten_test`."""

from functools import partial

from faceperc.analyses.shorten_test.result import ShortFormResult
from faceperc.base.formatting import format_significant_digits
from faceperc.irt.short_forms import SIMULATED_PERSON_COUNT
from faceperc.reports.charts.series_chart import Axis, Series, SeriesKind, build_series_chart
from faceperc.reports.charts.style import BLUE, GREY, ORANGE
from faceperc.reports.document import Block, Chart, Document, Figures, Notes, Section, Table, Text

_COLUMN_LABELS = {
    "length": "Items",
    "full_length": "In the full test",
    "cutoff_se": "SE at the cut-off",
    "required": "Had to stay",
}
_METHOD_TEXT = (
    "Items were added one at a time to minimise the posterior variance 1 / (1 + information), "
    "{target}. They were then exchanged one for one until no exchange lowered it. Within a "
    "testlet, each further item counts for less. Reliability is one minus the mean posterior "
    f"variance of up to {SIMULATED_PERSON_COUNT:,} people simulated from the model, which is "
    "the squared correlation of the estimate of θ with its true value. The items keep their "
    "parameters, so θ and standard scores are on the full test's scale."
)


def build_document(result: ShortFormResult) -> Document:
    """Build the verdict of `result`, then reliability by length, the items and their precision."""
    theta, metadata = result.options.at, result.model.metadata
    target = "averaged over a standard normal population"
    if theta is not None:
        target = f"at θ = {format_significant_digits(theta)}"
    return Document(
        metadata.test,
        "A short form" + " of a model fitted to simulated data" * metadata.is_simulated,
        [Text(result.verdict, is_lead=True), _build_figures(result), Notes(result.notes)],
        [
            Section("Reliability by length", partial(_build_length_section, result)),
            Section("Items", partial(_build_item_section, result)),
            Section("Precision", lambda: [_build_precision_chart(result)]),
            Section("Method", lambda: [Text(_METHOD_TEXT.format(target=target))]),
        ],
    )


def _build_figures(result: ShortFormResult) -> Figures:
    values = result.tables["summary"].iloc[0]
    figures = [
        ("Items", f"{values['length']:.0f}", f"of {values['full_length']:.0f}"),
        (
            "Reliability",
            f"{values['reliability']:.3f}",
            f"full test {values['full_reliability']:.3f}",
        ),
        ("From totals alone", f"{values['total_reliability']:.3f}", "without the item responses"),
    ]
    if result.options.at is not None:
        detail = f"full test {values['full_cutoff_se']:.2f}"
        figures.append((_COLUMN_LABELS["cutoff_se"], f"{values['cutoff_se']:.2f}", detail))
    return Figures(figures)


def _build_length_section(result: ShortFormResult) -> list[Block]:
    table = result.tables["lengths"]
    chosen = table[table["length"] == result.options.length]
    titles = {"reliability": "Reliability", "cutoff_se": _COLUMN_LABELS["cutoff_se"]}
    charts = [
        build_series_chart(
            f"{title} of the best form of each length, under the same constraints.",
            Axis("Number of items", padding=10),
            Axis(title, padding=10),
            Series(SeriesKind.LINE, "Best form", BLUE, table["length"], table[column]),
            Series(SeriesKind.POINTS, "This form", ORANGE, chosen["length"], chosen[column]),
            show_truth=False,
        )
        for column, title in titles.items()
        if column in table
    ]
    caption = "The items are chosen afresh for each length."
    return [*charts, Table(table, caption, _COLUMN_LABELS, {"reliability": 3})]


def _build_item_section(result: ShortFormResult) -> list[Block]:
    scope = "averaged over the population" if result.options.at is None else "at the cut-off"
    caption = (
        f"Position is the item's number in the full test, and information is {scope}. Keep these "
        "names in the data file: scoring matches items by name."
    )
    blocks: list[Block] = [Table(result.table, caption, _COLUMN_LABELS, {"information": 2})]
    if "balance" in result.tables:
        caption = "The number of items from each part of the test."
        blocks.append(Table(result.tables["balance"], caption, _COLUMN_LABELS))
    return blocks


def _build_precision_chart(result: ShortFormResult) -> Chart:
    table, theta = result.tables["precision"], result.options.at
    return build_series_chart(
        "The standard error of θ at each ability. Lower is more precise.",
        Axis("Ability (θ)"),
        Axis("SE of θ", limits=(0, 1)),
        None if theta is None else Series(SeriesKind.RULE, "Cut-off", GREY, theta),
        Series(SeriesKind.DASHED, "Full test", BLUE, table["theta"], table["full_se"]),
        Series(SeriesKind.LINE, "This form", ORANGE, table["theta"], table["se"]),
        show_truth=False,
    )
