"""Simulated tests whose true percentiles are known. Few follow one of faceperc's own models."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import expit, ndtr, ndtri

# From a first step of 3, this many halvings locate z within 0.0001 in −6 to 6.
BISECTION_STEP_COUNT = 16


@dataclass(frozen=True)
class ScoreDistribution:
    """The joint distribution of age, sex and raw score.

    Attributes
    ----------
    compute_age
        The quantile function of age.
    compute_score
        Takes the age, whether the person is female and a standard normal z, and increases with z.
    options
        The keywords for `fit_norms`.
    has_sex
        Whether a sample has a sex column.
    """

    compute_age: Callable
    compute_score: Callable
    options: dict = field(default_factory=dict)
    has_sex: bool = True

    def draw_sample(self, person_count, rng):
        ages = self.compute_age(rng.random(person_count))
        is_female = rng.random(person_count) < 0.5
        raw_scores = self.compute_score(ages, is_female, rng.standard_normal(person_count))
        sexes = np.where(is_female, "female", "male")
        table = pd.DataFrame({"age": ages, "sex": sexes, "raw": raw_scores})
        return table if self.has_sex else table.drop(columns="sex")

    def compute_percentiles(self, table):
        """Compute each row's true mid-rank, from the lowest and highest z that give its score."""
        ages, raw_scores = table["age"].to_numpy(), table["raw"].to_numpy()
        is_female = (
            table["sex"].eq("female").to_numpy() if self.has_sex else np.zeros(len(table), bool)
        )
        bounds = []
        for is_below in (np.less, np.less_equal):
            z = np.zeros(len(ages))
            for step in range(BISECTION_STEP_COUNT):
                is_too_low = is_below(self.compute_score(ages, is_female, z), raw_scores)
                z += np.where(is_too_low, 3, -3) / 2**step
            bounds.append(100 * ndtr(z))
        percentiles = np.mean(bounds, axis=0)
        return 100 - percentiles if self.options.get("lower_is_better") else percentiles


def _build_age_quantile(min_age, max_age, exponent=1):
    """Build a quantile function of age. An `exponent` over 1 gives more young people."""
    return lambda probability: min_age + (max_age - min_age) * probability**exponent


def _approximate_binomial(item_count, probability, z):
    """Return the number correct at `z` by the normal approximation, from 0 to `item_count`."""
    sd = np.sqrt(item_count * probability * (1 - probability))
    return np.rint(item_count * probability + sd * z).clip(0, item_count)


def _compute_ceiling_score(age, is_female, z):
    return _approximate_binomial(30, expit(0.6 * (age - 7.5) + 0.2 * is_female + 0.8 * z), z / 2)


def _compute_bimodal_score(age, _is_female, z):
    """Return the quantile at `z` of 20 + 2 × `age` + N(0, 3²), less 14 for 15% of people."""
    residuals = np.linspace(-35, 20, 5501)
    probabilities = 0.85 * ndtr(residuals / 3) + 0.15 * ndtr((residuals + 14) / 3)
    return 20 + 2 * age + np.interp(z, ndtri(probabilities), residuals)


_CHILD_AGES, _LIFESPAN_AGES = _build_age_quantile(5, 16), _build_age_quantile(6, 90)
_LOWER_IS_BETTER = {"lower_is_better": True}

# In each score function, a is the age, f is whether the person is female, and z is their deviate.
SCORE_DISTRIBUTIONS = {
    "Reaction times, 6 to 90": ScoreDistribution(
        _LIFESPAN_AGES,
        lambda a, f, z: 200 + np.exp(5 + 8 / a + (a / 80) ** 2 + z / 2),
        _LOWER_IS_BETTER,
    ),
    "Seconds to finish, 18 to 90, no sex": ScoreDistribution(
        _build_age_quantile(18, 90),
        lambda a, f, z: np.rint(15 + np.exp(3.2 + (a / 72) ** 3 + (0.35 + a / 300) * z)).clip(
            0, 300
        ),
        _LOWER_IS_BETTER,
        has_sex=False,
    ),
    "Rise and fall, 6 to 90": ScoreDistribution(
        _LIFESPAN_AGES, lambda a, f, z: -50 * np.exp(-a / 7) - a**3 / 36e3 + 5 * z
    ),
    "Growth from birth": ScoreDistribution(
        _build_age_quantile(0, 21, 2),
        lambda a, f, z: 49 - 14 * np.exp(-1.6 * a) + a / 3 - f + 1.5 * z,
    ),
    "Words spoken, 8 to 36 months": ScoreDistribution(
        lambda probability: np.floor(8 + 29 * probability),
        lambda a, f, z: np.rint(680 * expit((a - 25) / 3.6 + 0.3 * f + 1.1 * z)),
        {"age_unit": "months", "max_score": 680},
    ),
    "Counts of errors": ScoreDistribution(
        _CHILD_AGES,
        lambda a, f, z: stats.nbinom.ppf(ndtr(z), 3, 3 / (3 + np.exp(4 - 0.25 * a))),
        _LOWER_IS_BETTER,
    ),
    "A ceiling, declared": ScoreDistribution(
        _CHILD_AGES, _compute_ceiling_score, {"max_score": 30}
    ),
    "A ceiling, not declared": ScoreDistribution(_CHILD_AGES, _compute_ceiling_score),
    "A screening test in old age": ScoreDistribution(
        _build_age_quantile(55, 100, 1.5),
        lambda a, f, z: (30 - np.floor(np.exp((a - 62) / 25 - 0.85 * z))).clip(0),
        {"max_score": 30},
    ),
    "A floor at 0 for the youngest": ScoreDistribution(
        _build_age_quantile(4, 10),
        lambda a, f, z: np.rint(110 * np.tanh((a - 5.5) / 4 + 0.25 * z) + 3 * z).clip(0),
    ),
    "A floor at chance": ScoreDistribution(
        _CHILD_AGES,
        lambda a, f, z: _approximate_binomial(
            48, 1 / 3 + 2 / 3 * expit((a - 10) / 2.5 + z), 0.6 * z
        ),
        {"max_score": 48},
    ),
    "Digit span, 2 to 9": ScoreDistribution(
        _build_age_quantile(4, 18),
        lambda a, f, z: np.rint(7.6 - 16 / a + (0.6 + a / 30) * z).clip(2, 9),
    ),
    "Heavy tails": ScoreDistribution(
        _CHILD_AGES, lambda a, f, z: a + 2 * z + 0.1 * np.sinh(1.6 * z)
    ),
    "Sexes that part at puberty": ScoreDistribution(
        _CHILD_AGES,
        lambda a, f, z: (8 + 20 * expit((a - 10) / 2) + ~f * 18 * expit(a - 13)) * np.exp(0.17 * z),
    ),
    "Four grades": ScoreDistribution(
        lambda probability: 1 + np.floor(4 * probability),
        lambda a, f, z: _approximate_binomial(28, expit(0.6 * a - 1.5 + 0.6 * z), z / 2),
    ),
}

# Reported apart from the others, and not in their mean.
BIMODAL_DISTRIBUTIONS = {"Two humps": ScoreDistribution(_CHILD_AGES, _compute_bimodal_score)}
