"""Each person's log-likelihood, on one scale for all families, and its derivatives.

A discrete score has a probability: a discrete family's own, or the mass of a continuous family
between the score's two edges. At a floor or a ceiling, the mass beyond it is included.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from faceperc.base.arrays import Floats
from faceperc.norms.families.interface import DifferentiableFamily, ScoreFamily
from faceperc.norms.model import ScoreScale
from faceperc.norms.sample import NormSample
from faceperc.norms.score_groups import ScoreGroup, group_scores
from faceperc.norms.transforms import SCORE_TRANSFORMS, RawTransform, ScoreTransform

# The SD of the scores is compared with their step in this many age bands of equal size.
AGE_BAND_COUNT = 5
# The parameters are all on scales near 1, so one step suits the central differences of each.
FINITE_DIFFERENCE_STEP = 1e-3
# Rows in one batch of analytic derivatives: few enough to stay in the processor's cache.
DERIVATIVE_BATCH_SIZE = 2500

type Curvature = Callable[[int, int], Floats]
"""Maps the indices of two parameters to each person's curvature in them, (people,)."""


@dataclass(frozen=True, eq=False)
class Likelihood:
    """The likelihood of a sample's scores under one family and one transform.

    Attributes
    ----------
    family, scale, transform
        As the fitted model will hold them.
    centre, spread, scores
        `scores` is (transformed raw score − `centre`) / `spread`.
    score_groups
        The people, partitioned by the form of their likelihood.
    weights
        The factor of each person's log-likelihood, or None for 1.
    """

    family: ScoreFamily
    scale: ScoreScale
    transform: ScoreTransform
    centre: float
    spread: float
    scores: Floats
    score_groups: tuple[ScoreGroup, ...]
    weights: Floats | None = None

    @property
    def location_scores(self) -> Floats:
        """The scores on the scale of the family's location."""
        return self.family.to_location_scale(self.scores)

    def to_raw_scores(self, standardized_scores: Floats) -> Floats:
        """Convert `standardized_scores` from the family's units to raw scores."""
        return self.transform.to_raw_scores(self.centre + self.spread * standardized_scores)

    def compute_pointwise(self, eta: Floats) -> Floats:
        """Return the (..., people) log-likelihoods for `eta` of (parameters, ..., people)."""
        values = self._compute_unweighted(eta)
        if self.weights is not None:
            values *= self.weights.astype(values.dtype, copy=False)
        return values

    def _compute_unweighted(self, eta: Floats) -> Floats:
        family, eta = self.family.bind_constant_parameters(eta)
        if len(self.score_groups) == 1:
            return self.score_groups[0].compute_log_likelihood(family, eta)
        values = np.empty(eta.shape[1:], eta.dtype)
        for group in self.score_groups:
            # Unlike indexing, `take` returns a contiguous array, which numpy's SIMD loops need.
            group_eta = eta.take(group.rows, axis=-1, mode="clip")
            values[..., group.rows] = group.compute_log_likelihood(family, group_eta)
        return values

    def compute_derivatives(self, eta: Floats) -> tuple[Floats, Floats, Curvature]:
        """Return each person's log-likelihood, its gradient and its curvature in `eta`.

        The first two are (people,) and (parameters, people). The curvature is the Gauss–Newton
        matrix for a `DifferentiableFamily`, and otherwise the negative Hessian.
        """
        if not isinstance(self.family, DifferentiableFamily):
            return self._compute_finite_differences(eta)
        values, gradient = np.empty(eta.shape[1]), np.empty(eta.shape)
        factors = np.zeros((2, *eta.shape))
        for group in self.score_groups:
            for start in range(0, len(group.rows), DERIVATIVE_BATCH_SIZE):
                batch = slice(start, start + DERIVATIVE_BATCH_SIZE)
                rows = group.rows[batch]
                values[rows], gradient[:, rows], batch_factors = group.compute_derivatives(
                    self.family, eta.take(rows, axis=1), batch
                )
                factors[: len(batch_factors), :, rows] = batch_factors
        if self.weights is not None:
            values *= self.weights
            gradient *= self.weights
            factors *= np.sqrt(self.weights)
        return (
            values,
            gradient,
            lambda row, column: np.einsum("fr,fr->r", factors[:, row], factors[:, column]),
        )

    def _compute_finite_differences(self, eta: Floats) -> tuple[Floats, Floats, Curvature]:
        evaluate, identity = self.compute_pointwise, np.eye(len(eta))[:, :, None]
        steps = FINITE_DIFFERENCE_STEP * identity
        values = evaluate(eta)
        forward = np.array([evaluate(eta + step) for step in steps])
        backward = np.array([evaluate(eta - step) for step in steps])
        diagonal = 2 * values - forward - backward
        curvature = identity * diagonal
        for row, column in combinations(range(len(eta)), 2):
            joint_step = steps[row] + steps[column]
            joint = 2 * values - evaluate(eta + joint_step) - evaluate(eta - joint_step)
            mixed = (joint - diagonal[row] - diagonal[column]) / 2
            curvature[row, column] = curvature[column, row] = mixed
        gradient = (forward - backward) / (2 * FINITE_DIFFERENCE_STEP)
        curvature /= FINITE_DIFFERENCE_STEP**2
        return values, gradient, lambda row, column: curvature[row, column]


