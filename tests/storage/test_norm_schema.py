import json
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from pydantic import ValidationError

import faceperc
from faceperc.base.errors import InputError
from faceperc.norms.curves.polynomial import ConstantCurve, LinearCurve
from faceperc.norms.model import FittedTerm
from faceperc.norms.prediction import predict_scores
from faceperc.norms.predictors import AGE
from faceperc.norms.terms import FactorTerm, SmoothTerm
from faceperc.norms.transforms import LogitTransform, LogTransform
from faceperc.storage.norm_schema import NormSchema


@cache
def fit_model(family_name):
    table = faceperc.simulate("bfrt", 150)
    result = faceperc.fit_norms(table, max_score=54, curve="inverse", family=family_name)
    return result.model


def round_trip(model, **changes):
    model = replace(model, parameters=replace(model.parameters, **changes))
    saved_json = NormSchema.from_model(model).model_dump_json()
    return NormSchema.model_validate_json(saved_json).to_model(model.metadata).parameters


@pytest.mark.parametrize("family_name", ["normal", "beta-binomial", "shash"])
def test_to_model_scores_identically_to_fitted_model(family_name):
    model, loaded_model = fit_model(family_name).parameters, round_trip(fit_model(family_name))
    columns = np.array([8.0, 12, 20]), np.array([0, 1, np.nan]), np.array([30.0, 54, 44])
    expected_z = predict_scores(model, *columns).z
    assert predict_scores(loaded_model, *columns).z.tolist() == expected_z.tolist()
    assert (loaded_model.groups, loaded_model.scale) == (model.groups, model.scale)


@pytest.mark.parametrize("transform_class", [LogTransform, LogitTransform])
def test_to_model_restores_transform(transform_class):
    transform = transform_class(0.5, 54)
    assert round_trip(fit_model("shash"), transform=transform).transform == transform


@pytest.mark.parametrize(
    "term",
    [
        SmoothTerm("education", LinearCurve(), (0.0, 1.0)),
        FactorTerm("urban", SmoothTerm(AGE, ConstantCurve(), (0.0,))),
    ],
)
def test_from_model_rejects_term_outside_format(term):
    model = fit_model("normal")
    terms = (*model.parameters.terms, FittedTerm(0, term, np.zeros((1000, 1))))
    with pytest.raises(InputError, match=type(term).__name__) as error:
        round_trip(model, terms=terms)
    assert error.value.code == "unsupported-model"


@pytest.mark.parametrize(
    ("corrupt_fields", "message"),
    [
        (lambda fields: fields["terms"].pop(), "for each of parameters"),
        (lambda fields: fields["terms"][0]["values"].pop(), "needs 2 knots"),
        (lambda fields: fields["terms"][0]["values"][0].pop(), "number of draws"),
        (lambda fields: fields["terms"][0]["values"][0].__setitem__(0, float("nan")), "finite"),
        (lambda fields: fields["terms"][0]["values"][0].__setitem__(0, 101), "within ±100"),
        (lambda fields: fields["terms"][0]["knots"].reverse(), "knots must increase"),
        (lambda fields: fields["groups"].pop(), "needs 2 groups"),
        (lambda fields: fields["groups"][0]["ages"].reverse(), "must ascend"),
        (lambda fields: fields["groups"][0].update(ages=[0, 30]), "at least 0.001"),
        (lambda fields: fields["scale"].update(highest=1e9, ceiling=1e9), "from 1 to 1000"),
        (lambda fields: fields.update(family="gamma"), "unknown to this version"),
        (
            lambda fields: fields["terms"].append(
                {"type": "site", "parameter": 0, "values": [[0] * 1000] * 3}
            ),
            "for each of sites",
        ),
        (
            lambda fields: fields["terms"].append(
                {"type": "linear", "parameter": 0, "predictor": "x", "values": [[0] * 1000]}
            ),
            "one linear term",
        ),
        (lambda fields: fields.update(spread=0), "greater than"),
        (lambda fields: fields.update(warp="log", margin=0.5), "cannot have warp 'log'"),
        (lambda fields: fields.update(family="shash"), "for each of parameters"),
    ],
)
def test_model_validate_rejects_corrupt_fields(corrupt_fields, message):
    fields = json.loads(NormSchema.from_model(fit_model("beta-binomial")).model_dump_json())
    (component,) = fields["components"]
    component["groups"] = fields["groups"]
    corrupt_fields(component)
    del component["groups"]
    with pytest.raises(ValidationError, match=message):
        NormSchema.model_validate(fields)
