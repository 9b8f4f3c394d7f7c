"""One known sample, written in many layouts, gives its true scores or a question."""

from collections import Counter
from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from faceperc import read_table, score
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

RESPONSES = draw_responses(6)
YEARS, MONTHS = np.array([6, 7, 8, 9, 11, 14]), np.array([11, 10, 0, 6, 3, 1])
FEMALE = np.array([True, False, True, True, False, False])
BFRT = np.array([33, 36, 30, 41, 44, 46])
AGES = YEARS + MONTHS / 12
TESTED = date(2024, 12, 5)
BIRTHS = [
    date(2024 - years, 12 - months, 5)
    for years, months in zip(YEARS.tolist(), MONTHS.tolist(), strict=True)
]


def format_ages(template):
    return [template.format(years, months) for years, months in zip(YEARS, MONTHS, strict=True)]


def format_dates(template):
    return {"dob": [f"{day:{template}}" for day in BIRTHS], "tested": f"{TESTED:{template}}"}


# The columns, and the true answers to questions about them.
AGE_LAYOUTS = [
    ({"age": AGES.round(4)}, {"age_unit": "years"}),
    ({"Age": format_ages("{};{}")}, {}),
    ({"age": format_ages("{}y {}m")}, {}),
    ({"age": format_ages("{}.{:02d}")}, {"age_unit": "years.months"}),
    ({"Age (months)": 12 * YEARS + MONTHS}, {}),
    ({"age": 12 * YEARS + MONTHS}, {"age_unit": "months"}),
    ({"years": YEARS, "months": MONTHS}, {}),
    (format_dates("%Y-%m-%d"), {}),
    (format_dates("%d %b %Y"), {}),
    (format_dates("%d/%m/%Y"), {"date_order": "dmy"}),
    (format_dates("%m/%d/%y"), {"date_order": "mdy"}),
]
SEX_LAYOUTS = [
    ({"sex": np.where(FEMALE, "F", "M")}, {}),
    ({"Gender": np.where(FEMALE, "girl", "boy")}, {}),
    ({"female": 1 * FEMALE}, {}),
    ({"sex": 1 + FEMALE}, {"female": 2}),
]


def list_total_layouts(test, totals, maximum):
    percent = (100 * totals / maximum).round(1)
    return [
        ({test: totals}, {"unit": "raw"}),
        ({"Total": [f"{total:g}/{maximum}" for total in totals]}, {}),
        ({f"{test} (%)": percent}, {}),
        ({"score": [f"{value}%" for value in percent]}, {}),
        ({test: percent}, {"unit": "percent"}),
        ({"accuracy": (totals / maximum).round(3)}, {"unit": "proportion"}),
    ]


STAGES = {name: RESPONSES.iloc[:, items].sum(axis=1).to_numpy() for name, items in BLOCKS.items()}
CFMT_TOTALS = sum(STAGES.values())
CFMT_LAYOUTS = [*list_total_layouts("CFMT", CFMT_TOTALS, 72), (STAGES, {"score": "+".join(STAGES)})]
CHOSEN = RESPONSES * KEY + (1 - RESPONSES) * (np.array(KEY) % 3 + 1)
WIDE_LAYOUTS = [
    (dict(RESPONSES), {}),
    (
        dict(
            RESPONSES.set_axis([f"CFMT{number:02d}" for number in range(72)], axis="columns") == 1
        ),
        {},
    ),
    (dict(RESPONSES.replace(0, np.nan)), {"blank_wrong": True}),
    (dict(1 - RESPONSES), {"reverse": "all"}),
    (dict(CHOSEN), {"key": KEY}),
]
TRUE_TABLES = {
    "bfrt": pd.DataFrame(
        {"age": format_ages("{};{}"), "female": FEMALE, "raw": BFRT}, RESPONSES.index
    ),
    "totals": pd.DataFrame({"raw": CFMT_TOTALS}, RESPONSES.index),
    "responses": RESPONSES,
}


