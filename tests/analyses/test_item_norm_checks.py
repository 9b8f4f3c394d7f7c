"""Miscoded files for norms from item responses. The truth is the simulated test."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import faceperc
from benchmarks.harness.item_samples import Design, Population
from faceperc.analyses.fit_norms.item_checks import check_stop_rule
from faceperc.analyses.fit_norms.options import NormsOptions
from faceperc.analyses.fit_norms.participants import read_participants
from faceperc.analyses.simulate.developmental_test import ITEMS, compute_mean_ability
from faceperc.base.arrays import BLANK
from faceperc.data.sample import Sample

NAMES = list(ITEMS.names)


@pytest.fixture(scope="module")
def children():
    return faceperc.simulate("development", 400, seed=1)


@pytest.fixture(scope="module")
def norms(children):
    return faceperc.fit_norms(children, model="2pl")


def reverse_items(table):
    return table.assign(**(1 - table[NAMES]))


def get_error(function, *arguments, **options):
    with pytest.raises(faceperc.InputError) as caught:
        function(*arguments, **options)
    return caught.value


def test_fit_norms_asks_about_items_filled_in_past_basal_and_ceiling():
    design = Design(is_routed=True)
    table = Population(design, 0).draw_children(500)[["age", *design.item_names]]
    is_reached = table[design.item_names].notna().cummax(axis="columns")
    filled = table.assign(**table[design.item_names].where(is_reached, 1).fillna(0))
    assert get_error(faceperc.fit_norms, filled, model="2pl").code == "filled-items"
    accepted = faceperc.fit_norms(filled, model="1pl", accept="filled-items")
    assert len(accepted.tables["scores"]) == len(filled)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("is_routed", [False, True])
def test_check_stop_rule_accepts_real_responses(seed, is_routed):
    design = Design(is_routed=is_routed)
    responses = Population(design, seed).draw_children(1000)[design.item_names]
    assert check_stop_rule(responses.fillna(BLANK).to_numpy(np.int8)) is None


def test_fit_norms_refuses_zeros_for_items_not_given(children):
    assert get_error(faceperc.fit_norms, children[:150].fillna(0), model="2pl").code == "flat-items"


def test_fit_norms_asks_about_reversed_coding(children, norms):
    table = reverse_items(children)
    assert get_error(faceperc.fit_norms, table, model="2pl").parameter == "reverse"
    result = faceperc.fit_norms(table, model="2pl", reverse="all")
    assert_allclose(result.table["b"], norms.table["b"])


def test_fit_norms_asks_about_months_that_look_like_years(children):
    table = children.assign(age=(6 * children["age"]).round())
    assert get_error(faceperc.fit_norms, table, model="2pl").parameter == "age_unit"


def test_fit_norms_sets_aside_untested_children(children):
    table = children.copy()
    table.loc[:11, NAMES] *= 0
    result = faceperc.fit_norms(table, model="2pl")
    assert set(table["id"][:12]).isdisjoint(result.tables["scores"]["id"])
    assert len(result.tables["scores"]) >= len(table) - 14
    assert "untested-rows" in {note.code for note in result.notes}
    accepted = faceperc.fit_norms(table, model="2pl", accept="all-wrong")
    assert len(accepted.tables["scores"]) == len(table)


def test_fit_norms_keeps_children_at_floor():
    generator = np.random.default_rng(0)
    age, items = generator.uniform(3, 12, 400), ITEMS.select_items(ITEMS.names[26:])
    responses = items.simulate_responses(generator.normal(compute_mean_ability(age)), generator)
    table = pd.DataFrame(responses, columns=items.names).assign(age=age)
    assert np.mean(responses.max(axis=1) == 0) > 0.2
    assert len(faceperc.fit_norms(table, model="2pl").tables["scores"]) == len(table)


def test_fit_norms_asks_for_model_if_total_counts_routed_items(children):
    table = children.assign(total=children[NAMES].sum(axis="columns"))
    assert get_error(faceperc.fit_norms, table).parameter == "model"
    source = Sample(table, options := NormsOptions(score="total"))
    assert "age-routing" in {note.code for note in read_participants(source, options).notes}
    table["total"] += (~table[NAMES].notna().cummax(axis="columns")).sum(axis="columns")
    source = Sample(table, options := NormsOptions())
    assert "age-routing" not in {note.code for note in read_participants(source, options).notes}


def test_score_asks_about_reversed_coding(children, norms):
    table = reverse_items(children[:5])
    assert get_error(faceperc.score, table, norms).parameter == "reverse"
    assert_allclose(
        faceperc.score(table, norms, reverse="all").table["standard_score"],
        norms.tables["scores"]["standard_score"][:5],
    )


def test_score_asks_about_zeros_for_items_not_given(children, norms):
    table = children[children["age"] > 7][:5].fillna(0)
    assert get_error(faceperc.score, table, norms).code == "item-misfit"
    cautions = faceperc.score(table, norms, accept="item-misfit").table["caution"]
    assert cautions.str.contains("poor person fit").all()


def test_score_cautions_on_rows_with_one_outcome(norms):
    table = pd.DataFrame([[0] * 6, [1] * 6], columns=NAMES[18:24]).assign(age=7.5, sex="F")
    assert faceperc.score(table, norms).table["caution"].tolist() == ["none passed", "all passed"]


def test_calibrate_refuses_routed_items_with_ages_in_unknown_unit(children):
    table = children.assign(age=(365 * children["age"]).round())
    assert get_error(faceperc.calibrate, table).code == "age-routing"


def test_explain_refuses_routed_items_with_two_age_bands(children):
    table = children.assign(older=(children["age"] > 11).astype(int))
    assert get_error(faceperc.explain, table, formula="older").code == "age-routing"


def test_detect_dif_accepts_linked_forms_for_adjacent_grades():
    generator = np.random.default_rng(0)
    age, items = generator.uniform(8, 10, 400), ITEMS.select_items(ITEMS.names[17:29])
    responses = items.simulate_responses(generator.normal(1.5 * (age - 9)), generator)
    is_skipped = np.where(age[:, np.newaxis] < 9, np.arange(12) >= 8, np.arange(12) < 4)
    table = pd.DataFrame(responses, columns=items.names).mask(is_skipped)
    table = table.assign(age=age, sex=generator.choice(["F", "M"], len(age)))
    assert len(faceperc.detect_dif(table, group="sex", purify=False).table) == 12
