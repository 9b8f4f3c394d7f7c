"""Files that users have saved must load for ever, and give the scores that they gave then.

Each model in `released/` was fitted to simulated data, and the CSV beside it holds people with
their scores. Never remake one: add a pair for each new format and kind.
"""

import json
from pathlib import Path

import pandas as pd
import pytest

import faceperc
from faceperc.storage.model_file import FORMAT_VERSION

MODELS = sorted(Path(__file__).with_name("released").glob("*.json"))
SCORES = ["expected", "theta", "theta_se", "standard_score", "percentile"]


@pytest.mark.parametrize("path", MODELS, ids=lambda path: path.stem)
def test_released_model_reproduces_recorded_scores(path):
    people = pd.read_csv(path.with_suffix(".csv"))
    expected = people.filter(SCORES)
    scores = faceperc.score(people.drop(columns=expected.columns), faceperc.load_model(path)).table
    pd.testing.assert_frame_equal(scores[expected.columns], expected, rtol=1e-6, check_dtype=False)


def test_each_format_has_norm_and_item_fixtures():
    files = [json.loads(path.read_bytes()) for path in MODELS]
    assert {(file["format_version"], "norms" in file) for file in files} == {
        (version, is_norms)
        for version in range(1, FORMAT_VERSION + 1)
        for is_norms in (True, False)
    }
