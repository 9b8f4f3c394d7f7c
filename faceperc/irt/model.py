"""Named items with known parameters, and their curves."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import accumulate, compress

import numpy as np

from faceperc.base.arrays import BLANK, Floats, Ints, Responses
from faceperc.irt.families.curves import ItemCurves
from faceperc.irt.families.interface import SLOPE, ItemFamily, ParameterRole
from faceperc.irt.families.logistic import THREE_PL
from faceperc.irt.posterior import compute_normal_weights
from faceperc.irt.rating_scale import MAX_CATEGORIES, RatingScale
from faceperc.irt.testlets import Testlets, discount_information

MAX_ITEMS = 500
# An item this steep is a step function. A larger a in a file is an error, such as a lost point.
MAX_DISCRIMINATION = 100.0
# Working arrays of this many cells stay in the processor's cache.
CHUNK_CELLS = 2**16
# With fewer rows, the overhead of each numpy call dominates.
MIN_CHUNK_ROWS = 1024
# The values, in SDs, over which a curve is averaged for its testlet's effect.
_EFFECT_NODES = np.linspace(-5, 5, 31)


@dataclass(frozen=True, eq=False)
class ItemModel:
    """Named items and their reported parameters, on a scale where θ is standard normal.

    Attributes
    ----------
    names : tuple of str
        The items that have parameters.
    discrimination : ndarray, (items,)
    difficulty : ndarray, (items,), or for ratings (items, K − 1)
        NaN for a threshold that an item lacks.
    guessing : ndarray, (items,)
        0 in a family without a lower asymptote.
    always_correct, always_incorrect : tuple of str
        Further items, which had no variance in the calibration sample. They have no parameters and
        no information about θ, but they count in the total.
    order : tuple of str
        All the names in the order of the test, if that differs from `all_names`.
    family : ItemFamily
        The family whose curves the parameters define. The default holds any logistic items.
    shape_parameters : ndarray, (items, parameters), or None
        The parameters with the role `SHAPE`, if the family has any.
    category_points : tuple of tuple of int
        The points of each of an item's categories, which skip a rating that nobody chose. Empty if
        every category is worth its code.
    rating_scale : RatingScale or None
        How ratings become points.
    testlets : Testlets or None
        The effects that items share. Probabilities and information at θ are averaged over them.
    error_model : ItemModel or None
        A testlet model of the same items, if they were fitted as independent and are not. It gives
        the errors of this model's scores.
    reports_own_se : bool
        Whether the SE of θ stays that of independent items, for comparison with other programs.
        The interval is that of `error_model` in either case.
    sample_size : int or None
        The number of people from whom the parameters were estimated.
    """

    names: tuple[str, ...]
    discrimination: Floats
    difficulty: Floats
    guessing: Floats
    always_correct: tuple[str, ...] = ()
    always_incorrect: tuple[str, ...] = ()
    order: tuple[str, ...] = ()
    family: ItemFamily = THREE_PL
    shape_parameters: Floats | None = None
    category_points: tuple[tuple[int, ...], ...] = ()
    rating_scale: RatingScale | None = None
    testlets: Testlets | None = None
    error_model: ItemModel | None = None
    reports_own_se: bool = False
    sample_size: int | None = None

    @classmethod
    def from_items(cls, names: Iterable[str], items: Floats, family: ItemFamily) -> ItemModel:
        """Build the model of `items`, (items, parameters), in the layout of `family`."""
        reported = family.to_reported(items)
        difficulty = reported[:, family.is_intercept]
        shape_parameters = reported[:, family.select_role(ParameterRole.SHAPE)]
        return cls(
            tuple(names),
            discrimination=reported[:, SLOPE].copy(),
            difficulty=difficulty if family.is_ordinal else difficulty[:, 0],
            guessing=reported[:, family.select_role(ParameterRole.GUESSING)].sum(axis=1),
            family=family,
            shape_parameters=shape_parameters if shape_parameters.size else None,
        )

    def to_items(self) -> Floats:
        """Return the parameters as (items, parameters), in the layout of `family`."""
        values_by_role = {
            ParameterRole.SLOPE: self.discrimination,
            ParameterRole.INTERCEPT: self.difficulty,
            ParameterRole.GUESSING: self.guessing,
            ParameterRole.SHAPE: self.shape_parameters,
        }
        reported = np.zeros((len(self.family.parameters), len(self.discrimination)))
        for role, values in values_by_role.items():
            if values is not None:
                reported[self.family.select_role(role)] = np.transpose(values)
        return self.family.from_reported(reported.T)

    @property
    def all_names(self) -> tuple[str, ...]:
        """Every item that counts in the total, those with parameters first."""
        return (*self.names, *self.always_correct, *self.always_incorrect)

    @property
    def ordered_names(self) -> tuple[str, ...]:
        """`all_names` in the order of the test, for matching columns by position."""
        return self.order or self.all_names

    @property
    def category_counts(self) -> Ints:
        """(items,): the number of categories."""
        thresholds = self.difficulty.reshape(len(self.names), -1)
        return np.asarray(1 + np.isfinite(thresholds).sum(axis=1))

    @property
    def item_points(self) -> tuple[tuple[int, ...], ...]:
        """The points of each item's categories."""
        return self.category_points or tuple(tuple(range(count)) for count in self.category_counts)

    @property
    def min_total(self) -> int:
        """The total that 0 points stand for: the sum of the lowest ratings, or 0."""
        return self.rating_scale.compute_min_total(self.names) if self.rating_scale else 0

    @property
    def max_total(self) -> int:
        """The highest total on offer, in points."""
        if self.rating_scale:
            return int(self.rating_scale.get_max_points(self.names).sum())
        constant_count = len(self.all_names) - len(self.names)
        return sum(points[-1] for points in self.item_points) + constant_count

    @property
    def precision_model(self) -> ItemModel:
        """The model that gives the errors of scores: `error_model`, or else this one."""
        return self.error_model or self

    def to_categories(self, points: Responses) -> Responses:
        """Convert `points`, (people, items), to category codes.

        A rating that the calibration did not see joins the nearest category, or the lower of two.
        """
        if not self.category_points:
            return points
        offered = np.arange(MAX_CATEGORIES)[:, np.newaxis]
        # The last column is the one that `BLANK` indexes.
        codes = np.full((len(self.names), MAX_CATEGORIES + 1), BLANK, np.int8)
        codes[:, :-1] = [np.abs(offered - seen).argmin(axis=1) for seen in self.category_points]
        return codes[np.arange(len(self.names)), points]

    def select_items(self, names: Iterable[str]) -> ItemModel:
        """Return the model of `names` alone, in that order. They may be any of `all_names`."""
        order = tuple(names)
        constant_names = {*self.always_correct, *self.always_incorrect}
        index_by_name = {name: index for index, name in enumerate(self.names)}
        rows = [index_by_name[name] for name in order if name not in constant_names]
        return replace(
            self,
            names=tuple(self.names[row] for row in rows),
            discrimination=self.discrimination[rows],
            difficulty=self.difficulty[rows],
            guessing=self.guessing[rows],
            always_correct=tuple(name for name in order if name in self.always_correct),
            always_incorrect=tuple(name for name in order if name in self.always_incorrect),
            order=order,
            shape_parameters=None if self.shape_parameters is None else self.shape_parameters[rows],
            category_points=self.category_points and tuple(self.category_points[i] for i in rows),
            testlets=self.testlets and replace(self.testlets, codes=self.testlets.codes[rows]),
            error_model=self.error_model
            and self.error_model.select_items(self.names[row] for row in rows),
        )

    def compute_curves(self, theta: Floats) -> ItemCurves:
        """Return the curves at `theta`, (abilities,), without any testlet's effect."""
        return self.family.compute_curves(self.to_items(), theta)

    def compute_probabilities(self, theta: Floats) -> Floats:
        """Return the probability of a correct response at `theta`, as (abilities, items)."""
        self.family.require_binary("The probability of a correct response")
        return self._average_effects(self.family.compute_probabilities, theta)[:, 0].T.copy()

    def compute_log_probabilities(self, theta: Floats) -> Floats:
        """Return each category's log-probability at `theta`, as (categories, abilities, items)."""
        compute_logs = self.family.compute_log_probabilities
        if self.testlets is None:
            return compute_logs(self.to_items(), theta).transpose(1, 2, 0).copy()
        means = self._average_effects(lambda *arguments: np.exp(compute_logs(*arguments)), theta)
        return np.log(np.maximum(means, np.finfo(float).tiny)).transpose(1, 2, 0).copy()

    def compute_information(self, theta: Floats) -> Floats:
        """Return Fisher's information at `theta`, as (abilities, items)."""

        def compute_item_information(items: Floats, theta: Floats) -> Floats:
            curves = self.family.compute_curves(items, theta)
            return self.family.compute_theta_information(items, curves)

        return self._average_effects(compute_item_information, theta).T.copy()

    def compute_test_information(self, theta: Floats) -> Floats:
        """Return the information of all the items at `theta`, (abilities,).

        It allows for the testlets of `precision_model`.
        """
        model = self.precision_model
        information = model.compute_information(theta)
        if model.testlets is None:
            return np.asarray(information.sum(axis=1))
        total = np.zeros(len(theta))
        for is_member, variance in model.testlets.iterate_members():
            total += discount_information(information[:, is_member].sum(axis=1), variance)
        return total

    def compute_point_probabilities(self, theta: Floats) -> Floats:
        """Return the probability of 1, 2, … points at `theta`, as (abilities, items, points)."""
        probabilities = self._average_effects(self.family.compute_probabilities, theta)
        if not self.category_points:
            return probabilities.transpose(2, 0, 1)
        by_points = np.zeros((len(self.names), max(map(max, self.category_points)) + 1, len(theta)))
        for index, (first, *others) in enumerate(self.category_points):
            by_points[index, first] = np.maximum(1 - probabilities[index].sum(axis=0), 0)
            by_points[index, others] = probabilities[index, : len(others)]
        return by_points[:, 1:].transpose(2, 0, 1)

    def compute_expected_total(self, theta: Floats) -> Floats:
        """Return the test characteristic curve: the mean total at each of `theta`, in points."""
        probabilities = self.compute_point_probabilities(theta).sum(axis=1)
        total: Floats = probabilities @ np.arange(1.0, probabilities.shape[1] + 1)
        return total + len(self.always_correct)

    def simulate_responses(self, theta: Floats, generator: np.random.Generator) -> Responses:
        """Simulate responses to `names`, (people, items), from people of ability `theta`."""
        items = self.to_items()
        responses = np.zeros((len(theta), len(self.names)), dtype=np.int8)
        if self.testlets:
            independent = replace(self, testlets=None)
            for is_member, variance in self.testlets.iterate_members():
                members = independent.select_items(compress(self.names, is_member))
                eta = generator.normal(theta, np.sqrt(variance))
                responses[:, is_member] = members.simulate_responses(eta, generator)
            return responses
        for rows in split_into_chunks(len(theta), len(self.names)):
            uniform = generator.random((len(theta[rows]), len(self.names))).T
            # The response is the number of k for which the draw is under P(response ≥ k).
            probabilities = self.family.compute_probabilities(items, theta[rows])
            for upper_tail in accumulate(probabilities.swapaxes(0, 1)[::-1]):
                responses[rows] += (uniform < upper_tail).T
        return responses

    def _average_effects(
        self, compute: Callable[[Floats, Floats], Floats], theta: Floats
    ) -> Floats:
        """Return the mean of `compute(items, theta)` over the testlets' effects."""
        items = self.to_items()
        if self.testlets is None:
            return compute(items, theta)
        shifts = np.outer(
            items[:, SLOPE] * self.testlets.item_variances**0.5, self.family.is_intercept
        )
        weights = compute_normal_weights(_EFFECT_NODES)
        terms = (
            weight * compute(items + node * shifts, theta)
            for node, weight in zip(_EFFECT_NODES, weights, strict=True)
        )
        return np.asarray(sum(terms))


def split_into_chunks(row_count: int, column_count: int) -> list[slice]:
    """Return slices that cover `row_count` rows, each small enough for `column_count` columns."""
    step = max(MIN_CHUNK_ROWS, CHUNK_CELLS // max(column_count, 1))
    return [slice(start, start + step) for start in range(0, row_count, step)]
