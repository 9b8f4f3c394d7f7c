"""The best form of each length, and the tables that describe them."""

from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd

from faceperc.analyses.shorten_test.constraints import FormConstraints
from faceperc.analyses.shorten_test.options import MIN_LENGTH, ShortenOptions
from faceperc.base.arrays import Mask, Responses
from faceperc.irt import short_forms
from faceperc.irt.diagnostics.precision import compute_se_from_information
from faceperc.irt.model import ItemModel

CURVE_LENGTH_COUNT = 14
"""The lengths on the curve, evenly spaced in their square root: it bends most where it is short."""
PRECISION_THETAS = np.linspace(-4, 4, 33)


@dataclass(frozen=True, eq=False)
class FormBuilder:
    """Selects and evaluates forms of `model`. All are evaluated on the same simulated people."""

    model: ItemModel
    constraints: FormConstraints
    options: ShortenOptions

    @cached_property
    def _pool(self) -> short_forms.ItemPool:
        return short_forms.ItemPool.from_model(self.model, self.options.at)

    @cached_property
    def _responses(self) -> Responses:
        generator = np.random.default_rng(self.options.seed)
        return short_forms.simulate_population(self.model, generator)

    def select_form(self, length: int) -> ItemModel:
        """Return the model of the best `length` items, in the order of the test."""
        constraints = self.constraints
        is_selected = short_forms.select_form(
            self._pool, length, constraints.is_kept, constraints.strata
        )
        return self.model.select_items(compress(self.model.ordered_names, is_selected))

    def evaluate_form(self, form: ItemModel) -> dict[str, float]:
        """Return the `length` and `reliability` of `form`, and its SE at any cut-off."""
        values = {
            "length": len(form.all_names),
            "reliability": short_forms.estimate_reliability(form, self.model, self._responses),
        }
        if self.options.at is not None:
            information = form.compute_test_information(np.array([float(self.options.at)]))
            values["cutoff_se"] = float(compute_se_from_information(information)[0])
        return values

    def build_summary_table(self, form: ItemModel) -> pd.DataFrame:
        """Build one row: the statistics of `form`, and those of the full test after `full_`."""
        full_values = {
            f"full_{name}": value for name, value in self.evaluate_form(self.model).items()
        }
        values = self.evaluate_form(form)
        values["total_reliability"] = short_forms.compute_total_reliability(form)
        return pd.DataFrame([values | full_values])

    def build_item_table(self, form: ItemModel) -> pd.DataFrame:
        """List the items of `form`, with their position in the full test and their information."""
        table = self.constraints.design.assign(
            required=self.constraints.is_kept,
            information=self._pool.information @ self._pool.weights,
        )
        table.insert(1, "position", np.arange(1, len(table) + 1))
        return table[self._flag_items(form)].reset_index(drop=True)

    def build_balance_table(self, form: ItemModel) -> pd.DataFrame:
        """Count the items of each block, testlet and target, in `form` and in the full test."""
        design = self.constraints.design.assign(selected=self._flag_items(form))
        groups = design.melt(["item", "selected"], value_name="group").groupby("group", sort=False)
        return groups["selected"].agg(length="sum", full_length="size").reset_index()

    def build_length_table(self) -> pd.DataFrame:
        """Evaluate the best form of several lengths, from the shortest allowed to the full test."""
        min_length = max(MIN_LENGTH, int(self.constraints.is_kept.sum()))
        roots = np.linspace(min_length**0.5, len(self.model.all_names) ** 0.5, CURVE_LENGTH_COUNT)
        lengths = np.union1d(np.rint(roots**2), [self.options.length]).astype(int)
        forms = map(self.select_form, lengths)
        return pd.DataFrame(self.evaluate_form(form) for form in forms if form.names)

    def build_precision_table(self, form: ItemModel) -> pd.DataFrame:
        """Tabulate the `se` of `form` and the `full_se` of the full test, by `theta`."""
        se, full_se = (
            compute_se_from_information(model.compute_test_information(PRECISION_THETAS))
            for model in (form, self.model)
        )
        return pd.DataFrame({"theta": PRECISION_THETAS, "se": se, "full_se": full_se})

    def _flag_items(self, form: ItemModel) -> Mask:
        return np.isin(self.model.ordered_names, form.all_names)
