"""The options of `calibrate`."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Annotated

from faceperc.analyses.options import (
    AnalysisOptions,
    AuthorOption,
    BlocksOption,
    ChoicesOption,
    ItemModelOption,
    PriorsOption,
    TestletsOption,
    TestNameOption,
)
from faceperc.base.parameters import Flag, FreeText, Parameter

if TYPE_CHECKING:
    from faceperc.analyses.models import ModelSource
    from faceperc.factor.efa import FactorSolution

type OptionalFactorSolution = FactorSolution | None
type OptionalModelSource = ModelSource | None


@dataclass(frozen=True)
class CalibrationOptions(AnalysisOptions):
    """The keywords of `calibrate`, from which its command and its controls are derived."""

    model: ItemModelOption = None
    _: KW_ONLY
    priors: PriorsOption = True
    checks: Annotated[
        bool,
        Flag("Checks", "Compare the models, and check item fit, person fit and dimensionality."),
    ] = False
    testlets: TestletsOption = None
    link: Annotated[
        OptionalModelSource,
        FreeText(
            "Link to",
            "The model whose scale the items and scores are put on: a published test's name, a "
            "saved model, or a table of item parameters.",
            metavar="MODEL",
            type_name="str, path, Model, Result or DataFrame",
        ),
    ] = None
    anchors: Annotated[
        str | Sequence[str] | None,
        FreeText(
            "Anchors",
            "The items to fix at the linked model's values, as `q1:q7`. By default they are all "
            "the shared items but those that have drifted.",
            metavar="ITEMS",
            placeholder="The shared items",
        ),
    ] = None
    choices: ChoicesOption = None
    blocks: BlocksOption = None
    test: TestNameOption = ""
    author: AuthorOption = ""
    factor_solution: Annotated[
        OptionalFactorSolution,
        Parameter(
            "Factor solution",
            "The `solution` of an `assess_dimensions` result, for the checks to reuse.",
            type_name="FactorSolution",
        ),
    ] = None
