"""The report of norms from item responses: the norms of θ, the items, and the fit."""

from functools import partial

from faceperc.analyses.centile_table import build_centile_table
from faceperc.analyses.fit_norms.item_tables import PASS_AGE_COLUMNS
from faceperc.analyses.fit_norms.result import ItemNormsResult
from faceperc.analyses.lookup_tables.age_notation import get_notation
from faceperc.reports.builders.norm_design import list_design_sections
from faceperc.reports.builders.norm_sample import HDI_LABELS, build_summary_table
from faceperc.reports.builders.norm_summary import (
    build_opening,
    build_precision_section,
    get_age_title,
)
from faceperc.reports.builders.norms import build_fit_section, format_subtitle
from faceperc.reports.charts.item_map import build_item_maps
from faceperc.reports.charts.trajectory import build_trajectory_chart
from faceperc.reports.document import Block, Document, Heading, Section, Table, Text


def build_document(result: ItemNormsResult) -> Document:
    """Build the findings of `result`, the sections on its norms and items, and the appendix."""
    section_builders = {
        "Norms": _build_trajectory_section,
        "Items": _build_item_section,
        "Fit": build_fit_section,
        "Precision": build_precision_section,
        "Sample": _build_sample_section,
    }
    return Document(
        f"{get_notation(result.model).name} norms from item responses",
        format_subtitle(result),
        build_opening(result),
        [
            *(Section(title, partial(build, result)) for title, build in section_builders.items()),
            *list_design_sections(result),
            Section("Appendix: model", partial(_build_model_section, result)),
        ],
    )


def _build_trajectory_section(result: ItemNormsResult) -> list[Block]:
    chart = build_trajectory_chart(
        build_centile_table(result.model.parameters),
        result.tables["scores"].rename(columns={"theta": "raw"})[["age", "raw", "sex"]],
        score_title=result.score_column,
        age_title=get_age_title(result),
        height=360,
    )
    text = (
        "θ is ability on one scale for all ages, whichever items were given. Its unit is a typical "
        "SD within an age. Each person is drawn at the θ that has their percentile."
    )
    return [chart, Text(text)]


def _build_item_section(result: ItemNormsResult) -> list[Block]:
    assert result.model.normed_items is not None
    items, noun = result.model.normed_items.items, get_notation(result.model).noun
    meaning = "10%, half and 90% of people pass"
    if items.family.is_ordinal:
        meaning = "the mean rating is 10%, half and 90% of the way up the scale"
    map_caption = (
        f"The start, the dot and the end of a bar are where {meaning}. A bar that reaches an edge "
        f"continues beyond the {noun}s of the norms."
    )
    table_caption = (
        "a is the slope, and b the θ at which the item is of middling difficulty. The last columns "
        f"give the {noun} at which {meaning}, and are blank outside the norms."
    )
    names = [column for name in items.family.parameter_names for column in (name, f"{name}_se")]
    labels = {name: f"{rate:.0%} at" for name, rate in PASS_AGE_COLUMNS.items()}
    pass_ages = result.pass_ages.sort_values(["age_50", "age_90", "age_10"])
    return [
        *build_item_maps(
            pass_ages, result.model.parameters.age_range, get_age_title(result), map_caption
        ),
        Table(result.table[["item", *names, "n", *labels]], table_caption, labels),
    ]


def _build_sample_section(result: ItemNormsResult) -> list[Block]:
    return [build_summary_table(result)]


def _build_model_section(result: ItemNormsResult) -> list[Block]:
    caption = "{} The HDI holds the 95% likeliest values, given the items."
    return [
        Text(result.model_choice),
        Table(result.tables["coefficients"], caption.format("The mean of θ."), HDI_LABELS),
        Heading("Spread"),
        Table(result.tables["shape"], caption.format("The SD of θ."), HDI_LABELS),
    ]
