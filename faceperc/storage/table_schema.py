"""The `norm_table` object of a model file: norms that are a mean and an SD for each band of age."""

from math import inf, isfinite
from typing import Annotated, Self, cast

import numpy as np
from pydantic import BaseModel, Field, model_validator

from faceperc.norms.model import POOLED_LABEL, SEXES, NormBand, NormModel
from faceperc.norms.tabulated import MAX_BAND_COUNT, MAX_BAND_SIZE, MIN_BAND_SIZE, TabulatedNorms
from faceperc.storage.adjustment_schema import STRICT_CONFIG, Name, Number
from faceperc.storage.norm_schema import MIN_DIVISOR, AgeUnit, ScaleSchema
from faceperc.storage.term_schema import Age


class _BandSchema(BaseModel):
    """Both of `ages` are included. `n` is omitted if the table does not give it."""

    model_config = STRICT_CONFIG

    label: Annotated[str, Field(max_length=200)]
    ages: tuple[Age, Age]
    mean: Number
    sd: Annotated[Number, Field(ge=MIN_DIVISOR)]
    n: Annotated[int, Field(ge=MIN_BAND_SIZE, le=MAX_BAND_SIZE)] | None = None

    @classmethod
    def from_band(cls, band: NormBand) -> Self:
        count = int(band.count) if isfinite(band.count) else None
        return cls(label=band.label, ages=band.age_range, mean=band.mean, sd=band.sd, n=count)

    def to_band(self) -> NormBand:
        return NormBand(self.label, self.ages, self.mean, self.sd, self.n or inf)


class TableSchema(BaseModel):
    """Saved norms from a table. `groups` maps each sex, or "all", to its ascending bands."""

    model_config = STRICT_CONFIG

    age_unit: AgeUnit
    scale: ScaleSchema
    groups: dict[Name, Annotated[list[_BandSchema], Field(min_length=1, max_length=MAX_BAND_COUNT)]]

    @classmethod
    def from_norms(cls, norms: TabulatedNorms) -> Self:
        """Convert `norms` to the file's fields."""
        return cls(
            age_unit=cast(AgeUnit, norms.age_unit),
            scale=ScaleSchema.from_scale(norms.scale),
            groups={
                group.label: list(map(_BandSchema.from_band, group.bands)) for group in norms.groups
            },
        )

    def to_norms(self) -> NormModel:
        """Build the norms that score people."""
        # A tool that sorts an object's keys puts female first, and the index of male must be 0.
        bands_by_group = {
            label: tuple(band.to_band() for band in self.groups[label])
            for label in (*SEXES, POOLED_LABEL)
            if label in self.groups
        }
        return TabulatedNorms.from_bands(bands_by_group, self.scale.to_scale(), self.age_unit)

    @model_validator(mode="after")
    def _check_groups(self) -> Self:
        labels = set(self.groups)
        if not labels or not (labels <= set(SEXES) or labels == {POOLED_LABEL}):
            raise ValueError(f"groups must be male, female, both, or all, got {sorted(labels)}")
        for label, bands in self.groups.items():
            steps = np.diff([age for band in bands for age in band.ages])
            if (steps < 0).any() or not steps[1::2].all():
                raise ValueError(f"the bands of '{label}' must ascend, and must not overlap")
        return self
