import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2

from faceperc import InputError, detect_dif, read_table
from faceperc.instruments.definitions.cfmt import CFMT, ITEM_NAMES
from faceperc.reports.document import Chart, Table, build_document
from faceperc.reports.renderers.exports import render_json

ITEMS = [ITEM_NAMES[41], *ITEM_NAMES[50:61]]


@pytest.fixture(scope="module")
def table():
    """Three sites. At the third, item_42 is harder by 0.8 and people are abler by 0.5."""
    generator = np.random.default_rng(1)
    site = np.repeat(["Leeds", "Oxford", "York"], 600)
    model = CFMT.model.parameters.select_items(ITEMS)
    theta = generator.normal(0.5 * (site == "York"))
    table = pd.DataFrame(model.simulate_responses(theta, generator), columns=ITEMS)
    table["item_42"] = model.simulate_responses(theta - 0.8 * (site == "York"), generator)[:, 0]
    return table.assign(site=site, age=generator.integers(16, 50, site.size))


def join_notes(result):
    return " ".join(map(str, result.notes))


@pytest.mark.parametrize(("name", "group"), [("msatb", "gender"), ("verbal", "Gender")])
def test_detect_dif_matches_r_mirt_likelihood_ratios(shared, reference, name, group):
    table, expected = read_table(shared / "data" / f"{name}.csv"), reference(name)
    result = detect_dif(table, group=group, model="2pl", priors=False, purify=False)
    assert result.table["item"].tolist() == expected["items"]
    assert result.table["lrt"].tolist() == pytest.approx(
        expected["dif_2pl"]["likelihood_ratio"], abs=0.01
    )
    assert result.tables["groups"]["mean"][1] == pytest.approx(
        expected["dif_2pl"]["focal_mean"], abs=0.002
    )


@pytest.mark.slow
def test_detect_dif_flags_documented_item_of_msatb(shared):
    result = detect_dif(read_table(shared / "data" / "msatb.csv"), group="gender")
    assert result.table.query("flagged")["item"].tolist() == ["Item49"]
    assert "Item49" in result.verdict


def test_detect_dif_recovers_simulated_dif_among_three_groups(table):
    result = detect_dif(table, group="site", fdr=True, checks=True)
    flagged, groups = result.table.query("flagged"), result.tables["groups"]
    assert flagged[["item", "group", "favours", "size"]].to_numpy().tolist() == [
        ["item_42", "York", "Leeds", "notable"]
    ]
    assert flagged["b_shift"].item() == pytest.approx(0.8, abs=0.2)
    assert groups["n"].tolist() == [600] * 3
    assert groups["mean"].tolist() == pytest.approx([0, 0, 0.5], abs=0.15)
    york_impact = result.tables["impact"].iloc[1]
    assert york_impact["total_difference"] == pytest.approx(flagged["score_difference"].item())
    assert york_impact["gap_without"] > york_impact["gap"] + 0.05
    assert 0.95 < york_impact["pearson"] < 1
    assert result.tables["within"]["one_dimension"].all()
    assert result.verdict.startswith("There is DIF for York.")


@pytest.mark.slow
def test_detect_dif_is_symmetric_in_reference_group(table):
    two_sites = table[table["site"] != "Oxford"]
    first, second = (
        detect_dif(two_sites, "site", reference=name, model="2pl", priors=False).table
        for name in ("Leeds", "York")
    )
    assert first["flagged"].equals(second["flagged"])
    assert first["favours"].equals(second["favours"])
    assert first["raju"][0] > 5 > -5 > second["raju"][0]
    assert first["lrt"].tolist() == pytest.approx(second["lrt"], abs=0.01)


def test_detect_dif_reports_detectable_shift_without_dif(table):
    result = detect_dif(table, group="age:30", fdr=True)
    assert result.tables["groups"]["group"].tolist() == ["up to 30", "over 30"]
    assert result.verdict.startswith("No DIF was found between age up to 30 and age over 30.")
    assert f"{result.table['detectable_shift'].median():.2f} SD" in result.verdict


