"""Accuracy measures for faceperc's and its peers' estimates. They share no code with any fit."""

import numpy as np
import pandas as pd
from scipy.special import expit, logsumexp

_NODES = np.linspace(-6, 6, 121)
_WEIGHTS = np.exp(-(_NODES**2) / 2) / np.exp(-(_NODES**2) / 2).sum()
_CENTILES = np.array([2.3, 16, 50, 84, 97.7])

ITEM_PARAMETERS_EXPRESSION = "result.table[['a', 'b', 'c']].to_numpy().T"
"""Evaluates to the (3, items) parameters of a calibration's `result`."""


def _compute_probabilities(parameters):
    """Return the (nodes, items) curves c + (1 − c) expit(a (θ − b)) of `parameters`, (a, b, c)."""
    a, b, c = np.array(parameters, dtype=float)
    return (c + (1 - c) * expit(a * (_NODES[:, None] - b))).clip(1e-12, 1 - 1e-12)


def compute_log_likelihood(parameters, path):
    """Compute the marginal log-likelihood of `parameters` on the responses in the file `path`."""
    responses = pd.read_csv(path).filter(like="item_").to_numpy()
    probabilities = _compute_probabilities(parameters).T
    log_likelihoods = (responses == 1) @ np.log(probabilities)
    log_likelihoods += (responses == 0) @ np.log1p(-probabilities)
    return logsumexp(log_likelihoods, b=_WEIGHTS, axis=1).sum()


def compute_graded_log_likelihood(slopes, thresholds, path):
    """Compute the graded model's marginal log-likelihood on the ratings in the file `path`."""
    codes = pd.read_csv(path).filter(like="item_").to_numpy() - 1
    logits = np.array(slopes)[:, None] * (_NODES[:, None, None] - np.array(thresholds))
    probabilities = -np.diff(expit(logits), prepend=1, append=0)
    log_likelihoods = np.log(probabilities)[:, np.arange(len(slopes)), codes].sum(axis=2)
    return logsumexp(log_likelihoods.T, b=_WEIGHTS, axis=1).sum()


def compute_curve_error(parameters, true_model):
    """Compute the RMS error of the curves of `parameters` from `true_model`'s, in % points."""
    true_parameters = (true_model.discrimination, true_model.difficulty, true_model.guessing)
    errors = _compute_probabilities(parameters) - _compute_probabilities(true_parameters)
    return 100 * np.sqrt((_WEIGHTS @ errors**2).mean())


def compute_centile_gap(age, percentiles):
    """Compute the mean |percentage under a centile − the centile|, within tertiles of `age`."""
    is_below = percentiles[np.argsort(age, kind="stable"), None] < _CENTILES
    proportions = np.array([tertile.mean(axis=0) for tertile in np.array_split(is_below, 3)])
    return np.abs(100 * proportions - _CENTILES).mean()
