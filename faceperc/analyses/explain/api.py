"""`explain`: the regression of ability on covariates, fitted together with the items."""

import numpy as np
import pandas as pd

from faceperc.analyses.analysis import define_analysis
from faceperc.analyses.explain import messages
from faceperc.analyses.explain.formulas import fit_formulas, read_formulas
from faceperc.analyses.explain.options import ExplainOptions
from faceperc.analyses.explain.result import ExplainResult
from faceperc.analyses.explain.tables import build_coefficient_table, build_formula_table
from faceperc.analyses.explain.trajectory import build_trajectory
from faceperc.analyses.items.age_routing import check_age_routing
from faceperc.analyses.items.answer_key import build_key_notes, build_option_table
from faceperc.analyses.items.item_fits import get_requested_family, resolve_family
from faceperc.analyses.items.parameter_columns import build_estimate_table
from faceperc.analyses.items.totals import compute_prorated_totals
from faceperc.analyses.items.usable_items import select_usable_items
from faceperc.analyses.items.visits import build_visit_notes, select_visits
from faceperc.analyses.options import AUTOMATIC_MODEL
from faceperc.base.progress import scale_progress
from faceperc.data.covariates import assign_types
from faceperc.data.design import DesignMatrix, Variable
from faceperc.data.sample import Sample
from faceperc.irt.scoring.eap import score_responses
from faceperc.stats.linear_coefficients import LinearCoefficients, regress_standardized_outcome

# The fraction of the progress that the fits take.
FIT_PROGRESS = 0.95


@define_analysis(ExplainOptions)
def explain(table: pd.DataFrame, options: ExplainOptions) -> ExplainResult:
    """Regress ability on covariates, in an explanatory item response model.

    This is step 3 of Cho et al. (2015). The items and the regression are fitted together::

        θ = intercept + covariates × coefficients + residual,    residual ~ N(0, 1)

    A `formula` joins column names by `+`, `:`, `*` and `^n`. The default is the paper's
    "age + age^2 + sex", as far as the table has those columns. Several formulas are compared on the
    same people, and the best is reported. The default `model` is the one that `run_study` takes:
    "auto" for binary items, and the graded response model for ratings.
    Of rows with one ID, one is drawn with `seed`, which has no other effect.

    A column of 3 to 10 distinct integers is a factor, unless it is the age or has a power in a
    formula. `categorical` and `numeric` override that. `reference` sets a factor's reference level,
    as "site=2" or {"site": 2}.

    Parameters
    ----------
    table : DataFrame
        Item responses and covariates.
    {options}

    Returns
    -------
    ExplainResult
        With the tables `coefficients`, `formulas`, `total_coefficients`, `trajectory`, `observed`
        and `items`.

    Raises
    ------
    InputError
        If the responses cannot be read, a formula is invalid, or the sample is too small or too
        uniform to estimate its terms.

    Examples
    --------
    >>> import faceperc
    >>> explain(faceperc.simulate("cfmt", 300), formula="age + sex").table["term"].tolist()
    ['intercept', 'age', 'sex[male]']
    """
    sample = Sample(table, options)
    formulas, covariates = read_formulas(sample, options.formula)
    covariates, type_notes = assign_types(
        sample,
        formulas,
        covariates,
        categorical=options.categorical,
        numeric=options.numeric,
        reference=options.reference,
        age_column=options.age,
    )
    data = sample.read_responses(list(covariates))
    check_age_routing(sample, data, covariates=[each.values for each in covariates.values()])
    is_complete = np.logical_and.reduce(
        [np.isfinite(covariate.values) for covariate in covariates.values()]
    )
    is_selected = select_visits(sample, data, options.seed, is_complete)
    usable = select_usable_items(
        data.names, data.values, is_complete & is_selected, rating_scale=data.rating_scale
    )
    variables = {
        name: Variable.from_covariate(covariate, usable.rows)
        for name, covariate in covariates.items()
    }
    designs = [DesignMatrix.from_covariates(formula, variables) for formula in formulas]

    family, family_notes, progress = resolve_family(
        get_requested_family(options.model, data, AUTOMATIC_MODEL), sample, data, options
    )
    fit_progress = scale_progress(progress, 0, FIT_PROGRESS)
    comparison = fit_formulas(usable.values, designs, family, fit_progress, priors=options.priors)
    design, fit = designs[comparison.selected_index], comparison.fits[comparison.selected_index]
    coefficients = LinearCoefficients(fit.parameters.coefficients, fit.coefficient_covariance)

    progress("Drawing the trajectory", FIT_PROGRESS)
    scores = score_responses(fit.to_item_model(usable.names), usable.values)
    trajectory = build_trajectory(design, coefficients, scores)
    predictors = design.build_standardized_columns()
    explained_variance = coefficients.compute_explained_variance(predictors)
    totals, total_notes = compute_prorated_totals(data.values[usable.rows], data.rating_scale)
    total_coefficients = regress_standardized_outcome(predictors, totals)
    tables = {
        "coefficients": build_coefficient_table(design, coefficients),
        "formulas": build_formula_table(formulas, comparison),
        "total_coefficients": build_coefficient_table(design, total_coefficients),
        "trajectory": trajectory.fitted,
        "observed": trajectory.observed,
        "items": build_estimate_table(fit, usable.names),
    }
    identification_note = messages.build_identification_note(design)
    return ExplainResult(
        tables=tables,
        notes=(
            *sample.notes,
            *build_visit_notes(sample),
            *build_key_notes(build_option_table(data.select_rows(is_selected))),
            *usable.notes,
            *total_notes,
            *type_notes,
            *family_notes,
            *messages.build_exclusion_notes(covariates, is_complete[is_selected]),
            identification_note,
            *messages.build_design_notes(design, len(usable.rows)),
            *messages.build_fit_notes(fit, usable.names, tables["formulas"], len(formulas)),
        ),
        verdict=messages.format_verdict(
            design, fit, tables["coefficients"], explained_variance, len(formulas)
        ),
        formula=str(design.formula),
        family=family,
        person_count=len(usable.rows),
        source=sample.source,
        trajectory_covariate=trajectory.covariate,
        trajectory_group=trajectory.group,
        explained_variance=explained_variance,
        identification_note=identification_note,
    )
