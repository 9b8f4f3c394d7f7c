import pickle

import pandas as pd
import pytest

from faceperc import read_table
from faceperc.data.request import AgeRequest, MeasureRequest, ReadRequest, SexRequest
from faceperc.data.sample import Sample
from faceperc.instruments.definitions.cfmt import CFMT, ITEM_NAMES
from tests.data.export_writers import RunOptions, draw_responses, encode_files, write_runs

RESPONSES = draw_responses(3)
TOTALS = pd.DataFrame({"id": ["a", "b"], "test": ["CFMT", "BFRT"], "raw": [50, 40]})


@pytest.mark.parametrize(
    "tables",
    [
        [TOTALS, TOTALS],
        [RESPONSES.reset_index()],
        write_runs("psychopy", RESPONSES, RunOptions(is_shuffled=True, practice="practice")),
    ],
    ids=["stacked totals", "responses", "trials"],
)
def test_read_plan_round_trips_through_pickle(tables):
    files = encode_files([table.assign(age=20, sex="F") for table in tables])
    measure = MeasureRequest(
        kind="either", test="cfmt", maximum=72, model=CFMT.model.parameters, all_items=ITEM_NAMES
    )
    plan = (
        Sample(read_table(files))
        .read_data(ReadRequest((measure,), AgeRequest(), SexRequest()))
        .plan
    )
    restored = pickle.loads(pickle.dumps(plan))
    assert restored == plan
    assert [note.text for note in restored.build_notes()] == [
        note.text for note in plan.build_notes()
    ]
