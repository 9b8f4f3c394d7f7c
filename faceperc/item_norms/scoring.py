"""Standard scores from whichever items a child was given, with that child's own interval.

The nodes are multiples of a step that depends on the model alone, and they follow μ. So no score
depends on another row.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri, softmax

from faceperc.base.arrays import BLANK, Floats, Ints, Responses
from faceperc.base.threads import map_in_threads
from faceperc.irt.model import MIN_CHUNK_ROWS
from faceperc.irt.posterior import compute_posterior, encode_responses
from faceperc.irt.scoring.eap import ThetaEstimates, compute_node_step, summarize_posteriors
from faceperc.item_norms.model import NormedItems
from faceperc.item_norms.ranks import compute_rank_bounds
from faceperc.norms.families.interface import LOCATION_INDEX, SPREAD_INDEX
from faceperc.norms.model import NormModel
from faceperc.norms.predictors import AGE, FEMALE, Predictors

# The interval's prior has this many times the SD of the age. Under the age's own prior, it would
# miss a true standard score of 55 about three times too often.
INTERVAL_PRIOR_RATIO = 2.0
# The nodes extend this many of those wider SDs from μ.
RANGE_IN_SDS = 6.0
# They also extend this far past the difficulties, for a child far from μ. A flat item's difficulty
# can be anywhere, and counts as at most `MAX_DIFFICULTY`.
DIFFICULTY_MARGIN, MAX_DIFFICULTY = 4.0, 30.0
# A deviate is limited to this, which is a standard score from 10 to 190.
MAX_DEVIATE = 6.0
# The peak of the information is sought at this many values of θ.
PROBE_COUNT = 200


@dataclass(frozen=True, eq=False)
class ItemStandings:
    """Children's standings for their age. Arrays are (people,), and NaN for a row not scored.

    Attributes
    ----------
    z : ndarray
        The normal deviate of the mid-rank among children given the same items.
    z_bounds : ndarray, (2, people)
        The deviates of the ranks that the child's ties span.
    true_z : ThetaEstimates
        The posterior of the true deviate, with the error of the norms. Its interval includes `z`.
    means, sds : ndarray
        Of θ at the child's age.
    eap : ndarray
        The posterior mean of θ, under the interval's prior.
    """

    z: Floats
    z_bounds: Floats
    true_z: ThetaEstimates
    means: Floats
    sds: Floats
    eap: Floats

    @property
    def theta(self) -> Floats:
        """The θ at the same centile of the norms as `z`."""
        return self.means + self.sds * self.z


def score_item_norms(
    norms: NormModel,
    normed: NormedItems,
    responses: Responses,
    predictors: Predictors,
    cutoffs: Sequence[float] = (),
) -> ItemStandings:
    """Score `responses`, (people, items), on `norms` of θ.

    Parameters
    ----------
    responses : ndarray, (people, items)
        Category codes. A row of blanks ties with everyone.
    predictors : mapping of str to ndarray
        Each person's age, sex and any adjustments. A NaN sex is compared with both sexes. A row
        with another NaN, or outside the norms, is not scored.
    cutoffs : sequence of float
        The deviates for `true_z.probability_below`.
    """
    items, age = normed.items, predictors[AGE]
    is_scored = norms.is_in_range(age, predictors[FEMALE])
    for name in predictors.keys() - {FEMALE}:
        is_scored &= np.isfinite(predictors[name])
    rows = np.flatnonzero(is_scored)
    # Children who took the same items share most of the work, and so go into one chunk.
    rows = rows[np.lexsort([age[rows], *np.packbits(responses[rows] == BLANK, axis=1).T])]
    difficulties = items.difficulty[np.isfinite(items.difficulty)]
    difficulties = difficulties.clip(-MAX_DIFFICULTY, MAX_DIFFICULTY)
    step = compute_node_step(items, np.quantile(difficulties, np.linspace(0, 1, PROBE_COUNT)))
    # μ, σ, the EAP, the two bounds, and the rows of `summarize_posteriors`.
    values = np.full((9 + len(cutoffs), len(responses)), np.nan)

    def score_rows(chunk: Ints) -> None:
        ages = age[chunk]
        draws = _compute_ability_draws(norms, {k: v[chunk] for k, v in predictors.items()})
        means, sds = _pool_moments(*draws)
        margins = RANGE_IN_SDS * INTERVAL_PRIOR_RATIO * sds
        first = min((means - margins).min(), difficulties.min() - DIFFICULTY_MARGIN)
        last = max((means + margins).max(), difficulties.max() + DIFFICULTY_MARGIN)
        nodes = step * np.arange(first // step, last / step + 1)
        curves = items.compute_curves(nodes)
        indicators = encode_responses(responses[chunk], items.family.category_count).astype(float)
        posteriors, wide_posteriors = (
            compute_posterior(
                indicators, curves.log_odds, curves.log_baseline, nodes, means, (ratio * sds) ** -2
            )[0]
            for ratio in (1, INTERVAL_PRIOR_RATIO)
        )
        priors = softmax(-(((nodes[:, np.newaxis] - means) / sds) ** 2) / 2, axis=0)
        ranks = compute_rank_bounds(items, responses[chunk], nodes, priors, posteriors)
        bounds = ndtri(np.clip(ranks, ndtr(-MAX_DEVIATE), ndtr(MAX_DEVIATE)))

        # The posterior is stretched about its mean, until it includes the variance of the norms.
        eap, sd, *interval = summarize_posteriors(wide_posteriors, nodes)
        stretch = np.sqrt(1 + _compute_norm_variance(eap, *draws) * (sds / sd) ** 2)
        limits = [means + sds * normed.uncorrect_deviates(ages, np.array(z)) for z in cutoffs]
        limits = [eap + (limit - eap) / stretch for limit in limits]
        below = (
            summarize_posteriors(wide_posteriors, nodes, limits)[-len(limits) :] if limits else ()
        )
        offsets = stretch * np.stack([-sd, sd, np.zeros_like(sd), *(interval - eap)])
        deviates = normed.correct_deviates(ages, np.vstack([(eap + offsets - means) / sds, bounds]))
        mean, lower, upper, *ties = deviates[2:].clip(-MAX_DEVIATE, MAX_DEVIATE)
        se = (deviates[1] - deviates[0]) / 2
        values[:, chunk] = means, sds, eap, *ties, mean, se, lower, upper, *below

    chunks = [rows[start : start + MIN_CHUNK_ROWS] for start in range(0, len(rows), MIN_CHUNK_ROWS)]
    list(map_in_threads(score_rows, chunks))
    (means, sds, eap), bounds, summary = np.split(values, [3, 5])
    sign = np.where(bounds.sum(axis=0) > 0, -1, 1)
    z = sign * ndtri(ndtr(sign * bounds).mean(axis=0))
    summary[2], summary[3] = np.minimum(summary[2], z), np.maximum(summary[3], z)
    return ItemStandings(z, bounds, ThetaEstimates.from_summary(summary), means, sds, eap)


def compute_ability_moments(norms: NormModel, predictors: Predictors) -> tuple[Floats, Floats]:
    """Return the predictive mean and SD of θ, over the draws and any unknown sex."""
    return _pool_moments(*_compute_ability_draws(norms, predictors))


def _compute_ability_draws(norms: NormModel, predictors: Predictors) -> tuple[Floats, Floats]:
    """Return μ and σ as (people, groups, draws). The groups differ only if the sex is unknown."""
    female = predictors[FEMALE]
    codes = [np.nan_to_num(female, nan=code) for code in range(len(norms.groups))]
    eta = np.stack([norms.compute_parameters({**predictors, FEMALE: c}) for c in codes], -2)
    means = norms.centre + norms.spread * eta[LOCATION_INDEX]
    return means, norms.spread * np.exp(eta[SPREAD_INDEX])


def _pool_moments(means: Floats, sds: Floats) -> tuple[Floats, Floats]:
    return means.mean(axis=(1, 2)), np.sqrt((sds**2).mean(axis=(1, 2)) + means.var(axis=(1, 2)))


def _compute_norm_variance(theta: Floats, means: Floats, sds: Floats) -> Floats:
    """Return the variance over the draws of the deviate of each person's `theta`."""
    deviates = (theta[:, np.newaxis, np.newaxis] - means) / sds
    return np.asarray(deviates.mean(axis=1).var(axis=1))