def build_likelihood(
    sample: NormSample,
    family: ScoreFamily,
    transform_name: str = RawTransform.name,
    *,
    is_paper_analysis: bool = False,
) -> Likelihood:
    """Build the likelihood of `sample` under `family`, on the scale `transform_name`.

    With `is_paper_analysis`, as in Wang et al. (2020), a continuous family has no floor or ceiling.
    """
    raw_scores, scale = sample.raw_scores, sample.scale
    family = family.adapt_to_scale(scale)
    transform = SCORE_TRANSFORMS[transform_name].from_scores(raw_scores, scale)
    transformed_scores = transform.transform_scores(raw_scores)
    centre, spread = family.compute_standardization(transformed_scores, scale)
    is_binned = transform.is_nonlinear_within_step(raw_scores, scale.step)
    if family.is_discrete:
        scale = replace(scale, step=spread, floor=scale.minimum, ceiling=scale.maximum)
    elif is_paper_analysis:
        scale = replace(scale, floor=-np.inf, ceiling=np.inf)
    else:
        is_censored = (raw_scores <= scale.floor) | (raw_scores >= scale.ceiling)
        is_binned |= is_censored | _is_coarse(sample, family.min_steps_per_sd)
    binned_scores, half_step = raw_scores[is_binned], scale.step / 2
    edges = [
        np.where(
            binned_scores <= scale.floor,
            -np.inf,
            transform.transform_scores(binned_scores - half_step),
        ),
        np.where(
            binned_scores >= scale.ceiling,
            np.inf,
            transform.transform_scores(binned_scores + half_step),
        ),
    ]
    scores = (transformed_scores - centre) / spread
    log_widths = np.log((scale.step or 1) * transform.compute_derivative(raw_scores) / spread)
    return Likelihood(
        family=family,
        scale=scale,
        transform=transform,
        centre=centre,
        spread=spread,
        scores=scores,
        score_groups=group_scores(
            scores, log_widths, is_binned, (np.stack(edges) - centre) / spread
        ),
        weights=sample.weights,
    )


def _is_coarse(sample: NormSample, min_steps_per_sd: float) -> bool:
    """Return whether the SD in any age band of `sample` is under `min_steps_per_sd` steps."""
    bands = np.array_split(sample.raw_scores[np.argsort(sample.age, kind="stable")], AGE_BAND_COUNT)
    # The tolerance keeps a change of unit from altering the comparison by rounding.
    threshold = min_steps_per_sd * sample.scale.step * (1 + 1e-9)
    return bool(min(band.std() for band in bands) < threshold)
