"""The options of `adapt_norms`."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Annotated

from faceperc.analyses.options import AnalysisOptions
from faceperc.analyses.score.options import ScoreOptions
from faceperc.base.parameters import Flag, FreeText, get_option_fields
from faceperc.instruments.registry import INSTRUMENTS

if TYPE_CHECKING:
    from faceperc.analyses.models import ModelSource

type OptionalModel = ModelSource | None
"""An alias is evaluated lazily, so the options do not import the models."""

_SCORE_FIELDS = get_option_fields(ScoreOptions)


@dataclass(frozen=True)
class AdaptOptions(AnalysisOptions):
    """The keywords of `adapt_norms`, from which its command and its controls are derived."""

    model: Annotated[
        OptionalModel,
        FreeText(
            "Model",
            f"The model to adapt: a published test ({', '.join(INSTRUMENTS)}), a saved model or a "
            "table of norms. By default the headers must name the test.",
            metavar="MODEL",
            type_name="str, path, Model, Result, DataFrame",
        ),
    ] = None
    _: KW_ONLY
    controls: Annotated[
        str | Sequence[str] | None,
        FreeText(
            "Controls",
            "The rows of typical people: `COLUMN=VALUE`, or `all`. By default they are all the "
            "rows, unless a column suggests groups.",
            metavar="COL=VALUE",
            is_repeatable=True,
        ),
    ] = None
    keep_outliers: Annotated[
        bool,
        Flag("Keep outlying controls", "Use every control, including any that screening flags."),
    ] = False
    adjust: Annotated[str | Sequence[str] | None, _SCORE_FIELDS["adjust"].parameter] = None
    direction: Annotated[str | Sequence[str] | None, _SCORE_FIELDS["direction"].parameter] = None
    subset: Annotated[str | None, _SCORE_FIELDS["subset"].parameter] = None
