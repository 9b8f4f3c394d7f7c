"""The correction of ranks whose tails are off, as with skewed ability or unmodelled guessing.

If the model holds, the normal deviates of the sample's ranks are standard normal. Where a
sinh-arcsinh distribution predicts them better, by the WAIC, it converts them to ones that are.
"""

from dataclasses import replace

import numpy as np

from faceperc.base.arrays import Floats
from faceperc.norms.candidates import Candidate
from faceperc.norms.curves.spline import SplineCurve
from faceperc.norms.design import build_constant_design, build_design
from faceperc.norms.families.sinh_arcsinh import SinhArcsinh
from faceperc.norms.mode import find_mode
from faceperc.norms.model import POOLED_LABEL, NormModel, ScoreScale
from faceperc.norms.posterior import build_norm_model
from faceperc.norms.sample import NormSample, build_groups
from faceperc.norms.score_groups import group_scores


def fit_correction(sample: NormSample, bounds: Floats) -> NormModel | None:
    """Fit the deviates of `sample`'s ranks, each between its `bounds`, (2, people).

    Return None unless the fit predicts them better than the standard normal does.
    """
    z, family = bounds.mean(axis=0), SinhArcsinh()
    pooled = NormSample(
        sample.age, np.zeros(len(z)), z, ScoreScale(), sample.age_unit, sample.weights
    )
    designs = [
        build_constant_design(pooled, family),
        build_design(pooled, Candidate(SplineCurve(), family)),
    ]
    score_groups = group_scores(z, np.zeros(len(z)), np.ones(len(z), bool), bounds)
    likelihood = replace(
        designs[0].likelihood, centre=0.0, spread=1.0, scores=z, score_groups=score_groups
    )
    best_elpd = likelihood.compute_pointwise(np.zeros((family.parameter_count, len(z)))).sum()
    correction = None
    for design in (replace(design, likelihood=likelihood) for design in designs):
        mode = find_mode(design)
        if (elpd := mode.elpd.sum()) > best_elpd:
            groups = build_groups(pooled, (POOLED_LABEL,))
            correction = build_norm_model(design, mode.coefficients[np.newaxis], groups)
            best_elpd = elpd
    return correction
