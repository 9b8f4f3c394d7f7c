"""The section of a calibration's report on its link to another model, and on its forms."""

from faceperc.analyses.calibrate.result import CalibrationResult
from faceperc.base.formatting import format_signed
from faceperc.reports.charts.dependence import build_drift_chart
from faceperc.reports.document import Block, Table, Text


def build_link_blocks(result: CalibrationResult) -> list[Block]:
    """Build the population and the anchors of `result`, and its forms, as far as it has them."""
    tables, blocks = result.tables, list[Block]()
    if "population" in tables:
        population, anchors = tables["population"].to_dict("records")[0], tables["anchors"]
        text = (
            "The anchors were fixed at the linked model's values, so θ is on its scale, where its "
            "own sample has a mean of 0 and an SD of 1. This sample has a mean of "
            f"{format_signed(population['mean'])} (SE {population['mean_se']:.2f}) and an SD of "
            f"{population['sd']:.2f} (SE {population['sd_se']:.2f}). The SEs take the anchors' "
            "values as exact."
        )
        blocks.append(Text(text))
        if anchors["p"].notna().any():
            caption = (
                "Each anchor against the others, on 2 degrees of freedom. p is corrected for the "
                "number of anchors. An item that is not fixed was estimated anew."
            )
            labels = {"shift": "Change in difficulty", "chi_square": "χ²", "p": "p"}
            digits = {"shift": 2, "chi_square": 1}
            blocks += [build_drift_chart(anchors), Table(anchors, caption, labels, digits)]
    if "forms" in tables:
        caption = "The forms that the blanks show, and the θ of the group that took each."
        labels = {"sd": "SD", "members": "Its items"}
        blocks.append(Table(tables["forms"], caption, labels, {"mean": 2, "sd": 2}))
    return blocks
