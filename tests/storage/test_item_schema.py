from dataclasses import asdict, replace

import numpy as np
import pytest
from numpy.testing import assert_equal
from pydantic import ValidationError

from faceperc.base.errors import InputError
from faceperc.instruments.definitions.cfmt import CFMT
from faceperc.irt.families.logistic import TWO_PL
from faceperc.irt.families.ordinal import GRM
from faceperc.irt.model import ItemModel
from faceperc.irt.rating_scale import ItemScale, RatingScale
from faceperc.irt.testlets import NO_TESTLET, Testlets
from faceperc.storage.item_schema import ItemSchema
from tests.irt.families.normal_ogive import NORMAL_OGIVE

ITEM = {"name": "q", "a": 1, "b": 0.0, "c": 0.2}


def test_item_schema_round_trips_model_exactly():
    model = replace(CFMT.model.parameters, always_correct=("x",), always_incorrect=("y",))
    text = ItemSchema.from_model(model).model_dump_json()
    assert_equal(vars(ItemSchema.model_validate_json(text).to_model()), vars(model))


def test_from_model_writes_format_field_names():
    parameters = np.array([[1.5], [-0.5], [0.0]])
    model = ItemModel(("q",), *parameters, ("x",), ("y",), ("x", "q", "y"), TWO_PL)
    assert ItemSchema.from_model(model).model_dump_json(exclude_none=True) == (
        '{"family":"2pl","items":[{"name":"q","a":1.5,"b":-0.5,"c":0.0}],'
        '"always_right":["x"],"always_wrong":["y"],"order":["x","q","y"]}'
    )


def test_from_model_rejects_family_that_is_not_registered():
    with pytest.raises(InputError, match="got '2pno'"):
        ItemSchema.from_model(replace(CFMT.model.parameters, family=NORMAL_OGIVE))


@pytest.mark.parametrize(
    "content",
    [
        {"items": []},
        {"items": [ITEM], "family": "2pl"},
        {"items": [ITEM], "family": "9pl"},
        {"items": [ITEM | {"b": [0.0, 1.0]}]},
        {"items": [ITEM, ITEM]},
        {"items": [ITEM], "always_right": ["q"]},
        {"items": [ITEM | {"name": str(number)} for number in range(501)]},
        *({"items": [ITEM | field]} for field in ({"c": 1.0}, {"b": float("nan")}, {"a": 1e300})),
    ],
)
def test_item_schema_rejects_invalid_content(content):
    with pytest.raises(ValidationError):
        ItemSchema.model_validate({"family": "3pl"} | content)


RATING_MODEL = ItemModel(
    ("p", "q"),
    discrimination=np.array([1.5, -0.5]),
    difficulty=np.array([[-1.0, 0.0, 1.0], [0.5, np.nan, np.nan]]),
    guessing=np.zeros(2),
    family=GRM.with_category_count(4),
    category_points=((0, 1, 3, 4), (1, 2)),
    rating_scale=RatingScale((ItemScale("p", 1, 5), ItemScale("q", 0, 2, ("x", "y", "z"), True))),
)


def test_item_schema_round_trips_ratings_with_unequal_categories():
    text = ItemSchema.from_model(RATING_MODEL).model_dump_json()
    assert_equal(vars(ItemSchema.model_validate_json(text).to_model()), vars(RATING_MODEL))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"b": [0.0, -1.0, 1.0]}, "out of order"),
        ({"b": 0.0}, "lacks the parameters"),
        ({"points": [0, 1, 2]}, "4 rising points"),
        ({"points": [0, 2, 2, 3]}, "4 rising points"),
        ({"points": [0, 1, 2, 5]}, "lacks ratings"),
        ({"points": None}, "every item or none"),
    ],
)
def test_item_schema_rejects_inconsistent_rating(change, message):
    content = ItemSchema.from_model(RATING_MODEL).model_dump()
    content["items"][0] |= change
    with pytest.raises(ValidationError, match=message):
        ItemSchema.model_validate(content)


def test_item_schema_round_trips_testlets_of_error_model():
    testlets = Testlets(("first",), np.array([NO_TESTLET, 0]), np.array([0.5]))
    error_model = replace(RATING_MODEL, testlets=testlets)
    model = replace(RATING_MODEL, error_model=error_model, reports_own_se=True, sample_size=300)
    text = ItemSchema.from_model(model).model_dump_json()
    assert_equal(asdict(ItemSchema.model_validate_json(text).to_model()), asdict(model))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"testlets": [{"name": "t", "variance": 1.0, "items": ["p", "z"]}]}, "testlets must"),
        ({"testlets": [{"name": "t", "variance": 1.0, "items": ["p", "p"]}]}, "testlets must"),
        ({"testlets": [{"name": "t", "variance": -1.0, "items": ["p"]}]}, "greater than"),
        (
            {"error_model": ItemSchema.from_model(RATING_MODEL.select_items("p")).model_dump()},
            "error model must",
        ),
    ],
)
def test_item_schema_rejects_inconsistent_testlets(change, message):
    with pytest.raises(ValidationError, match=message):
        ItemSchema.model_validate(ItemSchema.from_model(RATING_MODEL).model_dump() | change)
