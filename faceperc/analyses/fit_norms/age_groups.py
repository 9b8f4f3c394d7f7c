"""Mean scores by age group, with bootstrap intervals, beside older binned norms."""

import numpy as np
import pandas as pd

from faceperc.analyses.fit_norms.fitting import FittedNorms
from faceperc.analyses.fit_norms.messages import format_age_span
from faceperc.analyses.fit_norms.options import OlderNorms
from faceperc.base.arrays import Floats
from faceperc.base.errors import InputError
from faceperc.base.message import Option
from faceperc.io.reading import read_table
from faceperc.stats.binning import round_up_step
from faceperc.stats.intervals import bootstrap_mean_interval

# No test manual has more age groups: a longer table has one row a person.
MAX_OLDER_GROUP_COUNT = 200
# Without older norms, the groups have about this size, within these bounds on their number.
TARGET_GROUP_SIZE = 20
MIN_GROUP_COUNT, MAX_GROUP_COUNT = 4, 16
_COLUMN_ALIASES = {
    "start": ("age_from", "from", "min_age", "age_min", "age"),
    "end": ("age_to", "to", "max_age", "age_max", "age"),
    "older_mean": ("mean",),
}


def read_older_norms(source: OlderNorms) -> pd.DataFrame:
    """Read `source` as the columns `ages` (a label), `start`, `end` (exclusive) and `older_mean`.

    As in a test manual, 6 to 7 runs to the eighth birthday, unless the next group starts at 7.
    """
    table = source if isinstance(source, pd.DataFrame) else read_table(source)
    table = table.rename(columns=lambda name: "_".join(str(name).lower().split()))
    columns = {
        role: next((name for name in aliases if list(table).count(name) == 1), None)
        for role, aliases in _COLUMN_ALIASES.items()
    }
    if None in columns.values():
        raise _build_format_error("lacks a required column")
    if not 0 < len(table) <= MAX_OLDER_GROUP_COUNT:
        raise _build_format_error(f"must have 1 to {MAX_OLDER_GROUP_COUNT} rows, got {len(table)}")
    try:
        groups = pd.DataFrame({role: table[name].astype(float) for role, name in columns.items()})
    except (TypeError, ValueError) as error:
        raise _build_format_error("has a value that is not a number") from error
    groups = groups.fillna({"end": np.inf}).sort_values("start", ignore_index=True)
    starts, ends, next_starts = groups["start"], groups["end"], groups["start"].shift(-1)
    if not np.isfinite(groups[["start", "older_mean"]].to_numpy()).all():
        raise _build_format_error("has a blank or infinite age_from or mean")
    if (ends < starts).any():
        raise _build_format_error(
            f"has an age_to under its age_from, {starts[ends < starts].min():g}"
        )
    if (overlaps := starts.duplicated() | (ends > next_starts)).any():
        raise InputError(
            t"{Option('older_norms')} has age groups that overlap, starting with the one from "
            t"{starts[overlaps].min():g}. Give one row an age group.",
            code="invalid-table",
        )
    labels = list(map(format_age_span, starts, ends, strict=True))
    return groups.assign(end=np.fmin(np.floor(ends) + 1, next_starts), ages=labels)


def build_age_group_table(fit: FittedNorms, older_norms: pd.DataFrame | None) -> pd.DataFrame:
    """Build the sample's means in the groups of `older_norms`, or in groups of a round width."""
    sample, generator = fit.sample, np.random.default_rng(fit.seed)
    groups = _build_round_groups(sample.age) if older_norms is None else older_norms
    rows = []
    for label, start, end in zip(groups["ages"], groups["start"], groups["end"], strict=True):
        members = sample.select_rows((sample.age >= start) & (sample.age < end))
        members = members.select_rows(members.draw_independent_rows(generator))
        means = [members.age.mean(), members.raw_scores.mean()] if len(members) else [np.nan] * 2
        rows.append(
            (label, len(members), *means, *bootstrap_mean_interval(members.raw_scores, generator))
        )
    table = pd.DataFrame(rows, columns=["ages", "n", "age", "mean", "lower", "upper"])
    if older_norms is None:
        return table[table["n"] > 0].reset_index(drop=True)
    older_means = older_norms["older_mean"]
    return table.assign(older_mean=older_means, difference=table["mean"] - older_means)


def _build_format_error(fault: str) -> InputError:
    return InputError(
        t"{Option('older_norms')} {fault}. It requires one row an age group, with numbers in the "
        t"columns age_from, age_to (or just age) and mean. Leave age_to blank for an open-ended "
        t"last group.",
        code="invalid-table",
    )


def _build_round_groups(ages: Floats) -> pd.DataFrame:
    """Build `ages` (a label), `start` and `end` (exclusive) for groups that cover `ages`."""
    group_count = np.clip(len(ages) // TARGET_GROUP_SIZE, MIN_GROUP_COUNT, MAX_GROUP_COUNT)
    width = max(round_up_step(np.ptp(ages) / group_count), 1 if np.all(ages % 1 == 0) else 0)
    edges = (width * np.arange(ages.min() // width, ages.max() // width + 2)).round(9)
    starts, ends = edges[:-1], edges[1:]
    labels = list(map(format_age_span, starts, ends - 1 if width >= 1 else ends, strict=True))
    return pd.DataFrame({"ages": labels, "start": starts, "end": ends})
