"""`lookup_tables`: a test manual's tables, from raw scores to converted scores by age and sex."""

import numpy as np

from faceperc.analyses.analysis import define_analysis
from faceperc.analyses.lookup_tables import messages
from faceperc.analyses.lookup_tables.age_notation import get_notation
from faceperc.analyses.lookup_tables.bands import build_regular_edges, select_band_edges
from faceperc.analyses.lookup_tables.grid import MAX_AGE_INTERVALS
from faceperc.analyses.lookup_tables.manual import ManualLayout
from faceperc.analyses.lookup_tables.options import LookupOptions
from faceperc.analyses.lookup_tables.raw_grid import build_raw_grid
from faceperc.analyses.lookup_tables.result import LookupResult as LookupResult
from faceperc.analyses.lookup_tables.tables import build_tables
from faceperc.analyses.models import ModelSource, require_totals, resolve_instrument
from faceperc.base.errors import InputError
from faceperc.base.formatting import format_list
from faceperc.base.message import Command, Option
from faceperc.instruments.adjustments import list_table_profiles
from faceperc.instruments.model import Model
from faceperc.instruments.registry import list_instruments
from faceperc.norms.model import NormModel
from faceperc.stats.score_scales import REPORTING_SCALES

# The most ages that `age_step` may ask for: every month of a century.
MAX_AGE_COUNT = 1200


@define_analysis(LookupOptions)
def lookup_tables(norms: ModelSource, options: LookupOptions) -> LookupResult:
    """Build the look-up tables of a test manual.

    Each entry is what `score` gives at exactly that age, or at the middle of that age band.

    Parameters
    ----------
    norms : str, path, Model or NormsResult
        The name of a published instrument with age norms, a saved norm model, a table of norms, or
        the result of `fit_norms` or `adapt_norms`.
    {options}

    Returns
    -------
    LookupResult
        The table `lookup` has a row for each sex, age and raw score. `standard_score`,
        `percentile` and `t_score` are rounded grids of raw score by age. Norms that name a sex
        have each grid once a sex, as in `percentile_female`. So they have `manual`, the printed
        raw-score range of each score in each age band; `ranges` has the same as numbers. `bands`,
        `scale`, `age_equivalents` and `reversals` complete the manual, and `key` explains each
        table. Adjusted norms add the column `profile`.

    Raises
    ------
    InputError
        If `norms` is not a norm model, or `age_step` gives over 1,200 ages.

    Examples
    --------
    >>> table = lookup_tables("bfrt").table.set_index(["sex", "age", "raw"])
    >>> round(float(table.loc[("female", 8, 30), "percentile"]), 1)
    2.8
    """
    instrument = resolve_instrument(norms)
    model, metadata = instrument.model.parameters, instrument.model.metadata
    if not isinstance(model, NormModel):
        names = [published.name for published in list_instruments(NormModel)]
        raise InputError(
            t"Look-up tables are for age norms, got the item model '{instrument.label}'. Give "
            t"{format_list([*names, 'a model'], joiner='or')} saved from "
            t"{Command('norm', 'fit_norms')}.",
            code="model-type",
        )
    require_totals(instrument, "A look-up table")
    age_step = resolve_age_step(options.age_step, instrument.model)
    profiles = list_table_profiles(instrument.model)
    models = [profile_model for _, profile_model in profiles]
    notation = get_notation(instrument.model)
    grid = build_raw_grid(models, has_whole_points=instrument.has_whole_points)
    layout = ManualLayout(notation, grid, REPORTING_SCALES[options.scale], options.reliability)
    if model.is_tabulated:
        edges = np.empty(0, np.int64)
    elif options.age_step is None:
        edges = select_band_edges(models, notation)
    else:
        # Any step beyond the oldest age gives one band, and a huge one would overflow.
        width = min(options.age_step, model.age_range[1] + 1) * notation.ticks_per_unit
        edges = build_regular_edges(model, notation, max(1, round(width)))
    tables = build_tables(profiles, layout, edges, age_step)
    return LookupResult(
        tables=tables | {"key": messages.build_key_table(tables, layout)},
        notes=messages.build_notes(instrument, tables, layout),
        verdict=messages.format_verdict(tables["bands"], layout),
        metadata=metadata,
        age_unit=model.age_unit,
        layout=layout,
    )


def resolve_age_step(age_step: float | None, norms: Model[NormModel]) -> float | None:
    """Validate `age_step`. Without one, norms from whole ages get a step of 1."""
    model, metadata = norms.parameters, norms.metadata
    age_span = model.age_range[1] - model.age_range[0]
    if model.is_tabulated and age_step is not None:
        raise InputError(
            t"{Option('age_step')} does not apply to a table of norms, which has its own bands.",
            code="conflicting-options",
        )
    if age_step is None:
        return 1 if metadata.has_whole_ages and age_span <= MAX_AGE_INTERVALS else None
    if not (min_step := age_span / MAX_AGE_COUNT) <= age_step < np.inf:
        # The margin keeps the printed bound valid after rounding to two digits.
        raise InputError(
            t"{Option('age_step')} must be finite and at least {1.05 * min_step:.2g} "
            t"{'units' if metadata.age_column else model.age_unit}, got {age_step:g}.",
            code="invalid-option",
        )
    return age_step