def write_people(layouts, person_indices, generator):
    """Return a table of `person_indices`, with shuffled columns, in one or two parts."""
    columns = {name: values for layout, _ in layouts for name, values in layout.items()}
    table = pd.DataFrame(columns, RESPONSES.index).iloc[person_indices].reset_index()
    table = table.iloc[:, generator.permutation(table.shape[1])]
    answers = {name: value for _, stated in layouts for name, value in stated.items()}
    return [table] if len(table) < 4 else [table.iloc[:3], table.iloc[3:]], answers


def write_trials(program, person_indices, generator):
    is_numbered = generator.random() < 0.75
    options = RunOptions(
        is_shuffled=generator.random() < 0.6,
        practice=str(generator.choice(["", "practice", "warmup"])),
        scoring=str(generator.choice(["accuracy", "accuracy", "key_column", "options"])),
        stimuli=STIMULI if is_numbered else UNNUMBERED_STIMULI,
        stimulus_column=str(generator.choice(["", "", "file", "display_file"])),
    )
    answers = {"loops": list(BLOCKS), "key": dict(zip(options.stimuli, KEY, strict=True))}
    return write_runs(
        program, RESPONSES.iloc[person_indices], options, generator.integers(99)
    ), answers


def write_example(kind, generator):
    """Return tables, true answers, and the key of `TRUE_TABLES` that they stand for."""
    person_indices = generator.permutation(6)[: generator.choice([1, 2, 6])]

    def choose_layout(layouts):
        return layouts[generator.integers(len(layouts))]

    if kind in WRITERS:
        return *write_trials(kind, person_indices, generator), person_indices, "responses"
    layouts = {
        "bfrt": [
            choose_layout(AGE_LAYOUTS),
            choose_layout(SEX_LAYOUTS),
            choose_layout(list_total_layouts("BFRT", BFRT, 54)),
        ],
        "totals": [choose_layout(CFMT_LAYOUTS)],
        "responses": [choose_layout(WIDE_LAYOUTS)],
    }[kind]
    return *write_people(layouts, person_indices, generator), person_indices, kind


@pytest.mark.slow
def test_score_returns_true_scores_or_question_for_any_layout(record_property):
    outcomes = Counter()

    @settings(max_examples=100)
    @given(st.sampled_from([*TRUE_TABLES, "bfrt", "bfrt", *WRITERS]), st.integers(0, 2**32))
    def check_layout(kind, seed):
        generator = np.random.default_rng(seed)
        tables, answers, person_indices, truth = write_example(kind, generator)
        # Under a header with no unit, a lone 50 percent is the same file as a raw total of 50.
        assume(answers.get("unit") != "percent" or CFMT_TOTALS[person_indices].tolist() != [36])
        separator = str(generator.choice([",", ";", "\t"]))
        decimal = "," if separator == ";" else "."
        is_merged = generator.random() < 0.5
        table = read_table(
            encode_files(tables, is_merged=is_merged, separator=separator, decimal=decimal)
        )
        model = "bfrt" if truth == "bfrt" else "cfmt"
        result, codes = score_with_answers(
            table, model, answers | {"score_by": "total"}, max_rounds=3
        )
        if "item-order" in codes:
            truth = "totals"
        expected = get_percentiles(score(TRUE_TABLES[truth].iloc[person_indices], model))
        actual = get_percentiles(result)
        unscored = result.table["percentile"].isna()
        assert result.table["reason"][unscored].notna().all()
        expected |= dict.fromkeys(result.people["id"][unscored], np.nan)
        # An age from dates is within two days of the same age in years and months.
        tolerance = 0.1 if "dob" in table else 0.005
        assert actual == pytest.approx(expected, abs=tolerance, nan_ok=True)
        outcomes["unscored rows" if unscored.any() else "answered" if codes else "at once"] += 1

    check_layout()
    record_property("outcomes", dict(outcomes))
    assert outcomes.total() == 100
    assert outcomes["at once"] + outcomes["answered"] > 0.85 * outcomes.total()
    assert outcomes["at once"] > 0.25 * outcomes.total()
