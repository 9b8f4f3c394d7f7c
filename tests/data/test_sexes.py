import numpy as np
import pandas as pd
import pytest

from faceperc.data.options import ReadOptions
from faceperc.data.request import SEXES
from faceperc.data.sample import Sample
from tests.data.reading import expect_error, read_sexes


def read_sex_column(values, labels=SEXES, name="sex", **options):
    return read_sexes(Sample(pd.DataFrame({name: values}), ReadOptions(**options)), labels)


def test_read_sexes_decodes_words():
    sexes = read_sex_column(["F", "female", " Woman", "girl", "M.", "BOY", "non-binary", "X", None])
    np.testing.assert_equal(sexes.female, [1, 1, 1, 1, 0, 0, np.nan, np.nan, np.nan])


@pytest.mark.parametrize("values", [[1, 2], [0, 1], ["1"], ["H", "M"], [True, False]])
def test_read_sexes_raises_question_for_codes_with_published_norms(values):
    with expect_error("sex-labels", "female"):
        read_sex_column(values)


def test_read_sexes_decodes_codes_by_option_or_header():
    np.testing.assert_equal(read_sex_column([1, 2.0, 3], female=2).female, [0, 1, np.nan])
    np.testing.assert_equal(read_sex_column([1, 1], female="2").female, [0, 0])
    np.testing.assert_equal(read_sex_column(["H", "M"], female="m").female, [0, 1])
    np.testing.assert_equal(read_sex_column([0, 1, 2], female=1, male=2).female, [np.nan, 1, 0])
    np.testing.assert_equal(read_sex_column([1, 0], name="Male").female, [0, 1])
    np.testing.assert_equal(read_sex_column([1, 2], name="Sex (1=male, 2=female)").female, [0, 1])
    with expect_error("sex-labels", "male"):
        read_sex_column([0, 1, 2], female=1)


def test_read_sexes_retains_codes_as_labels_for_fit():
    labels = read_sex_column([2, 1, 2], None).labels
    assert labels == ("1", "2")
    assert read_sex_column([2.0, 2.0], labels).female.tolist() == [1, 1]
    for others in (["F", "M"], [0, 1]):
        with expect_error("sex-labels", match="fitted with"):
            read_sex_column(others, labels)


@pytest.mark.parametrize(
    "values",
    [["F", "H"], ["niña", "niño"], ["Cis woman", "Man (cisgender)"], ["2 - Female", "1 - Male"]],
)
def test_read_sexes_decodes_translated_and_survey_labels(values):
    assert read_sexes(Sample(pd.DataFrame({"Sex at birth": values}))).female.tolist() == [1, 0]


def test_read_sexes_raises_question_for_m_with_h():
    table = pd.DataFrame({"sexo": ["M", "H"]})
    with expect_error("sex-labels", "female"):
        read_sexes(Sample(table))
    assert read_sexes(Sample(table, ReadOptions(female="M"))).female.tolist() == [1, 0]
