"""The Benton Facial Recognition Test, with the norms of Wang, Herrington, Tunç and Schultz (2020).

Behavior Research Methods 52, 1516–1527, doi:10.3758/s13428-019-01331-0. Their standard score is

    SS = 100 + 21.41 (raw − expected) / sqrt(predictive variance + 15.63)

The predictive variance already holds the residual variance, 15.63, so the ratio has an SD of 0.70
and is no z score. With v the variance of the expected score, and k = (15 / 21.41)², the same SS
comes from a normal predictive distribution of variance k (2 × 15.63 + v), which the model stores.
"""

import numpy as np
import pandas as pd

from faceperc.base.arrays import Floats
from faceperc.instruments.model import Model, ModelMetadata
from faceperc.instruments.schema import AgeCaution, Form, Instrument
from faceperc.norms.model import NormGroup, ScoreScale, build_published_model
from faceperc.stats.score_scales import STANDARD_SCALE

SAMPLE_SIZE = 518
"""The size of the norm sample."""
MAX_SCORE = 54
COEFFICIENTS = (50.41, -113.59, 1.28)
"""The intercept, 1 / age and female, from Table 2."""
RESIDUAL_VARIANCE = 15.63

_VARIANCE_FACTOR = (STANDARD_SCALE.sd / 21.41) ** 2
"""The factor k of the module's docstring."""
_CHILD_COUNT, _FEMALE_COUNT = 398, 156
_MEAN_INVERSE_AGE, _FEMALE_PROPORTION = 0.0796, 0.301
# Each sex's norms run to the end of the last year that was sampled.
_MAX_MALE_AGE, _MAX_FEMALE_AGE = 56 - 1e-6, 50 - 1e-6


def compute_covariance() -> Floats:
    """Compute the (3, 3) covariance of `COEFFICIENTS` from the intervals in Table 2.

    The coefficients of the centred predictors are assumed to be independent.
    """
    variances = np.array([RESIDUAL_VARIANCE / SAMPLE_SIZE, 6.45**2, 0.375**2])
    uncentering = np.array([[1, -_MEAN_INVERSE_AGE, -_FEMALE_PROPORTION], [0, 1, 0], [0, 0, 1]])
    covariance: Floats = uncentering * variances @ uncentering.T
    return covariance


def simulate_sample(person_count: int, generator: np.random.Generator) -> pd.DataFrame:
    """Draw `person_count` ages and sexes like those of Table 1, and scores from the model."""
    is_female = generator.random(person_count) < _FEMALE_COUNT / SAMPLE_SIZE
    # These two distributions reproduce the sample's mean age, its SD and its mean of 1 / age.
    child_age = 5 + 13 * generator.beta(2.0, 1.7, person_count)
    adult_span = np.where(is_female, 50, 56) - 18
    adult_age = 18 - 6.5 * np.log1p(generator.random(person_count) * np.expm1(-adult_span / 6.5))
    age = (
        np.floor(
            100
            * np.where(
                generator.random(person_count) < _CHILD_COUNT / SAMPLE_SIZE, child_age, adult_age
            )
        )
        / 100
    )
    intercept, inverse_age_slope, female_effect = COEFFICIENTS
    raw = generator.normal(
        intercept + inverse_age_slope / age + female_effect * is_female, np.sqrt(RESIDUAL_VARIANCE)
    )
    return pd.DataFrame(
        {
            "age": age,
            "sex": np.where(is_female, "female", "male"),
            "raw": np.clip(np.rint(raw), 0, MAX_SCORE).astype(np.int64),
        }
    )


BFRT = Instrument(
    Model(
        ModelMetadata(
            test="Benton Facial Recognition Test",
            sample="518 typically developing people aged 5 to 55 (398 under 18; 156 female), "
            "mostly white where race was recorded.",
            author="Wang, Herrington, Tunç and Schultz (2020), Behavior Research Methods 52, "
            "1516–1527.",
            conditions="The long form (54 points), with a limit of 16 s a trial.",
            limits=(
                "The norms cover ages 5 to 55 (female: 5 to 49), and are preliminary from 33.",
                "The spread of scores is the sample's average, the same at all ages.",
            ),
        ),
        build_published_model(
            "inverse",
            COEFFICIENTS,
            _VARIANCE_FACTOR * compute_covariance(),
            float(np.sqrt(_VARIANCE_FACTOR * 2 * RESIDUAL_VARIANCE)),
            groups=(
                NormGroup("male", (5, _MAX_MALE_AGE), sparse_age_ranges=((33, _MAX_MALE_AGE),)),
                NormGroup(
                    "female", (5, _MAX_FEMALE_AGE), sparse_age_ranges=((33, _MAX_FEMALE_AGE),)
                ),
            ),
            scale=ScoreScale(minimum=0, maximum=MAX_SCORE),
        ),
    ),
    name="bfrt",
    construct="face perception",
    sample_size=SAMPLE_SIZE,
    chance_total=30,
    chance_probability=25 / MAX_SCORE,
    age_cautions=(
        AgeCaution(
            "under 7",
            "Under 7, chance is within 2 SD of the expected score, so a low score cannot be told "
            "from guessing.",
            max_age=7,
        ),
        AgeCaution(
            "33 or over",
            "From age 33 the norms are preliminary: the sample had few people of 33 and over.",
            min_age=33,
        ),
    ),
    form="long",
    other_forms=(Form("the short form", r"short|(?<![a-z])sf(?![a-z])", maximum=27),),
    aliases="benton btfr bfrtc bfrtr",
    header_words="facial face recognition long form lf c r",
    simulate_sample=simulate_sample,
    is_example=True,
)
