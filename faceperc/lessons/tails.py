"""Lesson 4: a cut-off 2 SD under the mean selects 2.3% only if the scores are normal."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr

from faceperc.base.arrays import Floats
from faceperc.irt.model import ItemModel
from faceperc.irt.posterior import compute_normal_weights
from faceperc.irt.scoring.lord_wingersky import compute_total_likelihoods
from faceperc.lessons.interface import Lesson, LessonResult
from faceperc.norms.design import build_constant_design
from faceperc.norms.families.sinh_arcsinh import SinhArcsinh
from faceperc.norms.mode import find_mode
from faceperc.norms.sample import NormSample, infer_scale
from faceperc.reports.charts.series_chart import (
    TRUTH_COLOUR,
    Axis,
    Series,
    SeriesKind,
    build_histogram_series,
    build_series_chart,
)
from faceperc.reports.charts.style import AMBER, BLUE, GREY, ORANGE
from faceperc.reports.document import Block

MAX_STRENGTH = 5
SAMPLE_SIZE, ITEM_COUNT, GUESSING = 3000, 60, 1 / 3
CUTOFF_Z = -2.0
NOMINAL_PERCENTAGE = 100 * float(ndtr(CUTOFF_Z))

_SCORES = np.arange(ITEM_COUNT + 1.0)
_SCORE_EDGES = np.arange(ITEM_COUNT + 2.0) - 0.5


class ScoreShape(StrEnum):
    """A departure from normality. Its value is its label on the page and in the page's address."""

    SKEW = "Skew"
    CEILING = "Ceiling"
    CHANCE_FLOOR = "Chance floor"


@dataclass(frozen=True)
class TailsSettings:
    """Scores of `shape`, with a `strength` from 0, which is nearly normal, to `MAX_STRENGTH`."""

    shape: ScoreShape
    strength: int
    seed: int


class TailCutoff(NamedTuple):
    """A cut-off `score`, and the percentages of the sample and of the population under it."""

    score: float
    sample_percentage: float
    true_percentage: float


@dataclass(frozen=True, kw_only=True, eq=False)
class TailsResult(LessonResult):
    """Two cut-offs for the lowest 2.3% of scores.

    Attributes
    ----------
    percentages
        By raw score, the percentage of people in the "sample", in the "population", and in the
        "normal" distribution with the sample's mean and SD.
    sd_cutoff, fitted_cutoff
        The cut-offs from the mean and the SD, and from a fitted sinh-arcsinh distribution.
    """

    percentages: pd.DataFrame
    sd_cutoff: TailCutoff
    fitted_cutoff: TailCutoff


def simulate_tails(settings: TailsSettings) -> TailsResult:
    """Draw scores of the shape in `settings`, and compare the two cut-offs on them."""
    true_probabilities = _compute_score_probabilities(
        settings.shape, settings.strength / MAX_STRENGTH
    )
    raw = np.random.default_rng(settings.seed).choice(_SCORES, SAMPLE_SIZE, p=true_probabilities)
    proportions = np.bincount(raw.astype(int), minlength=len(_SCORES)) / SAMPLE_SIZE
    mean, sd = raw.mean(), raw.std(ddof=1)
    sd_cutoff, fitted_cutoff = (
        TailCutoff(
            score,
            _compute_percentage_below(score, proportions),
            _compute_percentage_below(score, true_probabilities),
        )
        for score in (mean + CUTOFF_Z * sd, _fit_cutoff(raw))
    )
    # The range may exceed the maximum score, to show the normal curve's impossible scores.
    scores = np.arange(max(5 * round((mean - 4.5 * sd) / 5), 0), 5 * round((mean + 4 * sd) / 5) + 1)
    distributions = pd.DataFrame({"sample": proportions, "population": true_probabilities})
    distributions = distributions.reindex(scores, fill_value=0)
    distributions["normal"] = ndtr((scores + 0.5 - mean) / sd) - ndtr((scores - 0.5 - mean) / sd)

    verdict = (
        f"2 SD under the mean is a score of {sd_cutoff.score:.1f}. A bell would put "
        f"{NOMINAL_PERCENTAGE:.1f}% of people under it, and this sample has "
        f"{sd_cutoff.sample_percentage:.1f}%. Norms fitted to the scores' own shape cut at "
        f"{fitted_cutoff.score:.1f}, with {fitted_cutoff.sample_percentage:.1f}% under."
    )
    chance_score = GUESSING * ITEM_COUNT
    if settings.shape is ScoreShape.CHANCE_FLOOR and fitted_cutoff.score < chance_score:
        verdict += (
            f" But blind guessing earns {chance_score:.0f} on average, so a score this low shows "
            "bad luck as much as low ability."
        )
    return TailsResult(
        sample=pd.DataFrame({"raw": raw}),
        percentages=100 * distributions,
        sd_cutoff=sd_cutoff,
        fitted_cutoff=fitted_cutoff,
        verdict=verdict,
        truth=f"In the whole population, {sd_cutoff.true_percentage:.1f}% fall under the 2 SD "
        f"cut-off, and {fitted_cutoff.true_percentage:.1f}% under the fitted one.",
    )


