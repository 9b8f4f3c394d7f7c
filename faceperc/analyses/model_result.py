"""The base class of the results that hold a fitted model."""

from dataclasses import dataclass, replace
from typing import Self

from faceperc.base.result import Result
from faceperc.instruments.model import Model
from faceperc.irt.model import ItemModel
from faceperc.norms.model import NormModel


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ModelResult[Parameters: (NormModel, ItemModel)](Result):
    """A result that `score` and `save_model` accept in place of its `model`."""

    model: Model[Parameters]

    def rename_model(self, test: str, author: str) -> Self:
        """Return this result as if it had been fitted with the options `test` and `author`."""
        metadata = self.model.metadata
        metadata = replace(metadata, test=test or metadata.test, author=author)
        return replace(self, model=replace(self.model, metadata=metadata))
