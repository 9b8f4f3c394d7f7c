"""Start values, from classical item statistics or from another fit."""

import numpy as np

from faceperc.base.arrays import Floats
from faceperc.irt.estimation.parameters import ParameterConstraints, ParameterVector
from faceperc.irt.estimation.response_batches import ResponseBatches

# Keeps the correlation of an item without variance at 0.
MIN_VARIANCE_PRODUCT = 1e-12
# A moderate effect, from which the fit reaches either 0 or a strong one in a few steps.
INITIAL_TESTLET_VARIANCE = 0.3


def compute_initial_parameters(
    batches: ResponseBatches, constraints: ParameterConstraints
) -> ParameterVector:
    """Return the family's start values for `batches`. All groups start equal."""
    family = constraints.family
    items = family.compute_initial_items(*_compute_item_statistics(batches, family.category_count))
    parameters = ParameterVector.from_parts(
        np.stack([items] * constraints.group_count),
        np.zeros(constraints.coefficient_count),
        np.zeros(constraints.group_count),
    ).with_testlets(constraints.testlet_codes, INITIAL_TESTLET_VARIANCE)
    return constraints.project_parameters(parameters) if constraints.anchors else parameters


def adapt_parameters(
    start: ParameterVector, batches: ResponseBatches, constraints: ParameterConstraints
) -> ParameterVector:
    """Adapt `start`, another fit's values, to the family, groups and design of `constraints`."""
    if start.item_shape[1:] != constraints.is_shared.shape:
        raise ValueError(
            f"start must have (items, parameters) = {constraints.is_shared.shape}, "
            f"got {start.item_shape[1:]}."
        )
    group_count, coefficient_count = constraints.group_count, constraints.coefficient_count
    has_same_groups = start.group_count == group_count
    has_same_design = has_same_groups and start.coefficients.size == coefficient_count
    adapted = ParameterVector.from_parts(
        start.items if has_same_groups else start.items[[0] * group_count],
        start.coefficients if has_same_design else np.zeros(coefficient_count),
        start.log_sd if has_same_design else np.zeros(group_count),
    )
    codes = constraints.testlet_codes
    has_same_testlets = np.array_equal(np.asarray(start.testlet_codes), np.asarray(codes))
    adapted = adapted.with_testlets(
        codes, start.variances if has_same_testlets else INITIAL_TESTLET_VARIANCE
    )
    # A prior on the logit has no density at 0.
    if constraints.priors and not adapted.items[..., constraints.family.has_logit_prior].all():
        adapted.items[:] = compute_initial_parameters(batches, constraints).items
    return constraints.project_parameters(adapted)


def _compute_item_statistics(
    batches: ResponseBatches, category_count: int
) -> tuple[Floats, Floats]:
    """Return smoothed category proportions, (items, K − 1), and item–rest correlations."""
    item_count, categories = batches.item_count, np.arange(1.0, category_count)
    # Sums of the 0th, 1st and 2nd power of each person's mean score.
    category_sums = np.zeros((3, item_count, categories.size))
    response_sums = np.zeros((3, item_count))
    for batch in batches:
        indicators, blanks = np.hsplit(
            batch.indicators.astype(float), [batch.category_column_count]
        )
        totals = indicators @ np.tile(categories, item_count)
        mean_scores = totals / np.maximum(item_count - blanks.sum(axis=1), 1)
        powers = np.stack([np.ones_like(mean_scores), mean_scores, mean_scores**2])
        category_sums += (powers @ indicators).reshape(category_sums.shape)
        response_sums += powers.sum(axis=1, keepdims=True) - (powers @ blanks if blanks.size else 0)
    response_counts = response_sums[0, :, np.newaxis]
    counts = batches.category_counts[:, np.newaxis]
    proportions = (category_sums[0] + (categories < counts) / counts) / (response_counts + 1)

    category_moments = category_sums / np.maximum(response_counts, 1)
    item_mean, product_mean, _ = category_moments @ categories
    _, test_mean, test_square = response_sums / np.maximum(response_sums[0], 1)
    # Var x = E[x] (1 − E[x]) + E[x (x − 1)], whose last term is 0 for a binary item.
    variance = item_mean * (1 - item_mean) + category_moments[0] @ (categories * (categories - 1))
    covariance = product_mean - item_mean * test_mean
    rest_variance = (
        test_square - test_mean**2 - 2 * covariance / item_count + variance / item_count**2
    )
    scale = np.sqrt(np.maximum(variance * rest_variance, MIN_VARIANCE_PRODUCT))
    return proportions, (covariance - variance / item_count) / scale
