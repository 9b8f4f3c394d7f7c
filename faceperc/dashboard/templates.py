"""Empty tables with the usual column names, to fill in."""

import pandas as pd
import streamlit as st

from faceperc.data.request import ReadRequest

_ITEMS = tuple(f"item_{number}" for number in range(1, 73))


def offer_templates(page: str, roles: tuple[str, ...], request: ReadRequest) -> None:
    """Draw a menu of the layouts that suit a page's `roles`, and the model of its `request`."""
    person = ["id", "age_months" if request.age and request.age.unit == "months" else "age", "sex"]
    items = next((measure.all_items for measure in request.measures if measure.all_items), _ITEMS)
    layouts = {}
    if "score" in roles:
        scores = [measure.test for measure in request.measures if measure.is_in_battery] or ["raw"]
        layouts["totals"] = pd.DataFrame(columns=[*person, *scores])
        layouts["dates"] = pd.DataFrame(columns=["id", "birth_date", "test_date", "sex", *scores])
    if "items" in roles:
        layouts["responses"] = pd.DataFrame(columns=[*person, *items])
        layouts["trials"] = pd.DataFrame(columns=[*person, "item", "correct"])
        layouts["key"] = pd.DataFrame({"item": items, "key": ""})
    labels = {
        "totals": "Total scores",
        "dates": "Total scores, with birth and test dates",
        "responses": "Responses, one row a person",
        "trials": "Responses, one row a trial",
        "key": "Answer key",
    }
    with st.popover("Templates", type="tertiary"), st.container(width=300):
        st.caption(
            "Most files are read as they are. In a new one, write age as 8.5 or 8;6, dates as "
            "2018-03-21, sex as F or M, and responses as 1 for right and 0 for wrong."
        )
        for name, table in layouts.items():
            st.download_button(
                labels[name],
                table.to_csv(index=False),
                f"{name}_template.csv",
                "text/csv",
                key=f"{page}-template-{name}",
                on_click="ignore",
                width="stretch",
            )
