"""Local dependence: Yen's (1984) Q3, and tests of the residual covariances behind it.

Q3 correlates the residuals x − E(x | θ̂) of two items. Its null mean is not 0, because θ̂ is
estimated from the same responses. Averaging the product of two residuals over the posterior of θ
removes that bias exactly: under local independence, each person's term has a mean of 0. The sum
over people, divided by its SD, is a pair's z. No replicate is simulated, and no model is refitted.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, starmap

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaincc, ndtr

from faceperc.base.arrays import BLANK, Floats, Ints, Responses
from faceperc.irt.model import ItemModel, split_into_chunks
from faceperc.irt.scoring.eap import build_scoring_nodes, iterate_posteriors
from faceperc.irt.testlets import NO_TESTLET

# A pair with fewer responses in common has no usable correlation.
MIN_PAIR_COUNT = 10
# The standard normal prior leaves no one's posterior beyond this.
MAX_NODE = 5.5
# The product of two smaller numbers nears the subnormal range of single precision, which is slow.
MIN_SINGLE = 1e-10
# The Tracy–Widom distribution of order 1, as a shifted gamma distribution (Chiani, 2014).
TRACY_WIDOM_SHAPE, TRACY_WIDOM_SCALE, TRACY_WIDOM_SHIFT = 46.446, 0.186054, 9.84801

type _Singles = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class ResidualCovariances:
    """The evidence of dependence between each pair of items.

    Attributes
    ----------
    z : ndarray, (items, items)
        About standard normal under local independence. 0 on the diagonal and for an untested pair.
    weights : ndarray, (items, items)
        Proportional to the mean of `z` if the two items shared a testlet. 0 where `z` is untested.
    pair_counts : ndarray, (items, items)
        The number of people who answered both items.
    """

    z: Floats
    weights: Floats
    pair_counts: Floats

    def exclude_testlets(self, codes: Ints) -> ResidualCovariances:
        """Return a copy that leaves the pairs within the testlets `codes`, (items,), untested."""
        is_kept = (codes != codes[:, np.newaxis]) | (codes == NO_TESTLET)
        return ResidualCovariances(self.z * is_kept, self.weights * is_kept, self.pair_counts)

    def compute_pair_p(self) -> float:
        """Return the p value of the largest z, with Bonferroni's correction for all pairs."""
        return min(1.0, float(ndtr(-self.z.max()) * max(np.count_nonzero(self.weights) / 2, 1)))

    def compute_diffuse_p(self) -> float:
        """Return the p value of the largest eigenvalue of `z`, which a shared factor increases.

        With n people, I + z / √n is nearly a sample correlation matrix of independent variables,
        whose largest eigenvalue has a Tracy–Widom distribution (Johnstone, 2001).
        """
        if not self.weights.any():
            return 1.0
        person_count = np.median(self.pair_counts[self.weights > 0])
        eigenvalue = person_count + np.sqrt(person_count) * np.linalg.eigvalsh(self.z)[-1]
        roots = np.sqrt([person_count - 0.5, len(self.z) - 0.5])
        deviate = (eigenvalue - roots.sum() ** 2) / (roots.sum() * np.cbrt((1 / roots).sum()))
        gamma_variate = max(deviate + TRACY_WIDOM_SHIFT, 0) / TRACY_WIDOM_SCALE
        return float(gammaincc(TRACY_WIDOM_SHAPE, gamma_variate))


def compute_q3(model: ItemModel, responses: Responses, theta: Floats) -> Floats:
    """Return Q3, (items, items), over the people who answered both items of a pair.

    `responses`, (people, items), are category codes, and `theta`, (people,), their EAP scores. A
    pair with under `MIN_PAIR_COUNT` such people gets NaN.
    """
    items = model.to_items()
    counts, sums, squares, products = np.zeros((4, len(items), len(items)))
    for rows in split_into_chunks(len(responses), len(items)):
        is_answered = (responses[rows] != BLANK).astype(float)
        expected = model.family.compute_expected_scores(items, theta[rows]).T
        residuals = (responses[rows] - expected) * is_answered
        counts += is_answered.T @ is_answered
        sums += residuals.T @ is_answered
        squares += (residuals**2).T @ is_answered
        products += residuals.T @ residuals
    with np.errstate(divide="ignore", invalid="ignore"):
        variances = squares - sums**2 / counts
        q3 = (products - sums * sums.T / counts) / np.sqrt(variances * variances.T)
    return np.where(counts >= MIN_PAIR_COUNT, q3, np.nan)


