"""The options of `run_study`."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from faceperc.analyses.options import (
    AnalysisOptions,
    AuthorOption,
    BlocksOption,
    CategoricalOption,
    ChoicesOption,
    ItemModelOption,
    NumericOption,
    PriorsOption,
    TestletsOption,
    TestNameOption,
)
from faceperc.base.parameters import Column, FreeText


@dataclass(frozen=True)
class StudyOptions(AnalysisOptions):
    """The keywords of `run_study`, from which its command and its controls are derived."""

    group: Annotated[
        str | Sequence[str] | None,
        Column(
            "Group",
            "A column of groups to test for DIF, or a numeric column cut at a value, as `age:20`. "
            "The default is sex.",
            is_repeatable=True,
        ),
    ] = None
    _: KW_ONLY
    reference: Annotated[
        str | Sequence[str] | None,
        FreeText(
            "Reference",
            "The reference group of each grouping, in the same order.",
            metavar="CODE",
            is_repeatable=True,
        ),
    ] = None
    formula: Annotated[
        str | Sequence[str] | None,
        FreeText(
            "Formula",
            "What explains ability: column names joined by `+`, such as `age + age^2 + sex`. The "
            "default is age, sex and the groups.",
            placeholder="Age, sex and the groups",
            is_repeatable=True,
        ),
    ] = None
    categorical: CategoricalOption = None
    numeric: NumericOption = None
    model: ItemModelOption = None
    priors: PriorsOption = True
    testlets: TestletsOption = None
    choices: ChoicesOption = None
    blocks: BlocksOption = None
    test: TestNameOption = ""
    author: AuthorOption = ""
