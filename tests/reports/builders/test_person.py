"""A person's report, as its reader sees it."""

import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq
from scipy.stats import norm

import faceperc
from faceperc.reports.builders.person import build_person_document
from faceperc.reports.builders.person_charts import select_age_window
from faceperc.reports.builders.person_headline import build_headline
from faceperc.reports.builders.person_raw_scores import find_raw_cutoff
from faceperc.reports.document import Chart, Facts, Figures
from faceperc.reports.renderers.html import render_block
from faceperc.stats.score_scales import SCORE_LABELS, format_label_range, get_score_label
from tests.reports.test_person_reports import DIAGNOSIS_PATTERN

JARGON_PATTERN = re.compile(r"beyond it|calibration sample|\bnan\b|\bNone\b|\binf\b")
NORM_TABLE = pd.DataFrame(
    {"age_from": [6, 9], "age_to": [8, 12], "mean": [30.4, 35.73], "sd": 4.1, "n": 40}
)


def score_rows(model, options=None, **columns):
    table = pd.DataFrame({name: np.atleast_1d(values) for name, values in columns.items()})
    return faceperc.score(table.assign(id="A"), model, **(options or {}))


@cache
def fit_times():
    generator = np.random.default_rng(0)
    age = generator.uniform(6, 18, 150)
    seconds = np.exp(4.5 - 0.07 * age + generator.normal(0, 0.2, 150)).round(1)
    table = pd.DataFrame({"age": age, "seconds": seconds})
    return faceperc.fit_norms(table, score="seconds", lower_is_better=True, family="normal")


def adapt_model(model):
    return faceperc.adapt_norms(pd.DataFrame({"age": 25, "raw": range(42, 54)}), model)


@cache
def score_ratings():
    generator = np.random.default_rng(0)
    latent = generator.normal(size=(200, 1)) + generator.normal(size=(200, 6))
    table = pd.DataFrame(np.digitize(latent, [-1.5, -0.5, 0.5, 1.5]) + 1).add_prefix("q")
    return faceperc.score(table, faceperc.calibrate(table, model="grm"))


RESULT_BUILDERS = {
    "bfrt": lambda: score_rows("bfrt", {"reliability": 0.8}, age=8.5, sex="F", raw=28),
    "bfrt_without_sex": lambda: score_rows("bfrt", age=40, raw=54),
    "cfmt_total": lambda: score_rows("cfmt", {"cutoff": ["-3sd", 42, "+2sd"]}, cfmt=25),
    "cfmt_responses": lambda: faceperc.score(faceperc.simulate("cfmt", 5), "cfmt"),
    "short_form": lambda: score_rows(faceperc.shorten_test("cfmt", 42, keep="1-18"), total=20),
    "time": lambda: score_rows(fit_times(), age=9.5, seconds=88.3),
    "norm_table": lambda: score_rows(NORM_TABLE, age=10, raw=20),
    "adapted_norms": lambda: score_rows(adapt_model("bfrt"), age=25, raw=30),
    "adapted_items": lambda: score_rows(adapt_model("cfmt"), age=25, raw=30),
    "ratings": score_ratings,
    "battery": lambda: score_rows(["bfrt", "cfmt"], {"correlation": 0.4}, age=25, bfrt=30, cfmt=28),
    "visits": lambda: score_rows(
        "bfrt", {"retest_correlation": 0.7}, age=[7, 9, 12], sex=["F"] * 3, raw=[36, 35, 28]
    ),
    "item_visits": lambda: score_rows("cfmt", age=[20, 22], cfmt=[55, 30]),
    "retest": lambda: score_rows(
        "bfrt", {"reliability": 0.8, "retest": "again", "score": "raw"}, age=9.5, raw=30, again=39
    ),
    "unscored": lambda: faceperc.score(pd.DataFrame({"age": [3, 9], "raw": 30}), "bfrt"),
}


def find_block(document, kind):
    return next(block for block in document.opening if isinstance(block, kind))


def read_text(document):
    parts = [
        block.caption if isinstance(block, Chart) else re.sub("<.*?>", " ", render_block(block))
        for block in document.opening
    ]
    return " ".join(" ".join([document.title, document.subtitle, *parts]).split())


def read_figures(document):
    return {label: values for label, *values in find_block(document, Figures).figures}


@pytest.mark.parametrize(
    "kind",
    [pytest.param(kind, marks=[pytest.mark.slow] * (kind == "time")) for kind in RESULT_BUILDERS],
)
def test_person_report_has_no_diagnosis_jargon_or_fractional_standard_score(kind):
    text = read_text(build_person_document(RESULT_BUILDERS[kind](), 0))
    assert "ID: " in text or kind in ("ratings", "unscored")
    assert not DIAGNOSIS_PATTERN.search(text)
    assert not JARGON_PATTERN.search(text)
    assert not re.search(r"[Ss]tandard score (is |of )?\d+\.\d", text)


