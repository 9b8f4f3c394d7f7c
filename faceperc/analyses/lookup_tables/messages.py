"""The verdict, the notes and the keys of `lookup_tables`."""

import re
from collections.abc import Iterator, Mapping
from math import ceil

import numpy as np
import pandas as pd

from faceperc.analyses.lookup_tables.age_notation import BandNotation, join_bands
from faceperc.analyses.lookup_tables.bands import MAX_EDGE_ERROR
from faceperc.analyses.lookup_tables.manual import (
    EMPTY_CELL,
    REVERSAL_MARK,
    SPARSE_MARK,
    ManualLayout,
)
from faceperc.analyses.lookup_tables.tables import GRID_FORMATS
from faceperc.base.formatting import format_count, format_list, format_significant_digits
from faceperc.base.result import Note
from faceperc.instruments.schema import Instrument
from faceperc.norms.model import POOLED_LABEL, NormModel
from faceperc.norms.plausibility import compute_plausible_range
from faceperc.stats.true_score import compute_measurement_error

type Tables = Mapping[str, pd.DataFrame]


def format_verdict(bands: pd.DataFrame, layout: ManualLayout) -> str:
    """State what the tables convert, and how to find a person's band."""
    scale, notation = layout.scale, layout.notation
    band_count = bands.groupby("sex")["ages"].nunique().max()
    return (
        f"Raw scores to {scale.noun}s (mean {scale.mean}, SD {scale.sd}), in "
        f"{format_count(band_count, 'band')} of {notation.noun}. {notation.format_rule()}"
    )


def build_notes(
    instrument: Instrument[NormModel], tables: Tables, layout: ManualLayout
) -> tuple[Note, ...]:
    """Build the notes on the sample and the limits of `instrument`, and on the checks."""
    metadata = instrument.model.metadata
    texts = [
        f"{metadata.test}. Sample: {metadata.sample}" + (metadata.author and f" {metadata.author}"),
        metadata.conditions,
        *metadata.limits,
        *(caution.text for caution in instrument.age_cautions),
    ]
    if np.isfinite(instrument.chance_total):
        texts.append(f"Guessing alone can reach {instrument.chance_total:g} points.")
    if layout.grid.scale.lower_is_better:
        texts.append("Lower raw scores are better, so they get the higher percentiles.")
    texts += [_describe_plausible_range(instrument, layout), _describe_intervals(layout)]
    notes = (
        *(Note(text) for text in texts if text),
        *_build_edge_notes(tables["bands"], layout),
        *build_reversal_notes(tables["reversals"], layout),
        Note(describe_equivalents(tables, layout), code="age-equivalents"),
    )
    if metadata.is_simulated:
        return (Note("These norms are from simulated data.", "warning"), *notes)
    return notes


def build_reversal_notes(reversals: pd.DataFrame, layout: ManualLayout) -> Iterator[Note]:
    """Build the notes on the check for `reversals`, whether or not it found any."""
    trend = f"the trend with {layout.notation.noun}"
    if reversals.empty:
        yield Note(
            f"There are no reversals: from one band to the next, no raw score's "
            f"{layout.scale.noun} moves against {trend}.",
            code="reversals",
        )
    for follows_median, rows in reversals.groupby("follows_median"):
        boundary_count = len(rows.filter(["profile", "sex", "older"]).drop_duplicates())
        text = (
            f"At {format_count(boundary_count, 'boundary', 'boundaries')} between bands, some raw "
            f"scores' {layout.scale.noun}s move against {trend}, by up to "
            f"{format_count(rows['points'].max(), 'point')}, "
        )
        cause = f"although the median does not. These reversals are marked {REVERSAL_MARK}."
        if follows_median:
            cause = "because the median itself turns there."
        yield Note(text + cause, "info" if follows_median else "warning", code="reversals")


def describe_equivalents(tables: Tables, layout: ManualLayout) -> str:
    """State over which ages there are equivalents, or why there are none."""
    equivalents, noun = tables["age_equivalents"], layout.notation.noun
    if isinstance(layout.notation, BandNotation):
        return "There are no age equivalents: a table of norms has no curve of age."
    if equivalents.empty:
        return (
            f"There are no {noun} equivalents: the median does not improve steadily enough with "
            f"{noun} for a raw score to point to one {noun}."
        )
    spans = []
    for sex, rows in equivalents.groupby("sex", sort=False):
        # The end rows' labels hold the limits, unless no raw score lies beyond them.
        first, last = (rows["label"].iloc[index].lstrip("<> ") for index in (0, -1))
        spans.append(f"{first} to {last}" + ("" if sex == POOLED_LABEL else f" ({sex})"))
    unit = layout.notation.unit and f", in {layout.notation.unit}"
    text = f"{layout.notation.name} equivalents run from {format_list(spans)}{unit}."
    if "profile" in equivalents:
        text = f"Each set of tables has its own {noun} equivalents."
    return (
        f"{text} There are none beyond the norms, or where the median is nearly flat or declines."
    )


