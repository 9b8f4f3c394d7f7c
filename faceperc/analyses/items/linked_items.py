"""The refusal of forms that share no item."""

from itertools import compress

import numpy as np

from faceperc.analyses.items.usable_items import UsableItems
from faceperc.base.arrays import Ints
from faceperc.base.errors import InputError
from faceperc.base.formatting import format_count, format_list
from faceperc.base.message import Option
from faceperc.data.item_names import format_span
from faceperc.irt.forms import Forms, label_linked_items


def require_linked_items(
    usable: UsableItems, forms: Forms | None, anchor_indices: Ints | None = None
) -> None:
    """Raise an `InputError` if some items are joined to the others by no person and no anchor."""
    labels = label_linked_items(usable.values, forms)
    if anchor_indices is not None:
        labels[np.isin(labels, labels[anchor_indices])] = -1
    if np.ptp(labels):
        spans = [format_span([*compress(usable.names, labels == x)]) for x in np.unique(labels)]
        raise InputError(
            f"The items fall into {format_count(len(spans), 'form')} that share no item and no "
            f"group of people: {format_list(spans, joiner='and')}. A harder form then looks the "
            "same as a less able group, so they cannot be put on one scale.",
            advice=t"Fit each form alone, with {Option('items')}, or give some items to both "
            t"groups.",
            code="unlinked-forms",
        )
