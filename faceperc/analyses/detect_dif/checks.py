"""Dimensionality and item fit within each group, which the DIF tests assume."""

import numpy as np
import pandas as pd

from faceperc.analyses.detect_dif.messages import build_assumption_notes
from faceperc.analyses.items.item_fits import fit_family
from faceperc.analyses.items.misfit import check_item_fit
from faceperc.analyses.items.usable_items import UsableItems, select_usable_items
from faceperc.base.arrays import Responses
from faceperc.base.error_notes import convert_to_note
from faceperc.base.errors import InputError
from faceperc.base.progress import Progress, scale_progress
from faceperc.base.result import Note
from faceperc.data.groups import Groups
from faceperc.dif.findings import DifSettings
from faceperc.factor.efa import Dimensionality, fit_efa
from faceperc.stats.significance import SIGNIFICANCE_LEVEL
from faceperc.storage.cache import load_or_compute

DIMENSIONALITY_COLUMNS = ("eigenvalue_ratio", "rmsea", "cfi", "tli", "one_dimension")
MISFIT_COLUMNS = ("items_tested", "items_misfit")
# The fraction of a group's progress that item fit takes. Dimensionality takes the remainder.
MISFIT_PROGRESS = 0.3


def check_groups(
    usable: UsableItems, groups: Groups, settings: DifSettings, seed: int, progress: Progress
) -> tuple[pd.DataFrame, list[Note]]:
    """Return a row for each of `groups`, blank where a check cannot run, and notes on failures."""
    codes, group_count = groups.codes[usable.rows], len(groups.levels)
    rows, notes = [], []
    for code, level in enumerate(groups.levels):
        group_progress = scale_progress(progress, code / group_count, (code + 1) / group_count)
        row: dict[str, object] = {"group": level}
        try:
            group_items = select_usable_items(
                usable.names, usable.points, codes == code, rating_scale=usable.rating_scale
            )
            row |= _count_misfit(
                group_items, settings, scale_progress(group_progress, 0, MISFIT_PROGRESS)
            )
            row |= _assess_dimensionality(
                group_items.values, seed, scale_progress(group_progress, MISFIT_PROGRESS, 1)
            )
        except InputError as error:
            prefix = f"Not every check could run within group '{level}'."
            notes.append(convert_to_note(error, prefix))
        rows.append(row)
    table = pd.DataFrame(rows, columns=["group", *DIMENSIONALITY_COLUMNS, *MISFIT_COLUMNS])
    return table, [*notes, *build_assumption_notes(table)]


def _count_misfit(usable: UsableItems, settings: DifSettings, progress: Progress) -> dict[str, int]:
    fit = fit_family(usable.values, settings.family, progress, priors=settings.priors)
    item_fit, _ = check_item_fit(fit, usable)
    return {
        "items_tested": int(np.isfinite(item_fit.p).sum()),
        "items_misfit": int(np.sum(item_fit.p < SIGNIFICANCE_LEVEL)),
    }


def _assess_dimensionality(responses: Responses, seed: int, progress: Progress) -> dict[str, float]:
    generator = np.random.default_rng(seed)
    solution = load_or_compute(fit_efa, responses, generator, max_factors=1, progress=progress)
    fit_indices = solution.one_factor_indices
    return {
        "eigenvalue_ratio": solution.eigenvalue_ratio,
        "rmsea": fit_indices.rmsea,
        "cfi": fit_indices.cfi,
        "tli": fit_indices.tli,
        "one_dimension": solution.dimensionality is not Dimensionality.SEVERAL,
    }
