"""Tables that allow two readings raise a question, and each answer to it is accepted."""

import io

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import xlsxwriter

from faceperc import compare_cases, fit_norms, read_table, score, simulate
from faceperc.base.errors import InputError
from faceperc.data.options import ReadOptions
from faceperc.data.request import AgeRequest, MeasureRequest, NormRequest, ReadRequest
from faceperc.data.sample import Sample
from tests.data.export_writers import KEY, draw_responses, get_percentiles
from tests.data.reading import expect_error

RESPONSES = draw_responses(12)
GIRL_PERCENTILE, BOY_PERCENTILE = 2.83, 3.11
"""The BFRT percentiles of a girl of 8 with 30, and of a boy of 16 with 36."""
NORM_REQUEST = ReadRequest((MeasureRequest(kind="totals"),), AgeRequest(), norm=NormRequest())


def read_text(text, **options):
    """Read a table whose lines are separated by " / "."""
    return read_table(text.replace(" / ", "\n").encode(), **options)


def read_files(**texts):
    return read_table(
        [(f"{name}.csv", text.replace(" / ", "\n").encode()) for name, text in texts.items()]
    )


def read_sheet(rows, merged_ranges, offset=(0, 0)):
    """Read a workbook with `rows` at `offset`, and the `merged_ranges` ranges among them."""
    content, (top, left) = io.BytesIO(), offset
    with xlsxwriter.Workbook(content) as book:
        sheet = book.add_worksheet()
        for row, column, last_row, last_column in merged_ranges:
            sheet.merge_range(row + top, column + left, last_row + top, last_column + left, "")
        for index, cells in enumerate(rows):
            sheet.write_row(index + top, left, cells)
    return read_table(content.getvalue())


def assert_percentiles(table, model, expected, **options):
    percentiles = score(table, model, **options).table["percentile"].tolist()
    assert percentiles == pytest.approx(expected, abs=0.006, nan_ok=True)


def compute_percentiles(model, **columns):
    return score(pd.DataFrame(columns), model).table["percentile"].tolist()


def build_wide_table(responses):
    return responses.reset_index()


QUESTIONS = {
    "two totals": ("age,BFRT raw,BFRT long form / 9,31,41", "bfrt", "ambiguous-column"),
    "two occasions": ("age,BFRT_T1,BFRT_T2 / 9,35,41", "bfrt", "ambiguous-column"),
    "two ages": ("age,Age at test,BFRT / 9,10,41", "bfrt", "ambiguous-column"),
    "months after point": ("age,BFRT / 5.11,33 / 6.10,35 / 7.3,36", "bfrt", "age-unit"),
    "months after comma": ("age;BFRT / 5,11;33 / 6,10;35 / 7,3;36", "bfrt", "age-unit"),
    "date order": ("dob,test date,BFRT / 01/07/2010,02/01/2019,35", "bfrt", "date-order"),
    "short form": ("age,BFRT / 8,19 / 9,22 / 12,24 / 10,20", "bfrt", "test-form"),
    "form in title": ("BFRT short form /  / age,BFRT / 8,19 / 9,32", "bfrt", "test-form"),
    "percent": ("id,CFMT / a,50 / b,58 / c,81 / d,92", "cfmt", "score-unit"),
    "proportion": ("id,CFMT / a,0.5 / b,0.75 / c,0.81", "cfmt", "score-unit"),
    "at chance": ("id,CFMT / a,22 / b,25 / c,27 / d,18", "cfmt", "at-chance"),
    "stages": ("id,Block1,Block2,Block3 / a,17,12,7 / b,18,24,16", "cfmt", "missing-column"),
    "named stages": ("id,Learn,Novel,Noise / a,17,12,7 / b,18,24,16", "cfmt", "missing-column"),
    "test's stages": ("CFMT_1,CFMT_2,CFMT_3 / 17,12,7 / 18,24,16", "cfmt", "ambiguous-column"),
    "sex codes": ("age,sex,BFRT / 8,1,35 / 9,2,36", "bfrt", "sex-labels"),
    "sex words": ("age,sex,BFRT / 8,žena,35 / 9,muž,36", "bfrt", "sex-labels"),
    "row tests": ("id,age,task,score / a,9,x,35 / a,9,y,50", "bfrt", "row-test"),
}
RESPONSE_QUESTIONS = {
    "blank-responses": RESPONSES.replace(0, np.nan),
    "reversed-items": 1 - RESPONSES,
    "item-disagreement": RESPONSES.iloc[:, ::-1].set_axis(RESPONSES.columns, axis="columns"),
    "all-correct": RESPONSES * 0 + 1,
    "all-wrong": RESPONSES * 0,
    "item-mismatch": RESPONSES.assign(item_73=RESPONSES["item_72"]).iloc[:3],
}


