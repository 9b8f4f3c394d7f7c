"""The options of `explain`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated

from faceperc.analyses.options import (
    AnalysisOptions,
    CategoricalOption,
    ItemModelOption,
    NumericOption,
    PriorsOption,
)
from faceperc.base.parameters import (
    FreeText,
)


@dataclass(frozen=True, kw_only=True)
class ExplainOptions(AnalysisOptions):
    """The keywords of `explain`, from which its command and its controls are derived."""

    formula: Annotated[
        str | Sequence[str] | None,
        FreeText(
            "Formula",
            "Column names joined by `+`. `age^2` is a square, `age:sex` an interaction, and "
            "`age*sex` both columns with their interaction. Several formulas are compared. The "
            "default is `age + age^2 + sex`.",
            placeholder="age + age^2 + sex",
            is_repeatable=True,
        ),
    ] = None
    categorical: CategoricalOption = None
    numeric: NumericOption = None
    reference: Annotated[
        str | Sequence[str] | Mapping[str, object] | None,
        FreeText(
            "Reference",
            "The group that a column's other groups are compared with, as `site=2`.",
            metavar="COL=VALUE",
            placeholder="such as site=2",
            is_repeatable=True,
            type_name="str, mapping",
        ),
    ] = None
    model: ItemModelOption = None
    priors: PriorsOption = True
