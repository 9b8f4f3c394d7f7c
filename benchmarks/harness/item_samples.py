"""Simulated children and item responses with known standard scores. Nothing here uses faceperc."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit, ndtr
from scipy.stats import skewnorm

type Floats = NDArray[np.float64]

MIN_AGE, MAX_AGE = 4.0, 12.0
FEMALE_ADVANTAGE = 0.15
# Testing starts this far under the age's mean. A run of this length is the basal or the ceiling.
START_OFFSET, RUN_LENGTH = 1.5, 4
RATING_THRESHOLD_OFFSETS = -1.0, 0.0, 1.0
# In SDs: the effect of a bilingual home, and the SD of the sites' effects.
BILINGUAL_EFFECT, SITE_SD, SITE_COUNT = -0.6, 0.25, 20
# A child under the median enters a biased sample with this relative probability.
LOW_INCLUSION_PROBABILITY = 0.5


@dataclass(frozen=True)
class Design:
    """A test and its population.

    Attributes
    ----------
    growth
        The change in the mean of θ from the youngest age to the oldest.
    top_margin
        How far the hardest item is above the highest mean. The easiest is 2 under the lowest.
    skew_shape
        The shape of the skew-normal distribution of θ within an age.
    option
        The option of `fit_norms` that the population needs: "weights", "adjust" or "site".
    """

    model: str = "2pl"
    child_count: int = 1000
    item_count: int = 40
    growth: float = 5.0
    top_margin: float = 2.0
    slope_log_sd: float = 0.25
    guessing: float = 0.0
    skew_shape: float = 0.0
    is_routed: bool = False
    missing_proportion: float = 0.0
    option: str = ""

    @property
    def item_names(self) -> list[str]:
        return [f"item_{number}" for number in range(1, self.item_count + 1)]


class Population:
    """Draws children for one set of items."""

    def __init__(self, design: Design, seed: int) -> None:
        self.design, self.rng = design, np.random.default_rng(seed)
        limit = abs(design.growth) / 2
        spaced = np.linspace(-limit - 2, limit + design.top_margin, design.item_count)
        self.difficulties = spaced + self.rng.normal(0, 0.2, design.item_count)
        self.slopes = self.rng.lognormal(np.log(1.5), design.slope_log_sd, design.item_count)

    def draw_children(
        self, count: int, *, is_norming: bool = False, true_score: float | None = None
    ) -> pd.DataFrame:
        """Return each child's predictors, responses, conventional `total` and `truth`."""
        design, rng = self.design, self.rng
        age, is_female = rng.uniform(MIN_AGE, MAX_AGE, count), rng.random(count) < 0.5
        table = pd.DataFrame({"age": age, "sex": np.where(is_female, "female", "male")})
        z = (
            rng.normal(size=count)
            if true_score is None
            else np.full(count, (true_score - 100) / 15)
        )
        if design.option == "weights" and is_norming:
            is_low = rng.random(count) < LOW_INCLUSION_PROBABILITY / (1 + LOW_INCLUSION_PROBABILITY)
            z = np.where(is_low, -1, 1) * np.abs(z)
            table["weight"] = np.where(is_low, 1 / LOW_INCLUSION_PROBABILITY, 1)
        deviates = self._skew_deviates(z)
        if design.option == "adjust":
            is_bilingual = rng.random(count) < 0.3
            table["home"] = np.where(is_bilingual, "bilingual", "monolingual")
            deviates = deviates + BILINGUAL_EFFECT * is_bilingual
        if design.option == "site" and is_norming:
            sites = rng.integers(SITE_COUNT, size=count)
            table["clinic"] = [f"clinic {site}" for site in sites]
            effects = rng.normal(0, SITE_SD, SITE_COUNT)
            deviates = np.sqrt(1 - SITE_SD**2) * deviates + effects[sites]
        fractions = np.log(age / MIN_AGE) / np.log(MAX_AGE / MIN_AGE)
        means, sds = design.growth * (fractions - 0.5), 0.85 + 0.3 * fractions
        theta = means + FEMALE_ADVANTAGE * (is_female - 0.5) + sds * deviates
        responses, totals = self._administer_items(theta, means)
        items = pd.DataFrame(responses, columns=design.item_names)
        return pd.concat([table.assign(total=totals, truth=100 + 15 * z), items], axis=1)

    def _skew_deviates(self, z: Floats) -> Floats:
        """Return the standardised skew-normal values with the ranks of `z`."""
        if not self.design.skew_shape:
            return z
        distribution, grid = skewnorm(self.design.skew_shape), np.linspace(-5, 5, 201)
        quantiles = np.interp(z, grid, distribution.ppf(ndtr(grid)))
        return np.asarray((quantiles - distribution.mean()) / distribution.std())

    def _administer_items(self, theta: Floats, means: Floats) -> tuple[Floats, Floats]:
        """Return the responses, NaN where not given, and the credited or prorated totals."""
        design, gaps = self.design, theta[:, np.newaxis] - self.difficulties
        uniforms, responses = self.rng.random(gaps.shape), np.zeros(gaps.shape)
        for offset in RATING_THRESHOLD_OFFSETS if design.model == "grm" else (0.0,):
            probabilities = expit(self.slopes * (gaps - offset))
            responses += uniforms < design.guessing + (1 - design.guessing) * probabilities
        if design.is_routed:
            starts = np.searchsorted(np.sort(self.difficulties), means - START_OFFSET)
            credits = list(map(_apply_start_and_stop_rules, responses, starts, strict=True))
            return responses, np.nansum(responses, axis=1) + credits
        responses[self.rng.random(gaps.shape) < design.missing_proportion] = np.nan
        return responses, np.rint(design.item_count * np.nanmean(responses, axis=1))


def _apply_start_and_stop_rules(responses: Floats, start: int) -> int:
    """Blank `responses` outside the basal and the ceiling, and return the count credited."""
    first = min(start, len(responses) - RUN_LENGTH)
    stop = first + RUN_LENGTH
    while first > 0 and not responses[first : first + RUN_LENGTH].all():
        first -= 1
    while stop < len(responses) and responses[stop - RUN_LENGTH : stop].any():
        stop += 1
    responses[:first] = responses[stop:] = np.nan
    return first
