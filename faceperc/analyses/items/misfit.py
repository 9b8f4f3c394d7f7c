"""The S-X² test of a fit's items, which the checks of `calibrate` and `detect_dif` run."""

from faceperc.analyses.items.usable_items import UsableItems
from faceperc.base.arrays import BLANK
from faceperc.irt.diagnostics.population import build_standardized_model
from faceperc.irt.diagnostics.s_x2 import ItemFit, compute_s_x2, count_effective_parameters
from faceperc.irt.estimation.fit import IrtFit


def check_item_fit(fit: IrtFit, usable: UsableItems) -> tuple[ItemFit, int]:
    """Return S-X² for each item of `fit`, and the number of rows of `usable` that it used.

    S-X² conditions on the total, so it uses only the rows with no blank.
    """
    complete_responses = usable.values[usable.values.min(axis=1) != BLANK]
    model = build_standardized_model(fit)
    item_fit = compute_s_x2(model, complete_responses, count_effective_parameters(fit))
    return item_fit, len(complete_responses)