def assert_each_answer_is_final(table, model, code):
    with expect_error(code) as raised:
        score(table, model)
    (question,) = raised.value.questions
    assert question.choices
    for answer in question.choices.keys() - {"other"}:
        result = score(table, model, **{question.parameter: answer})
        assert (result.table["percentile"].notna() | result.table["reason"].notna()).all()


@pytest.mark.parametrize(("text", "model", "code"), QUESTIONS.values(), ids=QUESTIONS)
def test_score_accepts_each_answer_about_totals(text, model, code):
    assert_each_answer_is_final(read_text(text), model, code)


@pytest.mark.parametrize("code", RESPONSE_QUESTIONS)
def test_score_accepts_each_answer_about_responses(code):
    assert_each_answer_is_final(build_wide_table(RESPONSE_QUESTIONS[code]), "cfmt", code)


def test_score_raises_independent_questions_together():
    table = read_text("age,sex,BFRT raw,BFRT long form / 5.11,1,20,33 / 6.10,2,21,35")
    with expect_error("ambiguous-column") as raised:
        score(table, "bfrt")
    assert [question.parameter for question in raised.value.questions] == [
        "score",
        "age_unit",
        "female",
    ]
    expected = compute_percentiles("bfrt", age=["5;11", "6;10"], sex=["M", "F"], raw=[33, 35])
    answers = {"score": "BFRT long form", "age_unit": "years.months", "female": 2}
    assert_percentiles(table, "bfrt", expected, **answers)


@pytest.mark.parametrize("name", ["BFRT_T1", "BFRT pre", "Benton total", "bfrt_visit_1"])
def test_score_prefers_column_named_after_test(name):
    assert_percentiles(read_text(f"age,sex,Score,{name} / 8,F,50,30"), "bfrt", [GIRL_PERCENTILE])


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        (RESPONSES.replace(0, np.nan), {"blank_wrong": True}),
        (1 - RESPONSES, {"reverse": "all"}),
        (1 - RESPONSES, {"reverse": ["all"]}),
        (RESPONSES.assign(item_2=1 - RESPONSES["item_2"]), {"reverse": "item_2"}),
        (RESPONSES * KEY + (1 - RESPONSES) * (np.array(KEY) % 3 + 1), {"key": KEY}),
    ],
)
def test_score_applies_stated_coding(columns, options):
    expected = get_percentiles(score(RESPONSES, "cfmt"))
    assert get_percentiles(score(build_wide_table(columns), "cfmt", **options)) == pytest.approx(
        expected
    )


def test_score_by_total_adds_caution_to_each_row():
    table = score(RESPONSE_QUESTIONS["item-disagreement"], "cfmt", score_by="total").table
    expected = compute_percentiles("cfmt", CFMT=RESPONSES.sum(axis=1))
    assert table["percentile"].tolist() == pytest.approx(expected)
    assert table["caution"].str.contains("scored by total").all()


def test_score_is_nan_with_only_correct_and_blank_responses():
    responses = RESPONSES.copy()
    responses.iloc[0] = responses.iloc[0].replace(0, np.nan)
    table = score(responses, "cfmt").table
    assert table["percentile"].isna().tolist() == [True] + [False] * 11
    assert "blanks may be wrong" in table["reason"][0]


