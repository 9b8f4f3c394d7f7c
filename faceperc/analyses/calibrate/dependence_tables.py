"""The tables on local dependence and testlets."""

from itertools import compress

import numpy as np
import pandas as pd
from scipy.special import chdtrc, comb, ndtr

from faceperc.analyses.calibrate.dependence import Dependence
from faceperc.analyses.calibrate.tables import build_fit_table
from faceperc.irt.diagnostics.local_dependence import compute_q3
from faceperc.irt.estimation.fit import IrtFit
from faceperc.irt.model import ItemModel
from faceperc.irt.scoring.eap import score_responses


def build_pair_table(dependence: Dependence) -> pd.DataFrame:
    """Build a row for each pair of items, with its Q3 under the model without testlets.

    `p` is that of the pair's z, with Bonferroni's correction for all pairs.
    """
    usable, covariances = dependence.usable, dependence.covariances
    model = usable.to_item_model(dependence.plain_fit)
    q3 = compute_q3(model, usable.values, score_responses(model, usable.values).theta)
    pairs = np.triu_indices(len(usable.names), 1)
    z = np.where(covariances.weights > 0, covariances.z, np.nan)[pairs]
    first_items, second_items = np.array(usable.names)[np.array(pairs)]
    return pd.DataFrame(
        {
            "first_item": first_items,
            "second_item": second_items,
            "q3": q3[pairs],
            "z": z,
            "p": np.minimum(ndtr(-z) * np.isfinite(z).sum(), 1),
        }
    )


def build_testlet_table(model: ItemModel, fit: IrtFit) -> pd.DataFrame:
    """Build a row for each testlet of `model`, which is that of `fit` on the reported scale."""
    testlets = model.testlets
    assert testlets is not None
    members = [
        [*compress(model.names, testlets.codes == code)] for code in range(len(testlets.names))
    ]
    errors = np.nan if fit.covariance is None else fit.testlet_variance_errors
    with np.errstate(divide="ignore", invalid="ignore"):
        relative_errors = errors / fit.testlet_variances
    return pd.DataFrame(
        {
            "testlet": testlets.names,
            "items": list(map(len, members)),
            "variance": testlets.variances,
            "variance_se": testlets.variances * relative_errors,
            "members": list(map(", ".join, members)),
        }
    )


def build_testlet_comparison(
    plain_fit: IrtFit, testlet_fit: IrtFit, person_count: int
) -> pd.DataFrame:
    """Build a row for the fit without testlets, and one for the fit with them and its test.

    A variance of 0 is on its bound, so with k testlets the likelihood ratio is a binomial mixture
    of χ² with 0 to k degrees of freedom (Self & Liang, 1987).
    """
    table = pd.concat(
        [build_fit_table(fit, None, person_count) for fit in (plain_fit, testlet_fit)],
        ignore_index=True,
    )
    testlet_count = len(testlet_fit.testlet_variances)
    lrt = max(2 * (testlet_fit.log_likelihood - plain_fit.log_likelihood), 0)
    df = np.arange(1, testlet_count + 1)
    p = np.sum(comb(testlet_count, df) / 2.0**testlet_count * chdtrc(df, lrt)) if lrt else 1.0
    table.insert(1, "testlets", [0, testlet_count])
    return table.assign(lrt=[np.nan, lrt], df=[np.nan, testlet_count], lrt_p=[np.nan, p])
