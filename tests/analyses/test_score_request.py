"""Pairs of instruments other than the published pair. The truth is each test's score alone."""

from dataclasses import replace

import pandas as pd
import pytest

from faceperc import InputError, score
from faceperc.analyses.score import members
from faceperc.instruments.definitions.bfrt import BFRT
from faceperc.instruments.definitions.cfmt import CFMT
from faceperc.instruments.model import Model
from faceperc.norms.model import NormGroup, ScoreScale, build_published_model
from faceperc.reports.builders.person import build_person_document

TABLE = pd.DataFrame(
    {"age_years": [17.5, 20], "sex": ["F", "M"], "BFRT": [40, 45], "CFMT": [50, 60]}
)


@pytest.fixture
def override_instrument(monkeypatch):
    """Return a function that replaces fields of a published instrument for `score`."""
    instruments = {"bfrt": BFRT, "cfmt": CFMT}
    monkeypatch.setattr(members, "resolve_instrument", instruments.__getitem__)

    def override_fields(name, **fields):
        instruments[name] = replace(instruments[name], **fields)

    return override_fields


def build_monthly_model(sex_labels=("male", "female")):
    groups = tuple(NormGroup(label, (60, 300)) for label in sex_labels)
    covariance = [[1e-9, 0, 0], [0, 1e-12, 0], [0, 0, 1e-9]]
    scale = ScoreScale(minimum=0, maximum=54)
    norms = build_published_model("linear", (20, 0.1, 2), covariance, 4, groups=groups, scale=scale)
    return Model(BFRT.model.metadata, replace(norms, age_unit="months"))


def test_score_converts_ages_for_pair_with_different_units(override_instrument):
    override_instrument("bfrt", model=build_monthly_model())
    pair_scores = score(TABLE, ["bfrt", "cfmt"]).table
    assert pair_scores["bfrt_age_used"].tolist() == [210, 240]
    for name, column in (("bfrt", "percentile"), ("cfmt", "adjusted_percentile")):
        expected = score(TABLE, name).table[column].tolist()
        assert pair_scores[f"{name}_{column}"].tolist() == pytest.approx(expected)


def test_score_reads_sex_in_each_tests_codes(override_instrument):
    override_instrument("bfrt", model=build_monthly_model(("1", "2")))
    table = TABLE.assign(sex=[2, 1])
    pair_scores = score(table, ["bfrt", "cfmt"], female=2, male=1).table
    assert pair_scores["bfrt_compared_with"].str.endswith(("(sex 2)", "(sex 1)")).all()
    expected = score(TABLE, "cfmt").table["adjusted_percentile"].tolist()
    assert pair_scores["cfmt_adjusted_percentile"].tolist() == pytest.approx(expected)


def test_score_tests_difference_by_base_rate_without_sample_size(override_instrument):
    override_instrument("cfmt", sample_size=None)
    result = score(TABLE, ["bfrt", "cfmt"], correlation=0.4)
    expected = result.tables["profile"]["bfrt_minus_cfmt_base_rate"] / 100
    assert result.table["difference_p"].tolist() == pytest.approx(expected.tolist())


def test_score_rejects_too_many_tests():
    with pytest.raises(InputError, match="at most 50 tests, got 51"):
        score(TABLE, [f"{number}.json" for number in range(51)])


def test_build_person_document_names_both_tests_without_construct(override_instrument):
    override_instrument("cfmt", construct="")
    document = build_person_document(score(TABLE, ["bfrt", "cfmt"]), 0)
    assert document.title == f"{BFRT.model.metadata.test} and {CFMT.model.metadata.test}"
