"""The adjustments and the sites of norms in a model file."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from faceperc.instruments.adjustments import Adjustment, FactorAdjustment, NumericAdjustment, Sites

MAX_LEVEL_COUNT = 100

STRICT_CONFIG = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True)
Name = Annotated[str, Field(min_length=1, max_length=200)]
Number = Annotated[float, Field(ge=-1e100, le=1e100)]
_Labels = Annotated[tuple[Name, ...], Field(min_length=2, max_length=MAX_LEVEL_COUNT)]


def _require_distinct(labels: tuple[str, ...], field_name: str) -> None:
    if len(set(labels)) < len(labels):
        raise ValueError(f"{field_name} must be distinct, got {list(labels)}")


class FactorSchema(BaseModel):
    """A column of groups. `predictors` names the indicator of each level after the first."""

    model_config = STRICT_CONFIG

    type: Literal["factor"]
    column: Name
    levels: _Labels
    predictors: tuple[Name, ...]

    def to_adjustment(self) -> Adjustment:
        return FactorAdjustment(column=self.column, levels=self.levels, predictors=self.predictors)

    @model_validator(mode="after")
    def _check_levels(self) -> Self:
        _require_distinct(self.levels, "levels")
        if len(self.predictors) != len(self.levels) - 1:
            raise ValueError(f"{len(self.levels)} levels need {len(self.levels) - 1} predictors")
        return self


class NumericSchema(BaseModel):
    """A numeric column, whose predictor is (value − `reference`) / `unit`."""

    model_config = STRICT_CONFIG

    type: Literal["numeric"]
    column: Name
    reference: Number
    unit: Annotated[Number, Field(ge=1e-100)]
    lowest: Number
    highest: Number
    predictors: tuple[Name]

    def to_adjustment(self) -> Adjustment:
        return NumericAdjustment(
            column=self.column,
            reference=self.reference,
            unit=self.unit,
            minimum=self.lowest,
            maximum=self.highest,
            predictors=self.predictors,
        )

    @model_validator(mode="after")
    def _check_range(self) -> Self:
        if not self.lowest <= self.reference <= self.highest <= self.lowest + 1e4 * self.unit:
            raise ValueError("lowest, reference and highest must ascend, within 10,000 units")
        return self


type AdjustmentSchema = Annotated[FactorSchema | NumericSchema, Field(discriminator="type")]


def to_adjustment_schema(adjustment: Adjustment) -> AdjustmentSchema:
    """Convert `adjustment` to the file's fields."""
    if isinstance(adjustment, FactorAdjustment):
        return FactorSchema(
            type="factor",
            column=adjustment.column,
            levels=adjustment.levels,
            predictors=adjustment.predictors,
        )
    return NumericSchema(
        type="numeric",
        column=adjustment.column,
        reference=adjustment.reference,
        unit=adjustment.unit,
        lowest=adjustment.minimum,
        highest=adjustment.maximum,
        predictors=adjustment.predictors,
    )


class SitesSchema(BaseModel):
    """The sites, in the order of a random intercept's values after that of a new site."""

    model_config = STRICT_CONFIG

    column: Name
    labels: _Labels

    @classmethod
    def from_sites(cls, sites: Sites) -> Self:
        return cls(column=sites.column, labels=sites.labels)

    def to_sites(self) -> Sites:
        return Sites(column=self.column, labels=self.labels)

    @model_validator(mode="after")
    def _check_labels(self) -> Self:
        _require_distinct(self.labels, "labels")
        return self