def format_manual_key(table: pd.DataFrame, layout: ManualLayout) -> str:
    """Explain `table`, some or all of a `manual` table, and the marks that it has."""
    scale, grid = layout.scale, layout.grid
    headings, cells = list(map(str, table.columns)), set(table.to_numpy().ravel())
    sentences = [
        f"Find the raw score in the column of the person's {layout.notation.noun}, and read the "
        f"{scale.noun} (mean {scale.mean}, SD {scale.sd}) at the left.",
    ]
    if EMPTY_CELL in cells:
        sentences.append(f"A dash ({EMPTY_CELL}) means that no raw score gives it.")
    if any(re.search(r"\dd\b", heading) for heading in headings):
        sentences.append("In an age, d is days.")
    if grid.step != grid.scale.step and not grid.has_whole_points:
        step = format_significant_digits(grid.step)
        sentences.append(f"Round the raw score to the nearest {step}.")
    if scale.is_bounded:
        sentences.append(f"{scale.minimum} and {scale.maximum} include all scores beyond them.")
    if layout.reliability is not None:
        sentences.append(
            f"The interval is of the true score, at a reliability of {layout.reliability:g}."
        )
    if any(heading.endswith(SPARSE_MARK) for heading in headings):
        sentences.append(f"{SPARSE_MARK} The norms rest on few people in this band.")
    if any(cell.endswith(REVERSAL_MARK) for cell in cells):
        sentences.append(f"{REVERSAL_MARK} Holds a reversal from the previous band.")
    return " ".join(sentences)


def format_equivalent_key(layout: ManualLayout) -> str:
    """Explain the table of age equivalents."""
    noun = layout.notation.noun
    return (
        f"The {noun} at which each raw score is the median. < and > mark scores that are worse "
        f"than the first {noun}'s median, or better than the last's. An equivalent is no level of "
        f"functioning: half of all people have one below their own {noun}."
    )


def format_reversal_key(layout: ManualLayout) -> str:
    """Explain the table of reversals."""
    return (
        f"Among these raw scores are some whose {layout.scale.noun} moves against the main trend "
        f"with {layout.notation.noun} between two adjacent bands, by up to this many points. "
        "Where the median turns too, the reversal is the curve's own. None was smoothed away."
    )


def format_band_key(layout: ManualLayout) -> str:
    """Explain the table of bands."""
    return (
        f"Each band is scored at its middle {layout.notation.noun}. The edge error is the most by "
        f"which the score at another {layout.notation.noun} in the band differs from that, in "
        "standard-score points, for scores within 2 SD of the median."
    )


def build_key_table(tables: Tables, layout: ManualLayout) -> pd.DataFrame:
    """Build the `key` of each `table`."""
    noun = layout.scale.noun
    keys = {
        "lookup": f"The unrounded scores of each raw score at each exact {layout.notation.noun}, "
        "with the 95% interval of the percentile. thin: the norms rest on few people.",
        "bands": format_band_key(layout),
        "ranges": f"The raw scores, both limits included, that give each {noun} in each band. A "
        "blank limit is open.",
        "scale": f"The percentile of each {noun}, the percentiles that round to it, and with a "
        "reliability the 95% interval of its true score.",
        "age_equivalents": format_equivalent_key(layout),
        "reversals": format_reversal_key(layout),
    } | {
        name: f"A row for each raw score, and a column for each exact {layout.notation.noun}. "
        f"{lower:g} and {upper:g} include all values beyond them."
        for name, (_, lower, upper) in GRID_FORMATS.items()
    }
    keys |= {
        name: format_manual_key(tables[name], layout)
        for name in tables
        if name.startswith("manual")
    }
    rows = [
        (name, keys.get(name) or next(key for stem, key in keys.items() if name.startswith(stem)))
        for name in tables
    ]
    return pd.DataFrame(rows, columns=["table", "key"])


def _describe_plausible_range(instrument: Instrument[NormModel], layout: ManualLayout) -> str:
    """State which raw scores in the tables' open-ended ranges `score` takes as entry errors."""
    scale, (lower, upper) = layout.grid.scale, compute_plausible_range(instrument.model.parameters)
    limits = [f"under {layout.grid.format_score(lower)}"] if lower > scale.minimum else []
    limits += [f"over {layout.grid.format_score(upper)}"] if upper < scale.maximum else []
    if not limits:
        return ""
    return (
        f"A raw score {' or '.join(limits)} is far beyond these norms. Check it for an entry "
        "error, and do not look it up."
    )


def _describe_intervals(layout: ManualLayout) -> str:
    if (reliability := layout.reliability) is None:
        return "The tables have no intervals for measurement error, as no reliability was given."
    return (
        f"At the reliability given, {reliability:g}, the standard error of measurement is "
        f"{layout.scale.sd * compute_measurement_error(reliability):.1f} points. Each 95% interval "
        "is centred on the estimated true score, which is nearer to the mean (Kelley, 1947)."
    )


def _build_edge_notes(bands: pd.DataFrame, layout: ManualLayout) -> Iterator[Note]:
    """Build the note on the error at a band's edge. It warns of bands over `MAX_EDGE_ERROR`."""
    if not (max_error := ceil(10 * bands["edge_error"].max()) / 10):
        return
    noun = layout.notation.noun
    text = (
        f"Each band is scored at its middle. At its edges, the standard score at the exact {noun} "
        f"differs from that by up to {max_error:.1f} points, for scores within 2 SD of the median."
    )
    wide_bands = bands[bands["edge_error"] > MAX_EDGE_ERROR].sort_values("age")["ages"].unique()
    if len(wide_bands):
        span = join_bands(wide_bands[0], wide_bands[-1])
        text += (
            f" It is over {MAX_EDGE_ERROR:g} points in {format_count(len(wide_bands), 'band')}, "
            f"within {span}: score the exact {noun} there."
        )
    yield Note(text, "warning" if len(wide_bands) else "info", code="band-error")
