"""Each program's export gives the scores of the same responses in a table of people."""

import numpy as np
import pandas as pd
import pytest

from faceperc import calibrate, read_table, score
from faceperc.data.sample import Sample
from tests.data.export_writers import (
    BLOCKS,
    KEY,
    STIMULI,
    UNNUMBERED_STIMULI,
    WRITERS,
    RunOptions,
    draw_responses,
    encode_files,
    get_percentiles,
    score_with_answers,
    write_runs,
)
from tests.data.reading import expect_error

RESPONSES = draw_responses(3)
FIRST = RESPONSES.iloc[:1]
ACCURACY = FIRST.iloc[0].astype(int).tolist()
CHOSEN = [key if accuracy else key % 3 + 1 for key, accuracy in zip(KEY, ACCURACY, strict=True)]
ITEM_MAP = {name: number for number, name in enumerate(UNNUMBERED_STIMULI, start=1)}


def mark_slow_except(values, quick_values):
    """Return `values` as parameters, of which only `quick_values` are in the default run."""
    return [
        value if value in quick_values else pytest.param(value, marks=pytest.mark.slow)
        for value in values
    ]


parametrize_programs = pytest.mark.parametrize("program", mark_slow_except(WRITERS, ["psychopy"]))
parametrize_sizes = pytest.mark.parametrize(
    "responses",
    [pytest.param(FIRST, id="one", marks=pytest.mark.slow), pytest.param(RESPONSES, id="three")],
)


def read_runs(program, responses, **options):
    return read_table(encode_files(write_runs(program, responses, RunOptions(**options))))


def read_rows(rows):
    return read_table(encode_files([pd.DataFrame(rows, dtype=object)]))


def assert_true_scores(table, responses=FIRST, **options):
    subset = {name: options[name] for name in options.keys() & {"subset", "score_by"}}
    expected = get_percentiles(score(responses, "cfmt", **subset))
    assert get_percentiles(score(table, "cfmt", **options)) == pytest.approx(expected)


@pytest.mark.parametrize("program", WRITERS)
@parametrize_sizes
@pytest.mark.parametrize("scoring", ["accuracy", "key_column"])
@pytest.mark.parametrize("is_shuffled", mark_slow_except([False, True], [True]))
def test_score_reads_export_without_question(program, responses, scoring, is_shuffled):
    table = read_runs(
        program, responses, scoring=scoring, is_shuffled=is_shuffled, practice="practice"
    )
    assert_true_scores(table, responses)


@parametrize_programs
@parametrize_sizes
@pytest.mark.parametrize("scoring", ["accuracy", "key_column"])
def test_score_keeps_items_aligned_after_timeout(program, responses, scoring):
    responses = responses.copy()
    responses.iloc[0, [0, 20, 47, 71]] = np.nan
    assert_true_scores(read_runs(program, responses, scoring=scoring), responses)


@parametrize_programs
@pytest.mark.parametrize("is_shuffled", [False, True])
def test_score_isolates_aborted_run(program, is_shuffled):
    aborted = write_runs(program, FIRST, RunOptions(is_shuffled=is_shuffled, trial_count=48))
    complete = write_runs(program, RESPONSES.iloc[1:], RunOptions(is_shuffled=is_shuffled), seed=1)
    expected = RESPONSES.copy()
    expected.iloc[0, 48:] = np.nan
    assert_true_scores(read_table(encode_files([*aborted, *complete])), expected)


@parametrize_programs
@parametrize_sizes
def test_score_raises_loop_question_for_unmarked_practice(program, responses):
    table = read_runs(program, responses, practice="warmup")
    with expect_error("trial-loops", "loops") as raised:
        score(table, "cfmt")
    assert next(iter(raised.value.choices)) == "learn,novel,noise"
    assert_true_scores(table, responses, loops="learn,novel,noise")


