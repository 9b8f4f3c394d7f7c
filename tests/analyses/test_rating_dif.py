import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2

from faceperc import InputError, assess_dimensions, detect_dif, read_table
from faceperc.irt.families.ordinal import GRM
from faceperc.irt.model import ItemModel
from faceperc.reports.document import Table, build_document

NAMES = tuple(f"q{number}" for number in range(1, 9))
PI20_OPTIONS = {"items": "PI1:PI20", "reverse": "PI8,PI9,PI13,PI17,PI19"}


@pytest.fixture(scope="module")
def table():
    """Ratings of 1 to 5, and 1 to 3 for q8. At York, θ is 0.5 higher and q1's thresholds 0.8."""
    generator = np.random.default_rng(0)
    site = np.repeat(["Leeds", "York"], 500)
    thresholds = np.add.outer(np.linspace(-0.4, 0.4, 8), [-1.5, -0.5, 0.7, 2.6])
    thresholds[7, 2:] = np.nan
    family = GRM.with_category_count(5)
    model = ItemModel(NAMES, np.full(8, 1.8), thresholds, np.zeros(8), family=family)
    theta = generator.normal(0.5 * (site == "York"))
    table = pd.DataFrame(model.simulate_responses(theta, generator) + 1, columns=NAMES)
    table["q1"] = model.simulate_responses(theta - 0.8 * (site == "York"), generator)[:, 0] + 1
    return table.assign(site=site, age=generator.integers(16, 50, site.size))


def get_notes(result, code):
    return [note for note in result.notes if note.code == code]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("pi20", {"group": "Sex", **PI20_OPTIONS}),
        pytest.param("anxiety", {"group": "gender", "items": "R1:R29"}, marks=pytest.mark.slow),
    ],
)
def test_detect_dif_matches_r_mirt_on_ratings(shared, reference, name, options):
    table, expected = read_table(shared / "data" / f"{name}.csv"), reference(name)["dif_grm"]
    result = detect_dif(table, model="grm", priors=False, purify=False, **options)
    items, focal = result.table.head(5), result.tables["groups"].iloc[1]
    assert items["lrt"].tolist() == pytest.approx(expected["likelihood_ratio_first_5"], abs=0.01)
    assert items["categories"].tolist() == expected["df_first_5"]
    assert focal["mean"] == pytest.approx(expected["focal_mean"], abs=0.002)
    assert focal["sd"] ** 2 == pytest.approx(expected["focal_variance"], abs=0.005)


def test_assess_dimensions_matches_lavaan_on_reversed_ratings(shared, reference):
    table, expected = read_table(shared / "data" / "pi20.csv"), reference("pi20")["dimensions"]
    result = assess_dimensions(table, ratings=True, max_factors=2, **PI20_OPTIONS)
    chi_squares = [model["chisq.scaled"] for model in expected["wlsmv"]]
    assert result.table["chi_square"].tolist() == pytest.approx(chi_squares, rel=1e-4)
    correlations = result.tables["polychorics"]["PI1"].tolist()
    assert correlations == pytest.approx(expected["correlations_of_first_item"], abs=2e-5)
    assert sum(note.level == "warning" and "PI3" in note.text for note in result.notes) == 1


def test_detect_dif_recovers_simulated_shift_in_points(table):
    result = detect_dif(table, "site", ratings=True, fdr=True, checks=True)
    (flagged,) = result.table.query("flagged").to_dict("records")
    assert (flagged["item"], flagged["favours"], flagged["size"]) == ("q1", "Leeds", "notable")
    assert flagged["b_shift"] == pytest.approx(0.8, abs=0.2)
    # The expected rating rises by about 0.65 points per SD of θ.
    assert flagged["score_difference"] == pytest.approx(-0.8 * 0.65, abs=0.12)
    assert flagged["ncdif_cutoff"] == pytest.approx(0.096)
    assert result.tables["parameters"]["b3_focal"].isna().tolist() == [False] * 7 + [True]
    assert result.tables["test_curves"]["reference"].iloc[0] == pytest.approx(8, abs=0.3)
    assert result.tables["within"]["one_dimension"].all()
    assert result.settings.family.name == "grm"
    assert "ets_class" not in result.table


@pytest.mark.parametrize("model", ["grm", "gpcm"])
def test_detect_dif_merges_category_that_one_group_lacks(table, model):
    is_leeds = table["site"] == "Leeds"
    table = table.assign(
        q6=table["q6"].mask(is_leeds, table["q6"].clip(upper=4)),
        q2=table["q2"].mask(is_leeds & (table["q2"] == 2), 1),
    )
    result = detect_dif(table, "site", model=model, priors=False, purify=False)
    items, (note, warning) = result.table, get_notes(result, "merged-categories")
    assert items["categories"].tolist() == [5, 4, 5, 5, 5, 4, 5, 3]
    for name in ("lord", "lrt"):
        assert items[f"{name}_p"].tolist() == pytest.approx(
            chi2.sf(items[name], items["categories"])
        )
    assert "q2 (1 + 2) and q6 (4 + 5)" in note.text
    assert (warning.level, "q2" in warning.text) == ("warning", True)


@pytest.mark.parametrize("options", [{"group": "site"}, {"along": "age"}])
def test_build_document_describes_ratings_without_ability(table, options):
    document = build_document(detect_dif(table, model="grm", purify=False, **options))
    blocks = [block for section in document.sections for block in section.build()]
    (item_table,) = (block for block in blocks if isinstance(block, Table) and block.detail)
    (curves,) = item_table.detail(0)
    assert curves.datasets["rows"]["value"].between(0, 1).all()
    assert not any("ability" in getattr(block, "caption", "") for block in [*blocks, curves])


def test_detect_dif_rejects_free_guessing_with_ratings(table):
    with pytest.raises(InputError, match="ratings") as raised:
        detect_dif(table, "site", ratings=True, free_guessing=True)
    assert (raised.value.code, raised.value.parameter) == ("conflicting-options", "free_guessing")
