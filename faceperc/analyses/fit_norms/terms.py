"""The estimates of a fitted model's reported quantities, from which several tables take rows."""

from collections.abc import Sequence

import pandas as pd

from faceperc.analyses.fit_norms.participants import NormParticipants
from faceperc.base.arrays import Floats
from faceperc.norms.derived_quantities import DerivedQuantity, QuantityPart
from faceperc.norms.model import SEXES
from faceperc.norms.predictors import FEMALE

ESTIMATE_COLUMNS = ["estimate", "lower", "upper"]


def build_term_table(
    quantities: Sequence[DerivedQuantity],
    summary: Floats,
    group_labels: Sequence[str],
    variance_inflation: float = 1.0,
) -> pd.DataFrame:
    """Build a row for each of `quantities`: its `term`, the three columns of `summary`, and `part`.

    Each HDI is widened about its mean by the root of `variance_inflation`.
    """
    # The engine names the second group's terms after its predictor, whatever the labels are.
    second_label = group_labels[-1] if tuple(group_labels) == SEXES else f"sex[{group_labels[-1]}]"
    names = [quantity.name.replace(FEMALE, second_label) for quantity in quantities]
    table = pd.DataFrame(summary, columns=ESTIMATE_COLUMNS)
    if variance_inflation > 1:
        for limit in ("lower", "upper"):
            table[limit] += (table[limit] - table["estimate"]) * (variance_inflation**0.5 - 1)
    table.insert(0, "term", names)
    return table.assign(part=[quantity.part for quantity in quantities])


def describe_terms(
    quantities: Sequence[DerivedQuantity],
    summary: Floats,
    draws: Floats,
    participants: NormParticipants,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the term table of the norms of `participants`, and the centre's terms at `draws`."""
    inflation = participants.sample.between_person_inflation
    terms = build_term_table(quantities, summary, participants.group_labels, inflation)
    if participants.age_column:
        terms["term"] = terms["term"].str.replace("at age ", f"at {participants.age_column} ")
    centre_draws = {
        name: quantity.evaluate(draws)
        for name, quantity in zip(terms["term"], quantities, strict=True)
        if quantity.part is QuantityPart.CENTRE
    }
    return terms, pd.DataFrame(centre_draws)
