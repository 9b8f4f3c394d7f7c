"""Ten runs of ten-fold cross-validation, as in Wang et al. (2020)."""

import numpy as np
from joblib import Parallel, delayed

from faceperc.base.arrays import Floats, Ints
from faceperc.base.progress import Progress, ignore_progress
from faceperc.norms.candidates import Candidate
from faceperc.norms.design import build_design
from faceperc.norms.model import NormGroup
from faceperc.norms.posterior import build_norm_model, sample_norm_posterior
from faceperc.norms.prediction import compute_expected_scores
from faceperc.norms.profiles import ProfileGrid
from faceperc.norms.sample import NormSample

RUN_COUNT = FOLD_COUNT = 10


def cross_validate(
    sample: NormSample,
    candidate: Candidate,
    groups: tuple[NormGroup, ...],
    seed: int,
    *,
    is_paper_analysis: bool = False,
    progress: Progress = ignore_progress,
) -> Floats:
    """Predict each fold of `sample` from the posterior of `candidate` on the other folds.

    Folds run on the workers of a `joblib.parallel_config`, or else serially: threads are no faster.
    Each fold has its own generator, so the result does not depend on the workers.

    Returns
    -------
    ndarray
        (runs, 2): `compute_prediction_accuracy` of each run.
    """
    generator = np.random.default_rng(seed)
    folds = [fold for _ in range(RUN_COUNT) for fold in draw_folds(sample, generator)]
    predictions = Parallel(return_as="generator")(
        delayed(_predict_fold)(sample, rows, candidate, groups, is_paper_analysis, fold_generator)
        for rows, fold_generator in zip(folds, generator.spawn(len(folds)), strict=True)
    )
    expected = np.empty((RUN_COUNT, len(sample)))
    for index, (rows, prediction) in enumerate(zip(folds, predictions, strict=True)):
        expected[index // FOLD_COUNT, rows] = prediction
        progress(f"Cross-validating: fold {index + 1} of {len(folds)}", (index + 1) / len(folds))
    return np.array([compute_prediction_accuracy(run, sample.raw_scores) for run in expected])


def draw_folds(sample: NormSample, generator: np.random.Generator) -> list[Ints]:
    """Split the rows of `sample` at random into folds, with all of a person's rows in one."""
    if (codes := sample.person_codes) is None:
        return np.array_split(generator.permutation(len(sample)), FOLD_COUNT)
    person_folds = np.array_split(generator.permutation(np.unique(codes)), FOLD_COUNT)
    return [np.flatnonzero(np.isin(codes, fold)) for fold in person_folds]


def compute_prediction_accuracy(expected: Floats, raw: Floats) -> tuple[float, float]:
    """Return Pearson's r and the root mean squared error between `expected` and `raw` scores."""
    return float(np.corrcoef(expected, raw)[0, 1]), float(np.sqrt(np.mean((expected - raw) ** 2)))


def _predict_fold(
    sample: NormSample,
    rows: Ints,
    candidate: Candidate,
    groups: tuple[NormGroup, ...],
    is_paper_analysis: bool,
    generator: np.random.Generator,
) -> Floats:
    """Return the expected scores of `rows`, from a fit to the other rows of `sample`."""
    training_sample = sample.select_rows(np.delete(np.arange(len(sample)), rows))
    design = build_design(training_sample, candidate, is_paper_analysis=is_paper_analysis)
    model = build_norm_model(design, sample_norm_posterior(design, generator).draws, groups)
    fold = sample.select_rows(rows)
    # A site that only this fold has is new to the model.
    return ProfileGrid.from_sample(model, fold).evaluate(
        lambda norms, members: compute_expected_scores(
            norms, fold.age[members], fold.female[members]
        )
    )
