"""Joins the scores on several tests into profiles."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from faceperc.analyses.score.battery import messages, tables
from faceperc.analyses.score.battery.correlations import (
    estimate_control_correlations,
    resolve_stated_correlations,
)
from faceperc.analyses.score.battery.margins import build_margins
from faceperc.analyses.score.battery.pair import compare_pair_with_controls, compare_pair_with_norms
from faceperc.analyses.score.battery.profile import Profile
from faceperc.analyses.score.instrument_scores import InstrumentScores
from faceperc.analyses.score.options import ScoreOptions
from faceperc.base.arrays import Ints, Mask
from faceperc.base.result import Note
from faceperc.data.measure_options import TestAliases


@dataclass(frozen=True)
class BatteryComparison:
    """What several tests add to a result. For one test it is empty."""

    profile: Profile | None = None
    columns: Mapping[str, Any] = field(default_factory=dict)
    tables: Mapping[str, Callable[[], pd.DataFrame]] = field(default_factory=dict)
    notes: Sequence[Note] = ()
    findings: Sequence[str] = ()


def compare_battery(
    battery: Sequence[InstrumentScores],
    aliases: TestAliases,
    options: ScoreOptions,
    *,
    identifiers: pd.DataFrame,
    is_counted: Mask,
    is_control: Mask | None,
    person_codes: Ints | None,
) -> BatteryComparison:
    """Build everyone's profile. Stated correlations take precedence over the controls'.

    `is_counted` selects one row for each person.
    """
    if len(battery) == 1:
        return BatteryComparison()
    margins = build_margins(battery)
    age = next((scores.age for scores in battery if np.isfinite(scores.age).any()), battery[0].age)
    if options.correlation is not None:
        is_control = None
    if is_control is None:
        correlations = resolve_stated_correlations(battery, aliases, options)
    else:
        correlations = estimate_control_correlations(margins.z, is_control, person_codes, age)
    profile = Profile(battery, margins, correlations)
    columns: dict[str, Any] = {}
    notes = list(messages.iterate_notes(profile))
    if len(battery) == 2 and is_control is not None and correlations.is_valid:
        columns, note = compare_pair_with_controls(profile, is_control, person_codes, age)
        notes.append(note)
    elif len(battery) == 2:
        columns = compare_pair_with_norms(profile)
    return BatteryComparison(
        profile,
        columns | tables.build_profile_columns(profile),
        {
            "profile": partial(tables.build_profile_table, profile, identifiers),
            "low_scores": partial(tables.build_count_table, profile, is_counted),
            "correlations": partial(tables.build_correlation_table, profile),
        },
        notes,
        messages.list_findings(profile, is_counted),
    )
