"""Scores so far outside a model's norms that they must be entry errors.

The rule reads the model alone. It is wider on the worse side, where patients' scores are.
"""

import numpy as np

from faceperc.base.arrays import Floats, Mask
from faceperc.base.formatting import MAX_PRINTED_Z
from faceperc.norms.model import NormModel

# A plausible score is within this normal deviate at some age.
MAX_BETTER_Z, MAX_WORSE_Z = 5.0, 6.5
# A short fitted tail exaggerates z, so a worse score is also plausible within this many SDs.
MAX_WORSE_SD_COUNT = 10
# An ordinary score is within this normal deviate at some age.
MAX_ORDINARY_Z = 3.0
GRID_AGE_COUNT = 33


def find_implausible_scores(model: NormModel, raw: Floats, z: Floats) -> Mask:
    """Flag the `raw` scores beyond `compute_plausible_range` whose own `z` is extreme too.

    `z` is that of `predict_scores`: higher is better, and NaN is never flagged.
    """
    is_extreme: Mask = (z > MAX_PRINTED_Z) | (z < -MAX_WORSE_Z)
    if not is_extreme.any():
        return is_extreme
    lower, upper = compute_plausible_range(model)
    return is_extreme & ((raw < lower) | (raw > upper))


def compute_plausible_range(model: NormModel) -> tuple[float, float]:
    """Return the lowest and the highest raw score that is plausible at any age, in any group.

    A declared limit is returned as it is. A minimum of 0 counts as declared only beside a maximum,
    because it is also inferred from a sample with no negative score.
    """
    scale = model.scale
    sign = -1 if scale.lower_is_better else 1
    z = sign * np.array([-MAX_WORSE_Z, -1, 0, 1, MAX_BETTER_Z])
    worst, low, median, high, best = _compute_quantiles(model, z).T
    # Many people at one extreme show where the test ends, though no limit was declared.
    best = best.clip(max=scale.ceiling) if sign > 0 else best.clip(min=scale.floor)
    limits = np.concatenate([worst, median - MAX_WORSE_SD_COUNT * (high - low) / 2, best])
    lower, upper = limits.min() - scale.step / 2, limits.max() + scale.step / 2
    has_maximum = np.isfinite(scale.maximum)
    has_minimum = np.isfinite(scale.minimum) and (scale.minimum != 0 or has_maximum)
    return (
        scale.minimum if has_minimum else max(float(lower), scale.minimum),
        scale.maximum if has_maximum else float(upper),
    )


def compute_ordinary_range(model: NormModel) -> tuple[float, float]:
    """Return the lowest and the highest raw score within `MAX_ORDINARY_Z` at any age."""
    quantiles = _compute_quantiles(model, np.array([-MAX_ORDINARY_Z, MAX_ORDINARY_Z]))
    quantiles = quantiles.clip(model.scale.floor, model.scale.ceiling)
    return float(quantiles.min()), float(quantiles.max())


def _compute_quantiles(model: NormModel, z: Floats) -> Floats:
    """Return the (groups × ages, z) raw scores under the posterior mean."""
    quantiles = []
    if model.adaptation:
        sign = -1 if model.scale.lower_is_better else 1
        z = sign * model.adaptation.to_reference(sign * z)
    for group_index, group in enumerate(model.groups):
        ages = group.select_probe_ages(GRID_AGE_COUNT)
        eta = model.compute_group_parameters(ages, group_index, use_posterior_mean=True)
        with np.errstate(over="ignore"):
            quantiles.append(model.to_raw_scores(model.family.compute_quantile(eta, z[None])))
    return np.vstack(quantiles)
