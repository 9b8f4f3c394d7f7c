"""The standard bivariate normal distribution, vectorised over its limits and its correlation."""

import numpy as np
from scipy.special import ndtr, owens_t

from faceperc.base.arrays import Floats

# Owen's formula divides by each limit, and is continuous through zero.
MIN_ABSOLUTE_LIMIT = 1e-12
# Up to this correlation, six Gauss–Legendre nodes integrate the density to the machine precision
# (Genz, 2004), several times faster than Owen's formula. Parallel analysis stays under it.
MAX_QUADRATURE_CORRELATION = 0.3
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(6)


def compute_bivariate_excess(h: Floats, k: Floats, rho: Floats) -> Floats:
    """Compute the CDF less its value under independence. `rho` is the last axis of `h` and `k`.

    That is the integral of the density over the correlation, from 0 to `rho` (Plackett, 1954).
    """
    products, half_squares = h * k, (h**2 + k**2) / 2
    excess = np.zeros_like(products)
    for node, weight in zip(_NODES, _WEIGHTS, strict=True):
        r = rho * (1 + node) / 2
        precision = 1 / (1 - r**2)
        scale = weight * rho * np.sqrt(precision) / (4 * np.pi)
        excess += scale * np.exp((r * products - half_squares) * precision)
    is_large = np.abs(rho) > MAX_QUADRATURE_CORRELATION
    h, k = h[..., is_large], k[..., is_large]
    excess[..., is_large] = compute_bivariate_cdf(h, k, rho[is_large]) - ndtr(h) * ndtr(k)
    return excess


def compute_bivariate_cdf(h: Floats, k: Floats, rho: Floats) -> Floats:
    """Compute P(X < `h`, Y < `k`) at the correlation `rho`, by Owen's (1956) T function."""
    h, k = (
        np.where(np.abs(limit) < MIN_ABSOLUTE_LIMIT, MIN_ABSOLUTE_LIMIT, limit) for limit in (h, k)
    )
    conditional_sd = np.sqrt(1 - rho**2)
    h_term = owens_t(h, (k / h - rho) / conditional_sd)
    k_term = owens_t(k, (h / k - rho) / conditional_sd)
    cdf: Floats = (ndtr(h) + ndtr(k) - (h * k < 0)) / 2 - (h_term + k_term)
    return cdf


def compute_bivariate_pdf(h: Floats, k: Floats, rho: Floats) -> Floats:
    """Compute the density at (`h`, `k`), which is also the derivative of the CDF in `rho`."""
    conditional_variance = 1 - rho**2
    exponent = (2 * rho * h * k - h**2 - k**2) / (2 * conditional_variance)
    pdf: Floats = np.exp(exponent) / (2 * np.pi * np.sqrt(conditional_variance))
    return pdf


def compute_normal_pdf(z: Floats) -> Floats:
    """Compute the density of either margin at `z`."""
    pdf: Floats = np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)
    return pdf
