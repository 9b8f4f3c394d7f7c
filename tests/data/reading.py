"""Shortcuts that read one kind of value from a `Sample`, and an assertion about errors."""

from contextlib import contextmanager

import numpy as np
import pytest

from faceperc.base.errors import InputError
from faceperc.data.request import SEXES, AgeRequest, MeasureRequest, ReadRequest, SexRequest
from faceperc.irt.model import ItemModel


@contextmanager
def expect_error(code, parameter=None, match=None):
    """Expect an `InputError` with `code`, and with `parameter` if that is given."""
    with pytest.raises(InputError, match=match) as raised:
        yield raised
    assert raised.value.code == code
    assert parameter in (None, raised.value.parameter)


def read_ages(sample, unit=None):
    return sample.read_data(ReadRequest(age=AgeRequest(unit=unit))).ages


def read_sexes(sample, labels=SEXES):
    return sample.read_data(ReadRequest(sex=SexRequest(labels))).sexes


def read_totals(sample, maximum=None, test=""):
    request = MeasureRequest(kind="totals", maximum=maximum, test=test)
    return sample.read_data(ReadRequest((request,))).measures[0].totals


def read_items(sample, names, all_items=None):
    """Read the responses to a model of equally difficult items `names`, out of `all_items`."""
    ones = np.ones(len(names))
    model = ItemModel(tuple(names), ones, 0 * ones, 0 * ones)
    request = MeasureRequest(kind="responses", model=model, all_items=tuple(all_items or names))
    return sample.read_data(ReadRequest((request,))).measures[0].responses
