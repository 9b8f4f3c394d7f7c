"""One visit of each person for the item analyses, whose likelihoods need independent rows."""

import numpy as np

from faceperc.base.arrays import BLANK, Mask
from faceperc.base.formatting import format_person_count
from faceperc.base.message import Message, Option
from faceperc.base.result import Note
from faceperc.data.person_rows import count_people, draw_sort_keys, select_person_rows
from faceperc.data.responses import ResponseData
from faceperc.data.sample import Sample


def select_visits(
    sample: Sample, data: ResponseData, seed: int, is_preferred: Mask | None = None
) -> Mask:
    """Draw one row of each person: if possible one that has a response, and `is_preferred`.

    A first visit would lack the items and the ages of later ones. With one `seed`, every analysis
    draws the same rows, unless `is_preferred` differs.
    """
    is_eligible = np.ones(len(data.values), dtype=bool)
    if sample.person_codes is None:
        return is_eligible
    return select_person_rows(
        sample.person_codes,
        is_eligible,
        data.values.max(axis=1) == BLANK,
        ~(is_eligible if is_preferred is None else is_preferred),
        draw_sort_keys(len(is_eligible), seed),
    )


def build_visit_notes(sample: Sample) -> list[Note]:
    """Build the note on `select_visits`, if any person in `sample` has several rows."""
    if (person_codes := sample.person_codes) is None:
        return []
    person_count = count_people(person_codes, np.ones(len(person_codes), dtype=bool))
    text = (
        f"By their IDs, the {len(person_codes):,} rows are of {format_person_count(person_count)}. "
        "Estimates, standard errors and tests use one row of each person, drawn at random."
    )
    advice = Message(t"To choose the visit, use {Option('where')}.")
    return [Note(text, code="repeated-ids", advice=advice)]
