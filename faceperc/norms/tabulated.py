"""Norms that a paper prints as a table: a mean and an SD for each band of age, and perhaps n.

A band with n gives the percentile of Crawford and Howell (1998), with the interval of Crawford and
Garthwaite (2002). A band without n gives the normal percentile, and no interval.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self, override

import numpy as np
from scipy.special import ndtr, ndtri, stdtrit

from faceperc.base.arrays import Floats, Ints, Mask
from faceperc.norms.curves.polynomial import ConstantCurve
from faceperc.norms.families.interface import LOCATION_INDEX, MAX_ABS_Z, ScoreMapping
from faceperc.norms.families.normal import Normal
from faceperc.norms.model import AGE_TOLERANCE, NormBand, NormGroup, NormModel, ScoreScale
from faceperc.norms.predictors import AGE, FEMALE, Predictors
from faceperc.stats.crawford_howell import compare_with_summary, to_deviate

MAX_BAND_COUNT = 1000
# An SD needs two people. Over the upper limit the noncentral t is slow.
MIN_BAND_SIZE, MAX_BAND_SIZE = 2, 10**6
# The noncentral t is slow, so the interval is tabulated at these distances under a band's mean.
_INTERVAL_GRID = np.sinh(np.linspace(0, np.arcsinh(12), 161))


class BandPredictive(Normal):
    """The next score from a normal population, given a sample's mean, log SD and size n.

    (score − mean) / (SD √(1 + 1 / n)) follows Student's t with n − 1 df. An unknown n is infinite,
    which gives the normal distribution. The family is not fitted, so it is not registered.
    """

    name = "band"
    is_paper_family = False

    @override
    def compute_z(self, eta: Floats, scores: Floats) -> Floats:
        distances, counts = super().compute_z(eta, scores), eta[2]
        z = to_deviate(distances / np.sqrt(1 + 1 / counts), counts - 1)
        return np.where(np.isinf(counts), distances, z).clip(-MAX_ABS_Z, MAX_ABS_Z)

    @override
    def compute_mean(self, eta: Floats, mapping: ScoreMapping) -> Floats:
        return eta[LOCATION_INDEX, :, 0]

    @override
    def compute_quantile(self, eta: Floats, z: Floats) -> Floats:
        t = np.copysign(stdtrit(eta[2] - 1, ndtr(-np.abs(z))), z)
        return super().compute_quantile(eta, t * np.sqrt(1 + 1 / eta[2]))


@dataclass(frozen=True, kw_only=True, eq=False)
class TabulatedNorms(NormModel):
    """Norms whose parameters are those of each group's `bands`. They have no terms or draws."""

    @classmethod
    def from_bands(
        cls, bands_by_group: dict[str, tuple[NormBand, ...]], scale: ScoreScale, age_unit: str
    ) -> Self:
        """Build the norms from each group's label and its ascending, disjoint bands."""
        groups = tuple(
            NormGroup(label, (bands[0].age_range[0], bands[-1].age_range[1]), bands=bands)
            for label, bands in bands_by_group.items()
        )
        return cls(
            curve=ConstantCurve(),
            family=BandPredictive(),
            terms=(),
            groups=groups,
            scale=scale,
            age_unit=age_unit,
        )

    @override
    def compute_parameters(
        self, predictors: Predictors, *, use_posterior_mean: bool = False
    ) -> Floats:
        eta = np.empty((3, len(predictors[AGE]), 1))
        for group, rows in zip(self.groups, self.match_groups(predictors[FEMALE]), strict=True):
            values = np.array([(band.mean, np.log(band.sd), band.count) for band in group.bands])
            eta[:, rows, 0] = values[locate_bands(group, predictors[AGE][rows])].T
        return eta

    @override
    def is_in_range(self, age: Floats, female: Floats) -> Mask:
        if not self.needs_age:
            # An unknown age is accepted, and a known one must still be in the band.
            age = np.where(np.isnan(age), self.age_range[0], age)
        return super().is_in_range(age, female)

    def compute_z_with_limits(self, eta: Floats, raw: Floats) -> Floats:
        """Return (3, people, scores): the z of `raw`, (people, scores), and its 95% limits."""
        z = np.stack([self.family.compute_z(eta, raw)] * 3)
        distances, counts = Normal().compute_z(eta, raw), eta[2, :, 0]
        for count in np.unique(counts[np.isfinite(counts)]).tolist():
            grid, limits = _tabulate_limits(int(count))
            for index, row in enumerate(limits, 1):
                z[index, counts == count] = np.interp(distances[counts == count], grid, row)
        return z

    def get_band_counts(self, age: Floats, female: Floats) -> Floats:
        """Return the n of each person's band, or of the smaller band if the sex is unknown."""
        counts = np.full(len(age), np.inf)
        for index, rows in enumerate(self.match_groups(female)):
            group_counts = self.compute_group_parameters(age[rows], index)[2, :, 0]
            counts[rows] = np.minimum(counts[rows], group_counts)
        return counts


def locate_bands(group: NormGroup, age: Floats) -> Ints:
    """Return the index of the last band of `group` that starts by each `age`, or else 0."""
    starts = np.array([band.age_range[0] for band in group.bands]) * (1 - AGE_TOLERANCE)
    return np.maximum(np.searchsorted(starts, age, side="right") - 1, 0)


@lru_cache(256)
def _tabulate_limits(count: int) -> tuple[Floats, Floats]:
    """Return distances from the mean in SDs, and the (2, distances) limits of their deviates."""
    test = compare_with_summary(-_INTERVAL_GRID, 0, 1, count)
    # The limits are computed in the lower tail, where proportions keep their precision.
    limits = ndtri(np.array(test.compute_proportion_interval()))
    grid = np.concatenate([-_INTERVAL_GRID[:0:-1], _INTERVAL_GRID])
    return grid, np.hstack([limits[:, :0:-1], -limits[::-1]])
