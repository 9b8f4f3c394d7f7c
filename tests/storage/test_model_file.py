"""A model file loads exactly, or raises one `InputError`."""

import json
import pickle
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import faceperc
from faceperc.base.errors import InputError
from faceperc.storage.model_file import (
    FORMAT_VERSION,
    MAX_MODEL_BYTES,
    parse_model,
    serialize_model,
)

KINDS = ["normal", "beta-binomial", "shash", "items"]
PEOPLE = pd.DataFrame({"age": [9, 15], "sex": ["F", "M"], "raw": [30, 54]}).assign(
    **{f"item_{number}": [1, number % 2] for number in range(41, 47)}
)
EDGE_VALUES = [
    None,
    True,
    -1,
    0,
    2,
    1e-320,
    1e-90,
    99,
    1e6,
    1e90,
    10**400,
    "",
    "x",
    "1",
    [],
    {},
    [[]],
]


@cache
def build_model_file(kind):
    if kind == "items":
        table = faceperc.simulate("cfmt", 200)
        return serialize_model(faceperc.calibrate(table, model="2pl", items="41:46").model)
    table = faceperc.simulate("bfrt", 150)
    return serialize_model(
        faceperc.fit_norms(table, max_score=54, curve="inverse", family=kind).model
    )


def iterate_json_locations(node):
    """Yield each container and key of a JSON tree, and of a list only the first two entries."""
    keys = node if isinstance(node, dict) else range(min(2, len(node)))
    for key in keys:
        yield node, key
        if isinstance(node[key], dict | list):
            yield from iterate_json_locations(node[key])


@pytest.mark.parametrize("kind", KINDS)
def test_model_file_round_trips_exactly_and_holds_no_id(kind):
    assert serialize_model(parse_model(build_model_file(kind), "lab.json")) == build_model_file(
        kind
    )
    assert serialize_model(
        parse_model(b"\xef\xbb\xbf" + build_model_file(kind), "lab.json")
    ) == build_model_file(kind)
    assert b"simulated-0" not in build_model_file(kind)


@given(st.sampled_from(["normal", "items"]), st.floats(0, 1, exclude_max=True))
def test_parse_model_rejects_truncated_file(kind, fraction):
    with pytest.raises(InputError, match=r"lab\.json is cut short"):
        parse_model(
            build_model_file(kind)[: int(fraction * len(build_model_file(kind)))], "lab.json"
        )


def test_parse_model_rejects_newer_format():
    newer = json.loads(build_model_file("items")) | {
        "format_version": FORMAT_VERSION + 1,
        "new_part": 1,
    }
    with pytest.raises(InputError, match=r"newer version.*Upgrade"):
        parse_model(json.dumps(newer).encode(), "lab.json")


@pytest.mark.parametrize(
    "build_content",
    [
        lambda: pickle.dumps(print),
        lambda: b"[" * 100_000,
        lambda: b" " * MAX_MODEL_BYTES + build_model_file("items"),
        lambda: b'{"format": "faceperc model", "format_version": 1}',
        lambda: b'{"name": "another program"}',
        lambda: build_model_file("items").replace(b'"format_version":2', b'"format_version":0'),
        lambda: build_model_file("items").replace(b'"c":0.0', b'"c":NaN'),
        lambda: build_model_file("items").replace(b'"about":{', b'"about":{"rows":[1],'),
        lambda: json.dumps(
            json.loads(build_model_file("items")) | json.loads(build_model_file("normal"))
        ).encode(),
    ],
    ids=["pickle", "deep", "huge", "hollow", "foreign", "version 0", "NaN", "extra", "both kinds"],
)
def test_parse_model_rejects_malformed_file(build_content):
    with pytest.raises(InputError, match=r"^lab\.json is"):
        parse_model(build_content(), "lab.json")


@pytest.mark.parametrize(
    ("kind", "part", "value"), [("normal", "knots", 1e-320), ("beta-binomial", "values", [1e6])]
)
def test_parse_model_rejects_values_that_overflow_in_scoring(kind, part, value):
    tree = json.loads(build_model_file(kind))
    mean = tree["norms"]["components"][0]["terms"][0]
    mean[part][0] = value * len(mean["values"][0]) if part == "values" else value
    with pytest.raises(InputError, match="is damaged"):
        parse_model(json.dumps(tree).encode(), "lab.json")


@pytest.mark.parametrize("kind", KINDS)
def test_mutated_file_scores_validly_or_raises_input_error(kind):
    generator, scored_count = np.random.default_rng(0), 0
    for _ in range(60):
        tree = json.loads(build_model_file(kind))
        locations = list(iterate_json_locations(tree))
        node, key = locations[generator.integers(len(locations))]
        node[key] = EDGE_VALUES[generator.integers(len(EDGE_VALUES))]
        try:
            scores = faceperc.score(PEOPLE, parse_model(json.dumps(tree).encode(), "a.json")).table
        except InputError:
            continue
        assert (scores["percentile"].between(0, 100) | scores["reason"].notna()).all()
        assert not np.isinf(scores["standard_score"]).any()
        scored_count += 1
    # Both outcomes are valid, and both must occur.
    assert 3 <= scored_count < 60
