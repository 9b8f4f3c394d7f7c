"""The precision of the norms by age band and sex, and the people that would improve it."""

import numpy as np
import pandas as pd

from faceperc.analyses.fit_norms.fitting import NormedSample
from faceperc.analyses.lookup_tables.age_notation import AgeNotation, select_notation
from faceperc.analyses.lookup_tables.bands import (
    build_group_bands,
    build_regular_edges,
    compute_probe_scores,
    predict_group_scores,
)
from faceperc.base.arrays import Floats, Ints
from faceperc.norms.model import NormModel
from faceperc.norms.predictors import SITE
from faceperc.stats.score_scales import STANDARD_SCALE

# The target width of the 95% interval at −2 SD, in standard-score points. The mean and the SD of
# 100 normal scores, a conventional age group, give 2 × 1.96 × 15 × √(3 / 100) = 10.2.
TARGET_WIDTH = 10
MAX_BAND_COUNT = 12
# A smaller sample gets fewer bands, down to `MIN_BAND_COUNT`.
PEOPLE_PER_BAND, MIN_BAND_COUNT = 25, 6
# The number of additional people is approximate, and is rounded up to a multiple of this.
RECRUITMENT_STEP = 5
_PERCENTILES = (50, 2.275)
# The ages at which a band's width is averaged, as fractions of the band.
_PROBE_POSITIONS = np.linspace(0.1, 0.9, 5)


def build_precision_table(fit: NormedSample) -> pd.DataFrame:
    """Build a row for each sex and age band of `fit`, at any site of the median size.

    Returns
    -------
    DataFrame
        `sex`, `ages`, `age_from` and `age_to`; `n`, the different people, and `effective_n`, the
        sum of their weights; `width_at_median` and `width_at_minus_2sd`, of the 95% interval in
        standard-score points; and `more_people`, to narrow the latter to `TARGET_WIDTH`.
    """
    model, participants = fit.model, fit.participants
    if (site_codes := fit.sample.site_codes) is not None:
        # A new site's interval includes its unknown level, which no recruitment would narrow.
        codes, sizes = np.unique(site_codes, return_counts=True)
        model = model.with_profile({SITE: float(codes[np.argsort(sizes)[len(codes) // 2]])})
    notation = select_notation(
        model, participants.age_column, has_whole_ages=participants.has_whole_ages
    )
    edges = _select_edges(model, notation, fit.sample.person_count)
    tables = []
    for group_index in range(len(model.groups)):
        bands = build_group_bands(model, group_index, notation, edges)
        person_counts, effective_counts = _count_people(fit, group_index, bands)
        median_widths, tail_widths = _compute_widths(model, group_index, bands).T
        tables.append(
            bands.drop(columns="age").assign(
                n=person_counts,
                effective_n=effective_counts,
                width_at_median=median_widths,
                width_at_minus_2sd=tail_widths,
            )
        )
    table = pd.concat(tables, ignore_index=True)
    return table.assign(
        more_people=estimate_additional_people(
            table["n"].to_numpy(), table["width_at_minus_2sd"].to_numpy()
        )
    )


def estimate_additional_people(person_counts: Ints, widths: Floats) -> Ints:
    """Estimate how many people each band needs for its interval to narrow to `TARGET_WIDTH`.

    Precision, 1 / width², grows by 1 / c a person, where c = n × width². A band with few people
    borrows most of its precision from the others, so its c is at least the mean over the bands.
    """
    unit_variances = person_counts * widths**2
    unit_variances = np.maximum(unit_variances, unit_variances.mean())
    counts = unit_variances * (1 / TARGET_WIDTH**2 - 1 / np.maximum(widths, TARGET_WIDTH) ** 2)
    return np.asarray(RECRUITMENT_STEP * np.ceil(counts / RECRUITMENT_STEP), dtype=np.int64)


def _select_edges(model: NormModel, notation: AgeNotation, person_count: int) -> Ints:
    """Select the narrowest bands of one width whose number suits `person_count`."""
    max_count = np.clip(person_count // PEOPLE_PER_BAND, MIN_BAND_COUNT, MAX_BAND_COUNT)
    for width in notation.band_widths:
        edges = build_regular_edges(model, notation, width)
        if len(edges) - 1 <= max_count and edges[-1] <= notation.get_max_start(width):
            break
    return edges


def _count_people(fit: NormedSample, group_index: int, bands: pd.DataFrame) -> tuple[Ints, Floats]:
    """Count each band's different people, and sum their weights."""
    sample = fit.sample.select_rows(fit.sample.female == group_index)
    band_indices = np.searchsorted(bands["age_from"].to_numpy()[1:], sample.age + 1e-9)
    members = [sample.select_rows(band_indices == index) for index in range(len(bands))]
    return (
        np.array([band.person_count for band in members]),
        np.array([band.effective_size for band in members]),
    )


def _compute_widths(model: NormModel, group_index: int, bands: pd.DataFrame) -> Floats:
    """Compute the (bands, `_PERCENTILES`) mean widths of the 95% interval."""
    min_ages, max_ages = (bands[name].to_numpy()[:, None] for name in ("age_from", "age_to"))
    ages = (min_ages + _PROBE_POSITIONS * (max_ages - min_ages)).ravel()
    raw_scores = compute_probe_scores(model, group_index, ages, _PERCENTILES)
    prediction = predict_group_scores(
        model, group_index, ages.repeat(len(_PERCENTILES)), raw_scores
    )
    widths = STANDARD_SCALE.sd * (prediction.z_upper - prediction.z_lower)
    return np.asarray(widths.reshape(len(bands), -1, len(_PERCENTILES)).mean(axis=1))
