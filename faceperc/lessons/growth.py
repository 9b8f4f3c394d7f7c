"""The simulated test of the norming lessons, and fast norms for it."""

import numpy as np
import pandas as pd

from faceperc.base.arrays import Floats
from faceperc.norms.candidates import Candidate
from faceperc.norms.curves.interface import AgeCurve
from faceperc.norms.design import build_design
from faceperc.norms.families.normal import Normal
from faceperc.norms.mode import find_mode
from faceperc.norms.model import NormModel, ScoreScale
from faceperc.norms.posterior import build_norm_model
from faceperc.norms.sample import NormSample

TRUE_SD = 4.0
# The curve for males in Table 2 of Wang et al. (2020).
_INTERCEPT, _INVERSE_AGE_COEFFICIENT = 50.41, -113.59


def compute_inverse_growth(age: Floats) -> Floats:
    """Return the true mean score at each `age`, on a curve that rises fast and levels off."""
    return _INTERCEPT + _INVERSE_AGE_COEFFICIENT / age


def simulate_sample(age: Floats, true_means: Floats, generator: np.random.Generator) -> NormSample:
    """Simulate one person at each `age`, with an integer score from N(`true_means`, `TRUE_SD`)."""
    raw = np.rint(generator.normal(true_means, TRUE_SD))
    return NormSample(age.round(2), np.zeros(len(age)), raw, ScoreScale())


def build_score_table(sample: NormSample, true_means: Floats) -> pd.DataFrame:
    """Build a lesson's table of people from `sample` and each person's true mean."""
    return pd.DataFrame(
        {"age": sample.age, "raw": sample.raw_scores, "true_mean": true_means.round(2)}
    )


def fit_at_mode(sample: NormSample, curve: AgeCurve) -> tuple[NormModel, Floats]:
    """Fit normal norms with `curve` to `sample`, and return the model and each person's elpd.

    The model is the posterior mode, at which `fit_norms` screens its candidates. Unlike sampling,
    that is fast enough for a slider.
    """
    design = build_design(sample, Candidate(curve, Normal()), is_paper_analysis=True)
    mode = find_mode(design)
    return build_norm_model(design, mode.coefficients[np.newaxis], ()), mode.elpd


def predict_mean_and_sd(model: NormModel, age: Floats) -> tuple[Floats, Floats]:
    """Return the mean and the SD of raw scores at each `age`, extrapolating where necessary."""
    mean, log_sd = model.compute_group_parameters(age, 0)[..., 0]
    return model.to_raw_scores(mean), model.spread * np.exp(log_sd)
