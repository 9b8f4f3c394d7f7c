"""Checks of a file against a table of norms, which says less about its test than a model does."""

import numpy as np

from faceperc.analyses.score.instrument_scores import Caution
from faceperc.base.arrays import Floats
from faceperc.base.errors import InputError, Question
from faceperc.base.result import Note
from faceperc.data.norm_table import suggests_reversed_score
from faceperc.data.score_plan import MAX_SCORE_BY_UNIT
from faceperc.data.scores import TotalScores
from faceperc.instruments.model import Model
from faceperc.norms.model import NormModel


def check_table_totals(model: Model[NormModel], totals: TotalScores) -> list[Note]:
    """Ask if the direction or the unit of `totals` is in doubt, or else note what was assumed."""
    notes, scale = [], model.parameters.scale
    if model.metadata.is_direction_assumed:
        if suggests_reversed_score(totals.column):
            raise Question(
                f"The table of norms states no direction, and the header '{totals.column}' "
                "suggests that lower scores are better. The wrong direction would reverse every "
                "percentile.",
                code="score-direction",
                parameter="direction",
                choices={
                    "lower-is-better": "lower scores are better",
                    "higher-is-better": "higher scores are better",
                },
            )
        text = "The table of norms states no direction, so higher scores were taken as better."
        notes.append(Note(text, code="score-direction"))
    if totals.unit == "percent" and np.isinf(scale.maximum):
        raise Question(
            f"Column '{totals.column}' is in percent, and the table of norms states no unit. If "
            "its means are in points, add a column max_score to it.",
            code="score-unit",
            parameter="unit",
            choices={"raw": "the table is in percent too"},
        )
    values = totals.values[np.isfinite(totals.values)]
    if scale.maximum == MAX_SCORE_BY_UNIT["percent"] and (values % 1).any() and values.max() <= 1:
        raise InputError(
            f"The table of norms runs to 100, but no score in column '{totals.column}' is over 1. "
            "If those are proportions, multiply them by 100.",
            code="score-unit",
        )
    return notes


def list_table_cautions(model: NormModel, age: Floats) -> list[Caution]:
    """List a caution for the people without an `age`, if the table's one band has limits."""
    if not (label := model.groups[0].bands[0].label):
        return []
    text = f"No age is given, and these norms are for ages {label} ({model.age_unit})."
    return [Caution("age not checked", text, np.isnan(age))]
