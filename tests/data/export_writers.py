"""Writes known CFMT responses in the layout of each experiment program."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from faceperc import InputError, score
from faceperc.instruments.definitions.cfmt import CFMT, ITEM_NAMES

BLOCKS = {"learn": range(18), "novel": range(18, 48), "noise": range(48, 72)}
KEY = np.random.default_rng(0).integers(1, 4, 72).tolist()
"""A made-up correct option for each item."""
STIMULI = [
    f"{block}_{number + 1}.jpg" for block, items in BLOCKS.items() for number in range(len(items))
]
_LETTERS = [
    "".join(letters) for letters in np.random.default_rng(1).choice(list("bcdfghk"), (72, 7))
]
UNNUMBERED_STIMULI = [f"{letters}.jpg" for letters in _LETTERS]


def draw_responses(person_count, seed=0):
    """Draw a table of 1 and 0 from the CFMT's model, with an ID as its index."""
    generator = np.random.default_rng(seed)
    values = CFMT.model.parameters.simulate_responses(
        generator.uniform(-1.5, 0.8, person_count), generator
    )
    ids = pd.Index([f"P{number + 1}" for number in range(person_count)], name="id")
    return pd.DataFrame(values, ids, list(ITEM_NAMES)).astype(float)


def get_percentiles(result):
    return dict(zip(result.people["id"], result.table["percentile"], strict=True))


def score_with_answers(table, model, answers, max_rounds=2, **options):
    """Score, and answer each question from `answers`. Return the result and the codes asked."""
    codes = []
    for _ in range(max_rounds):
        try:
            return score(table, model, **options), codes
        except InputError as error:
            parameters = {question.parameter for question in error.questions}
            if not parameters or not parameters <= answers.keys() - options.keys():
                raise
            codes += [question.code for question in error.questions]
            options |= {parameter: answers[parameter] for parameter in parameters}
    return score(table, model, **options), codes


@dataclass(frozen=True)
class Trial:
    """`index` is the row in the block's list, and `position` the order shown in the block."""

    block: str
    index: int
    position: int
    stimulus: str
    accuracy: int | None
    key: int

    @property
    def chosen(self):
        return None if self.accuracy is None else self.key if self.accuracy else self.key % 3 + 1


@dataclass(frozen=True)
class RunOptions:
    """`scoring` is "accuracy", "key_column" or "options". `practice` names a block of 3 trials."""

    is_shuffled: bool = False
    practice: str = ""
    scoring: str = "accuracy"
    stimuli: tuple[str, ...] = tuple(STIMULI)
    stimulus_column: str = ""
    trial_count: int = 72


def list_trials(responses, options, seed):
    generator = np.random.default_rng(seed)
    trials = []
    for block, items in BLOCKS.items():
        order = generator.permutation(len(items)) if options.is_shuffled else range(len(items))
        for position, index in enumerate(order):
            item = items[index]
            accuracy = None if np.isnan(responses[item]) else int(responses[item])
            trials.append(Trial(block, index, position, options.stimuli[item], accuracy, KEY[item]))
    practice = [
        Trial(options.practice, number, number, f"bart_{number + 1}.jpg", 1, number + 1)
        for number in range(3)
    ]
    return practice * bool(options.practice) + trials[: options.trial_count]


def write_response(trial, options, accuracy, chosen, key):
    cells = {chosen: trial.chosen}
    if options.scoring == "accuracy":
        cells[accuracy] = trial.accuracy
    if options.scoring == "key_column":
        cells[key] = trial.key
    return cells


def write_psychopy(person_id, trials, options):
    rows = [{"start.keys": "space"}]
    for trial in trials:
        loop = {"thisRepN": 0, "thisN": trial.position, "thisIndex": trial.index}
        component = f"resp_{trial.block}"
        rows.append(
            {options.stimulus_column or "image": f"images/{trial.stimulus}"}
            | {f"{trial.block}.{name}": value for name, value in loop.items()}
            | write_response(trial, options, f"{component}.corr", f"{component}.keys", "corrAns")
        )
    return [row | {"participant": person_id, "expName": "faces"} for row in rows]


