"""Each group's scores, from a score column or from item responses."""

from dataclasses import dataclass
from itertools import compress

import numpy as np

from faceperc.analyses.compare_groups import messages
from faceperc.analyses.compare_groups.options import CompareOptions
from faceperc.analyses.items.answer_key import build_key_notes, build_option_table
from faceperc.analyses.items.totals import compute_prorated_totals, find_common_items
from faceperc.base.arrays import Floats, Ints
from faceperc.base.errors import InputError
from faceperc.base.formatting import format_list
from faceperc.base.message import Option
from faceperc.base.result import Note
from faceperc.data.groups import Groups
from faceperc.data.person_rows import average_person_rows, count_people
from faceperc.data.request import MeasureRequest, ReadRequest
from faceperc.data.sample import Sample
from faceperc.stats.best import MIN_GROUP_SIZE


@dataclass(frozen=True, eq=False)
class GroupScores:
    """Each person's mean score by level of the group `column`, with the reference first.

    `people` has the person code of each of `scores`. A person may be in several groups.
    """

    scores: dict[str, Floats]
    people: dict[str, Ints]
    column: str
    score_name: str
    notes: tuple[Note, ...]


def read_group_scores(sample: Sample, options: CompareOptions) -> GroupScores:
    """Read the scores of each group in `sample` that has at least `MIN_GROUP_SIZE` of them."""
    groups = sample.read_groups(options.group, options.reference)
    score_name, values, notes = _read_scores(sample, groups)
    person_codes, is_usable = sample.person_codes, (groups.codes >= 0) & np.isfinite(values)
    people, scores = {}, {}
    for code, level in enumerate(groups.levels):
        is_member = is_usable & (groups.codes == code)
        people[level], scores[level] = average_person_rows(person_codes, values, is_member)
    sizes = {level: len(level_scores) for level, level_scores in scores.items()}
    small_levels = [level for level, size in sizes.items() if size < MIN_GROUP_SIZE]
    if len(scores) - len(small_levels) < 2 or (
        options.reference is not None and groups.levels[0] in small_levels
    ):
        size_list = format_list(f"{level} ({size:,})" for level, size in sizes.items())
        raise InputError(
            t"A comparison needs a reference and another group, each with {MIN_GROUP_SIZE} or more "
            t"{'scores' if person_codes is None else 'people'}. Column '{groups.column}' has "
            t"{size_list or 'no values'}. Check {Option('group')}.",
            code="insufficient-data",
        )
    person_count = count_people(person_codes, is_usable)
    excluded_count = count_people(person_codes, np.ones_like(is_usable)) - person_count
    notes += messages.build_exclusion_notes(excluded_count, small_levels)
    if sum(sizes.values()) < is_usable.sum():
        notes.append(messages.build_averaging_note(int(is_usable.sum()), person_count))
    for level in small_levels:
        del scores[level], people[level]
    notes += messages.build_pairing_notes(people)
    return GroupScores(scores, people, groups.column, score_name, tuple(notes))


def _read_scores(sample: Sample, groups: Groups) -> tuple[str, Floats, list[Note]]:
    """Return the score's name, its values and notes.

    The score is the stated column, else the items' total, else a column found by its name.
    """
    request = MeasureRequest(kind="either", excluded=(groups.column,))
    (measure,) = sample.read_data(ReadRequest((request,))).measures
    if not (responses := measure.responses):
        assert measure.totals is not None
        return measure.totals.column, measure.totals.values, []
    is_common = find_common_items(responses.values, groups.codes)
    if not is_common.any():
        raise InputError(
            f"The groups in column '{groups.column}' answered different items, so their totals "
            "cannot be compared.",
            code="insufficient-data",
        )
    scale = responses.rating_scale
    totals, notes = compute_prorated_totals(
        responses.values if is_common.all() else responses.values[:, is_common],
        scale and scale.select_items(compress(responses.names, is_common)),
    )
    omitted_items = list(compress(responses.names, ~is_common))
    notes += messages.build_total_notes(omitted_items, has_score_column=bool(measure.totals))
    notes += build_key_notes(build_option_table(responses))
    return messages.TOTAL_SCORE_NAME, totals, notes