@pytest.mark.parametrize("stated", ["Stage1+Stage2+Stage3", "stage1 + stage2 + stage3"])
def test_score_sums_stage_columns(stated):
    table = read_text("id,Stage1,Stage2,Stage3 / a,17,12,7 / b,18,24,16 / c,18,,16")
    assert_percentiles(table, "cfmt", [4.17, 60.55, np.nan], score=stated)
    with expect_error("test-part", "subset"):
        score(table, "cfmt", score="Stage1")


def test_score_resolves_date_order_per_file():
    header = "id,sex,dob,tested,BFRT / "
    table = read_files(
        uk=header + "a,F,21/03/2010,21/03/2018,30", us=header + "b,M,01/02/2002,2018-01-02,36"
    )
    with expect_error("date-order", "date_order", "'us.csv'"):
        score(table, "bfrt")
    for order in ("mdy", "us.csv=mdy"):
        assert_percentiles(table, "bfrt", [GIRL_PERCENTILE, BOY_PERCENTILE], date_order=order)


def test_score_resolves_units_per_file():
    table = read_files(a="id,age,sex,BFRT / a,8,F,30", b="id,age_months,sex,BFRT % / b,192,M,66.7")
    assert_percentiles(table, "bfrt", [GIRL_PERCENTILE, BOY_PERCENTILE])


def test_score_pools_one_row_files_for_age_unit():
    def read_ages(*ages):
        return read_files(
            **{f"p{number}": f"age,BFRT / {age},35" for number, age in enumerate(ages)}
        )

    assert score(read_ages("8.11", "9.52"), "bfrt").table["age_used"].tolist() == [8.11, 9.52]
    with expect_error("age-unit", "age_unit"):
        score(read_ages("8.11", "9.05"), "bfrt")


def test_score_accepts_unit_for_one_file():
    table = read_files(a="id,CFMT / a,36 / b,58", b="id,CFMT / c,50 / d,81 / e,81")
    with expect_error("score-unit", "unit", "'b.csv'") as raised:
        score(table, "cfmt")
    answer = next(iter(raised.value.choices))
    assert answer == ("b.csv=percent",)
    assert_percentiles(table, "cfmt", [4.17, 60.55, 4.17, 60.55, 60.55], unit=answer)
    with expect_error("file-not-found", "unit"):
        score(table, "cfmt", unit="c.csv=percent")


def test_score_accepts_age_unit_for_one_file():
    table = read_files(a="id,age,sex,BFRT / a,16,M,36", b="id,age,sex,BFRT / b,96,F,30")
    assert_percentiles(table, "bfrt", [BOY_PERCENTILE, GIRL_PERCENTILE], age_unit="b.csv=months")


@pytest.mark.parametrize("offset", [(0, 0), (2, 0), (3, 2)])
def test_score_applies_merged_cell_to_each_row(offset):
    rows = [["sex", "id", "age", "BFRT"], ["F", "a", 8, 30], [None, "b", 8, 30], ["M", "c", 16, 36]]
    assert_percentiles(
        read_sheet(rows, [(1, 0, 2, 0)], offset),
        "bfrt",
        [GIRL_PERCENTILE, GIRL_PERCENTILE, BOY_PERCENTILE],
    )


@pytest.mark.parametrize("offset", [(0, 0), (2, 0), (3, 2)])
def test_score_applies_merged_percent_heading_to_each_column(offset):
    rows = [[None, "Percent correct"], ["id", "CCMT", "CFMT"], ["a", 60, 50], ["b", 70, 58]]
    assert_percentiles(read_sheet(rows, [(0, 1, 0, 2)], offset), "cfmt", [4.17, 12.32])


@pytest.mark.parametrize(
    ("text", "model"),
    [
        (",,CFMT-Aus / id,age,Total / a,20,50 / b,21,60", "cfmt"),
        (",,CFMT+ / id,age,Total / a,20,50 / b,21,60", "cfmt"),
        ("id,age,CFMT / ,,(Kids) / a,20,50 / b,21,60", "cfmt"),
        ("id,age,BFRT / ,years,out of 27 / a,8,20 / b,9,22", "bfrt"),
        ("id,age,BFRT / ,,/27 / a,8,20 / b,9,22", "bfrt"),
        ("id,age,BFRT / ,,short form / a,8,20 / b,9,22", "bfrt"),
    ],
)
def test_score_rejects_header_row_of_another_form(text, model):
    with expect_error("test-form") as raised:
        score(read_text(text), model)
    assert not raised.value.questions