@parametrize_programs
@parametrize_sizes
def test_score_raises_loop_and_key_questions_together(program, responses):
    table = read_runs(program, responses, practice="warmup", scoring="options", is_shuffled=True)
    with expect_error("trial-loops") as raised:
        score(table, "cfmt")
    assert [question.parameter for question in raised.value.questions] == ["loops", "key"]
    for key in (KEY, dict(zip(STIMULI, KEY, strict=True))):
        assert_true_scores(table, responses, loops=list(BLOCKS), key=key)


@parametrize_programs
@parametrize_sizes
def test_score_orders_unnumbered_stimuli_by_item_map(program, responses):
    options = {"stimuli": UNNUMBERED_STIMULI, "is_shuffled": True}
    assert_true_scores(read_runs(program, responses, **options), responses, item_map=ITEM_MAP)
    table = read_runs(program, responses, scoring="options", **options)
    for key in (KEY, dict(zip(UNNUMBERED_STIMULI, KEY, strict=True))):
        assert_true_scores(table, responses, item_map=ITEM_MAP, key=key)


@pytest.mark.parametrize(
    "program",
    mark_slow_except(["jspsych", "gorilla", "inquisit", "opensesame", "generic"], ["jspsych"]),
)
@parametrize_sizes
def test_score_raises_question_for_unknown_item_order(program, responses):
    table = read_runs(program, responses, stimuli=UNNUMBERED_STIMULI, is_shuffled=True)
    with expect_error("item-order", "score_by"):
        score(table, "cfmt")
    assert_true_scores(table, responses, score_by="total")
    with expect_error("conflicting-options"):
        score(table, "cfmt", score_by="total", subset="1-30")


@parametrize_programs
@parametrize_sizes
def test_score_finds_stimulus_column_by_values(program, responses):
    names = [name.removesuffix(".jpg") for name in STIMULI]
    table = read_runs(program, responses, stimuli=names, stimulus_column="triad", is_shuffled=True)
    assert_true_scores(table, responses)


@parametrize_programs
@pytest.mark.parametrize("trial_count", [48, 72])
def test_score_reads_subset_of_export(program, trial_count):
    table = read_runs(program, RESPONSES, is_shuffled=True, trial_count=trial_count)
    assert_true_scores(table, RESPONSES, subset="1-48")


@parametrize_programs
@pytest.mark.parametrize("codes", [[0, 1, 2], ["a", "b", "c"]])
def test_score_raises_question_for_key_column_in_other_codes(program, codes):
    runs = write_runs(program, FIRST, RunOptions(scoring="key_column"))
    for column in runs[0].filter(regex=r"(?i)^response$|\.keys$|\.RESP$"):
        runs[0][column] = runs[0][column].map(dict(zip([1, 2, 3], codes, strict=True)))
    table = read_table(encode_files(runs))
    with expect_error("key-codes", "key_column") as raised:
        score(table, "cfmt")
    assert_true_scores(table, key_column=next(iter(raised.value.choices)))


@parametrize_programs
def test_calibrate_identifies_shuffled_items(program):
    responses = draw_responses(25)
    table = read_runs(program, responses, is_shuffled=True)
    np.testing.assert_equal(Sample(table).read_responses().values, responses.to_numpy())
    items = calibrate(table, model="1pl", loops="noise").table
    assert items["item"].tolist() == STIMULI[48:]


def write_three_per_row(program, scoring):
    """Write a run with three responses on each row of the first block, and one on the others."""
    groups = [range(number, number + 3) for number in range(0, 18, 3)] + [
        [number] for number in range(18, 72)
    ]
    rows = []
    for number, items in enumerate(groups):
        loop, index = ("learn", number) if number < 6 else ("test", number - 6)
        row = {
            "psychopy": {"participant": "P1", f"{loop}.thisN": index, f"{loop}.thisIndex": index},
            "eprime": {
                "ExperimentName": "faces",
                "Subject": "P1",
                "Running": loop,
                loop: index + 1,
            },
            "opensesame": {"subject_nr": "P1", "count_logger": number},
        }[program]
        if program == "opensesame" and rows:
            row = rows[-1] | row
        for slot, item in enumerate(items, start=1 if number < 6 else 4):
            if program == "opensesame":
                row |= {f"correct_kb{slot}": ACCURACY[item], f"count_kb{slot}": index}
                row["correct"] = ACCURACY[item]
                continue
            names = {
                "psychopy": (f"resp{slot}.corr", f"resp{slot}.keys", f"corrAns{slot}"),
                "eprime": (f"Probe{slot}.ACC", f"Probe{slot}.RESP", f"Probe{slot}.CRESP"),
            }[program]
            cells = zip(names, (ACCURACY[item], CHOSEN[item], KEY[item]), strict=True)
            row |= dict(cells)
            for name in {"accuracy": names[2:], "key_column": names[:1], "options": names[::2]}[
                scoring
            ]:
                del row[name]
        rows.append(row)
    return read_rows(rows)


