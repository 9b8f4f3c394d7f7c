"""Whether the difficulties of a file's binary items agree with a model's.

Each item's pass rate is compared, in log odds, with the rate that the model expects of the same
people. Their distribution of θ is estimated freely, so a sample of high or low ability still
agrees. The spread of the differences beyond sampling error is DerSimonian and Laird's (1986).
"""

from dataclasses import dataclass
from itertools import compress

import numpy as np
from scipy.special import chdtrc, logit

from faceperc.base.arrays import BLANK, Floats, Responses
from faceperc.irt.diagnostics.person_fit import compute_person_fit
from faceperc.irt.model import ItemModel
from faceperc.irt.posterior import compute_posterior, encode_responses
from faceperc.irt.scoring.eap import build_scoring_nodes, iterate_posteriors, score_responses

# More people than this add nothing to so coarse a check.
MAX_PEOPLE = 2000
# With fewer, one careless person looks like a different test. Person fit detects that case.
MIN_PEOPLE = 5
# Two samples of one test differ by a few tenths in log odds. Other items differ by about 1.
MAX_SPREAD = 0.5
# The check runs on every scored file, so a false alarm must be rare.
DRIFT_SIGNIFICANCE_LEVEL = 0.001
DISTRIBUTION_ITERATIONS = 30
REPORTED_ITEM_COUNT = 3
MAX_COLUMN_OFFSET = 3
# Reversed coding must gain this much log-likelihood, and its median lz* must exceed the second.
MIN_REVERSAL_EVIDENCE = 10
MIN_REVERSED_FIT = -2.5


@dataclass(frozen=True)
class ParameterDrift:
    """How a file disagrees with a model.

    Attributes
    ----------
    spread : float
        The typical difference in log odds.
    items : tuple of str
        The items with the largest differences.
    offset : int
        0 unless the file would agree with its columns shifted: at 1, each holds the next item.
    reversed_items : tuple of str
        The items whose reversal would remove most of the disagreement.
    """

    spread: float
    items: tuple[str, ...]
    offset: int
    reversed_items: tuple[str, ...] = ()


def detect_parameter_drift(model: ItemModel, responses: Responses) -> ParameterDrift | None:
    """Return how `responses` to `model.names` disagree with `model`, or None if they agree."""
    model.family.require_binary("The check for parameter drift")
    rows = np.flatnonzero(responses.max(axis=1, initial=BLANK) != BLANK)
    if len(rows) < MIN_PEOPLE:
        return None
    responses = responses[rows[:: -(-len(rows) // MAX_PEOPLE)]]
    response_counts = (responses != BLANK).sum(axis=0)
    observed = ((responses == 1).sum(axis=0) + 0.5) / (response_counts + 1)
    expected = (_compute_expected_counts(model, responses) + 0.5) / (response_counts + 1)
    pooled = (observed + expected) / 2
    weights = response_counts * pooled * (1 - pooled)
    squares = weights * (logit(observed) - logit(expected)) ** 2
    df = np.count_nonzero(response_counts) - 1
    spread = np.sqrt(max(squares.sum() - df, 0) / weights.sum())
    if df < 2 or spread < MAX_SPREAD or chdtrc(df, squares.sum()) > DRIFT_SIGNIFICANCE_LEVEL:
        return None

    worst_items = tuple(model.names[index] for index in np.argsort(-squares)[:REPORTED_ITEM_COUNT])
    offset = _find_column_offset(logit(observed), logit(expected))
    reversed_squares = weights * (logit(observed) + logit(expected)) ** 2
    is_reversed = squares - reversed_squares > 2 * MIN_REVERSAL_EVIDENCE
    remainder = np.where(is_reversed, reversed_squares, squares).sum()
    is_explained = not offset and remainder - df < (squares.sum() - df) / 4
    reversed_items = tuple(compress(model.names, is_reversed)) if is_explained else ()
    return ParameterDrift(float(spread), worst_items, offset, reversed_items)


def is_reverse_coded(model: ItemModel, responses: Responses) -> bool:
    """Return whether `responses` to `model.names` fit `model` only with 0 and 1 exchanged."""
    model.family.require_binary("The check for reversed coding")
    model.family.validate_responses(responses)
    responses = responses[(responses != BLANK).any(axis=1)]
    reversed_responses = np.where(responses == BLANK, responses, 1 - responses)
    nodes = build_scoring_nodes(model)
    curves = model.compute_curves(nodes)

    def compute_log_likelihood(coding: Responses) -> float:
        indicators = encode_responses(coding, model.family.category_count).astype(float)
        _, log_terms = compute_posterior(indicators, curves.log_odds, curves.log_baseline, nodes)
        return float(log_terms.sum())

    gain = compute_log_likelihood(reversed_responses) - compute_log_likelihood(responses)
    if gain < MIN_REVERSAL_EVIDENCE:
        return False
    theta = score_responses(model, reversed_responses).theta
    person_fit = compute_person_fit(model, reversed_responses, theta)
    return bool(np.median(np.nan_to_num(person_fit)) > MIN_REVERSED_FIT)


def _compute_expected_counts(model: ItemModel, responses: Responses) -> Floats:
    """Return each item's expected number correct, with the distribution of θ fitted by EM."""
    nodes = build_scoring_nodes(model)
    posteriors = np.hstack([chunk for _, chunk in iterate_posteriors(model, responses, nodes)])
    likelihoods = posteriors * np.exp(nodes**2 / 2)[:, np.newaxis]
    distribution = np.ones(len(nodes))
    for _ in range(DISTRIBUTION_ITERATIONS):
        distribution *= likelihoods @ (1 / (distribution @ likelihoods)) / len(responses)
    posteriors = likelihoods * distribution[:, np.newaxis] / (distribution @ likelihoods)
    response_counts = posteriors @ (responses != BLANK)
    expected: Floats = (response_counts * model.compute_probabilities(nodes)).sum(axis=0)
    return expected


def _find_column_offset(observed: Floats, expected: Floats) -> int:
    """Return the shift of the columns that halves the median difference, or else 0."""
    differences = {
        offset: np.median(np.abs(observed - np.roll(expected, -offset)))
        for offset in range(-MAX_COLUMN_OFFSET, MAX_COLUMN_OFFSET + 1)
    }
    best_offset = min(differences, key=lambda offset: differences[offset])
    return best_offset if differences[best_offset] < differences[0] / 2 else 0