@pytest.mark.parametrize("label", ["Benton total /27", "BFRT short form"])
def test_score_rejects_variable_label_of_another_form(tmp_path, label):
    table = pd.DataFrame({"age": [8, 9], "BFRT": [20, 22]})
    pyreadstat.write_sav(table, tmp_path / "lab.sav", column_labels={"BFRT": label})
    with expect_error("test-form") as raised:
        score(read_table(tmp_path / "lab.sav"), "bfrt")
    assert not raised.value.questions


@pytest.mark.parametrize("display_format", ["%td", "%tdDD/NN/CCYY", "%tdMon_dd,_CCYY"])
def test_read_table_counts_stata_dates_from_1960(tmp_path, display_format):
    days = (pd.to_datetime(["2010-03-04", "2018-03-04"]) - pd.Timestamp("1960-01-01")).days
    table = pd.DataFrame({"sex": ["F"], "dob": days[0], "tested": days[1], "BFRT": 30})
    formats = dict.fromkeys(["dob", "tested"], display_format)
    pyreadstat.write_dta(table, tmp_path / "lab.dta", variable_format=formats)
    assert_percentiles(read_table(tmp_path / "lab.dta"), "bfrt", [GIRL_PERCENTILE])


def test_score_ignores_invalid_date_in_unused_spss_column(tmp_path):
    table = pd.DataFrame({"age": [8], "sex": "F", "BFRT": 30, "entered": 9e13})
    pyreadstat.write_sav(table, tmp_path / "lab.sav", variable_format={"entered": "DATE11"})
    assert_percentiles(read_table(tmp_path / "lab.sav"), "bfrt", [GIRL_PERCENTILE])


@pytest.mark.parametrize("line", ["b,9,M,48,104", "b,M,40,48,104", "b,9,40,48,104"])
def test_score_is_nan_for_line_with_omitted_cell(line):
    table = read_text(f"id,age,sex,BFRT,CFMT,IQ / a,8,F,30,50,99 / {line} / c,16,M,36,60,110")
    assert_percentiles(table, "bfrt", [GIRL_PERCENTILE, np.nan, BOY_PERCENTILE])
    assert "Line 3 has 5 cells" in score(table, "bfrt").table["reason"][1]


def test_score_accepts_line_without_trailing_remark():
    table = read_text("id,age,sex,BFRT,remark / a,8,F,30,tired / b,16,M,36")
    assert_percentiles(table, "bfrt", [GIRL_PERCENTILE, BOY_PERCENTILE])


@pytest.mark.parametrize("column", ["test", "Task name", "measure", "instrument"])
def test_score_is_nan_for_rows_of_another_test(column):
    table = read_text(f"id,age,sex,{column},score / a,8,F,BFRT,30 / a,8,F,CFMT,36")
    assert_percentiles(table, "bfrt", [GIRL_PERCENTILE, np.nan])
    assert_percentiles(table, "cfmt", [np.nan, 4.17])


def test_score_is_nan_for_rows_of_another_form():
    table = read_text("id,age,sex,form,BFRT / a,8,F,long,30 / b,8,F,short,22")
    assert_percentiles(table, "bfrt", [GIRL_PERCENTILE, np.nan])


CONTROLS = [55, 61, 58, 64, 52, 67, 59, 62, 57, 60, 66]


@pytest.mark.parametrize(
    "footer",
    [
        "Mean,60.09 / S.D.,4.57",
        ",60.09 / ,4.57",
        ",60.1",
        ",661",
        "M,60.1 / SD,4.6 / N,11",
        " / Average,60.09 / St Dev,4.57 / Min,52 / Max,67",
        "Ortalama,60.09 / SS,4.57",
        "Controls (n = 11),60.09",
        "Median,60 / IQR,5.5",
        "Mean,60.09 / SD,4.57 / Cut-off,50.95",
        "Mean,60.09 / SD,4.57 / -2 SD,51",
    ],
)
def test_compare_cases_excludes_summary_rows(footer):
    text = " / ".join(["id,CFMT", *(f"c{number},{total}" for number, total in enumerate(CONTROLS))])
    expected, actual = (
        compare_cases(read_text(content), score="CFMT", value=48).table
        for content in (text, f"{text} / {footer}")
    )
    pd.testing.assert_frame_equal(actual, expected, check_dtype=False)


