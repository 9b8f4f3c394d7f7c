"""`shorten_test`."""

from collections.abc import Callable
from functools import partial

import pandas as pd

from faceperc.analyses.analysis import define_analysis
from faceperc.analyses.items.item_instrument import resolve_item_instrument
from faceperc.analyses.models import ModelSource
from faceperc.analyses.shorten_test import messages
from faceperc.analyses.shorten_test.constraints import resolve_constraints
from faceperc.analyses.shorten_test.forms import FormBuilder
from faceperc.analyses.shorten_test.options import ShortenOptions
from faceperc.analyses.shorten_test.result import ShortFormResult
from faceperc.base.errors import InputError
from faceperc.base.lazy_tables import LazyTables
from faceperc.base.message import Option
from faceperc.instruments.model import Model


@define_analysis(ShortenOptions)
def shorten_test(model: ModelSource, options: ShortenOptions) -> ShortFormResult:
    """Choose the items of a short form, which scores on the full test's scale.

    Parameters
    ----------
    model : str, path, Model or CalibrationResult
        The name of a published instrument with item parameters, a saved item model, or the result
        of `calibrate`.
    {options}

    Returns
    -------
    ShortFormResult
        The table `items` lists the chosen items in the order of the test, and `summary` has their
        `reliability`. `lengths` has the reliability of the best form of other lengths, and
        `precision` the SE by θ. For a test with blocks or testlets, `balance` counts their items.

    Raises
    ------
    InputError
        If `model` has no items, `length` is over their number, or `keep` names an unknown item or
        more than `length`.

    Examples
    --------
    >>> form = shorten_test("cfmt", length=42, keep="block_1")
    >>> round(float(form.tables["summary"]["reliability"].iloc[0]), 2)
    0.87
    """
    instrument = resolve_item_instrument(model, "shorten")
    full_model = instrument.model.parameters
    constraints = resolve_constraints(instrument, options)
    builder = FormBuilder(full_model, constraints, options)
    form = builder.select_form(int(options.length))
    if not form.names:
        raise InputError(
            t"{Option('keep')} fills the form with items that have no parameters, as everyone "
            t"answered them alike. Raise {Option('length')}, which is {options.length}.",
            code="conflicting-options",
        )
    summary = builder.build_summary_table(form)
    tables: dict[str, pd.DataFrame | Callable[[], pd.DataFrame]] = {
        "items": builder.build_item_table(form),
        "summary": summary,
        "lengths": builder.build_length_table,
        "precision": partial(builder.build_precision_table, form),
    }
    if constraints.design.shape[1] > 1:
        tables["balance"] = builder.build_balance_table(form)
    notes = tuple(messages.iterate_notes(instrument, form, constraints))
    metadata = messages.describe_form(
        instrument.model.metadata, len(form.all_names), len(full_model.all_names), notes
    )
    return ShortFormResult(
        tables=LazyTables(tables),
        notes=notes,
        verdict=messages.format_verdict(summary, options.at),
        model=Model(metadata, form),
        options=options,
    )