def test_detect_dif_excludes_and_names_blank_and_small_groups(table):
    site = table["site"].where(table["site"] != "Oxford")
    site[:3] = "Bath"
    result = detect_dif(table.assign(site=site), group="site", purify=False)
    assert result.tables["groups"]["group"].tolist() == ["Leeds", "York"]
    assert "600 people with no 'site'" in join_notes(result)
    assert "Bath (3)" in join_notes(result)


def test_detect_dif_keeps_given_anchors_and_names_flagged_anchor(table):
    result = detect_dif(table, "site", where="site!=Oxford", anchors="item_42,item_51:item_55")
    assert result.table["anchor"].tolist() == [True] * 6 + [False] * 6
    assert "Flagged among your anchors: item_42" in join_notes(result)


def test_detect_dif_uses_three_degrees_of_freedom_with_free_guessing(table):
    items = detect_dif(table, "age:30", free_guessing=True, purify=False).table
    assert items["lrt_p"].tolist() == pytest.approx(chi2.sf(items["lrt"], 3))
    assert items["lord_p"].tolist() == pytest.approx(chi2.sf(items["lord"], 3))


@pytest.mark.parametrize(
    ("options", "message", "code", "parameter"),
    [
        ({}, "either", "missing-option", "group"),
        ({"group": "site", "along": "age"}, "either", "conflicting-options", "group"),
        ({"group": "age"}, "`along`", "limit-exceeded", "group"),
        ({"group": "age:99"}, "at least 20", "insufficient-data", "group"),
        ({"along": "site"}, "not numeric", "column-type", "along"),
        ({"along": "age", "where": "age=20"}, "vary", "insufficient-data", "along"),
        ({"group": "site", "model": "4pl"}, "grm, gpcm or auto", "invalid-option", "model"),
        (
            {"group": "site", "model": "2pl", "free_guessing": True},
            "3pl",
            "conflicting-options",
            "free_guessing",
        ),
    ],
)
def test_detect_dif_rejects_invalid_options(table, options, message, code, parameter):
    with pytest.raises(InputError, match=message) as raised:
        detect_dif(table, **options)
    assert (raised.value.code, raised.value.parameter) == (code, parameter)


def test_detect_dif_rejects_unknown_anchor(table):
    with pytest.raises(InputError, match="for `anchors`"):
        detect_dif(table, group="site", anchors="item_1")


def test_detect_dif_rejects_constant_anchors(table):
    with pytest.raises(InputError) as raised:
        detect_dif(table.assign(item_51=1), group="site", anchors="item_51")
    assert (raised.value.code, raised.value.parameter) == ("zero-variance", "anchors")


@pytest.mark.parametrize(
    "options", [{"group": "site", "fdr": True, "checks": True}, {"along": "age"}]
)
def test_build_document_shows_both_curves_of_selected_row(table, options):
    result = detect_dif(table, **options)
    blocks = [block for section in build_document(result).sections for block in section.build()]
    (item_table,) = (block for block in blocks if isinstance(block, Table) and block.detail)
    (curves,) = item_table.detail(len(item_table.frame) - 1)
    assert isinstance(curves, Chart)
    assert set(curves.datasets["rows"]["item"]) == {ITEMS[-1]}
    assert curves.datasets["rows"]["side"].nunique() == 2
    assert '"ncdif"' in render_json(result)


def test_detect_dif_result_can_be_pickled(table):
    result = detect_dif(table, along="age", progress=lambda step, fraction: None)
    restored = pickle.loads(pickle.dumps(result))
    assert repr(restored) == repr(result)
    assert restored.settings == result.settings


def test_detect_dif_matches_r_mantel_haenszel(shared, reference):
    expected = reference("fims")["mantel_haenszel"]
    table = read_table(shared / "data" / "fims.csv")
    items = detect_dif(table, "country", model="1pl", purify=False).table
    assert items["mh_chi_square"].tolist() == pytest.approx(expected["chi_square"], abs=1e-5)
    assert items["mh_odds_ratio"].tolist() == pytest.approx(expected["odds_ratio"], abs=1e-5)
    assert "".join(items["ets_class"]) == "BBAACBCCABBACA"
