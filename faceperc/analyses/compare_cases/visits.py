"""People with several rows: each case keeps every visit, and each control keeps one."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from faceperc.analyses.compare_cases import messages
from faceperc.base.arrays import Floats, Ints, Mask
from faceperc.data.person_rows import count_people, draw_sort_keys, select_person_rows

if TYPE_CHECKING:
    from faceperc.analyses.compare_cases.participants import CaseParticipants


def select_control_visits(
    participants: CaseParticipants, person_codes: Ints, ages: Floats | None, seed: int
) -> CaseParticipants:
    """Blank each measure on all but one row of each control, preferably a complete row.

    That is the earliest by `ages`. With covariates it is drawn with `seed`, because first visits
    would cover only part of the range of a covariate such as age. A mean of visits would vary less
    than a case's one score.
    """
    is_control, covariates = participants.is_control, participants.covariates
    notes = list(messages.build_overlap_notes(participants, person_codes))
    row_count, person_count = int(is_control.sum()), count_people(person_codes, is_control)
    if person_count == row_count:
        return replace(participants, notes=notes)
    lacks_score = _find_incomplete_rows([measure.values for measure in participants.measures])
    sort_keys: list[Floats | Mask] = [lacks_score]
    if covariates:
        lacks_covariate = _find_incomplete_rows([covariate.values for covariate in covariates])
        sort_keys = [lacks_covariate, lacks_score, draw_sort_keys(len(is_control), seed)]
    elif ages is not None:
        sort_keys.append(ages)
    measures, is_used = [], ~is_control
    for measure in participants.measures:
        has_score = is_control & np.isfinite(measure.values)
        is_retained = ~is_control | select_person_rows(person_codes, has_score, *sort_keys)
        measures.append(replace(measure, values=np.where(is_retained, measure.values, np.nan)))
        is_used = is_used | is_retained
    notes.append(messages.build_visit_note(row_count, person_count, is_random=bool(covariates)))
    return replace(
        participants,
        measures=measures,
        ages=None if ages is None else np.where(is_used, ages, np.nan),
        repeated_row_count=row_count - person_count,
        notes=notes,
    )


def label_case_visits(
    participants: CaseParticipants, person_codes: Ints, ages: Floats | None
) -> CaseParticipants:
    """Count the further visits of the cases, and if there are any label every row with its age."""
    is_case, labels = participants.is_case, participants.labels
    repeated_count = int(is_case.sum()) - count_people(person_codes, is_case)
    if repeated_count and ages is not None:
        labels = labels.assign(age=ages)
    return replace(participants, labels=labels, repeated_case_count=repeated_count)


def _find_incomplete_rows(columns: list[Floats]) -> Mask:
    return np.asarray(np.isnan(np.array(columns)).any(axis=0))
