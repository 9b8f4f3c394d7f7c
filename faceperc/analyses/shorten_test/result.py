"""The result of `shorten_test`."""

from dataclasses import dataclass

from faceperc.analyses.model_result import ModelResult
from faceperc.analyses.shorten_test.options import ShortenOptions
from faceperc.irt.model import ItemModel


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ShortFormResult(ModelResult[ItemModel]):
    """A short form. `score` and `save_model` accept it.

    Attributes
    ----------
    model : Model
        The chosen items, with the parameters that they have in the full test.
    options : ShortenOptions
        How the items were chosen.
    """

    kind = "short_form"

    options: ShortenOptions
