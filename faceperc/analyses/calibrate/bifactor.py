"""The 2PL or the GRM against a bifactor model's general factor (Cho et al., 2015)."""

import numpy as np
import pandas as pd

from faceperc.analyses.calibrate.options import CalibrationOptions
from faceperc.analyses.items.item_fits import fit_family
from faceperc.analyses.items.usable_items import UsableItems
from faceperc.base.arrays import Responses
from faceperc.base.progress import Progress, scale_progress
from faceperc.factor.efa import FactorSolution, fit_efa
from faceperc.factor.general_factor import compute_general_discriminations, compute_general_scores
from faceperc.irt.families.interface import ItemFamily
from faceperc.irt.families.logistic import TWO_PL
from faceperc.irt.families.ordinal import GRM
from faceperc.irt.scoring.eap import score_responses
from faceperc.stats.pearson import compute_pearson_r
from faceperc.storage.cache import load_or_compute

# A general factor and four specific ones, which is one more than the paper needed.
MAX_FACTOR_COUNT = 5


def build_bifactor_tables(
    usable: UsableItems, subsample: Responses, options: CalibrationOptions, progress: Progress
) -> dict[str, pd.DataFrame]:
    """Build the tables `bifactor` and `discriminations`.

    Both models are fitted to all the `usable` responses, and score the rows in `subsample`. The
    factor solution in `options` is reused if it is a bifactor one.

    Raises
    ------
    InputError
        If the responses cannot identify a bifactor model.
    """
    solution = _fit_general_factor(usable.values, options, scale_progress(progress, 0, 0.8))
    fit_progress = scale_progress(progress, 0.8, 0.9)
    # The bifactor model is a multidimensional form of these families.
    family: ItemFamily = GRM if usable.rating_scale else TWO_PL
    fit = fit_family(usable.values, family, fit_progress, priors=options.priors)
    model = fit.to_item_model(usable.names)
    slopes = model.discrimination[solution.retained_items]
    general_slopes = compute_general_discriminations(solution)
    scores = score_responses(model, subsample)
    general_scores, general_se = compute_general_scores(
        solution, subsample, scale_progress(progress, 0.9, 1)
    )
    comparison = {
        "factors": solution.factor_count,
        "discrimination_r": compute_pearson_r(slopes, general_slopes),
        "score_r": compute_pearson_r(scores.theta, general_scores),
        f"mean_se_{family.name}": scores.se.mean(),
        "mean_se_general": general_se.mean(),
        "dimensionality": solution.dimensionality.value,
        "model": family.name,
    }
    discriminations = {
        "item": np.array(usable.names)[solution.retained_items],
        f"a_{family.name}": slopes,
        "a_general": general_slopes,
    }
    return {
        "bifactor": pd.DataFrame([comparison]),
        "discriminations": pd.DataFrame(discriminations),
    }


def _fit_general_factor(
    responses: Responses, options: CalibrationOptions, progress: Progress
) -> FactorSolution:
    """Fit a bifactor solution, or the one-factor solution if the bifactor one is degenerate."""
    solution = options.factor_solution
    if solution is None or not solution.is_bifactor:
        solution = load_or_compute(
            fit_efa,
            responses,
            np.random.default_rng(options.seed),
            max_factors=MAX_FACTOR_COUNT,
            force_bifactor=True,
            progress=progress,
        )
    # A second factor that the data do not have can collapse onto one item, with a loading far
    # over 1, and the rotation may then take it for the general factor.
    squares = solution.loadings[:, 0] ** 2
    if squares.max() <= max(1, squares.sum() / 2):
        return solution
    return load_or_compute(fit_efa, responses, np.random.default_rng(options.seed), max_factors=1)
