"""The tables and the score columns of a battery. Base rates are in per cent."""

from typing import Any

import numpy as np
import pandas as pd

from faceperc.analyses.score.battery import messages
from faceperc.analyses.score.battery.profile import Profile
from faceperc.analyses.score.cutoffs import ResolvedCutoff
from faceperc.analyses.score.text_columns import decode_texts
from faceperc.base.arrays import Mask
from faceperc.stats.score_scales import STANDARD_SCALE, to_percentile


def get_count_columns(resolved: ResolvedCutoff) -> tuple[str, str]:
    """Return the names of the columns with the count of scores at a cut-off, and its base rate."""
    stem = f"{'low' if resolved.is_lower_tail else 'high'}_at_{resolved.cutoff.name}"
    return stem, f"{stem}_base_rate"


def build_profile_columns(profile: Profile) -> dict[str, Any]:
    """Build the columns that describe all of a person's tests together."""
    columns: dict[str, Any] = {
        "test_count": profile.test_counts,
        "composite_standard_score": STANDARD_SCALE.from_z(profile.composite),
        "composite_percentile": to_percentile(profile.composite),
    }
    for index, resolved in enumerate(profile.cutoffs):
        values = profile.counts[index], 100 * profile.count_base_rates[index]
        columns |= zip(get_count_columns(resolved), values, strict=True)
    reason_codes = np.select([profile.test_counts < 2, np.isnan(profile.composite)], [1, 2], 0)
    reasons = ["", messages.TOO_FEW_TESTS_REASON, messages.NO_CORRELATION_REASON]
    return columns | {"profile_reason": decode_texts(reasons, reason_codes)}


def build_profile_table(profile: Profile, identifiers: pd.DataFrame) -> pd.DataFrame:
    """Tabulate each row's standard scores, composite, counts and differences."""
    battery = profile.battery
    columns = {f"{s.prefix}standard_score": STANDARD_SCALE.from_z(s.z) for s in battery}
    columns |= build_profile_columns(profile)
    for first, second in profile.pairs:
        name = f"{battery[first].prefix}minus_{battery[second].name}"
        differences, base_rates = profile.compute_differences(first, second)
        columns |= {name: differences, f"{name}_base_rate": 100 * base_rates}
    columns["profile_reason"] = columns.pop("profile_reason")
    return pd.concat([identifiers, pd.DataFrame(columns)], axis="columns")


def build_count_table(profile: Profile, is_counted: Mask) -> pd.DataFrame:
    """Count the people of `is_counted` with every test who have each number of scores or more."""
    test_count = len(profile.battery)
    is_included = is_counted & (profile.test_counts == test_count)
    person_count, rows = int(is_included.sum()), []
    for index, resolved in enumerate(profile.cutoffs):
        expected_tails = profile.compute_expected_tails(index, is_included)
        for count in range(1, test_count + 1):
            observed = int((profile.counts[index, is_included] >= count).sum())
            percents = 100 * observed / max(person_count, 1), 100 * expected_tails[count]
            rows.append(
                (
                    resolved.cutoff.label,
                    count,
                    observed,
                    *(percents if person_count else [np.nan] * 2),
                )
            )
    return pd.DataFrame(rows, columns=["cutoff", "at_least", "n", "percent", "expected_percent"])


def build_correlation_table(profile: Profile) -> pd.DataFrame:
    """Tabulate the correlations of the standard scores, as a matrix that `correlation` accepts."""
    names = [scores.name for scores in profile.battery]
    table = pd.DataFrame(profile.correlations.matrix, columns=names)
    table.insert(0, "test_name" if "test" in names else "test", names)
    return table
