"""What the EM engine estimates, and which of those values are tied together or fixed.

Every group has its own copy of every item parameter, and a model only states which copies are
equal. Nested models therefore share one space, and a fit of one can start a fit of another.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from faceperc.base.arrays import Floats, Ints, Mask
from faceperc.irt.estimation.anchors import Anchors
from faceperc.irt.estimation.response_batches import ResponseBatches
from faceperc.irt.families.interface import SLOPE, ItemFamily
from faceperc.irt.testlets import MAX_VARIANCE, Testlets

FIXED = -1
"""The tie index of a parameter that keeps its start value."""
# A group whose SD is this many times the reference's, or this fraction of it, has no usable scale.
MAX_SD_RATIO = 5.0


@dataclass(frozen=True, eq=False)
class ParameterVector:
    """One flat `vector`, with named views of it. Gradients and steps have the same layout."""

    vector: Floats
    item_shape: tuple[int, ...]
    """(groups, items, parameters)."""
    testlet_codes: Ints | None = None
    """(items,): as in `Testlets`."""

    @classmethod
    def from_parts(cls, items: Floats, coefficients: Floats, log_sd: Floats) -> Self:
        """Concatenate `items`, `coefficients` and `log_sd`, for a model without testlets."""
        return cls(np.concatenate([items.ravel(), coefficients, log_sd]), items.shape)

    def with_testlets(self, codes: Ints | None, variances: Floats | float) -> Self:
        """Return these values with the testlets of `codes`, if there are any, and `variances`."""
        if codes is None:
            return self
        variances = np.broadcast_to(variances, codes.max() + 1)
        vector = np.concatenate([self.items.ravel(), variances, self.coefficients, self.log_sd])
        return type(self)(vector, self.item_shape, codes)

    def replace_vector(self, vector: Floats) -> Self:
        """Return `vector` in the same layout."""
        return type(self)(vector, self.item_shape, self.testlet_codes)

    @property
    def group_count(self) -> int:
        """The number of groups."""
        return self.item_shape[0]

    @property
    def items(self) -> Floats:
        """(groups, items, parameters), in the layout of the item family."""
        return self.vector[: self._item_value_count].reshape(self.item_shape)

    @property
    def variances(self) -> Floats:
        """(testlets,): the variance of each testlet's effect."""
        return self.vector[self._item_value_count : self._population_start]

    @property
    def testlets(self) -> Testlets | None:
        """The testlets, named by their numbers from 1."""
        if self.testlet_codes is None:
            return None
        names = tuple(str(code + 1) for code in range(self.variances.size))
        return Testlets(names, self.testlet_codes, self.variances.copy())

    @property
    def coefficients(self) -> Floats:
        """The mean of θ in each group that has a free one, then the effects of the covariates."""
        return self.vector[self._population_start : -self.group_count]

    @property
    def log_sd(self) -> Floats:
        """(groups,): the log of θ's residual SD, which is 0 in the first group unless anchored."""
        return self.vector[-self.group_count :]

    @property
    def item_indices(self) -> Ints:
        """The index in `vector` of each element of `items`."""
        return np.arange(self._item_value_count).reshape(self.item_shape)

    @property
    def variance_indices(self) -> Ints:
        """The index in `vector` of each of `variances`."""
        return np.arange(self._item_value_count, self._population_start)

    @property
    def coefficient_indices(self) -> Ints:
        """The index in `vector` of each of `coefficients`."""
        return np.arange(self._population_start, self.vector.size - self.group_count)

    @property
    def log_sd_indices(self) -> Ints:
        """The index in `vector` of each of `log_sd`."""
        return np.arange(self.vector.size - self.group_count, self.vector.size)

    @property
    def _item_value_count(self) -> int:
        group_count, item_count, parameter_count = self.item_shape
        return group_count * item_count * parameter_count

    @property
    def _population_start(self) -> int:
        return self._item_value_count + _count_testlets(self.testlet_codes)


