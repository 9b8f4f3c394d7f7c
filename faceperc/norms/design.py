"""The regression behind a norm model: its design matrices and the priors of its coefficients."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from faceperc.base.arrays import Floats
from faceperc.norms.blocks import CoefficientBlock
from faceperc.norms.candidates import Candidate
from faceperc.norms.curves.polynomial import ConstantCurve
from faceperc.norms.families.interface import ScoreFamily
from faceperc.norms.likelihood import Likelihood, build_likelihood
from faceperc.norms.predictors import AGE, Predictors
from faceperc.norms.sample import NormSample
from faceperc.norms.specification import build_blocks, build_constant_blocks


class ParameterMatrix(NamedTuple):
    """A family parameter's (coefficients, people) design matrix, and its coefficients' indices."""

    matrix: Floats
    indices: list[int]


@dataclass(frozen=True, eq=False)
class NormDesign:
    """A candidate on a sample.

    Attributes
    ----------
    candidate, sample, likelihood
        The model, the data, and the likelihood of the data's scores.
    blocks
        The terms with their priors, in the order of the coefficients.
    covariates
        Predictors in addition to the sample's.
    """

    candidate: Candidate
    sample: NormSample
    likelihood: Likelihood
    blocks: tuple[CoefficientBlock, ...]
    covariates: Predictors = field(default_factory=dict, repr=False)

    @cached_property
    def coefficient_count(self) -> int:
        return sum(block.coefficient_count for block in self.blocks)

    @cached_property
    def indexed_blocks(self) -> list[tuple[CoefficientBlock, slice]]:
        """Each block, with the slice of its coefficients."""
        stops = accumulate(block.coefficient_count for block in self.blocks)
        return [
            (block, slice(stop - block.coefficient_count, stop))
            for block, stop in zip(self.blocks, stops, strict=True)
        ]

    @cached_property
    def parameter_matrices(self) -> list[ParameterMatrix]:
        """The design matrix of each family parameter."""
        predictors = {**self.sample.predictors, **self.covariates}
        matrices = []
        for parameter_index in range(self.likelihood.family.parameter_count):
            blocks = self._select_blocks(parameter_index)
            matrix = np.vstack([block.compute_columns(predictors).T for block, _ in blocks])
            indices = [index for _, span in blocks for index in range(span.start, span.stop)]
            matrices.append(ParameterMatrix(np.ascontiguousarray(matrix), indices))
        return matrices

    @cached_property
    def penalty_indicators(self) -> Floats:
        """(penalties, coefficients): 1 where that penalty's τ is the coefficient's SD."""
        indicators = np.zeros((len(self._penalty_groups), self.coefficient_count))
        for row, group in zip(indicators, self._penalty_groups, strict=True):
            for block, span in group:
                row[span][len(block.fixed_precisions) :] = 1
        return indicators

    @cached_property
    def prior_log_tau(self) -> Floats:
        """(penalties,): the prior mean of each log τ."""
        return np.log([group[0][0].penalty_sd for group in self._penalty_groups])

    @cached_property
    def _penalty_groups(self) -> list[list[tuple[CoefficientBlock, slice]]]:
        """The `indexed_blocks` that share each τ."""
        groups: dict[Hashable, list[tuple[CoefficientBlock, slice]]] = {}
        for block, span in self.indexed_blocks:
            if block.is_penalized:
                groups.setdefault(block.penalty_key or block, []).append((block, span))
        return list(groups.values())

    @cached_property
    def _fixed_precision(self) -> Floats:
        precision = np.zeros(self.coefficient_count)
        for block, span in self.indexed_blocks:
            precision[span][: len(block.fixed_precisions)] = block.fixed_precisions
        return precision

    def get_intercept_index(self, parameter_index: int) -> int:
        """Return the index of the coefficient that is the mean level of a family parameter."""
        blocks = self._select_blocks(parameter_index)
        return next(int(span.start) for block, span in blocks if block.term.has_intercept)

    def compute_prior_precision(self, log_tau: Floats) -> Floats:
        """Return the (..., coefficients) precisions for `log_tau` of (..., penalties)."""
        precision: Floats = self._fixed_precision + np.exp(-2 * log_tau) @ self.penalty_indicators
        return precision

    def compute_eta(self, coefficients: Floats) -> Floats:
        """Return (parameters, ..., people) in the dtype of `coefficients`, (..., coefficients)."""
        shape = len(self.parameter_matrices), *coefficients.shape[:-1], len(self.sample)
        eta = np.empty(shape, coefficients.dtype)
        for output, (matrix, indices) in zip(eta, self.parameter_matrices, strict=True):
            if matrix.shape[0] == 1:
                # An intercept alone, which needs no product.
                output[...] = coefficients[..., indices] * matrix[0, 0].astype(eta.dtype)
            else:
                np.matmul(coefficients[..., indices], matrix.astype(eta.dtype, copy=False), output)
        return eta

    def compute_weights(self, parameter_index: int, predictors: Predictors) -> Floats:
        """Return the (rows, coefficients) weights that give a family parameter at `predictors`."""
        weights = np.zeros((len(predictors[AGE]), self.coefficient_count))
        for block, span in self._select_blocks(parameter_index):
            weights[:, span] = block.compute_columns(predictors)
        return weights

    def compute_term_values(self, coefficients: Floats) -> list[Floats]:
        """Return each block's (draws, values) for `coefficients` of (draws, coefficients)."""
        return [coefficients[:, span] @ block.loadings.T for block, span in self.indexed_blocks]

    def _select_blocks(self, parameter_index: int) -> list[tuple[CoefficientBlock, slice]]:
        return [pair for pair in self.indexed_blocks if pair[0].parameter_index == parameter_index]


def build_design(
    sample: NormSample,
    candidate: Candidate,
    *,
    is_paper_analysis: bool = False,
    has_interaction: bool = False,
    covariates: Floats | None = None,
) -> NormDesign:
    """Build the design of `candidate` on `sample`.

    Parameters
    ----------
    is_paper_analysis
        Use the likelihood of Wang et al. (2020): a density, with no floor or ceiling.
    has_interaction
        Let each factor's effect vary with age under a parametric curve, as it does under a spline.
    covariates
        (people, columns): standardised predictors that are linear in the location.
    """
    likelihood = build_likelihood(
        sample, candidate.family, candidate.transform_name, is_paper_analysis=is_paper_analysis
    )
    columns = () if covariates is None else covariates.T
    named_covariates = {f"covariate_{index}": column for index, column in enumerate(columns)}
    blocks = build_blocks(
        candidate.curve,
        likelihood.family,
        sample,
        likelihood.location_scores,
        covariate_names=tuple(named_covariates),
        has_interaction=has_interaction,
    )
    return NormDesign(candidate, sample, likelihood, blocks, named_covariates)


def build_constant_design(sample: NormSample, family: ScoreFamily) -> NormDesign:
    """Build a design with no effect of any predictor: its coefficients are `family`'s `eta`."""
    return NormDesign(
        Candidate(ConstantCurve(), family),
        sample,
        build_likelihood(sample, family),
        build_constant_blocks(family, sample),
    )
