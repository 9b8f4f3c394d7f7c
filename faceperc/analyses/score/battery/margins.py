"""Each test's scores as a profile takes them, with their distribution among typical people."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from faceperc.analyses.score.instrument_scores import InstrumentScores
from faceperc.base.arrays import Floats, Mask
from faceperc.irt.scoring.eap import score_responses

REFERENCE_PERSON_COUNT = 20_000
"""With this many simulated patterns, the proportion beyond a cut-off has an SE under 0.2 points."""
REFERENCE_SEED = 0
"""Fixed, so that the reference population is a function of the model alone."""


@dataclass(frozen=True, eq=False)
class Margins:
    """Everyone's scores on every test, and what each test gives in its population.

    Attributes
    ----------
    z : (people, tests) array
        The headline deviates. NaN also where a score cannot be compared with the others.
    sds : (tests,) array
        Their population SDs, which shrinkage puts under 1 for an item model.
    is_beyond, proportions : (cut-offs, people, tests) arrays
        Whether a score is at or beyond each cut-off, and the population proportion that is.
    norm_counts : (people, tests) array
        The size of each score's norm sample, or infinity.
    """

    z: Floats
    sds: Floats
    is_beyond: Mask
    proportions: Floats
    norm_counts: Floats


def build_margins(battery: Sequence[InstrumentScores]) -> Margins:
    """Collect the scores of `battery`."""
    person_count = len(battery[0].z)
    sds, proportions = zip(*map(_describe_population, battery), strict=True)
    z = np.column_stack([np.where(find_comparable_rows(s), s.z, np.nan) for s in battery])
    is_beyond = np.array([[resolved.is_beyond for resolved in s.cutoffs] for s in battery])
    return Margins(
        z=z,
        sds=np.array(sds),
        is_beyond=is_beyond.transpose(1, 2, 0) & np.isfinite(z),
        proportions=np.array(
            [[np.broadcast_to(value, person_count) for value in values] for values in proportions]
        ).transpose(1, 2, 0),
        norm_counts=np.column_stack(
            [np.broadcast_to(scores.reference_counts, person_count) for scores in battery]
        ),
    )


def find_comparable_rows(scores: InstrumentScores) -> Mask:
    """Flag the rows whose score can be compared with those on other tests.

    θ is not adjusted for age. At an age for which an item model has a caution, a difference from
    its score would mostly reflect age.
    """
    is_comparable = np.ones(len(scores.z), dtype=bool)
    for caution in () if scores.norm_model else scores.instrument.age_cautions:
        is_comparable &= ~caution.covers_ages(scores.age)
    return is_comparable


def _describe_population(scores: InstrumentScores) -> tuple[float, list[float | Floats]]:
    """Return the population SD of `scores.z`, and the proportion beyond each cut-off.

    `scores` has both for totals. Response patterns give estimates between those of the totals, and
    are too many to enumerate, so they are simulated at the quantiles of θ.
    """
    if (model := scores.item_model) is None or not scores.has_responses or scores.norm_model:
        return scores.population_sd, [resolved.expected_proportion for resolved in scores.cutoffs]
    if scores.instrument.model.adaptation:
        # The adapted estimates are the lab's own normal deviates.
        return 1, [float(ndtr(r.z if r.is_lower_tail else -r.z)) for r in scores.cutoffs]
    theta = ndtri((np.arange(REFERENCE_PERSON_COUNT) + 0.5) / REFERENCE_PERSON_COUNT)
    responses = model.simulate_responses(theta, np.random.default_rng(REFERENCE_SEED))
    z = score_responses(model, responses).theta * (-1 if scores.is_reversed else 1)
    return float(z.std()), [
        float(np.mean(z <= resolved.z if resolved.is_lower_tail else z >= resolved.z))
        for resolved in scores.cutoffs
    ]
