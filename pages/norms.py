"""The Norms page: fit age norms to a sample, and print look-up tables."""

from functools import partial

import streamlit as st

from faceperc.analyses.fit_norms.api import fit_norms
from faceperc.analyses.fit_norms.options import NormsOptions
from faceperc.analyses.fit_norms.result import NormsResult
from faceperc.analyses.lookup_tables.api import lookup_tables, resolve_age_step
from faceperc.analyses.lookup_tables.options import LookupOptions
from faceperc.analyses.models import resolve_instrument
from faceperc.base.errors import InputError
from faceperc.base.parameters import validate_options
from faceperc.dashboard.examples import NORMED_INSTRUMENT, ROUTED_EXAMPLES, build_examples
from faceperc.dashboard.item_settings import ask_model_names
from faceperc.dashboard.option_controls import ask_options
from faceperc.dashboard.paper import draw_paper_control, get_paper
from faceperc.dashboard.settings import Settings, open_settings
from faceperc.dashboard.text import show_error
from faceperc.dashboard.upload import Dataset, choose_data
from faceperc.dashboard.view import offer_downloads, show_result
from faceperc.instruments.model import Model
from faceperc.instruments.registry import list_instruments
from faceperc.norms.model import NormModel
from faceperc.reports.files import render_result


def ask_norms_options(data: Dataset) -> tuple[NormsOptions, dict[str, str]]:
    """Draw the options of `fit_norms`. Return them, and the model's names."""
    ask_values = partial(
        ask_options, data.settings, NormsOptions, columns=data.sample.person_columns
    )
    with st.container(horizontal=True):
        values = (
            ask_values("model") if data.sample.item_columns or data.reading.get("items") else {}
        )
        has_total = not values.get("model")
        if has_total:
            values |= ask_values("min_score", "max_score", "lower_is_better")
    with st.expander("Representative sample"):
        with st.container(horizontal=True):
            values |= ask_values("weights", "site")
        with st.container(horizontal=True):
            values |= ask_values("adjust", "numeric")
        values |= ask_values("margins")
    with st.expander("More settings"):
        names = ask_model_names(data.settings)
        values |= ask_values("pool_sexes")
        if has_total:
            with st.container(horizontal=True):
                values |= ask_values("curve", "family")
            values |= ask_values("covariate", "cross_validate", "older_norms")
    return NormsOptions(**values), names


def offer_lookup_tables(norms: Model[NormModel] | str, settings: Settings, slot: str) -> None:
    """Draw the options of `lookup_tables`, and its downloads if the options are valid.

    `settings` are not those of the fit, so an invalid field here discards no fit.
    """
    with st.container(horizontal=True):
        values = ask_options(settings, LookupOptions, "scale", "reliability", "age_step")
    options = LookupOptions(**values)
    try:
        validate_options(options)
        resolve_age_step(options.age_step, resolve_instrument(norms).model)
    except InputError as error:
        settings.errors.append(error)
    if settings.errors:
        show_error(settings.errors[0])
        return

    paper = get_paper()

    def render_tables(suffix: str) -> bytes:
        return render_result(lookup_tables.run(norms, options), suffix, paper)

    stem = f"{slot.rpartition('/')[2]}-lookup"
    downloads = {
        f"Look-up tables ({kind})": (stem + suffix, partial(render_tables, suffix))
        for kind, suffix in (("PDF", ".pdf"), ("HTML", ".html"), ("Excel", ".xlsx"))
    }
    offer_downloads(downloads, f"{slot}-lookup")


def show_norms(data: Dataset, names: dict[str, str]) -> None:
    """Show the fitted norms, under the options and the downloads of their look-up tables."""
    slot, lookup_area = "norms/norms", st.container()

    def draw_lookup_area(result: NormsResult) -> None:
        if result.model.normed_items:
            return
        # Outside the result, which is dimmed while a field is being typed in.
        with lookup_area, st.container(border=True):
            st.caption("Look-up tables for a manual")
            offer_lookup_tables(result.model, open_settings(*data.settings.scope, "lookup"), slot)

    show_result(slot, "norms", data.settings, names=names, draw_beside=draw_lookup_area)


st.title("Norms")
st.caption("Turn a sample's scores into percentiles by age and sex, to score new people with.")
examples = build_examples(NORMED_INSTRUMENT) | ROUTED_EXAMPLES
if data := choose_data("norms", examples, roles=("id", "score", "items", "age", "sex")):
    options, names = ask_norms_options(data)
    if data.run("norms", fit_norms.run, options):
        show_norms(data, names)
else:
    for instrument in list_instruments(NormModel):
        st.subheader(f"The published {instrument.label} norms")
        name = instrument.name
        offer_lookup_tables(name, open_settings("norms", name, "lookup"), name)
    draw_paper_control()