@pytest.mark.parametrize("program", ["psychopy", "eprime"])
@pytest.mark.parametrize("scoring", ["accuracy", "key_column", "options"])
def test_score_reads_three_responses_per_row_as_three_items(program, scoring):
    result, codes = score_with_answers(write_three_per_row(program, scoring), "cfmt", {"key": KEY})
    assert codes == ["key-needed"] * (scoring == "options")
    assert get_percentiles(result) == pytest.approx(get_percentiles(score(FIRST, "cfmt")))


def test_score_ignores_stale_opensesame_accuracy():
    assert_true_scores(write_three_per_row("opensesame", "accuracy"))


def test_score_reads_gorilla_trial_with_three_response_screens():
    rows = [
        {"Participant Private ID": "P1", "Display": "learn" if item < 18 else "test"}
        | {"Trial Number": item // 3 + 1 if item < 18 else item - 17, "Response Type": "response"}
        | {"Screen": f"Screen {item % 3 + 1 if item < 18 else 1}", "Correct": accuracy or None}
        for item, accuracy in enumerate(ACCURACY)
    ]
    assert_true_scores(read_rows(rows))


@pytest.mark.parametrize("public_id", [None, "BLINDED"])
def test_score_uses_gorilla_private_id_without_usable_public_id(public_id):
    runs = write_runs("gorilla", RESPONSES, RunOptions())
    runs = [run.assign(**{"Participant Public ID": public_id}) for run in runs]
    for is_merged in (False, True):
        assert_true_scores(read_table(encode_files(runs, is_merged=is_merged)), RESPONSES)


def test_score_ignores_gorilla_audio_rows():
    rows = [
        {"Participant Public ID": "P1", "Trial Number": number, "Attempt": 1}
        | {"Zone Type": zone, "Correct": accuracy * (zone == "response_button_image")}
        for number, accuracy in enumerate(ACCURACY, start=1)
        for zone in ("content_web_audio", "response_button_image")
    ]
    assert_true_scores(read_rows(rows))


def test_score_uses_first_of_two_gorilla_responses():
    (run,) = write_runs("gorilla", FIRST, RunOptions())
    early_rows = run.index[(run["Screen"] == "choice") & (run["Correct"] == 1)][:3]
    run.loc[early_rows - 1, ["Response Type", "Correct"]] = ["response", 1]
    run.loc[early_rows, "Correct"] = None
    assert_true_scores(read_table(encode_files([run])))


@pytest.mark.parametrize("block_order", [(0, 1, 2), (2, 0, 1)])
def test_score_orders_nested_psychopy_loops_by_their_lists(block_order):
    rows = [
        {"participant": "P1", "blocks.thisN": position, "blocks.thisIndex": block}
        | {"trials.thisN": index, "trials.thisIndex": index, "key_resp.corr": ACCURACY[item]}
        for position, block in enumerate(block_order)
        for index, item in enumerate(list(BLOCKS.values())[block])
    ]
    assert_true_scores(read_rows(rows))


def test_score_raises_question_if_constant_accuracy_contradicts_key():
    (run,) = write_runs("jspsych", FIRST, RunOptions(scoring="key_column"))
    run["correct"] = run["response"].where(run["response"].isna(), 1)
    table = read_table(encode_files([run]))
    with expect_error("marks-disagree", "response") as raised:
        score(table, "cfmt")
    assert len(raised.value.questions) == 1
    assert_true_scores(table, response="response")


def test_score_reads_jspsych_response_correct_as_accuracy():
    runs = write_runs("jspsych", FIRST, RunOptions())
    assert_true_scores(
        read_table(encode_files([runs[0].rename(columns={"correct": "response_correct"})]))
    )


def test_score_reads_cognition_run_quotation_mark_as_blank():
    runs = write_runs("jspsych", RESPONSES, RunOptions())
    assert_true_scores(read_table(encode_files([run.fillna('"') for run in runs])), RESPONSES)


def test_score_reads_jspsych_json():
    (run,) = write_runs("jspsych", FIRST, RunOptions(is_shuffled=True))
    assert_true_scores(read_table(run.to_json(orient="records").encode()))


def test_score_skips_edataaid_header_rows():
    table = pd.concat(write_runs("eprime", RESPONSES, RunOptions()))
    above = ["\t".join([cell] * table.shape[1]) for cell in ("STRING", "EXPNAME", "1")]
    text = "\n".join([*above, table.to_csv(sep="\t", index=False)])
    assert_true_scores(read_table(text.encode("utf-16")), RESPONSES)


def test_score_reads_eprime_log():
    lines = ["*** Header Start ***", "Experiment: faces", "Subject: P1", "*** Header End ***"]
    for number, accuracy in enumerate(ACCURACY, start=1):
        lines += ["\tLevel: 2", "\t*** LogFrame Start ***", "\tRunning: Faces"]
        lines += [f"\tFaces: {number}", f"\tProbe.ACC: {accuracy}", "\t*** LogFrame End ***"]
    assert_true_scores(read_table("\r\n".join(lines).encode("utf-16")))


def test_score_notes_empty_file_in_stack():
    files = encode_files(write_runs("psychopy", RESPONSES, RunOptions()))
    table = read_table([("aborted.csv", b"\xef\xbb\xbf\r\n"), *files])
    assert_true_scores(table, RESPONSES)
    assert any("'aborted.csv'" in note.text for note in score(table, "cfmt").notes)


def test_score_raises_question_for_stimuli_of_another_form():
    names = [name.replace("_", "_CFMT_Aus_") for name in STIMULI]
    table = read_runs("psychopy", FIRST, stimuli=names)
    with expect_error("test-form", "form"):
        score(table, "cfmt")
    with expect_error("test-form") as raised:
        score(table, "cfmt", form="other")
    assert not raised.value.questions


@pytest.mark.parametrize("has_index", [False, True])
def test_score_reads_psychopy_outer_loop_repetitions_as_blocks(has_index):
    rows = [
        {"participant": "P1", "blocks.thisN": block, "trials.thisN": index}
        | {"trials.thisIndex": index, "key_resp.corr": ACCURACY[item]}
        | ({"blocks.thisIndex": 0} if has_index else {})
        for block, items in enumerate(BLOCKS.values())
        for index, item in enumerate(items)
    ]
    assert_true_scores(read_rows(rows))


@parametrize_programs
def test_score_raises_question_if_fixed_order_contradicts_stimulus_numbers(program):
    names = [
        STIMULI[item]
        for items in BLOCKS.values()
        for item in np.random.default_rng(0).permutation(items)
    ]
    table = read_runs(program, RESPONSES, stimuli=names)
    with expect_error("item-order", "score_by"):
        score(table, "cfmt")
    assert_true_scores(table, RESPONSES, score_by="items")


def test_score_raises_order_question_for_block_that_one_person_reached():
    options = {"stimuli": [*STIMULI[:48], *UNNUMBERED_STIMULI[48:]], "is_shuffled": True}
    aborted = write_runs("inquisit", RESPONSES.iloc[1:], RunOptions(trial_count=48, **options))
    complete = write_runs("inquisit", FIRST, RunOptions(**options), seed=1)
    with expect_error("item-order", "score_by"):
        score(read_table(encode_files([*complete, *aborted])), "cfmt")
