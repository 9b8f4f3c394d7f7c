"""Tables of norms as papers print them. Every figure here is made up."""

from math import inf

import numpy as np
import pandas as pd
import pytest

from faceperc import InputError, load_model
from faceperc.analyses.models import resolve_instrument
from faceperc.irt.model import ItemModel
from faceperc.norms.prediction import predict_scores


def load_table(text, name="norms.csv"):
    return load_model(text.encode(), name=name)


def find_means(text, ages, female=np.nan):
    """Return the mean of the band that each of `ages` is scored on, or None outside the bands."""
    age = np.array(ages, float)
    prediction = predict_scores(load_table(text).parameters, age, age * 0 + female, age * 0 + 1)
    return [None if np.isnan(mean) else mean for mean in prediction.expected.tolist()]


@pytest.mark.parametrize(
    ("bands", "expected_bands"),
    [
        (["20,29", "30,39"], {19.99: None, 20: 0, 29.6: 0, 30: 1, 39.9: 1, 40: None}),
        (["20,30", "30,40"], {29.99: 0, 30: 1, 40: 1, 40.1: None}),
        (["20,30", "31,40"], {30.9: 0, 31: 1, 40.9: 1, 41: None}),
        (["20,29", "40,49"], {29.9: 0, 30: None, 39.9: None, 40: 1}),
        (["60,69", "70,"], {69.9: 0, 70: 1, 104: 1}),
        (["60,69", "70+,"], {70: 1, 104: 1}),
        (["60,70", ">70,"], {70.5: 0, 71: 1}),
        (["6,6", "7,7"], {6.99: 0, 7: 1, 7.99: 1, 8: None}),
        (["6;0,6;5", "6;6,6;11"], {6.49: 0, 6.5: 1, 6.99: 1, 7: None}),
        (["6.0,6.9", "7.0,7.9"], {6.95: 0, 7: 1, 7.95: 1, 8: None}),
        (["6,6.92", "7,7.92"], {6.99: 0, 7: 1}),
        (["20,<30", "30,<40"], {29.99: 0, 39.99: 1, 40: None}),
        (["30,39", "20,29"], {25: 1, 35: 0}),
    ],
)
def test_each_age_is_scored_on_the_printed_band_and_never_clamped(bands, expected_bands):
    text = "age_from,age_to,mean,sd\n" + "".join(
        f"{band},{50 + index},8\n" for index, band in enumerate(bands)
    )
    means = find_means(text, list(expected_bands))
    assert means == [None if index is None else 50 + index for index in expected_bands.values()]


@pytest.mark.parametrize(
    "text",
    [
        "Age,M,SD,N\n20–29,50.5,8,30\n30-39,51.5,7,40\n",
        "Table 2 (made up)\n\nAge group;Mean;Std. Dev.;n\n20 to 29;50,5;8;30\n30 - 39;51,5;7;40\n",
        "Age (years),n,Mean (SD)\n20–29 years,30,50.5 (8)\n30–39 years,40,51.5 ± 7\n",
        "AGE FROM\tAGE TO\tMEAN\tSD\tN\tMin\tMax\n20\t29\t50.5\t8\t30\t1\t60\n\n"
        "30\t39\t51.5\t7\t40\t2\t61\n",
        "age,mean,sd,n\n20-29,50.5,8,30\n30-39,51.5,7,40\nAll,51,7.5,70\n",
    ],
)
def test_printed_layouts_equal_the_plain_table(text):
    plain = load_table("age_from,age_to,mean,sd,n\n20,29,50.5,8,30\n30,39,51.5,7,40\n").parameters
    norms = load_table(text).parameters
    assert (norms.groups, norms.scale, norms.age_unit) == (plain.groups, plain.scale, "years")


def test_ages_in_months_follow_the_header_or_the_cells():
    in_header = "age_from_months,age_to_months,mean,sd\n24,35,10,3\n36,47,14,3\n"
    assert load_table(in_header).parameters.age_unit == "months"
    assert find_means(in_header, [35.9, 36, 48]) == [10, 14, None]
    in_cells = "age,mean,sd\n24–35 months,10,3\n36–47 months,14,3\n"
    assert find_means(in_cells, [2.99, 3, 3.99, 4]) == [10, 14, 14, None]


def test_pooled_rows_serve_a_sex_only_where_it_has_no_row():
    text = (
        "age,sex,mean,sd,n\n6-17,all,40,8,10\n18-40,M,50,8,20\n18-40,F,54,8,30\n18-40,all,52,8,50\n"
    )
    assert find_means(text, [10, 20], female=0) == [40, 50]
    assert find_means(text, [10, 20], female=1) == [40, 54]
    assert "of 60 people" in load_table(text).metadata.sample