def test_read_table_retains_person_with_mean_score():
    assert len(read_text("id,CFMT / a,50 / b,60 / c,70 / d,60")) == 4


def test_score_raises_question_for_garbled_sex_label():
    content = "id,age,sex,BFRT\na,8,weiblich,30\nb,16,männlich,36".encode("mac_roman")
    with expect_error("sex-labels", match="encoding"):
        score(read_table(content), "bfrt")
    assert_percentiles(
        read_table(content, encoding="mac_roman"), "bfrt", [GIRL_PERCENTILE, BOY_PERCENTILE]
    )


def test_score_notes_guessed_encoding():
    content = "id,age,sex,BFRT\nDvořák,8,F,30".encode("cp1250")
    assert "encoding" in [note.code for note in score(read_table(content), "bfrt").notes]
    assert read_table(content, encoding="cp1250")["id"].tolist() == ["Dvořák"]


def test_score_uses_or_rejects_guessing_column_of_parameter_table():
    responses = read_text("q1,q2,q3 / 1,1,0")
    parameters = pd.DataFrame({"item": ["q1", "q2", "q3"], "a": 1.5, "b": [-1, 0, 1]})
    expected = score(responses, parameters.assign(c=0.3)).table["percentile"].tolist()
    assert_percentiles(responses, parameters.assign(guess=0.3), expected)
    with expect_error("unknown-column", match="'floor'"):
        score(responses, parameters.assign(floor=0.3))


@pytest.mark.parametrize("absent", ["q1", "q3", "q5"])
def test_read_responses_names_item_missing_from_key(absent):
    table = read_text("q1,q2,q3,q4,q5 / A,B,C,A,B / B,B,A,C,C")
    key = {name: "B" for name in table if name != absent}
    with expect_error("key-incomplete", "items", f"'{absent}'") as raised:
        Sample(table, ReadOptions(key=key)).read_responses()
    items = next(iter(raised.value.choices))
    assert Sample(table, ReadOptions(key=key, items=items)).read_responses().names == tuple(key)


def draw_norm_sample(min_age, max_age, seed=0, person_count=60):
    """Draw scores that rise from 20 to 40 over the range of ages, with an SD of 3."""
    generator = np.random.default_rng(seed)
    age = generator.integers(min_age, max_age + 1, person_count)
    raw = 20 + 20 * (age - min_age) / (max_age - min_age) + generator.normal(0, 3, person_count)
    return pd.DataFrame({"age": age, "raw": raw.round()})


@pytest.mark.parametrize("ages", [(4, 60), (6, 36), (24, 72), (36, 119), (60, 96)])
def test_read_raises_question_if_norm_ages_may_be_months(ages):
    for seed in range(10):
        table = draw_norm_sample(*ages, seed)
        with expect_error("age-unit", "age_unit"):
            Sample(table).read_data(NORM_REQUEST)
        for unit in ("months", "years"):
            assert (
                Sample(table, ReadOptions(age_unit=unit)).read_data(NORM_REQUEST).ages.unit == unit
            )


@pytest.mark.slow
def test_read_rarely_raises_question_for_norm_ages_in_years():
    question_count = 0
    for seed in range(100):
        try:
            Sample(simulate("bfrt", 150, seed=seed)).read_data(NORM_REQUEST)
        except InputError:
            question_count += 1
    assert question_count <= 3


