"""Finding forms from the blanks, on designs that are known by construction."""

import numpy as np
import pytest

from faceperc.base.arrays import BLANK
from faceperc.irt.forms import find_forms, is_routed, label_linked_items


@pytest.fixture
def responses():
    generator = np.random.default_rng(0)
    logits = generator.normal(size=(700, 1)) - np.linspace(-2, 2, 28)
    return (generator.logistic(size=logits.shape) < logits).astype(np.int8)


def test_find_forms_recovers_seven_booklets_despite_random_blanks(responses):
    codes = np.arange(len(responses)) % 7
    has_item = np.isin((np.arange(28) // 4 - np.arange(7)[:, np.newaxis]) % 7, [0, 1, 3])
    responses[~has_item[codes] | (np.random.default_rng(1).random(responses.shape) < 0.05)] = BLANK
    forms = find_forms(responses)
    assert (forms.codes == codes).mean() > 0.99
    assert (forms.has_item == has_item).all()
    assert not is_routed(forms, responses)
    assert not label_linked_items(responses, forms).any()


def test_random_blanks_make_no_forms(responses):
    responses[np.random.default_rng(1).random(responses.shape) < 0.4] = BLANK
    assert find_forms(responses) is None


def test_stopping_after_three_errors_makes_no_forms(responses):
    is_third_error = np.lib.stride_tricks.sliding_window_view(responses, 3, axis=1).sum(axis=2) == 0
    responses[:, 3:][is_third_error.cumsum(axis=1)[:, :-1] > 0] = BLANK
    assert find_forms(responses) is None


def test_forms_chosen_by_first_stage_are_routed(responses):
    is_high = responses[:, 10:18].sum(axis=1) > 4
    responses[is_high, :10] = responses[~is_high, 18:] = BLANK
    assert is_routed(find_forms(responses), responses)


def test_label_linked_items_follows_chains():
    responses = np.full((3, 6), BLANK, np.int8)
    responses[[0, 0, 1, 1, 2, 2, 2], [0, 5, 5, 3, 1, 2, 4]] = 1
    assert label_linked_items(responses, None).tolist() == [0, 1, 1, 0, 1, 0]


def test_find_forms_separates_sliding_windows(responses):
    codes = np.arange(len(responses)) % 10
    offsets = np.arange(28) // 2 - codes[:, np.newaxis]
    responses[(offsets < 0) | (offsets > 4)] = BLANK
    assert find_forms(responses).codes.tolist() == codes.tolist()