@dataclass(frozen=True, eq=False)
class ParameterConstraints:
    """A model to fit.

    Attributes
    ----------
    family : ItemFamily
    priors : bool
        Whether the family's priors apply.
    is_shared : ndarray, (items, parameters)
        Which item parameters are equal in all groups.
    is_estimated : ndarray, (items, parameters)
        False for a parameter that the family or the item lacks, and for those of an anchor.
    group_count : int
    coefficient_count : int
        The number of coefficients in the regression of θ, those of the groups included.
    anchors : Anchors or None
        The items that define the scale. Without them, the first group's θ is standard normal.
    testlet_codes : ndarray, (items,), or None
        As in `Testlets`. All groups share the variances.
    coefficient_precisions : ndarray, (coefficients,), or 0
        Of a normal prior with mean 0 on each coefficient.
    theta_sd : float
        Roughly the SD of θ in the whole sample, to which the intercepts' prior is scaled.
    """

    family: ItemFamily
    priors: bool
    is_shared: Mask
    is_estimated: Mask
    group_count: int
    coefficient_count: int
    anchors: Anchors | None = None
    testlet_codes: Ints | None = None
    coefficient_precisions: Floats | float = 0.0
    theta_sd: float = 1.0

    @classmethod
    def from_batches(
        cls,
        batches: ResponseBatches,
        family: ItemFamily,
        priors: bool,
        anchors: Anchors | None = None,
        testlet_codes: Ints | None = None,
    ) -> Self:
        """Build the model of `batches` in which all groups share every item parameter."""
        is_estimated = family.find_estimated(batches.category_counts)
        if anchors:
            is_estimated[anchors.indices] = False
            if family.has_common_slope:
                is_estimated[:, SLOPE] = False
        return cls(
            family,
            priors,
            is_shared=np.ones_like(is_estimated),
            is_estimated=is_estimated,
            group_count=batches.group_sizes.size,
            coefficient_count=batches.design.shape[1],
            anchors=anchors,
            testlet_codes=testlet_codes,
        )

    @property
    def free_group_count(self) -> int:
        """The number of groups with a free mean and SD, which are the last ones."""
        return self.group_count - (self.anchors is None)

    @cached_property
    def tie_indices(self) -> Ints:
        """For each element of the vector, the first element that it is tied to, or `FIXED`."""
        shape = (self.group_count, *self.is_shared.shape)
        items = np.arange(self.group_count * self.is_shared.size).reshape(shape)
        items = np.where(self.is_shared, items[0], items)
        if self.family.has_common_slope:
            items[..., SLOPE] = SLOPE
        items[:, ~self.is_estimated] = FIXED
        population_size = _count_testlets(self.testlet_codes) + self.coefficient_count
        population = items.size + np.arange(population_size + self.group_count)
        if self.anchors is None:
            population[-self.group_count] = FIXED
        return np.concatenate([items.ravel(), population])

    @property
    def free_parameter_count(self) -> int:
        """The number of free parameters."""
        return int(np.sum(self.tie_indices == np.arange(self.tie_indices.size)))

    @cached_property
    def bounds(self) -> tuple[Floats, Floats]:
        """The lower and the upper bound of each element of the vector."""
        shape, parameters = (self.group_count, *self.is_shared.shape), self.family.parameters
        lower = np.broadcast_to([parameter.lower_bound for parameter in parameters], shape)
        upper = np.broadcast_to([parameter.upper_bound for parameter in parameters], shape)
        # An anchor keeps its values, even outside the bounds of an estimate.
        lower = np.where(self.is_estimated, lower, -np.inf)
        upper = np.where(self.is_estimated, upper, np.inf)
        coefficients = np.full(self.coefficient_count, np.inf)
        log_sd = np.full(self.group_count, np.log(MAX_SD_RATIO))
        lowest = ParameterVector.from_parts(lower, -coefficients, -log_sd)
        highest = ParameterVector.from_parts(upper, coefficients, log_sd)
        return (
            lowest.with_testlets(self.testlet_codes, 0.0).vector,
            highest.with_testlets(self.testlet_codes, MAX_VARIANCE).vector,
        )

    def find_active_ties(self, vector: Floats) -> Ints:
        """Return `tie_indices`, with `FIXED` for each element of `vector` that is on a bound."""
        lower, upper = self.bounds
        return np.where((vector <= lower) | (vector >= upper), FIXED, self.tie_indices)

    def sum_tied(self, vector: Floats) -> Floats:
        """Return, for each element of `vector`, the sum of those tied to it; 0 if it is fixed."""
        sums = np.bincount(self.tie_indices + 1, vector)
        sums[0] = 0
        return sums[self.tie_indices + 1].astype(float, copy=False)

    def project_parameters(self, parameters: ParameterVector) -> ParameterVector:
        """Return the values nearest to `parameters` that satisfy the ties and the anchors."""
        tie_sizes = self.sum_tied(np.ones_like(parameters.vector))
        means = self.sum_tied(parameters.vector) / np.maximum(tie_sizes, 1)
        projected = parameters.replace_vector(np.where(tie_sizes, means, parameters.vector))
        projected.items[..., ~self.family.is_estimated] = 0
        projected.log_sd[: self.group_count - self.free_group_count] = 0
        if self.anchors:
            anchor_items = self.anchors.to_items(self.family)
            if self.family.has_common_slope:
                projected.items[..., SLOPE] = anchor_items[:, SLOPE].mean()
            projected.items[:, self.anchors.indices] = anchor_items
        return projected


def _count_testlets(codes: Ints | None) -> int:
    return 0 if codes is None else int(codes.max()) + 1
