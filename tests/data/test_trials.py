"""Each program's way of writing two people's trials must give the same matrix."""

import numpy as np
import pandas as pd
import pytest

from faceperc.data.options import ReadOptions
from faceperc.data.sample import Sample
from faceperc.io.reading import read_table
from tests.data.reading import expect_error, read_ages, read_items, read_sexes

NAMES = [f"item_{number}" for number in range(1, 7)]
TRUTH = {"007": [1, 0, 0, 1, 1, 0], "010": [0, 1, 1, 1, 0, 1]}


def write_generic(person_id, answers):
    rows = [
        {"id": person_id, "age": 9, "item": index, "correct": accuracy}
        for index, accuracy in enumerate(answers, 1)
    ]
    return rows[::-1]


def write_counted_through_practice(person_id, answers):
    rows = [("practice", 1)] * int(person_id) + [("test", answer) for answer in answers]
    return [
        {"subject": person_id, "trial": index, "phase": phase, "acc": accuracy}
        for index, (phase, accuracy) in enumerate(rows, 1)
    ]


def write_restarting_blocks(person_id, answers):
    return [
        {
            "id": person_id,
            "block": "learn" if index < 2 else "novel",
            "trial": index + 1 - 2 * (index > 1),
            "acc": accuracy,
        }
        for index, accuracy in enumerate(answers)
    ]


def write_psychopy(person_id, answers):
    rows = [{}, *({"practice.thisN": index, "prac_resp.corr": 1} for index in range(2))]
    order = np.random.default_rng(int(person_id)).permutation(6)
    rows += [
        {"trials.thisN": index, "trials.thisIndex": item, "key_resp.corr": answers[item]}
        for index, item in enumerate(order)
    ]
    return [row | {"participant": person_id} for row in rows]


def write_psychopy_loops(person_id, answers):
    return [
        {
            "participant": person_id,
            f"loop{index // 4}.thisN": index % 4,
            f"key_resp_{index // 4}.corr": answer,
        }
        for index, answer in enumerate(answers)
    ]


def write_jspsych(person_id, answers):
    rows = [{"trial_type": "instructions"}] * int(person_id)
    for task, answer in [("practice", 0), *(("memory", answer) for answer in answers)]:
        rows.append({"trial_type": "html-keyboard-response"})
        rows.append({"trial_type": "html-keyboard-response", "task": task, "correct": answer == 1})
    return [row | {"trial_index": index, "subject": person_id} for index, row in enumerate(rows)]


def write_gorilla(person_id, answers):
    rows = [{"Trial Number": "BEGIN TASK", "Correct": 0}]
    trials = [
        ("practice", 1, 1),
        *(("test", index, accuracy) for index, accuracy in enumerate(answers, 1)),
    ]
    for display, number, answer in trials:
        screen = {"display": display, "Trial Number": number}
        rows.append(screen | {"Zone Type": "timelimit_screen", "Correct": 0})
        rows.append(screen | {"Zone Type": "response_keyboard", "Attempt": 1, "Correct": answer})
    return [row | {"Participant Public ID": person_id} for row in rows]


def write_psychopy_without_participant(person_id, answers):
    rows = write_psychopy(person_id, answers)
    return [
        row | {"participant": "", "trials.key_resp.corr": row.get("key_resp.corr")} for row in rows
    ]


def write_gorilla_task_builder_2(person_id, answers):
    rows = [{"Trial Number": 1, "Display": "Intro", "Response Type": "continue", "Correct": 0}]
    for number, answer in enumerate(answers, 1):
        screen = {"Trial Number": number, "Display": "Faces"}
        rows.append(screen | {"Response Type": "timedOut", "Correct": 0})
        rows.append(screen | {"Response Type": "response", "Correct": answer})
    return [row | {"Participant Public ID": person_id} for row in rows]


def write_gorilla_shuffled(person_id, answers):
    order = np.random.default_rng(int(person_id)).permutation(6)
    return [
        {
            "id": person_id,
            "Spreadsheet Row": item + 1,
            "Trial Number": index,
            "Correct": answers[item],
        }
        for index, item in enumerate(order, 1)
    ]


def write_inquisit(person_id, answers):
    trials = [
        ("practice", 1, 0),
        *(("test", index, accuracy) for index, accuracy in enumerate(answers, 1)),
    ]
    return [
        {"subject": person_id, "blockcode": block, "trialnum": index, "correct": accuracy}
        for block, index, accuracy in trials
    ]


