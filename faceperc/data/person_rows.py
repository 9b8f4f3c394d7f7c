"""Reduces a person's rows to one, for analyses that need independent observations."""

import numpy as np

from faceperc.base.arrays import Floats, Ints, Mask

# Separates these draws from those of any other generator that is made from the same seed.
_VISIT_STREAM = 1


def select_person_rows(
    person_codes: Ints | None, is_eligible: Mask, *sort_keys: Floats | Mask
) -> Mask:
    """Select each person's first eligible row, in the order of `sort_keys` and then of the table.

    The first of `sort_keys` is the primary one. NaN sorts last.
    """
    if person_codes is None:
        return is_eligible
    rows = np.lexsort(np.vstack([np.arange(len(person_codes)), *reversed(sort_keys)]))
    rows = rows[is_eligible[rows]]
    is_selected = np.zeros(len(person_codes), dtype=bool)
    is_selected[rows[np.unique(person_codes[rows], return_index=True)[1]]] = True
    return is_selected


def average_person_rows(
    person_codes: Ints | None, values: Floats, is_included: Mask
) -> tuple[Ints, Floats]:
    """Return the people who have included rows, and each one's mean of `values` on those rows."""
    if person_codes is None:
        return np.flatnonzero(is_included), values[is_included]
    people, indices = np.unique(person_codes[is_included], return_inverse=True)
    return people, np.bincount(indices, values[is_included]) / np.bincount(indices)


def count_people(person_codes: Ints | None, is_included: Mask) -> int:
    """Count the people who have an included row."""
    if person_codes is None:
        return int(is_included.sum())
    return len(np.unique(person_codes[is_included]))


def draw_sort_keys(row_count: int, seed: int) -> Floats:
    """Draw the keys with which `select_person_rows` selects a row at random."""
    return np.random.default_rng([seed, _VISIT_STREAM]).random(row_count)
