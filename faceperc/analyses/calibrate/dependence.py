"""The check for local dependence that every calibration runs, and the testlet model behind it."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import compress

from faceperc.analyses.calibrate.specification import FitSpecification
from faceperc.analyses.calibrate.testlet_design import (
    TestletDesign,
    name_testlets,
)
from faceperc.analyses.items.usable_items import UsableItems
from faceperc.base.progress import Progress, ignore_progress
from faceperc.irt.diagnostics.local_dependence import (
    ResidualCovariances,
    compute_residual_covariances,
)
from faceperc.irt.diagnostics.testlet_search import (
    DependenceTests,
    compute_evidence,
    find_testlets,
    run_dependence_tests,
)
from faceperc.irt.estimation.fit import IrtFit
from faceperc.irt.estimation.selection import list_candidate_families
from faceperc.irt.model import ItemModel
from faceperc.irt.testlets import Testlets

# This many people show any dependence that matters, so the check and the testlet model that it
# prompts use a subsample of a larger table.
MAX_CHECKED_PEOPLE = 10_000


class TestletSource(Enum):
    """Whether testlets were stated, belong to the test's design, or were found in the responses."""

    __test__ = False

    STATED = auto()
    KNOWN = auto()
    SEARCHED = auto()


@dataclass(frozen=True, eq=False)
class Dependence:
    """What the check found, on the sample's own scale.

    Attributes
    ----------
    usable, plain_fit
        The responses, and their fit without testlets or anchors.
    tests : DependenceTests
    covariances : ResidualCovariances
        Under the model without testlets.
    source : TestletSource or None
        Where the testlets come from, if any were fitted.
    grouped_fit, fit : IrtFit or None
        The fit with testlets, with a group for each form, and with those pooled.
    model : ItemModel or None
        The items of `fit`, with the names of their testlets.
    unmodelled : tuple of str
        The sets of items that are still dependent, in a fit with stated testlets.
    """

    usable: UsableItems
    plain_fit: IrtFit
    tests: DependenceTests
    covariances: ResidualCovariances
    source: TestletSource | None = None
    grouped_fit: IrtFit | None = None
    fit: IrtFit | None = None
    model: ItemModel | None = None
    unmodelled: tuple[str, ...] = ()


def assess_dependence(
    usable: UsableItems,
    specification: FitSpecification,
    fit: IrtFit,
    stated: TestletDesign | None,
    known: TestletDesign | None,
    progress: Progress,
) -> Dependence:
    """Test the `usable` items for local dependence, and fit the testlet model if there is a need.

    Parameters
    ----------
    specification, fit
        The model without testlets, and the result of its `fit_groups`.
    stated : TestletDesign or None
        Testlets that are fitted in any case, to all the people.
    known : TestletDesign or None
        Testlets that are fitted if they explain dependence as well as any that a search finds.
    """
    subsample = specification.select_subsample(MAX_CHECKED_PEOPLE)
    covariances, tests = _run_tests(subsample, fit, stated or known)
    dependence = Dependence(usable, specification.pool_fit(fit), tests, covariances)
    if stated:
        testlets, source, priors = stated, TestletSource.STATED, fit.constraints.priors
    elif tests.is_significant:
        # A search can propose a pair with no finite slope, so this fit always has priors.
        (testlets, source), priors = _choose_testlets(covariances, usable.names, known), True
        specification = subsample
    else:
        return dependence

    specification = replace(specification, testlet_codes=testlets.codes)
    # Standard errors take longer than the fit, and would be too small after a search.
    has_errors = source is not TestletSource.SEARCHED
    grouped_fit = specification.fit_groups(
        fit.family, progress, priors=priors, covariance=has_errors
    )
    pooled_fit = specification.pool_fit(grouped_fit)
    model = replace(
        usable.to_item_model(pooled_fit),
        testlets=Testlets(testlets.names, testlets.codes, pooled_fit.testlet_variances),
    )
    dependence = replace(
        dependence, source=source, grouped_fit=grouped_fit, fit=pooled_fit, model=model
    )
    if stated and tests.is_significant:
        remainder = compute_residual_covariances(*subsample.split_groups(grouped_fit))
        remainder = remainder.exclude_testlets(stated.codes)
        if run_dependence_tests(remainder).is_significant:
            return replace(dependence, unmodelled=_search_testlets(remainder, usable.names).names)
    return dependence


def _run_tests(
    specification: FitSpecification, fit: IrtFit, known: TestletDesign | None
) -> tuple[ResidualCovariances, DependenceTests]:
    """Test the residuals of `fit`, and confirm a finding under the most general family.

    Items that all depart from a simpler family in one way, as by guessing, have correlated
    residuals even though they are independent.
    """
    covariances = compute_residual_covariances(*specification.split_groups(fit))
    tests = run_dependence_tests(covariances, known.codes if known else None)
    *simpler_families, general_family = list_candidate_families()
    if tests.is_significant and fit.family in simpler_families:
        general_fit = specification.fit_groups(
            general_family, ignore_progress, priors=True, covariance=False
        )
        return _run_tests(specification, general_fit, known)
    return covariances, tests


def _choose_testlets(
    covariances: ResidualCovariances, names: tuple[str, ...], known: TestletDesign | None
) -> tuple[TestletDesign, TestletSource]:
    """Return the `known` testlets, unless a search finds some with more evidence than chance."""
    searched = _search_testlets(covariances, names)
    searched_evidence = compute_evidence(covariances, searched.codes, penalty=1).sum()
    if known and compute_evidence(covariances, known.codes).sum() >= searched_evidence:
        return known, TestletSource.KNOWN
    return searched, TestletSource.SEARCHED


def _search_testlets(covariances: ResidualCovariances, names: tuple[str, ...]) -> TestletDesign:
    codes = find_testlets(covariances)
    selections = ([*compress(names, codes == code)] for code in range(codes.max() + 1))
    return TestletDesign(tuple(name_testlets(selections, names)), codes)
