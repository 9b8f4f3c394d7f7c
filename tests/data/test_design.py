"""Design matrices, against columns that are written out explicitly."""

import numpy as np
import pytest
from scipy.stats import zscore

from faceperc.data.design import DesignMatrix, Variable
from faceperc.data.formula import parse_formula
from faceperc.data.groups import Covariate
from tests.data.reading import expect_error

AGE, SITE = np.arange(30.0), np.arange(30.0) % 3
VARIABLES = {
    covariate.column: Variable.from_covariate(covariate, np.arange(30))
    for covariate in (
        Covariate(AGE, (), "age"),
        Covariate(12 * AGE, (), "months"),
        Covariate(SITE, ("a", "b", "c"), "site"),
    )
}


def test_build_standardized_columns_dummy_codes_factor_and_centers_interaction():
    design = DesignMatrix.from_covariates(parse_formula("age*site"), VARIABLES)
    age, site_b, site_c = AGE - AGE.mean(), SITE == 1, SITE == 2
    expected = np.column_stack([age, site_b, site_c, age * site_b, age * site_c])
    assert design.names == ("age", "site[b]", "site[c]", "age:site[b]", "age:site[c]")
    np.testing.assert_allclose(design.build_standardized_columns(), zscore(expected))


@pytest.mark.parametrize(
    ("formula", "message"),
    [("age + months", "collinear"), ("site^2", "no square"), ("age*site*months", "allow 6")],
)
def test_from_covariates_rejects_unidentified_design(formula, message):
    with expect_error("invalid-formula", "formula", message):
        DesignMatrix.from_covariates(parse_formula(formula), VARIABLES)
