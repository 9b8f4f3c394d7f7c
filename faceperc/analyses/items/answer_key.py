"""The tables and notes of multiple-choice responses that were scored with an answer key."""

import numpy as np
import pandas as pd

from faceperc.analyses.items.usable_items import UsableItems
from faceperc.base.formatting import format_signed
from faceperc.base.result import Note
from faceperc.data.responses import ResponseData
from faceperc.irt.diagnostics.miskeying import compute_option_statistics
from faceperc.irt.diagnostics.observed_curves import compute_observed_curves
from faceperc.irt.model import ItemModel


def build_option_table(data: ResponseData) -> pd.DataFrame:
    """Build a row for each option in `data` that was chosen or keyed; none if there is no key.

    The column `suspect` marks a distractor that is more likely than the key to be correct.
    """
    if data.options is None or data.key is None:
        return pd.DataFrame()
    statistics = compute_option_statistics(data.values, data.options, data.key, len(data.labels))
    item, option = np.nonzero((statistics.is_keyed | (statistics.proportions > 0)).T)
    return pd.DataFrame(
        {
            "item": np.array(data.names)[item],
            "option": np.array(data.labels)[option],
            "keyed": statistics.is_keyed[option, item],
            "share": statistics.proportions[option, item],
            "rest_r": statistics.rest_correlations[option, item],
            "suspect": statistics.is_suspect[option, item],
        }
    )


def build_key_notes(option_table: pd.DataFrame) -> list[Note]:
    """Build a warning for each suspect key in `option_table`, from `build_option_table`."""
    if option_table.empty:
        return []
    keys_by_item = option_table[option_table["keyed"]].set_index("item").to_dict("index")
    notes = []
    for suspect in option_table[option_table["suspect"]].to_dict("records"):
        key = keys_by_item[suspect["item"]]
        key_evidence = f"has r = {format_signed(key['rest_r'])}" if key["share"] else "nobody chose"
        text = (
            f"The key for {suspect['item']} looks wrong: abler people choose option "
            f"{suspect['option']} (r = {format_signed(suspect['rest_r'])} with the rest score), "
            f"and not the keyed answer, which {key_evidence}. The key was used as given; check it."
        )
        notes.append(Note(text, "warning"))
    return notes


def build_option_curve_table(
    data: ResponseData, usable: UsableItems, model: ItemModel
) -> pd.DataFrame:
    """Build each option's proportion of its item's responses in `data`, in each band of θ.

    θ is estimated from the `usable` responses under `model`. There are no rows without a key.
    """
    if data.options is None:
        return pd.DataFrame()
    options = list(range(len(data.labels)))
    curves = compute_observed_curves(model, usable.values, data.options[usable.rows], options)
    is_chosen = (curves.proportions > 0).any(axis=2, keepdims=True)
    item, option, band = np.nonzero((is_chosen & np.isfinite(curves.proportions)).swapaxes(0, 1))
    return pd.DataFrame(
        {
            "item": np.array(data.names)[item],
            "option": np.array(data.labels)[option],
            "theta": curves.theta[band],
            "share": curves.proportions[option, item, band],
        }
    )
