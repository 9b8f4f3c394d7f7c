import numpy as np
import pytest

from faceperc import InputError
from faceperc.analyses.items.usable_items import select_usable_items

NAMES = ["easy", "p", "hard", "q", "unseen", "r"]


@pytest.fixture
def responses():
    responses = np.tile(np.int8([[1, 1, 0, 0, -1, 1], [1, 0, 0, 1, -1, 0]]), (8, 1))
    responses[3, 1:] = -1
    return responses


def test_select_usable_items_excludes_constant_items_and_blank_rows(responses):
    usable = select_usable_items(NAMES, responses, is_included=np.arange(16) > 0)
    assert (usable.always_correct, usable.always_incorrect) == (("easy",), ("hard",))
    assert usable.names == ("p", "q", "r")
    assert usable.rows.tolist() == [1, 2, *range(4, 16)]
    assert (usable.values == responses[np.ix_(usable.rows, usable.columns)]).all()
    assert "nobody answered: unseen" in usable.notes[2].text


def test_select_usable_items_rejects_too_few_people_or_items(responses):
    with pytest.raises(InputError, match="10 people"):
        select_usable_items(NAMES, responses[:6])
    with pytest.raises(InputError, match="3 items"):
        select_usable_items(NAMES[:4], responses[:, :4])
