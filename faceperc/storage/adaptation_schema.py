"""The `adaptation` object of a model file. It holds summary statistics, and no control's value."""

from typing import Annotated, Self

from pydantic import BaseModel, Field

from faceperc.stats.adaptation import MIN_CONTROL_COUNT, Adaptation
from faceperc.storage.adjustment_schema import STRICT_CONFIG


class AdaptationSchema(BaseModel):
    """The number of `controls`, and the `mean` and `sd` of their deviates on the model."""

    model_config = STRICT_CONFIG

    controls: Annotated[int, Field(ge=MIN_CONTROL_COUNT, le=10**8)]
    mean: Annotated[float, Field(ge=-40, le=40)]
    sd: Annotated[float, Field(gt=0, le=40)]
    reference_sd: Annotated[float, Field(ge=1e-3, le=10)]

    @classmethod
    def from_adaptation(cls, adaptation: Adaptation) -> Self:
        """Convert `adaptation` to the file's fields."""
        return cls(
            controls=adaptation.control_count,
            mean=adaptation.mean,
            sd=adaptation.sd,
            reference_sd=adaptation.reference_sd,
        )

    def to_adaptation(self) -> Adaptation:
        """Convert the file's fields to an adaptation."""
        return Adaptation(self.controls, self.mean, self.sd, self.reference_sd)
