"""Further covariates and the age-by-sex interaction, from a second fit.

The norms themselves depend on age and sex only. With a covariate in them, a person scored without
it would silently be compared with the wrong population.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from faceperc.analyses.fit_norms.fitting import FittedNorms
from faceperc.analyses.fit_norms.participants import MIN_SAMPLE_SIZE, NormParticipants
from faceperc.analyses.fit_norms.terms import ESTIMATE_COLUMNS, build_term_table
from faceperc.base.arrays import Floats, Ints
from faceperc.base.errors import InputError
from faceperc.base.message import Option
from faceperc.base.progress import Progress, ignore_progress
from faceperc.base.threads import limit_blas_threads
from faceperc.data.design import DesignMatrix, Variable
from faceperc.data.formula import Formula
from faceperc.data.sample import Sample
from faceperc.norms.candidates import Candidate
from faceperc.norms.derived_quantities import QuantityPart, list_derived_quantities
from faceperc.norms.design import NormDesign, build_design
from faceperc.norms.posterior import NormPosterior, sample_norm_posterior
from faceperc.norms.sample import NormSample
from faceperc.storage.cache import load_or_compute


@dataclass(frozen=True, eq=False)
class CovariateColumns:
    """The covariates as regression terms.

    Attributes
    ----------
    rows
        The indices in the norming sample of the people who have every covariate.
    values
        (rows, terms), standardised.
    names, sds
        Each term's name, and its SD before standardisation.
    """

    rows: Ints
    values: Floats
    names: tuple[str, ...]
    sds: Floats


def read_covariates(
    source: Sample, participants: NormParticipants, columns: Sequence[str]
) -> CovariateColumns:
    """Read `columns`: one term for a number, and one for each level of a factor but the first."""
    if not columns:
        person_count = len(participants.rows)
        return CovariateColumns(
            np.arange(person_count), np.empty((person_count, 0)), (), np.empty(0)
        )
    covariates = {covariate.column: covariate for covariate in map(source.read_covariate, columns)}
    if duplicate_columns := participants.person_columns & set(covariates):
        raise InputError(
            t"Column '{min(duplicate_columns)}' is already in the norms. Remove it from "
            t"{Option('covariate')}.",
            code="invalid-option",
        )
    values = np.array([covariate.values[participants.rows] for covariate in covariates.values()])
    rows = np.flatnonzero(np.isfinite(values).all(axis=0))
    if len(rows) < MIN_SAMPLE_SIZE or np.ptp(participants.sample.age[rows]) == 0:
        raise InputError(
            t"Only {len(rows):,} rows have a value for every column in {Option('covariate')}. "
            t"The fit requires {MIN_SAMPLE_SIZE} or more that vary in age.",
            code="insufficient-data",
        )
    variables = {
        name: Variable.from_covariate(covariate, participants.rows[rows], "covariate")
        for name, covariate in covariates.items()
    }
    formula = Formula(tuple(((name, 1),) for name in covariates))
    design = DesignMatrix.from_covariates(formula, variables, "covariate")
    return CovariateColumns(rows, design.build_standardized_columns(), design.names, design.sds)


@limit_blas_threads()
def build_effect_table(
    fit: FittedNorms, covariates: CovariateColumns, progress: Progress = ignore_progress
) -> pd.DataFrame:
    """Build each effect with its 95% HDI, holding age, sex and the other `covariates` fixed."""
    sample = fit.sample.select_rows(covariates.rows)
    design_arguments = sample, fit.selected_candidate, covariates.values, fit.is_paper_analysis
    posterior = load_or_compute(_sample_effects, *design_arguments, fit.seed, progress)
    quantities = list_derived_quantities(_build_effect_design(*design_arguments))
    terms = build_term_table(
        quantities,
        posterior.summary,
        fit.participants.group_labels,
        sample.between_person_inflation,
    ).assign(ess=posterior.ess[:-1])
    # The norms' own adjustments come first.
    is_covariate = terms["part"] == QuantityPart.COVARIATE
    is_covariate &= is_covariate.cumsum() > len(sample.covariates)
    terms.loc[is_covariate, "term"] = covariates.names
    terms.loc[is_covariate, ESTIMATE_COLUMNS] /= covariates.sds[:, None]
    is_effect = is_covariate | (terms["part"] == QuantityPart.INTERACTION)
    effects = terms.loc[is_effect, ["term", *ESTIMATE_COLUMNS, "ess"]]
    return effects.assign(n=sample.person_count).reset_index(drop=True)


def _build_effect_design(
    sample: NormSample, candidate: Candidate, covariate_values: Floats, is_paper_analysis: bool
) -> NormDesign:
    return build_design(
        sample,
        candidate,
        is_paper_analysis=is_paper_analysis,
        has_interaction=True,
        covariates=covariate_values,
    )


def _sample_effects(
    sample: NormSample,
    candidate: Candidate,
    covariate_values: Floats,
    is_paper_analysis: bool,
    seed: int,
    progress: Progress,
) -> NormPosterior:
    """Sample the second fit. The cache key is these arguments, which are smaller than a design."""
    design = _build_effect_design(sample, candidate, covariate_values, is_paper_analysis)
    return sample_norm_posterior(design, np.random.default_rng(seed), progress=progress)
