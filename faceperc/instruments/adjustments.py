"""The columns other than age and sex that a model's norms depend on, and their predictors."""

from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from faceperc.base.arrays import Floats
from faceperc.base.formatting import format_significant_digits
from faceperc.norms.model import NormModel
from faceperc.norms.predictors import NEW_SITE_CODE, SITE
from faceperc.stats.dummy_coding import build_dummy_columns

if TYPE_CHECKING:
    from faceperc.instruments.model import Model


@dataclass(frozen=True)
class FactorAdjustment:
    """A `column` of groups. The first of `levels` is the reference, and the others have effects.

    `predictors` names the indicator of each level after the first.
    """

    column: str
    levels: tuple[str, ...]
    predictors: tuple[str, ...]

    def build_predictors(self, values: Floats) -> dict[str, Floats]:
        """Build the predictors of `values`, which are indices into `levels`, or NaN."""
        indicators = build_dummy_columns(values, np.arange(1, len(self.levels)))
        indicators[np.isnan(values)] = np.nan
        return dict(zip(self.predictors, indicators.T, strict=True))

    def format_value(self, value: float) -> str:
        """Format one of the values that `build_predictors` takes."""
        return self.levels[int(value)]

    def list_table_values(self) -> list[float]:
        """List the values that get look-up tables of their own."""
        return list(map(float, range(len(self.levels))))


@dataclass(frozen=True)
class NumericAdjustment:
    """A numeric `column`, which the norms cover from `minimum` to `maximum`.

    Its one predictor is the value minus `reference`, over `unit`.
    """

    column: str
    reference: float
    unit: float
    minimum: float
    maximum: float
    predictors: tuple[str]

    def build_predictors(self, values: Floats) -> dict[str, Floats]:
        """Build the predictor of `values`. It is NaN outside the covered range."""
        is_covered = (values >= self.minimum) & (values <= self.maximum)
        standardized_values = (values - self.reference) / self.unit
        return {self.predictors[0]: np.where(is_covered, standardized_values, np.nan)}

    def format_value(self, value: float) -> str:
        """Format one of the values that `build_predictors` takes."""
        return format_significant_digits(value)

    def list_table_values(self) -> list[float]:
        """List the values that get look-up tables of their own."""
        values = self.reference + self.unit * np.array([-1, 0, 1])
        return [float(value) for value in values if self.minimum <= value <= self.maximum]


type Adjustment = FactorAdjustment | NumericAdjustment


@dataclass(frozen=True)
class Sites:
    """The `labels` of the sites in the sample's `column`."""

    column: str
    labels: tuple[str, ...]

    def build_predictors(self, values: Floats) -> dict[str, Floats]:
        """Build the predictor of `values`, which are indices into `labels`, or NaN if new."""
        return {SITE: np.where(np.isnan(values), NEW_SITE_CODE, values + 1)}


def list_table_profiles(model: Model[NormModel]) -> list[tuple[str, NormModel]]:
    """List the label and the norms of each set of look-up tables. They are for a new site."""
    profiles = []
    for values in product(*(adjustment.list_table_values() for adjustment in model.adjustments)):
        labels: list[str] = []
        profile: dict[str, float] = {}
        for adjustment, value in zip(model.adjustments, values, strict=True):
            labels.append(f"{adjustment.column}: {adjustment.format_value(value)}")
            columns = adjustment.build_predictors(np.array([value]))
            profile |= {name: float(column[0]) for name, column in columns.items()}
        profiles.append((", ".join(labels), model.parameters.with_profile(profile)))
    return profiles
