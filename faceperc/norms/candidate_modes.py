"""The first comparison of the candidates: at their posterior modes, without sampling."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from faceperc.base.progress import Progress, scale_progress
from faceperc.norms.candidates import Candidate
from faceperc.norms.design import NormDesign, build_design
from faceperc.norms.mode import PosteriorMode, find_mode
from faceperc.norms.sample import NormSample

# A parametric curve improves on a spline's WAIC by far less than this, as the spline can mimic it.
MAX_SCALE_DEFICIT = 60.0


class ModeFit(NamedTuple):
    """A candidate's `design`, and its posterior `mode`."""

    design: NormDesign
    mode: PosteriorMode


def screen_candidates(
    sample: NormSample,
    candidates: Sequence[Candidate],
    progress: Progress,
    *,
    is_paper_analysis: bool = False,
) -> dict[int, ModeFit]:
    """Find the modes of `candidates`, and return them by index.

    Splines are fitted first. A parametric curve is skipped on a scale whose spline is over
    `MAX_SCALE_DEFICIT` worse than the same family's on another scale.
    """
    fits: dict[int, ModeFit] = {}
    spline_waics: dict[str, dict[str, float]] = {}
    order = sorted(range(len(candidates)), key=lambda index: candidates[index].curve.is_parametric)
    for rank, index in enumerate(order):
        candidate = candidates[index]
        waics = spline_waics.setdefault(candidate.family.name, {})
        scale_waic = waics.get(candidate.transform_name, -np.inf)
        if scale_waic > min(waics.values(), default=np.inf) + MAX_SCALE_DEFICIT:
            continue
        design = build_design(sample, candidate, is_paper_analysis=is_paper_analysis)
        mode = find_mode(
            design, scale_progress(progress, rank / len(order), (rank + 1) / len(order))
        )
        fits[index] = ModeFit(design, mode)
        if not candidate.curve.is_parametric:
            waics[candidate.transform_name] = -2 * mode.elpd.sum()
    return fits


def draw_subsample(sample: NormSample, max_row_count: int, seed: int) -> NormSample:
    """Draw people from `sample`, each with all their rows, up to about `max_row_count`."""
    if len(sample) <= max_row_count:
        return sample
    generator = np.random.default_rng(seed)
    if sample.person_codes is None:
        return sample.select_rows(generator.choice(len(sample), max_row_count, replace=False))
    codes = np.unique(sample.person_codes)
    person_count = int(np.ceil(len(codes) * max_row_count / len(sample)))
    drawn_codes = generator.choice(codes, person_count, replace=False)
    return sample.select_rows(np.isin(sample.person_codes, drawn_codes))
