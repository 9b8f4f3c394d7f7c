"""`assess_dimensions`: exploratory factor analysis of a test's items."""

import numpy as np
import pandas as pd

from faceperc.analyses.analysis import define_analysis
from faceperc.analyses.assess_dimensions.messages import (
    build_design_note,
    build_reversed_item_notes,
    build_solution_notes,
    format_verdict,
)
from faceperc.analyses.assess_dimensions.options import DimensionsOptions
from faceperc.analyses.assess_dimensions.result import DimensionsResult
from faceperc.analyses.assess_dimensions.tables import build_item_table, build_tables
from faceperc.analyses.items.age_routing import check_age_routing
from faceperc.analyses.items.answer_key import build_key_notes, build_option_table
from faceperc.analyses.items.instrument_design import recognize_instrument
from faceperc.analyses.items.usable_items import select_usable_items
from faceperc.analyses.items.visits import build_visit_notes, select_visits
from faceperc.data.sample import Sample
from faceperc.factor.efa import fit_efa
from faceperc.storage.cache import load_or_compute


@define_analysis(DimensionsOptions)
def assess_dimensions(table: pd.DataFrame, options: DimensionsOptions) -> DimensionsResult:
    """Assess the dimensionality of binary or rated items by exploratory factor analysis.

    This is step 0 of Cho et al. (2015). Models of 1 to `max_factors` factors are fitted to the
    tetrachoric correlations, or for ratings the polychoric ones, by WLSMV. One is rotated: that
    with `factors`, or else the one that the fit and parallel analysis suggest. In a small sample,
    items that almost everybody answers alike are set aside, unless `keep_rare`. Of rows with one
    ID, one is drawn with `seed`.

    Parameters
    ----------
    table : DataFrame
        The item responses, as `read_table` returns them.
    {options}

    Returns
    -------
    DimensionsResult
        Its tables are `fit`, `eigenvalues`, `loadings`, `loading_tests`, `factor_correlations` and
        `tetrachorics`, which is `polychorics` if an item has more than two categories.

    Raises
    ------
    InputError
        If the table cannot be read, has under 4 or over 200 usable items, has too many pairs of
        items that nobody answered together, or has too few items for `factors`.

    Examples
    --------
    >>> import faceperc
    >>> result = assess_dimensions(faceperc.simulate("cfmt", 500), max_factors=2)
    >>> result.verdict.startswith("One dimension is enough")
    True
    """
    sample = Sample(table, options)
    responses = sample.read_responses()
    check_age_routing(sample, responses)
    responses = responses.select_rows(select_visits(sample, responses, options.seed))
    usable_items = select_usable_items(
        responses.names, responses.values, rating_scale=responses.rating_scale
    )
    solution = load_or_compute(
        fit_efa,
        usable_items.values,
        np.random.default_rng(options.seed),
        max_factors=options.max_factors,
        factors=options.factors,
        keep_rare=options.keep_rare,
        progress=options.progress,
    )
    notes = [
        *sample.notes,
        *build_visit_notes(sample),
        *build_key_notes(build_option_table(responses)),
        *usable_items.notes,
        *build_solution_notes(solution, usable_items, options.max_factors),
    ]
    # The reader of ratings gives its own warning, with the remedy.
    if not any(note.code == "opposed-items" for note in notes):
        notes += build_reversed_item_notes(solution, usable_items)
    recognized = recognize_instrument(responses)
    item_design = recognized.item_design if recognized else None
    if recognized and item_design is not None:
        notes.append(build_design_note(recognized.instrument.label, len(item_design)))
    return DimensionsResult(
        tables=build_tables(solution, build_item_table(solution, usable_items, item_design)),
        notes=tuple(notes),
        verdict=format_verdict(solution),
        solution=solution,
        person_count=len(usable_items.values),
        source=sample.source,
    )
