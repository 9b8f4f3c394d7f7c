import json
import pickle

import numpy as np
import pytest
from scipy import special

from faceperc.norms.candidates import Candidate
from faceperc.norms.design import build_design
from faceperc.norms.mode import find_mode
from faceperc.norms.model import NormGroup, ScoreScale, build_published_model
from faceperc.norms.posterior import build_norm_model
from faceperc.norms.prediction import predict_scores
from faceperc.norms.sample import NormSample, build_groups, infer_scale
from faceperc.storage.cache_codec import decode_value, encode_value


def copy_by_pickle(model):
    return pickle.loads(pickle.dumps(model))


def copy_by_cache_codec(model):
    arrays = []
    return decode_value(json.loads(json.dumps(encode_value(model, arrays))), arrays)


@pytest.mark.parametrize("copy_model", [copy_by_pickle, copy_by_cache_codec])
@pytest.mark.parametrize("names", [("beta-binomial", "raw"), ("shash", "logit")], ids="-".join)
def test_norm_model_scores_identically_after_serialization(names, copy_model):
    generator = np.random.default_rng(0)
    age, female = generator.uniform(4, 14, 100), np.arange(100) % 2.0
    raw = 1.0 * generator.binomial(30, special.expit(age / 3 - 3))
    sample = NormSample(age, female, raw, infer_scale(raw, 30))
    design = build_design(sample, Candidate.from_names("spline", *names))
    groups = build_groups(sample, ("male", "female"))
    model = build_norm_model(design, find_mode(design).coefficients[None], groups)

    copy = copy_model(model)
    assert (copy.curve, copy.family, copy.transform) == (model.curve, model.family, model.transform)
    assert [fitted.term for fitted in copy.terms] == [fitted.term for fitted in model.terms]
    expected_z = predict_scores(model, age, female, raw).z
    assert predict_scores(copy, age, female, raw).z.tolist() == expected_z.tolist()


@pytest.mark.parametrize(
    ("curve", "regressors"),
    [("linear", [1, 8, 1]), ("quadratic", [1, 8, 64, 1]), ("inverse", [1, 1 / 8, 1])],
)
def test_build_published_model_has_closed_form_mean_and_variance(curve, regressors):
    estimate = np.linspace(30, 1, len(regressors))
    covariance = 0.01 * (np.eye(len(regressors)) + 0.5)
    groups = NormGroup("male", (5, 20)), NormGroup("female", (5, 20))
    model = build_published_model(curve, estimate, covariance, 3, groups=groups, scale=ScoreScale())
    means, log_sds = model.compute_group_parameters(np.array([8.0]), 1)[:, 0]
    assert means.mean() == pytest.approx(estimate @ regressors)
    assert means.var() == pytest.approx(regressors @ covariance @ regressors)
    assert np.exp(log_sds) == pytest.approx(3)