def test_score_raises_age_unit_question_for_norms_in_months():
    norms = fit_norms(draw_norm_sample(6, 180), curve="linear", family="normal")
    with expect_error("age-unit", "age_unit"):
        score(pd.DataFrame({"age": [10.5], "raw": 25}), norms)
    row = score(pd.DataFrame({"age": ["10;6"], "raw": 25}), norms).table.iloc[0]
    assert (row["age_used"], row["age_unit"]) == (126, "months")
    assert row["percentile"] < 1


@pytest.mark.parametrize("name", ["errors", "RT (ms)", "completion time", "score"])
def test_fit_norms_raises_question_for_ambiguous_direction(name):
    table = draw_norm_sample(5, 15)
    table = table.assign(raw=50 - table["raw"]).rename(columns={"raw": name})
    with expect_error("score-direction", "lower_is_better"):
        fit_norms(table, score=name)
    norms = fit_norms(table, score=name, lower_is_better=True, curve="linear", family="normal")
    assert score(pd.DataFrame({"age": [10], name: 30}), norms).table["percentile"][0] < 1


def test_fit_norms_raises_direction_and_age_unit_questions_together():
    table = draw_norm_sample(24, 72)
    with expect_error("score-direction") as raised:
        fit_norms(table.assign(errors=50 - table["raw"]), score="errors")
    assert [question.parameter for question in raised.value.questions] == [
        "lower_is_better",
        "age_unit",
    ]


def test_score_raises_question_for_reverse_coded_file_in_stack():
    table = read_files(a=RESPONSES.iloc[:9].to_csv(), b=(1 - RESPONSES.iloc[9:]).to_csv())
    with expect_error("reversed-items", match="'b.csv'"):
        score(table, "cfmt")


def test_score_accepts_group_at_chance_total():
    assert_percentiles(read_text("age,sex,BFRT" + " / 8,F,30" * 7), "bfrt", [GIRL_PERCENTILE] * 7)


def test_score_raises_question_for_totals_of_one_stage():
    with expect_error("at-chance"):
        score(read_text("id,CFMT / a,30 / b,30 / c,29"), "cfmt")


def test_score_is_nan_for_future_test_date():
    table = read_text(
        "dob,test date,sex,BFRT / 2010-03-21,2018-03-21,F,30 / 2190-03-21,2198-03-21,F,30"
    )
    assert_percentiles(table, "bfrt", [GIRL_PERCENTILE, np.nan])
    assert score(table, "bfrt").table["reason"].iloc[1] == "The test date is in the future."


def test_score_accepts_column_and_unit_per_test():
    table = read_text("age,sex,A,B / 8,F,30,50 / 16,M,36,75")
    with expect_error("missing-column") as raised:
        score(table, "bfrt,cfmt")
    bfrt, cfmt = raised.value.questions
    assert ("bfrt=A",) in bfrt.choices
    assert ("cfmt=B",) in cfmt.choices
    result = score(table, "bfrt,cfmt", score="bfrt=A,cfmt=B", unit="cfmt=percent").table
    assert result["bfrt_percentile"].tolist() == pytest.approx(
        [GIRL_PERCENTILE, BOY_PERCENTILE], abs=0.006
    )
    assert result["cfmt_percentile"].tolist() == compute_percentiles("cfmt", CFMT=[36, 54])


@pytest.mark.parametrize(
    ("options", "code"),
    [({"score": "A"}, "ambiguous-column"), ({"unit": "percent"}, "conflicting-options")],
)
def test_score_rejects_option_that_names_neither_test(options, code):
    with expect_error(code):
        score(read_text("age,BFRT,CFMT,A / 8,30,50,40"), "bfrt,cfmt", **options)


def test_score_uses_answer_key_among_stacked_files():
    chosen = RESPONSES * KEY + (1 - RESPONSES) * (np.array(KEY) % 3 + 1)
    key = pd.DataFrame({"item": RESPONSES.columns, "key": KEY}).to_csv(index=False)
    table = read_files(first=chosen[:6].to_csv(), key=key, second=chosen[6:].to_csv())
    expected = get_percentiles(score(RESPONSES, "cfmt"))
    assert get_percentiles(score(table, "cfmt")) == pytest.approx(expected)
    with expect_error("invalid-item-table"):
        read_files(data=chosen.to_csv(), key=key, old_key=key)