def write_opensesame(person_id, answers):
    return [
        {
            "subject_nr": person_id,
            "count_trial_sequence": index,
            "practice": "no" if index else "yes",
            "correct": accuracy,
        }
        for index, accuracy in enumerate([0, *answers])
    ]


def write_files(write):
    return [
        (f"{person_id}.csv", pd.DataFrame(write(person_id, answers)).to_csv(index=False).encode())
        for person_id, answers in TRUTH.items()
    ]


@pytest.mark.parametrize(
    "write",
    [
        write_generic,
        write_counted_through_practice,
        write_restarting_blocks,
        write_psychopy,
        write_psychopy_loops,
        write_jspsych,
        write_gorilla,
        write_psychopy_without_participant,
        write_gorilla_task_builder_2,
        write_gorilla_shuffled,
        write_inquisit,
        write_opensesame,
    ],
)
def test_read_items_returns_same_matrix_for_trial_layouts(write):
    single_files = [] if write is write_psychopy_without_participant else [write_files(write)[:1]]
    for source in (write_files(write), *single_files):
        sample = Sample(read_table(source))
        assert sample.ids.tolist() == list(TRUTH)[: len(source)]
        assert read_items(sample, NAMES).values.tolist() == list(TRUTH.values())[: len(source)]


def test_sample_notes_practice_rows_and_retains_age():
    sample = Sample(read_table(write_files(write_counted_through_practice)))
    sample.read_responses()
    assert "Set aside 17 rows of practice" in str(sample.notes)
    assert read_ages(Sample(read_table(write_files(write_generic)))).values.tolist() == [9, 9]


@pytest.mark.parametrize("write", [write_generic, write_counted_through_practice, write_jspsych])
def test_read_items_keeps_items_aligned_after_unanswered_trial(write):
    table = read_table(write_files(write))
    answer = "acc" if "acc" in table else "correct"
    table.loc[table[answer].dropna().index[-3], answer] = None
    values = read_items(Sample(table), NAMES).values
    assert (values == -1).sum() == 1
    assert ((values == list(TRUTH.values())) | (values == -1)).all()


def test_read_responses_raises_question_for_second_session():
    table = pd.concat(
        [read_table(write_files(write_generic)).assign(visit=index) for index in (1, 2)]
    )
    with expect_error("repeated-item", "where"):
        Sample(table).read_responses()
    assert read_items(Sample(table, ReadOptions(where="visit=2")), NAMES).values.tolist() == list(
        TRUTH.values()
    )


def test_read_responses_identifies_items_by_shuffled_stimuli():
    table = pd.DataFrame(
        {"id": list("aaabbb"), "trial": [1, 2, 3] * 2, "stimulus": list("xyzzxy")}
    ).assign(correct=[1, 0, 0, 0, 1, 0])
    assert Sample(table).read_responses().values.tolist() == [[1, 0, 0], [1, 0, 0]]


def test_read_items_orders_numbered_stimuli_of_one_person():
    shown = ["cfmt_3.jpg", "cfmt_1.jpg", "cfmt_2.jpg"]
    table = pd.DataFrame({"trial": [1, 2, 3], "image_file": shown, "correct": [1, 0, 0]})
    assert read_items(Sample(table), NAMES[:3]).values.tolist() == [[0, 0, 1]]


def test_read_responses_retains_item_numbers_with_block_filter():
    table = pd.DataFrame({"trial": range(1, 7), "block": [1, 1, 1, 2, 2, 2], "correct": 1})
    assert Sample(table, ReadOptions(where="block=2")).read_responses().names == tuple(NAMES[3:])


def test_read_ages_isolates_person_with_inconsistent_age():
    table = read_table(write_files(write_generic)).assign(
        sex=["FEMALE", "n/a", *["female"] * 4, *"MMMMMM"]
    )
    table.loc[0, "age"] = 10
    sample = Sample(table)
    assert read_sexes(sample).female.tolist() == [1, 0]
    np.testing.assert_equal(sample.read_ages().values, [np.nan, 9])


def test_read_responses_does_not_use_stimulus_id_as_person_id():
    table = pd.DataFrame({"trial": [1, 2, 3, 4], "face_id": list("abab"), "correct": [1, 0, 1, 1]})
    assert Sample(table).read_responses().values.tolist() == [[1, 0, 1, 1]]
    with expect_error("ambiguous-column", "id"):
        Sample(table.rename(columns={"face_id": "name"})).read_responses()


def test_read_items_retains_condition_named_feedback():
    table = read_table(write_files(write_generic)).assign(condition=["feedback"] * 6 + ["none"] * 6)
    assert read_items(Sample(table), NAMES).values.tolist() == list(TRUTH.values())
