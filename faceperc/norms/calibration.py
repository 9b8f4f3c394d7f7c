"""Calibration: the percentage of people below each centile, overall and by age."""

from dataclasses import dataclass

import numpy as np

from faceperc.base.arrays import Floats, Ints
from faceperc.norms.sample import NormSample

CENTILES = np.array([2.3, 5, 16, 50, 84, 95, 97.7])
# A smaller sample has three age bands, so that each has enough people in its tails.
MIN_SAMPLE_SIZE_FOR_FIVE_BANDS = 1000


@dataclass(frozen=True, eq=False)
class CentileCalibration:
    """The first band is the whole sample, and the others partition it by age.

    Attributes
    ----------
    min_ages, max_ages, person_counts, effective_sizes
        (bands,).
    observed_percentages
        (bands, centiles): the weighted percentage of people below each of `CENTILES`.
    """

    min_ages: Floats
    max_ages: Floats
    person_counts: Ints
    effective_sizes: Floats
    observed_percentages: Floats

    @property
    def se(self) -> Floats:
        """The SE of each percentage, if the norms are exactly correct."""
        return np.asarray(np.sqrt(CENTILES * (100 - CENTILES) / self.effective_sizes[:, None]))


def compute_calibration(bounds: Floats, sample: NormSample) -> CentileCalibration:
    """Compute the calibration of `sample`, whose scores span the percentiles `bounds`, (2, people).

    A score that spans a centile counts fractionally (Czado, Gneiting & Held, 2009). Otherwise a
    coarse score would appear miscalibrated under norms that are exactly correct.
    """
    lower, upper = bounds[:, :, None]
    fractions_below = np.clip((CENTILES - lower) / np.maximum(upper - lower, 1e-12), 0, 1)
    band_count = 3 if len(sample) < MIN_SAMPLE_SIZE_FOR_FIVE_BANDS else 5
    boundaries = np.quantile(sample.age, np.arange(1, band_count) / band_count, method="lower")
    band_indices = np.searchsorted(boundaries, sample.age)
    masks = [band_indices >= 0, *(band_indices == index for index in np.unique(band_indices))]
    bands = [sample.select_rows(mask) for mask in masks]
    percentages = [
        100 * np.average(fractions_below[mask], axis=0, weights=band.weights)
        for mask, band in zip(masks, bands, strict=True)
    ]
    return CentileCalibration(
        min_ages=np.array([band.age.min() for band in bands]),
        max_ages=np.array([band.age.max() for band in bands]),
        person_counts=np.array([band.person_count for band in bands]),
        effective_sizes=np.array([band.effective_size for band in bands]),
        observed_percentages=np.array(percentages),
    )