def _compute_score_probabilities(shape: ScoreShape, strength: float) -> Floats:
    """Return the population's probability of each score, for a `strength` from 0 to 1."""
    if shape is ScoreShape.SKEW:
        eta = np.array([38, np.log(4), -0.6 * strength, 0])
        return np.diff(ndtr(SinhArcsinh().compute_z(eta, _SCORE_EDGES[1:-1])), prepend=0, append=1)
    # Easier items move the scores up to the maximum, and harder ones down to the chance score.
    shift = 3.5 * strength * (-1 if shape is ScoreShape.CEILING else 1)
    model = ItemModel(
        ("",) * ITEM_COUNT,
        discrimination=np.full(ITEM_COUNT, 1.2),
        difficulty=np.linspace(-2.5, 2.5, ITEM_COUNT) + shift,
        guessing=np.full(ITEM_COUNT, GUESSING),
    )
    nodes = np.linspace(-5, 5, 61)
    likelihoods = compute_total_likelihoods(model.compute_probabilities(nodes))
    probabilities: Floats = compute_normal_weights(nodes) @ likelihoods
    return probabilities


def _compute_percentage_below(cutoff: float, probabilities: Floats) -> float:
    """Interpolate the cumulative `probabilities` of the scores at `cutoff`, as a percentage."""
    return 100 * float(np.interp(cutoff, _SCORE_EDGES, np.append(0, probabilities.cumsum())))


def _fit_cutoff(raw: Floats) -> float:
    """Return the score at `CUTOFF_Z` of a sinh-arcsinh fit to `raw`, with no predictors."""
    family = SinhArcsinh()
    sample = NormSample(np.ones(len(raw)), np.zeros(len(raw)), raw, infer_scale(raw, ITEM_COUNT))
    design = build_constant_design(sample, family)
    quantile = family.compute_quantile(find_mode(design).coefficients, np.array(CUTOFF_Z))
    return float(design.likelihood.centre + design.likelihood.spread * quantile)


def build_blocks(result: TailsResult, show_truth: bool) -> list[Block]:
    """Chart the scores, the normal curve with their mean and SD, and the two cut-offs."""
    percentages, sd_cutoff = result.percentages, result.sd_cutoff.score
    scores = percentages.index
    return [
        build_series_chart(
            f"The scores of {SAMPLE_SIZE:,} people on {ITEM_COUNT} three-choice questions, and the "
            "bell with the same mean and SD. The people shaded orange are the ones that the 2 SD "
            "rule picks out.",
            Axis("Score", (float(scores.min()), float(scores.max()))),
            Axis("People (%)"),
            build_histogram_series("Sample", GREY, scores, percentages["sample"]),
            build_histogram_series("", ORANGE, scores, percentages["sample"], max_x=sd_cutoff),
            Series(SeriesKind.LINE, "Bell", AMBER, scores, percentages["normal"]),
            Series(SeriesKind.RULE, "Mean − 2 SD", ORANGE, sd_cutoff),
            Series(SeriesKind.RULE, "Fitted cut-off", BLUE, result.fitted_cutoff.score),
            Series(SeriesKind.DASHED, "Truth", TRUTH_COLOUR, scores, percentages["population"]),
            height=320,
            show_truth=show_truth,
        )
    ]


LESSON = Lesson("tails", simulate_tails, build_blocks)
