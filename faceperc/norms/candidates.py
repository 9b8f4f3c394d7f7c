"""The models that are compared: each curve with each family, on each of the family's scales."""

from typing import NamedTuple, Self

import numpy as np

from faceperc.norms.age_limits import round_age_limits
from faceperc.norms.curves import AGE_CURVES
from faceperc.norms.curves.interface import AgeCurve
from faceperc.norms.families import SCORE_FAMILIES
from faceperc.norms.families.interface import ScoreFamily
from faceperc.norms.sample import NormSample
from faceperc.norms.transforms import SCORE_TRANSFORMS, RawTransform


class Candidate(NamedTuple):
    """A model to compare. The transform's margin and the family's constants come from a sample."""

    curve: AgeCurve
    family: ScoreFamily
    transform_name: str = RawTransform.name

    @classmethod
    def from_names(cls, curve: str, family: str, transform: str = RawTransform.name) -> Self:
        """Build a candidate from keys of `AGE_CURVES`, `SCORE_FAMILIES` and `SCORE_TRANSFORMS`."""
        return cls(AGE_CURVES[curve](), SCORE_FAMILIES[family](), transform)

    @property
    def complexity(self) -> int:
        """The approximate number of parameters beyond a normal model with a straight line."""
        return self.curve.complexity + self.family.complexity


def list_candidates(
    sample: NormSample, curve: str | None = None, family: str | None = None
) -> list[Candidate]:
    """List the candidates that suit `sample`, limited to a named `curve` and `family` if given."""
    curves = [AGE_CURVES[name]() for name in AGE_CURVES if curve in (None, name)]
    # The norms extend down to the rounded limit, which may be 0.
    min_age, _ = round_age_limits(sample.age, sample.age_unit)
    ages = np.where(sample.age == sample.age.min(), min_age, sample.age)
    curves = [age_curve for age_curve in curves if age_curve.is_suitable(ages)]
    families = [SCORE_FAMILIES[name]() for name in SCORE_FAMILIES if family in (None, name)]
    return [
        Candidate(age_curve, score_family, transform_name)
        for score_family in families
        if score_family.is_suitable(sample)
        for transform_name in score_family.transform_names
        if SCORE_TRANSFORMS[transform_name].is_suitable(sample.scale)
        for age_curve in curves
        if curve or age_curve.name in (score_family.curve_names or AGE_CURVES)
    ]