def test_person_report_puts_interval_and_label_beside_the_standard_score():
    result = score_rows("bfrt", {"reliability": 0.8}, age=8, sex="F", raw=30)
    document = build_person_document(result, 0)
    figures = read_figures(document)
    # The paper's score is 71.4. Kelley: 100 − 0.8 × 28.6 ± 1.96 × 15 × 0.4.
    assert figures["Standard score"] == [
        "71",
        "95% interval 65 to 89, allowing for measurement error",
    ]
    assert figures["Description"] == ["Below average", "standard scores 70 to 79"]
    # 50.41 − 113.59 / 8 + 1.28 = 37.49.
    assert figures["Raw score"] == ["30 of 54", "the average at this age is 37"]
    assert "Guilmette et al., 2020" in read_text(document)


def test_headline_omits_the_interval_that_is_not_measurement_error():
    result = RESULT_BUILDERS["norm_table"]()
    assert result.table["percentile_lower"].notna().all()
    assert build_headline(result.battery[0], 0).interval == ""


def test_rating_report_does_not_judge_performance():
    text = read_text(build_person_document(score_ratings(), 0))
    assert "the sum of the ratings" in text
    assert not re.search(r"correct|\bright\b|better|worse|ability|Guilmette", text)


@pytest.mark.parametrize(
    ("standard_score", "label"),
    [
        (12, "exceptionally low"),
        (69.49, "exceptionally low"),
        (69.51, "below average"),
        (79.6, "low average"),
        (89.4, "low average"),
        (89.6, "average"),
        (109.4, "average"),
        (109.6, "high average"),
        (119.6, "above average"),
        (129.6, "exceptionally high"),
    ],
)
def test_get_score_label_follows_the_rounded_score(standard_score, label):
    assert get_score_label((standard_score - 100) / 15) == label


def test_format_label_range_covers_every_score_once():
    assert ", ".join(map(format_label_range, SCORE_LABELS.values())) == (
        "130 and over, 120 to 129, 110 to 119, 90 to 109, 80 to 89, 70 to 79, under 70"
    )


@pytest.mark.parametrize(
    ("load_model", "column", "raw_scores"),
    [
        (lambda: "bfrt", "raw", np.arange(15, 55)),
        pytest.param(fit_times, "seconds", np.arange(200, 1100) / 10, marks=pytest.mark.slow),
    ],
)
@pytest.mark.parametrize("age", [7.3, 12.5])
def test_find_raw_cutoff_matches_scoring_every_raw_score(load_model, column, raw_scores, age):
    table = pd.DataFrame({"age": age, column: raw_scores})
    (scores,) = faceperc.score(table, load_model(), cutoff=["-2sd", "-1sd", "+1.5sd"]).battery
    for resolved in scores.cutoffs:
        beyond = raw_scores[resolved.is_beyond]
        expected = beyond[np.abs(scores.z[resolved.is_beyond]).argmin()]
        for row in (5, len(raw_scores) // 2 + 1):
            assert find_raw_cutoff(scores, resolved, row) == pytest.approx(expected)


def test_find_raw_cutoff_is_exact_for_many_decimals_and_unknown_sex():
    norms = pd.DataFrame({"sex": ["male", "female"], "mean": [100, 120], "sd": 10})
    table = pd.DataFrame({"raw": [60.123, 115.001]})
    (scores,) = faceperc.score(table, norms, cutoff="-2sd").battery
    exact = brentq(lambda raw: norm.cdf(raw, [100, 120], 10).mean() - norm.cdf(-2), 50, 110)
    for row in range(2):
        assert find_raw_cutoff(scores, scores.cutoffs[0], row) == pytest.approx(exact, abs=0.002)


def test_cutoff_sentence_explains_a_probability_that_conflicts_with_the_score():
    result = score_rows("bfrt", {"reliability": 0.7, "cutoff": "-2sd"}, age=8, sex="F", raw=29)
    text = dict(find_block(build_person_document(result, 0), Facts).facts)["Cut-off at −2 SD"]
    assert text.startswith(
        "This marks about the lowest 2% of scores at this age: a raw score of 29 or less. "
        "This score is in that range. But one testing cannot settle this"
    )
    assert f"only {100 * result.table['prob_beyond_minus_2_sd'].item():.0f}%" in text


@pytest.mark.parametrize(
    ("ages", "expected"),
    [([8], (6, 10)), ([5], (5, 8)), ([48], (26, 50)), ([6, 12], (5.25, 12.75))],
)
def test_select_age_window_surrounds_the_ages_within_the_norms(ages, expected):
    assert select_age_window(np.array(ages, float), (5, 50)) == pytest.approx(expected)


def test_visit_report_headlines_the_latest_visit_and_joins_all():
    document = build_person_document(RESULT_BUILDERS["visits"](), 0)
    chart = find_block(document, Chart)
    assert read_figures(document)["Raw score"][0] == "28 of 54"
    assert chart.datasets["people"]["raw"].tolist() == [36, 35, 28]
    assert (
        5
        < chart.datasets["centiles"]["age"].min()
        < 7
        < 12
        < chart.datasets["centiles"]["age"].max()
        < 14
    )
    assert any("detail" in layer["encoding"] for layer in chart.spec["layer"])