def test_table_of_one_sex_does_not_score_the_other():
    text = "age,group,mean,sd\n18-40,Women,54,8\n"
    assert (find_means(text, [20], female=1), find_means(text, [20], female=0)) == ([54], [None])


def test_metadata_columns_need_a_value_in_one_row_only():
    model = load_table(
        "age,mean,sd,n,test,source,direction,max_score\n"
        '20-29,30,8,"1,200",Sorting,Made up,Lower is better,144\n30-39,31,8,,,,,\n'
    )
    assert (model.metadata.test, model.metadata.author) == ("Sorting", "Made up")
    assert model.parameters.scale.lower_is_better
    assert (model.parameters.scale.minimum, model.parameters.scale.maximum) == (0, 144)
    assert [band.count for band in model.parameters.groups[0].bands] == [1200, inf]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("age,mean,sd\n20-29,30,8\n", "cfpt.csv"),
        ("age,mean,sd,test\n20-29,30,8,Sorting errors\n", "norms.csv"),
        ("age,mean,sd\n6-7,30,8\n8-9,24,8\n", "norms.csv"),
        ("age,mean,sd\n20-49,30,8\n50-79,40,8\n", "norms.csv"),
    ],
)
def test_direction_is_not_assumed_against_evidence(text, name):
    with pytest.raises(InputError) as error:
        load_table(text, name)
    assert error.value.code == "score-direction"
    model = load_model(text.encode(), name=name, lower_is_better=True)
    assert model.parameters.scale.lower_is_better


def test_stated_direction_must_agree_with_the_table():
    table = pd.DataFrame({"mean": [30], "sd": [8], "higher_is_better": [False]})
    with pytest.raises(InputError, match="take lower scores as better"):
        resolve_instrument(table, lower_is_better=False)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("age,mean,sd\n20-35,50,8\n30-39,50,8\n", "'20–35' and '30–39' overlap"),
        ("age,mean,sd\n20-29,50,8\n20-29,51,8\n", "overlap"),
        ("age,mean,sd\n20-29,50,8\n,51,8\n", "'all ages' and '20–29' overlap"),
        ("age,mean,sd\n29-20,50,8\n", "ends before it starts"),
        ("age,mean,sd\nunder 20,50,8\n", "no lower limit"),
        ("age,mean,sd\nadults,50,8\n", "'adults' is not an age limit"),
        ("age_from,age_to,mean,sd\n132,143,50,8\n", "For months"),
        ("age_from,age_to,mean,sd\n6.6,6.11,50,8\n", "Write it as 6;11"),
        ("age_from,mean,sd\n20,50,8\n", "both limits"),
        ("mean age,mean,sd\n20,50,8\n", "both limits"),
        ("age,Male mean,Male SD,Female mean,Female SD\n20-29,50,8,52,8\n", "its own rows"),
        ("age,mean,se\n20-29,50,1\n", "no column sd"),
        ("age,Mean (SE)\n20-29,50 (1)\n", "has no SD"),
        ("age,mean,sd\n20-29,50,0\n", "sd must be a number over 0, got '0' at ages 20–29"),
        ("age,mean,sd\n20-29,,8\n", "mean must be a number"),
        ("age,mean,sd,n\n20-29,50,8,1\n", "n must be a whole number"),
        ("age,sex,mean,sd\n20-29,1,50,8\n20-29,2,50,8\n", "sex must be male, female or all"),
        ("age,mean,sd,direction\n20-29,50,8,up\n", "direction must be"),
        ("age,mean,sd,max_score\n20-29,80,8,72\n", "between min_score and max_score"),
        ("age,mean,sd,test\n20-29,50,8,A\n30-39,50,8,B\n", "its own table"),
    ],
)
def test_invalid_table_names_the_file_and_the_cause(text, message):
    with pytest.raises(InputError, match=r"norms in norms\.csv") as error:
        load_table(text)
    assert message in str(error.value)


def test_item_parameters_with_a_column_sd_are_not_norms():
    assert isinstance(load_table("item,a,b,sd\nq1,1.2,-1,0.9\n").parameters, ItemModel)


@pytest.mark.parametrize(
    ("text", "female_means"),
    [
        ("age,sex,mean,sd\n20-29,M,50,8\n,F,52,8\n30-39,M,48,8\n,F,49,8\n", [52, 49]),
        ("sex,age,mean,sd\nMen,20-29,50,8\n,30-39,48,8\nWomen,20-29,52,8\n,30-39,49,8\n", [52, 49]),
        ("sex,age,mean,sd\nMen,20-29,50,8\n,30-39,48,8\n", [None, None]),
        ("sex,age,mean,sd\nF,20-29,52,8\nM,20-29,50,8\n,30-39,48,8\n", [52, 48]),
    ],
)
def test_merged_cell_holds_for_the_rows_under_it(text, female_means):
    assert find_means(text, [25, 35], female=1) == female_means
