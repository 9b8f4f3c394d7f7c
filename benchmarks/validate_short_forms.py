"""Measure `shorten_test` against exhaustive search and simulated people, and time it."""

import time
from dataclasses import replace
from itertools import combinations

import numpy as np

from faceperc import Model, ModelMetadata, shorten_test
from faceperc.irt.families import ITEM_FAMILIES
from faceperc.irt.model import ItemModel
from faceperc.irt.posterior import compute_normal_weights
from faceperc.irt.scoring.eap import score_responses
from faceperc.irt.short_forms import POPULATION_NODES, ItemPool, select_form
from faceperc.irt.testlets import Testlets, discount_information

KINDS = ("3PL", "graded", "testlet 3PL")
PERSON_COUNT = 100_000
SEARCH_COUNT = 100


def draw_model(kind: str, item_count: int, generator: np.random.Generator) -> ItemModel:
    """Draw items of `kind`. A testlet has four items."""
    model = ItemModel(
        tuple(f"q{index}" for index in range(item_count)),
        generator.lognormal(0.3, 0.4, item_count),
        generator.normal(0, 1.2, item_count),
        generator.uniform(0, 0.3, item_count) * (kind != "graded"),
    )
    if kind == "graded":
        thresholds = model.difficulty[:, np.newaxis] + [-1, 0, 1]
        family = ITEM_FAMILIES["grm"].with_category_count(4)
        return replace(model, difficulty=thresholds, family=family)
    if kind == "testlet 3PL":
        variances = generator.uniform(0.3, 1.5, item_count // 4)
        names = tuple(f"t{index}" for index in range(len(variances)))
        return replace(model, testlets=Testlets(names, np.arange(item_count) // 4, variances))
    return model


def compute_excess_variance(model: ItemModel, length: int) -> float:
    """Return the mean posterior variance of the selected form, less the lowest of all forms."""
    indices = np.arange(len(model.names))
    is_selected = select_form(ItemPool.from_model(model), length, indices < 0, 0 * indices)
    forms = np.array([is_selected, *(np.isin(indices, c) for c in combinations(indices, length))])
    information = model.compute_information(POPULATION_NODES).T
    members = model.testlets.iterate_members() if model.testlets else [(indices >= 0, 0.0)]
    total = sum(
        discount_information((forms & is_member) @ information, variance)
        for is_member, variance in members
    )
    variances = np.asarray(1 / (1 + total)) @ compute_normal_weights(POPULATION_NODES)
    return float(variances[0] - variances.min())


def print_reliability(
    label: str,
    source: str | Model[ItemModel],
    length: int,
    keep: str | None = None,
    person_count: int = PERSON_COUNT,
) -> None:
    """Print the reported reliability, and the squared correlation of the estimates with true θ."""
    result = shorten_test(source, length=length, keep=keep)
    form, generator = result.model.parameters, np.random.default_rng(2027)
    theta = generator.normal(size=person_count)
    estimates = score_responses(form, form.simulate_responses(theta, generator)).theta
    reported = result.tables["summary"]["reliability"].item()
    truth = np.corrcoef(theta, estimates)[0, 1] ** 2
    print(f"{label}: reported {reported:.3f}, simulated {truth:.3f}")


def main() -> None:
    """Print every figure of docs/validation/short-forms.md."""
    generator, metadata = np.random.default_rng(2026), ModelMetadata("Test", "Simulated.")
    for length, keep in ((72, None), (48, "1-48"), (42, "block_1"), (24, None)):
        print_reliability(f"CFMT {length}, keep {keep}", "cfmt", length, keep)
    for kind in KINDS:
        print_reliability(f"{kind}, 12 of 40", Model(metadata, draw_model(kind, 40, generator)), 12)
        excess = np.array(
            [
                compute_excess_variance(draw_model(kind, 12, generator), 5)
                for _ in range(SEARCH_COUNT)
            ]
        )
        print(f"  5 of 12: optimal in {(excess < 1e-12).sum()}, largest excess {excess.max():.5f}")
        model, start = Model(metadata, draw_model(kind, 500, generator)), time.process_time()
        result = shorten_test(model, length=100)
        form_seconds = time.process_time() - start
        result.tables["lengths"]
        total_seconds = time.process_time() - start
        print(f"  100 of 500: {form_seconds:.1f} s, with the curve {total_seconds:.1f} s")
        print_reliability("  100 of 500", model, 100, person_count=PERSON_COUNT // 20)


if __name__ == "__main__":
    main()
