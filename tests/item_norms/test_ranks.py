"""Ranks against the enumeration of every response pattern."""

from itertools import product

import numpy as np
import pytest
from scipy.special import expit, softmax

from faceperc.base.arrays import BLANK
from faceperc.irt.families.logistic import THREE_PL, TWO_PL
from faceperc.irt.families.ordinal import GRM
from faceperc.item_norms import ranks
from faceperc.item_norms.ranks import compute_item_weights, compute_rank_bounds

NODES = np.linspace(-12, 12, 161)
SLOPES = 0.6, 2.4, 1.0, 1.7, 3.0, 1.2
DIFFICULTIES = np.array([-3.0, -1.5, -0.5, 0.5, 1.5, 3.0])
CASES = {
    "2pl": (SLOPES, DIFFICULTIES, TWO_PL),
    "3pl": (SLOPES, DIFFICULTIES, THREE_PL, 0.25),
    "grm": (SLOPES[:5], DIFFICULTIES[:5, np.newaxis] + [-1, 1], GRM),
    "reversed": ((*SLOPES[:5], -1.5), DIFFICULTIES, TWO_PL),
}


def enumerate_patterns(items, is_given):
    """Return every pattern of the items that are given, and its likelihood at `NODES`."""
    thresholds = items.difficulty.reshape(len(items.names), -1, 1)
    at_least = expit(items.discrimination[:, np.newaxis, np.newaxis] * (NODES - thresholds))
    at_least += items.guessing[:, np.newaxis, np.newaxis] * (1 - at_least)
    probabilities = -np.diff(at_least, axis=1, prepend=1, append=0)
    categories = range(probabilities.shape[1])
    patterns = np.array(list(product(*(categories if given else [BLANK] for given in is_given))))
    indices = np.flatnonzero(is_given)
    return patterns.astype(np.int8), probabilities[indices, patterns[:, indices]].prod(axis=1)


def rank_patterns(items, patterns, likelihoods, means):
    priors = softmax(-((NODES[:, np.newaxis] - means) ** 2) / 2, axis=0)
    priors = np.broadcast_to(priors, likelihoods.T.shape)
    joint = likelihoods.T * priors
    return compute_rank_bounds(items, patterns, NODES, priors, joint / joint.sum(axis=0))


@pytest.mark.parametrize("mean", [-2.0, 0.5])
@pytest.mark.parametrize("blank_indices", [[], [1, 3]])
@pytest.mark.parametrize("case", CASES)
def test_rank_bounds_match_enumeration(build_items, case, blank_indices, mean):
    items = build_items(*CASES[case])
    is_given = ~np.isin(np.arange(len(items.names)), blank_indices)
    patterns, likelihoods = enumerate_patterns(items, is_given)
    proportions = likelihoods @ softmax(-((NODES - mean) ** 2) / 2)
    sums = np.maximum(patterns, 0) @ compute_item_weights(items, mean)
    expected = [(sums < sums[:, None]) @ proportions, (sums <= sums[:, None]) @ proportions]
    np.testing.assert_allclose(
        rank_patterns(items, patterns, likelihoods, mean), expected, atol=1e-4
    )


@pytest.mark.parametrize("case", ["2pl", "3pl"])
def test_rank_bounds_do_not_depend_on_other_rows_or_chunks(build_items, monkeypatch, case):
    items, rng = build_items(*CASES[case]), np.random.default_rng(0)
    forms = [enumerate_patterns(items, rng.permutation(6) < 3) for _ in range(4)]
    patterns, likelihoods = map(np.concatenate, zip(*forms, strict=True))
    means = rng.uniform(-3, 3, len(patterns))
    expected = [
        rank_patterns(items, patterns[[row]], likelihoods[[row]], mean)
        for row, mean in enumerate(means)
    ]
    monkeypatch.setattr(ranks, "CHUNK_CELLS", 1)
    bounds = rank_patterns(items, patterns, likelihoods, means)
    np.testing.assert_allclose(bounds, np.hstack(expected), atol=1e-12)


@pytest.mark.parametrize("mean", [None, -30.0, 0.0, 2.25, 30.0])
def test_2pl_weights_are_proportional_to_slopes_at_any_age(build_items, mean):
    items = build_items([0.5, 1.0, 2.0, 0.5, -1.0], [-4, -2, 0, 2, 4])
    assert compute_item_weights(items, mean).tolist() == [5, 10, 20, 5, 0]


def test_3pl_weight_is_zero_for_item_that_can_only_be_guessed(build_items):
    items = build_items(1.5, [-3, 0, 9], THREE_PL, 0.25)
    easy, matched, hard = compute_item_weights(items, 0.0)
    assert easy > matched > hard == 0
    assert compute_item_weights(items, 9.0)[2] > 0
