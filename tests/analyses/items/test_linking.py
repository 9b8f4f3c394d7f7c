"""Linking in `calibrate`, against R's mirt and simulated parameters."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import faceperc
from faceperc.instruments.definitions.cfmt import CFMT
from faceperc.irt.families.logistic import TWO_PL
from faceperc.irt.families.ordinal import GRM
from faceperc.irt.model import ItemModel
from faceperc.irt.testlets import Testlets
from faceperc.reports.builders.linking import build_link_blocks

pytestmark = pytest.mark.usefixtures("short_checks")

NAMES = tuple(f"q{number}" for number in range(1, 17))
ITEMS = ItemModel(
    NAMES, np.tile([1.2, 1.8], 8), np.tile([-1, 0, 0.5, 1.2], 4), np.zeros(16), family=TWO_PL
)
RATED_ITEMS = replace(
    ITEMS,
    difficulty=ITEMS.difficulty[:, np.newaxis] / 2 + [-1, 0, 1],
    family=GRM.with_category_count(4),
).select_items(NAMES[:8])
PARAMETER_TABLE = pd.DataFrame({"item": NAMES, "a": ITEMS.discrimination, "b": ITEMS.difficulty})
SCORE_COLUMNS = ["theta", "theta_se", "theta_lower", "theta_upper"]


def simulate_table(model, mean=0.0, sd=1.0, person_count=800, seed=0):
    generator = np.random.default_rng(seed)
    responses = model.simulate_responses(generator.normal(mean, sd, person_count), generator)
    return pd.DataFrame(responses, columns=model.names)


def get_moments(result):
    return result.tables["population"][["mean", "sd"]].iloc[0].tolist()


def assert_saved_model_repeats_scores(result, table, directory):
    rescored = faceperc.score(table, faceperc.save_model(result, directory / "model.json")).table
    assert_allclose(rescored[SCORE_COLUMNS], result.tables["scores"][SCORE_COLUMNS], atol=1e-9)


@pytest.mark.slow
def test_anchored_population_matches_mirt(shared, reference):
    table, expected = faceperc.read_table(shared / "data/fims.csv"), reference("fims")
    options = {"priors": False, "items": expected["items"]}
    first = faceperc.calibrate(table, "2pl", where="country=1", **options)
    anchors = expected["items"][:7]
    result = faceperc.calibrate(table, where="country=2", link=first, anchors=anchors, **options)
    # mirt 1.46.1 with theta_lim = c(-10, 12). Its default limits of ±6 cut off this population.
    assert get_moments(result) == pytest.approx([1.224187, 1.392653], abs=0.001)
    assert result.tables["fit"]["log_likelihood"][0] > expected["anchored_2pl"]["log_likelihood"]
    assert "the scale may be wrong" in result.verdict


def test_link_recovers_population_and_new_items(tmp_path):
    table = simulate_table(ITEMS, 1, 1.3)
    result = faceperc.calibrate(table, link=PARAMETER_TABLE[:8])
    assert get_moments(result) == pytest.approx([1, 1.3], abs=0.12)
    items = result.table
    assert items["anchor"].tolist() == [True] * 8 + [False] * 8
    assert_allclose(items["b"][:8], ITEMS.difficulty[:8])
    assert_allclose(items["b"][8:], ITEMS.difficulty[8:], atol=0.3)
    assert not [note for note in result.notes if note.level == "warning"]
    unlinked = faceperc.calibrate(table, "2pl")
    reliabilities = [each.tables["summary"]["reliability"].item() for each in (result, unlinked)]
    assert reliabilities[0] == pytest.approx(reliabilities[1], abs=0.01)
    assert_saved_model_repeats_scores(result, table, tmp_path)


def test_drifted_anchors_are_released_by_default_and_kept_if_stated():
    drifted = replace(ITEMS, difficulty=ITEMS.difficulty + np.isin(NAMES, ["q2", "q4"]))
    table = simulate_table(drifted, 0.5)
    by_default = faceperc.calibrate(table, link=PARAMETER_TABLE[:8])
    stated = faceperc.calibrate(table, link=PARAMETER_TABLE, anchors="q1:q8")
    for result in by_default, stated:
        flagged = result.tables["anchors"].query("drifted")
        assert flagged["item"].tolist() == ["q2", "q4"]
        assert_allclose(flagged["shift"], 1, atol=0.35)
        assert flagged["fixed"].all() == (result is stated)
    assert get_moments(by_default)[0] == pytest.approx(0.5, abs=0.1)
    assert get_moments(stated)[0] < 0.3
    assert "the scale may be wrong" in stated.verdict


@pytest.mark.slow
def test_published_anchors_without_variance_keep_their_parameters():
    table = simulate_table(CFMT.model.parameters, 1, person_count=60)
    assert (table.mean() == 1).any()
    result = faceperc.calibrate(table, link="cfmt", checks=True)
    assert_allclose(result.table["b"], CFMT.model.parameters.difficulty)
    assert_allclose(result.tables["scores"]["theta"], faceperc.score(table, "cfmt").table["theta"])
    assert get_moments(result) == pytest.approx([1, 1], abs=0.3)
    assert build_link_blocks(result)[-1].frame["item"].tolist() == list(table)


def simulate_ratings(**arguments):
    table = simulate_table(RATED_ITEMS, **arguments) + 1
    return table.assign(q2=5 - table["q2"])


@pytest.fixture(scope="module")
def rated_reference():
    return faceperc.calibrate(simulate_ratings(seed=1), "grm", reverse="q2")


@pytest.mark.parametrize(
    ("recode", "parameter", "answer"),
    [
        (lambda table: table - 1, "rating_scale", "0:3"),
        (lambda table: table.assign(q2=5 - table["q2"]), "reverse", "none"),
        (
            lambda table: table.map(["", "Never", "Sometimes", "Often", "Always"].__getitem__),
            "rating_scale",
            "Never|Sometimes|Often|Always",
        ),
    ],
)
def test_link_asks_about_recoded_ratings(rated_reference, recode, parameter, answer):
    table = simulate_ratings(person_count=100)
    with pytest.raises(faceperc.InputError) as raised:
        faceperc.calibrate(recode(table), link=rated_reference)
    assert raised.value.parameter == parameter
    assert answer in raised.value.choices
    result = faceperc.calibrate(recode(table), link=rated_reference, **{parameter: answer})
    assert get_moments(result) == get_moments(faceperc.calibrate(table, link=rated_reference))


def test_link_accepts_small_sample_without_top_rating_of_anchor(rated_reference):
    table = simulate_ratings(mean=-1, person_count=30)
    result = faceperc.calibrate(table.assign(q1=table["q1"].clip(upper=3)), link=rated_reference)
    assert result.tables["categories"].query("item == 'q1'")["n"].iloc[-1] == 0
    # No parameter of an item was estimated from these 30 people.
    assert not any("are few" in note.text for note in result.notes)


def test_ratings_inherit_scale_and_reversal_of_linked_model(rated_reference, tmp_path):
    reference = rated_reference
    table = simulate_ratings(mean=1.5, person_count=400).rename(columns={"q8": "q9"})
    table["q1"] = table["q1"].clip(lower=2)
    result = faceperc.calibrate(table, link=reference)
    assert get_moments(result) == pytest.approx([1.5, 1], abs=0.2)
    assert_allclose(result.table["b1"][:7], reference.table["b1"][:7])
    assert_saved_model_repeats_scores(result, table, tmp_path)
    part = faceperc.calibrate(table, link=reference.table, items="q3:q7")
    assert part.table["anchor"].tolist() == [True] * 5
    three_categories = reference.table[["item", "a", "b1", "b2"]]
    for options, message in [
        ({"reverse": "q3"}, "q2 is not reversed"),
        ({"model": "gpcm"}, "which are GRM items"),
        ({"rating_scale": "1:5"}, "5 ratings, and the model has 4"),
        ({"link": three_categories, "rating_scale": "1:4"}, "4 ratings on offer here, and 3"),
        ({"link": PARAMETER_TABLE, "ratings": True}, "right or wrong"),
    ]:
        with pytest.raises(faceperc.InputError, match=message):
            faceperc.calibrate(table, **{"link": reference} | options)


@pytest.mark.slow
@pytest.mark.parametrize("testlets", [None, ["q1:q4", "q5:q8", "q9:q12", "q13:q16"]])
def test_link_allows_for_testlets(testlets, tmp_path):
    model = replace(ITEMS, testlets=Testlets(("",) * 4, np.arange(16) // 4, np.ones(4)))
    reference = faceperc.calibrate(simulate_table(model, seed=1), "2pl", testlets=testlets)
    table = simulate_table(model, 0.6)
    result = faceperc.calibrate(table, link=reference)
    assert get_moments(result) == pytest.approx([0.6, 1], abs=0.15)
    assert result.tables["testlets"]["variance"].mean() == pytest.approx(1, abs=0.3)
    assert result.tables["summary"]["reliability"].item() == pytest.approx(0.68, abs=0.05)
    assert_saved_model_repeats_scores(result, table, tmp_path)
    if testlets is None:
        assert any(str(note).endswith("q13:q16.") for note in result.notes)
        table = simulate_table(ITEMS, person_count=30)
        few = faceperc.calibrate(table, link=reference)
        assert not few.tables["summary"]["locally_dependent"].item()
        assert_saved_model_repeats_scores(few, table, tmp_path)
        expected = faceperc.score(table, reference).table[SCORE_COLUMNS]
        assert_allclose(few.tables["scores"][SCORE_COLUMNS], expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"anchors": "q1:q4"}, "needs `link`"),
        ({"link": "bfrt"}, "needs item parameters"),
        ({"link": "cfmt"}, "share no item"),
        ({"link": PARAMETER_TABLE[:4], "anchors": "q1:q5"}, "lists q5"),
        ({"link": PARAMETER_TABLE[:1]}, "at least 2 anchors"),
        ({"link": PARAMETER_TABLE, "model": "1pl"}, "cannot hold the anchors"),
        ({"link": PARAMETER_TABLE.assign(c=0.2), "model": "2pl"}, "which are 3PL items"),
    ],
)
def test_invalid_link_is_refused(options, message):
    with pytest.raises(faceperc.InputError, match=message):
        faceperc.calibrate(simulate_table(ITEMS, person_count=50), **options)


def simulate_forms(shared_count):
    """Return two groups 2 SDs apart, each with 6 items of its own and `shared_count` in common."""
    groups = [
        simulate_table(ITEMS, mean, person_count=500, seed=seed).drop(columns=list(absent))
        for seed, (mean, absent) in enumerate([(-1, NAMES[10:]), (1, NAMES[:6])])
    ]
    return pd.concat(groups, ignore_index=True).drop(columns=list(NAMES[6 + shared_count : 10]))


def test_forms_in_one_table_are_on_the_pooled_scale():
    result = faceperc.calibrate(simulate_forms(4), "2pl")
    pooled_sd = np.sqrt(2)
    assert_allclose(result.tables["forms"]["mean"] * pooled_sd, [-1, 1], atol=0.1)
    errors = (result.table["b"] - ITEMS.difficulty / pooled_sd) / result.table["b_se"]
    assert 0.5 < np.sqrt(np.mean(errors**2)) < 1.5
    assert not result.tables["summary"]["locally_dependent"].item()


def test_forms_without_shared_item_are_refused_unless_anchors_join_them():
    table = simulate_forms(0)
    # One stray answer is no link.
    table.loc[0, "q16"] = 1
    with pytest.raises(faceperc.InputError, match="2 forms that share no item"):
        faceperc.calibrate(table, "2pl")
    with pytest.raises(faceperc.InputError, match="2 forms that share no item"):
        faceperc.calibrate(table, link=PARAMETER_TABLE[:6])
    result = faceperc.calibrate(table, link=PARAMETER_TABLE)
    assert_allclose(result.tables["forms"]["mean"], [-1, 1], atol=0.15)
    assert get_moments(result) == pytest.approx([0, np.sqrt(2)], abs=0.12)


def simulate_form_chain(step):
    """Return six groups `step` SDs apart, whose forms each share four items with the next."""
    groups = []
    for index in range(6):
        difficulty = step * np.repeat([-0.5, 0.5], 4) + np.tile([-0.6, -0.2, 0.2, 0.6], 2)
        names = tuple(f"q{4 * index + offset}" for offset in range(8))
        model = ItemModel(names, np.full(8, 1.5), difficulty, np.zeros(8))
        groups.append(simulate_table(model, person_count=250, seed=index))
    return pd.concat(groups, ignore_index=True)


def test_chain_of_forms_is_recovered_unless_groups_are_too_far_apart():
    forms = faceperc.calibrate(simulate_form_chain(0.8), "2pl").tables["forms"]
    assert np.diff(forms["mean"]).mean() / forms["sd"].mean() == pytest.approx(0.8, abs=0.12)
    with pytest.raises(faceperc.InputError, match="too far apart"):
        faceperc.calibrate(simulate_form_chain(2), "2pl")
