"""The testlet model (Bradlow, Wainer & Wang, 1999): items that share an effect beside θ.

The items of testlet t respond to η = θ + γ_t, where γ_t ~ N(0, v_t). Given θ the testlets are
independent, so each is integrated out alone (Gibbons & Hedeker, 1992):

    m_t(θ) = ∫ L_t(η) N(η; θ, v_t) dη

θ and η share one evenly spaced grid, which makes that integral a product with a kernel matrix.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from faceperc.base.arrays import Floats, Ints, Mask
from faceperc.irt.posterior import MIN_LOG_WEIGHT, compute_posterior, select_item_columns

NO_TESTLET = -1
"""The code of an item that responds to θ alone."""
# An effect with 4 times the SD of θ leaves its items no information about θ.
MAX_VARIANCE = 16.0
# Stands in for a variance of 0, where the kernel's derivative is a limit.
MIN_KERNEL_VARIANCE = 1e-10
# Newton's method for a kernel's width reaches the machine precision in fewer.
NEWTON_ITERATION_COUNT = 7


@dataclass(frozen=True, eq=False)
class Testlets:
    """Which items share an effect, and how large each effect is.

    Attributes
    ----------
    names : tuple of str
    codes : ndarray, (items,)
        Each item's index in `names`, or `NO_TESTLET`.
    variances : ndarray, (testlets,)
        On the scale of θ.
    """

    __test__ = False

    names: tuple[str, ...]
    codes: Ints
    variances: Floats

    @property
    def item_variances(self) -> Floats:
        """(items,): the variance of the effect on each item, which is 0 outside the testlets."""
        return np.asarray(np.append(self.variances, 0)[self.codes])

    def iterate_members(self) -> Iterator[tuple[Mask, float]]:
        """Yield each testlet's items and variance, and then the items of none, with 0."""
        for code, variance in enumerate(self.variances):
            yield self.codes == code, float(variance)
        yield self.codes == NO_TESTLET, 0.0


def discount_information(information: Floats, variance: Floats | float) -> Floats:
    """Return a testlet's information about θ, from the sum of its items' mean `information`.

    The error of θ is that of η plus the effect, so their variances add: I / (1 + I v).
    """
    return information / (1 + information * variance)


def build_kernels(variances: Floats, nodes: Floats) -> tuple[Floats, Floats]:
    """Return P(η | θ) for each of `variances`, (testlets, θ, η), and its derivative by v.

    A kernel is ∝ exp(−λ n²) at n steps from θ, with the λ that gives exactly its variance. That is
    the normal density once the SD reaches a step, and it stays accurate down to a variance of 0.
    """
    squared_step, indices = (nodes[1] - nodes[0]) ** 2, np.arange(nodes.size)
    targets = np.maximum(variances, MIN_KERNEL_VARIANCE)[:, np.newaxis] / squared_step
    squares, multiplicities = indices**2.0, np.where(indices, 2, 1)
    rates = np.minimum(1 / (2 * targets), np.log1p(2 / targets))
    for _ in range(NEWTON_ITERATION_COUNT):
        weights = np.exp(np.maximum(-rates * squares, MIN_LOG_WEIGHT))
        weights /= (weights @ multiplicities)[:, np.newaxis]
        mean = (weights @ (multiplicities * squares))[:, np.newaxis]
        spread = (weights @ (multiplicities * squares**2))[:, np.newaxis] - mean**2
        rates += np.log(mean / targets) * mean / spread
    distances = np.abs(indices[:, np.newaxis] - indices)
    derivatives = weights * (squares - mean) / (spread * squared_step)
    return weights[:, distances], derivatives[:, distances]


@dataclass(frozen=True, eq=False)
class TestletLikelihoods:
    """The likelihood of each testlet's responses, up to a factor for each person.

    Attributes
    ----------
    kernels, kernel_derivatives : ndarray, (testlets, nodes, nodes)
    by_eta, by_theta : ndarray, (testlets, nodes, people)
        L_t(η) and m_t(θ).
    """

    __test__ = False

    kernels: Floats
    kernel_derivatives: Floats
    by_eta: Floats
    by_theta: Floats

    def select_people(self, rows: slice) -> Self:
        """Return the likelihoods of the people in `rows`."""
        by_eta, by_theta = self.by_eta[..., rows], self.by_theta[..., rows]
        return type(self)(self.kernels, self.kernel_derivatives, by_eta, by_theta)

    def compute_eta_weights(self, weights: Floats, kernels: Floats | None = None) -> Floats:
        """Convert posteriors of θ, (nodes, people), to those of each η, (testlets, nodes, people).

        With a derivative of the kernels as `kernels`, the sum over the nodes is that derivative of
        the person's likelihood, divided by the likelihood.
        """
        kernels = self.kernels if kernels is None else kernels
        return np.asarray(self.by_eta * (kernels.mT @ (weights / self.by_theta)))


def compute_testlet_posterior(
    indicators: Floats,
    log_odds: Floats,
    log_baseline: Floats,
    nodes: Floats,
    testlets: Testlets,
    prior_means: Floats | None = None,
    prior_precision: Floats | float = 1.0,
) -> tuple[Floats, Floats, TestletLikelihoods]:
    """Compute `compute_posterior` with the effects of `testlets` integrated out.

    The third value holds what the E-step needs to recover the posteriors of the effects.
    """

    def select_items(is_member: Mask) -> tuple[Floats, Floats, Floats, Floats]:
        columns = select_item_columns(indicators, is_member, log_odds.shape[1])
        return columns, log_odds[is_member], log_baseline[is_member], nodes

    *members, is_outside = (is_member for is_member, _ in testlets.iterate_members())
    by_eta = np.empty((len(members), nodes.size, len(indicators)))
    log_factors = np.zeros(len(indicators))
    for code, is_member in enumerate(members):
        by_eta[code], log_factor = compute_posterior(*select_items(is_member), prior_precision=0)
        log_factors += log_factor
    kernels, derivatives = build_kernels(testlets.variances, nodes)
    by_theta = kernels @ by_eta
    weights, log_normalizers = compute_posterior(
        *select_items(is_outside), prior_means, prior_precision, np.log(by_theta).sum(axis=0)
    )
    likelihoods = TestletLikelihoods(kernels, derivatives, by_eta, by_theta)
    return weights, log_normalizers + log_factors, likelihoods
