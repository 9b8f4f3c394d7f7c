"""`simulate`, and its validation of the arguments."""

from dataclasses import replace

import pytest

from faceperc import InputError, simulate
from faceperc.analyses.simulate import api
from faceperc.instruments.definitions.bfrt import BFRT
from faceperc.instruments.registry import INSTRUMENTS


@pytest.fixture
def incomplete_instruments(monkeypatch):
    instruments = {
        "nosim": replace(BFRT, name="nosim", simulate_sample=None),
        "nosize": replace(BFRT, name="nosize", sample_size=None),
    }
    monkeypatch.setattr(api, "INSTRUMENTS", instruments)


@pytest.mark.parametrize("name", ["bfrt", "cfmt"])
def test_simulate_defaults_to_published_sample_size(name):
    table = simulate(name.upper())
    assert len(table) == INSTRUMENTS[name].sample_size
    assert table["id"].str.startswith("simulated-").all()


@pytest.mark.parametrize(("parameter", "value"), [("test", "other"), ("people", 0), ("seed", -1)])
def test_simulate_rejects_invalid_argument(parameter, value):
    with pytest.raises(InputError, match=str(value)) as raised:
        simulate(**{"test": "bfrt"} | {parameter: value})
    assert (raised.value.code, raised.value.parameter) == ("invalid-option", parameter)


@pytest.mark.usefixtures("incomplete_instruments")
def test_simulate_rejects_instrument_without_simulator():
    with pytest.raises(InputError, match="NOSIM has no simulator") as raised:
        simulate("nosim")
    assert list(raised.value.choices) == ["nosize", "questionnaire", "development"]
    assert [header[3] for header in api.list_simulated_headers()] == ["raw", "q1", "task_1"]


@pytest.mark.usefixtures("incomplete_instruments")
def test_simulate_requires_people_without_sample_size():
    with pytest.raises(InputError) as raised:
        simulate("nosize")
    assert (raised.value.code, raised.value.parameter) == ("missing-option", "people")
