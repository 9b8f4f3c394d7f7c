"""Table 1 of Wang et al. (2020): the sample's characteristics, within and across the sexes."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from faceperc.analyses.fit_norms.fitting import NormedSample
from faceperc.analyses.fit_norms.options import NormsOptions
from faceperc.analyses.fit_norms.participants import NormParticipants
from faceperc.base.parameters import to_list
from faceperc.data.groups import Covariate
from faceperc.data.sample import Sample
from faceperc.instruments.adjustments import FactorAdjustment
from faceperc.norms.model import POOLED_LABEL

_AGGREGATIONS = {"mean": "mean", "sd": "std", "min": "min", "max": "max"}


def build_summary_table(fit: NormedSample, covariates: Sequence[Covariate]) -> pd.DataFrame:
    """Build a row for each sex and one for everyone, crossed with `covariates`.

    Each level of a factor, such as a site, has its number of people in `n_COLUMN=LEVEL`. Age, the
    raw score and each numeric covariate have a mean, an SD, a minimum and a maximum.
    """
    sample, rows = fit.sample, fit.participants.rows
    people = np.arange(len(rows)) if sample.person_codes is None else sample.person_codes
    measures, levels = {"age": sample.age, "raw": sample.raw_scores}, {}
    for covariate in covariates:
        values = covariate.values[rows]
        if not covariate.levels:
            # A covariate may be named "raw" if the score is not.
            measures[covariate.column + "_input" * (covariate.column in measures)] = values
        for code, level in enumerate(covariate.levels):
            if (is_member := values == code).any():
                levels[f"n_{covariate.column}={level}"] = is_member
    groups = {
        label: sample.female == code for code, label in enumerate(fit.participants.group_labels)
    }
    if sample.has_both_sexes:
        groups[POOLED_LABEL] = np.ones(len(rows), dtype=bool)
    return pd.DataFrame(
        {"sex": label, "n": len(np.unique(people[is_in_group]))}
        | {name: len(np.unique(people[is_in_group & is_at])) for name, is_at in levels.items()}
        | {
            f"{name}_{suffix}": pd.Series(values[is_in_group]).agg(aggregation)
            for name, values in measures.items()
            for suffix, aggregation in _AGGREGATIONS.items()
        }
        for label, is_in_group in groups.items()
    )


def read_described_columns(
    source: Sample, participants: NormParticipants, options: NormsOptions
) -> list[Covariate]:
    """Read the columns of `site`, `adjust` and `covariate`, with codes for groups as factors."""
    factor_names = [participants.sites.column] if participants.sites else []
    factor_names += [
        adjustment.column
        for adjustment in participants.adjustments
        if isinstance(adjustment, FactorAdjustment)
    ]
    names = [*to_list(options.site), *to_list(options.adjust), *to_list(options.covariate)]
    return [
        _to_factor(covariate) if covariate.column in factor_names else covariate
        for covariate in map(source.read_covariate, filter(None, names))
    ]


def _to_factor(covariate: Covariate) -> Covariate:
    """Return `covariate` with each distinct number as a level, as for the codes of sites."""
    if covariate.levels:
        return covariate
    numbers = np.unique(covariate.values[np.isfinite(covariate.values)])
    codes = np.where(np.isnan(covariate.values), np.nan, np.searchsorted(numbers, covariate.values))
    return Covariate(codes, tuple(covariate.format_values(numbers)), covariate.column)