def compute_residual_covariances(*groups: tuple[ItemModel, Responses]) -> ResidualCovariances:
    """Compute the z of each pair of items, over all `groups` of people.

    A group is its responses, (people, items), with the model on the scale where its θ is standard
    normal. With a testlet model, only the pairs that share no testlet have a valid z.

    The variance of a pair's sum is the larger of the one that the model expects and the observed
    one. Either alone is far too small for some pairs of very easy items.
    """
    model = groups[0][0]
    item_count = len(model.names)
    sums, observed, expected, effects, counts = np.zeros((5, item_count, item_count))
    for responses, moments in chain.from_iterable(starmap(_iterate_moments, groups)):
        is_answered = responses != BLANK
        if is_answered.all():
            counts += len(is_answered)
        else:
            indicators = is_answered.astype(np.float32)
            counts += indicators.T @ indicators
            moments *= indicators[:, np.newaxis]
        residuals, variances, slopes, linear, quadratic = moments.swapaxes(0, 1)
        sums += _multiply_columns(residuals, linear, quadratic)
        effects += _multiply_columns(slopes)
        squares = linear**2
        shared = _multiply_columns(squares)
        expected += _multiply_columns(variances - squares) + shared
        observed += _multiply_columns(residuals**2) + 2 * _multiply_columns(residuals * linear)
        observed += shared
    is_tested = (counts >= MIN_PAIR_COUNT) & ~np.eye(item_count, dtype=bool) & (expected > 0)
    sds = np.sqrt(np.where(is_tested, np.maximum(observed, expected), np.inf))
    # An item with a negative slope loads negatively on its testlet too.
    signs = np.where(model.discrimination < 0, -1, 1)
    return ResidualCovariances(np.outer(signs, signs) * sums / sds, np.abs(effects) / sds, counts)


def _iterate_moments(
    model: ItemModel, responses: Responses
) -> Iterator[tuple[Responses, _Singles]]:
    """Yield chunks of the rows of `responses`, each with posterior moments, (rows, 5, items).

    They are the posterior means of the residual, of the response's variance and of the slope of its
    expected value, and the coefficients of that expected value on the first two orthonormal
    polynomials of the posterior. Those two give the posterior covariance of two items' expected
    values without a sum over the nodes for every pair. Single precision halves the time.
    """
    nodes = build_scoring_nodes(model)
    nodes = nodes[np.abs(nodes) < MAX_NODE]
    probabilities = np.exp(model.compute_log_probabilities(nodes)).transpose(2, 0, 1)
    codes = np.arange(probabilities.shape[1], dtype=float)
    means = codes @ probabilities
    variances, slopes = codes**2 @ probabilities - means**2, np.gradient(means, nodes, axis=1)
    curves = np.vstack([-means, variances, slopes, means * nodes, means * nodes**2]).T
    curves = np.where(np.abs(curves) < MIN_SINGLE, 0, curves).astype(np.float32)
    powers = nodes ** np.arange(1, 5)[:, np.newaxis]
    for rows, posteriors in iterate_posteriors(model, responses, nodes):
        first, second, third, fourth = (powers @ posteriors)[..., np.newaxis]
        sd = np.sqrt(np.maximum(second - first**2, MIN_SINGLE))
        # Gram–Schmidt: θ² less its projections on 1 and on the standardised θ.
        projection = (third - second * first) / sd
        norm = np.sqrt(np.maximum(fourth - second**2 - projection**2, MIN_SINGLE))
        weights = np.maximum(posteriors, MIN_SINGLE, dtype=np.float32)
        moments = (weights.T @ curves).reshape(len(first), 5, -1)
        residuals, _, _, linear, quadratic = moments.swapaxes(0, 1)
        first, second, sd, projection, norm = np.float32([first, second, sd, projection, norm])
        linear += residuals * first
        linear /= sd
        quadratic += residuals * second - linear * projection
        quadratic /= norm
        residuals += responses[rows]
        yield responses[rows], moments


def _multiply_columns(*matrices: _Singles) -> _Singles:
    """Return the sum of products of each pair of columns, summed over `matrices`."""
    return np.asarray(sum(matrix.T @ matrix for matrix in matrices))