def write_jspsych(person_id, trials, options):
    rows = [{"trial_type": "instructions"}]
    for trial in trials:
        rows.append({"trial_type": "html-keyboard-response", "task": "fixation", "stimulus": "+"})
        rows.append(
            {"trial_type": "image-keyboard-response", "task": trial.block}
            | {options.stimulus_column or "stimulus": trial.stimulus}
            | write_response(trial, options, "correct", "response", "correct_response")
        )
    return [
        row | {"trial_index": number, "subject_id": person_id} for number, row in enumerate(rows)
    ]


def write_gorilla(person_id, trials, options):
    rows = []
    for trial in trials:
        screen = {"Task Name": "faces", "Display": trial.block, "Trial Number": trial.position + 1}
        screen[f"Spreadsheet: {options.stimulus_column or 'image'}"] = trial.stimulus
        cells = write_response(trial, options, "Correct", "Response", "Spreadsheet: answer")
        if "Correct" in cells:
            cells["Correct"] = trial.accuracy or None
        kind = "timedOut" if trial.accuracy is None else "response"
        rows.append(screen | {"Screen": "cross", "Response Type": "continue"})
        rows.append(screen | {"Screen": "choice", "Response Type": kind} | cells)
    return [{"Participant Private ID": person_id} | row for row in rows]


def write_eprime(person_id, trials, options):
    return [
        {"ExperimentName": "faces", "Subject": person_id, "Session": 1, "Trial": number + 1}
        | {"Running[Trial]": trial.block, trial.block: trial.index + 1, "Probe.RT": 900 + number}
        | {options.stimulus_column or "Picture": trial.stimulus}
        | write_response(trial, options, "Probe.ACC", "Probe.RESP", "Probe.CRESP")
        for number, trial in enumerate(trials)
    ]


def write_inquisit(person_id, trials, options):
    return [
        {"subject": person_id, "blockcode": trial.block, "trialcode": "choice"}
        | {"trialnum": trial.position + 1, "latency": 900 + number}
        | {options.stimulus_column or "stimulusitem1": trial.stimulus}
        | write_response(trial, options, "correct", "response", "values.correctResponse")
        for number, trial in enumerate(trials)
    ]


def write_opensesame(person_id, trials, options):
    return [
        {"subject_nr": person_id, "count_trial_sequence": number, "live_row": trial.position}
        | {"block": trial.block, options.stimulus_column or "picture": trial.stimulus}
        | write_response(trial, options, "correct", "response", "correct_response")
        for number, trial in enumerate(trials)
    ]


def write_generic(person_id, trials, options):
    return [
        {"id": person_id, "block": trial.block, "trial": number + 1}
        | {options.stimulus_column or "stimulus": trial.stimulus}
        | write_response(trial, options, "correct", "response", "correct_answer")
        for number, trial in enumerate(trials)
    ]


WRITERS = {
    "psychopy": write_psychopy,
    "jspsych": write_jspsych,
    "gorilla": write_gorilla,
    "eprime": write_eprime,
    "inquisit": write_inquisit,
    "opensesame": write_opensesame,
    "generic": write_generic,
}


def write_runs(program, responses, options, seed=0):
    """Return a table of trials for each person."""
    return [
        pd.DataFrame(
            WRITERS[program](
                person_id, list_trials(row.to_numpy(), options, [seed, number]), options
            ),
            dtype=object,
        )
        for number, (person_id, row) in enumerate(responses.iterrows())
    ]


def encode_files(tables, *, is_merged=False, separator=",", decimal="."):
    """Return the name and the content of a file for each table, or of one for all."""
    return [
        (f"part{number}.csv", table.to_csv(index=False, sep=separator, decimal=decimal).encode())
        for number, table in enumerate([pd.concat(tables)] if is_merged else tables)
    ]
