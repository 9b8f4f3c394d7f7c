"""Whether the norms fit their sample, and at which ages."""

import pandas as pd

from faceperc.analyses.fit_norms.messages import ALL_AGES_LABEL, format_age_span
from faceperc.analyses.lookup_tables.age_notation import get_notation
from faceperc.base.formatting import format_list, format_person_count
from faceperc.instruments.model import Model
from faceperc.norms.model import NormModel
from faceperc.stats.centile_misfit import find_worst_misfit


def format_covered_ages(model: Model[NormModel]) -> str:
    """Format the range of `model`, as "age 5 to 15 years" or "grade 1 to 6"."""
    unit = "" if model.metadata.age_column else f" {model.parameters.age_unit}"
    return f"{get_notation(model).noun} {format_age_span(*model.parameters.age_range)}{unit}"


def find_band_misfits(calibration: pd.DataFrame) -> dict[str, pd.Series[float] | None]:
    """Map each age band in `calibration` to its worst row, or to None if the band fits."""
    misfits = {}
    for ages, rows in calibration.groupby("ages", sort=False):
        index = find_worst_misfit(*(rows[name].to_numpy() for name in ("gap", "se", "n")))
        misfits[str(ages)] = None if index is None else rows.iloc[index]
    return misfits


def format_fit_summary(model: Model[NormModel], calibration: pd.DataFrame) -> str:
    """State where `model` fits its sample, from the table `calibration`."""
    subject = f"These norms, from {format_person_count(int(calibration['n'].iloc[0]))},"
    rows, noun = find_band_misfits(calibration), get_notation(model).noun
    if not (misfits := {band: row for band, row in rows.items() if row is not None}):
        return (
            f"{subject} fit their sample over the whole range, {format_covered_ages(model)}: "
            "nowhere is there a clear gap between a centile and the percentage of people under it."
        )
    bands = [band for band in misfits if band != ALL_AGES_LABEL]
    band, row = max(misfits.items(), key=lambda entry: abs(entry[1]["gap"]) / entry[1]["se"])
    location = f"at {noun} {format_list(bands)}" if bands else "as a whole"
    group = "the whole sample" if band == ALL_AGES_LABEL else f"people at {noun} {band}"
    text = (
        f"{subject} do not fit their sample {location}. At worst, {row['share_under']:.1f}% of "
        f"{group} fall under centile {row['centile']:g}."
    )
    fitting_bands = [band for band in rows if band not in (*misfits, ALL_AGES_LABEL)]
    return f"{text} They fit at {format_list(fitting_bands)}." if bands and fitting_bands else text
