"""An item family or an instrument that is only registered works in every item analysis."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, log_expit, logit

import faceperc
from faceperc.analyses.items import instrument_design
from faceperc.analyses.options import ItemModelOption
from faceperc.instruments.model import Model, ModelMetadata
from faceperc.instruments.schema import Instrument
from faceperc.irt.families import ITEM_FAMILIES, logistic
from faceperc.irt.families.interface import (
    INTERCEPT_PARAMETER,
    SLOPE_PARAMETER,
    ItemFamily,
    ItemParameter,
    NormalPrior,
    ParameterRole,
)
from faceperc.irt.model import ItemModel
from faceperc.reports.document import Table, build_document

pytestmark = pytest.mark.usefixtures("short_checks")

ITEM_MODEL = ItemModel(
    tuple(f"q{number}" for number in range(12)),
    np.full(12, 1.5),
    np.linspace(-1.5, 1.5, 12),
    np.zeros(12),
)
EXPONENT_PARAMETER = ItemParameter(
    reported_name="s",
    role=ParameterRole.SHAPE,
    prior=NormalPrior("s", 0.0, 0.2),
    max_step=0.2,
)


@dataclass(frozen=True, kw_only=True)
class ExponentFamily(ItemFamily):
    """The logistic positive exponent model, P = expit(aθ + d) ^ exp(s). It has no c."""

    # The cache decodes only the classes of the package.
    __module__ = logistic.__name__

    @property
    def parameters(self):
        return SLOPE_PARAMETER, INTERCEPT_PARAMETER, EXPONENT_PARAMETER

    def compute_log_probabilities(self, items, theta):
        log_correct = self.compute_log_correct(items, theta)
        return np.stack([np.log(-np.expm1(log_correct)), log_correct], axis=-2)

    def compute_derivatives(self, items, theta):
        log_correct = self.compute_log_correct(items, theta)
        by_intercept = np.exp(items[..., [2]]) * expit(-self.compute_logits(items, theta))
        gradient = np.stack([by_intercept * theta, by_intercept, log_correct], axis=-2)
        return (gradient / -np.expm1(log_correct)[..., np.newaxis, :])[..., np.newaxis, :]

    def compute_initial_items(self, proportions, correlations):
        ones = np.ones_like(correlations)
        return np.column_stack([ones, logit(proportions[:, 0]), 0 * ones])

    def compute_logits(self, items, theta):
        return np.clip(items[..., [0]] * theta + items[..., [1]], -30, 30)

    def compute_log_correct(self, items, theta):
        return np.exp(items[..., [2]]) * log_expit(self.compute_logits(items, theta))


EXPONENT_FAMILY = ExponentFamily(
    name="lpe", label="LPE", description="logistic positive exponent", recommended_sample_size=2000
)


@pytest.fixture
def family(monkeypatch):
    monkeypatch.setattr(logistic, "ExponentFamily", ExponentFamily, raising=False)
    monkeypatch.setattr(logistic, "LPE", EXPONENT_FAMILY, raising=False)
    monkeypatch.setitem(ITEM_FAMILIES._import_paths, "lpe", f"{logistic.__name__}:LPE")
    # The choices of `model` were read from the registry at import.
    (choice,) = ItemModelOption.__metadata__
    monkeypatch.setitem(vars(choice), "choices", (*choice.choices, "lpe"))
    return EXPONENT_FAMILY


@pytest.fixture(scope="module")
def table():
    """θ is 0.5 higher at site B, where q5 is also harder by 1."""
    generator = np.random.default_rng(0)
    is_site_b = np.arange(800) % 2 == 1
    theta = generator.normal(0.5 * is_site_b - 0.25)
    responses = ITEM_MODEL.simulate_responses(theta, generator)
    responses[:, 5] = ITEM_MODEL.simulate_responses(theta - is_site_b, generator)[:, 5]
    return pd.DataFrame(responses, columns=ITEM_MODEL.names).assign(
        site=np.where(is_site_b, "B", "A"), age=generator.uniform(20, 60, 800)
    )


def build_tables(result):
    """Build every block of the report of `result`, and return its tables."""
    blocks = [block for section in build_document(result).sections for block in section.build()]
    return [block for block in blocks if isinstance(block, Table)]


def test_calibrate_reports_parameters_of_new_family(family, table):
    result = faceperc.calibrate(table, family.name, checks=True, blocks="6,6", choices=4)
    assert result.family == family
    assert result.verdict.startswith("The LPE was fitted to 800 people; ")
    assert result.tables["fit"]["model"].tolist() == ["lpe"]
    assert {"s", "s_se"} <= set(result.summary)
    assert "c" not in result.table
    assert "mean_s" in result.tables["blocks"]
    (item_table,) = (table for table in build_tables(result) if table.detail)
    assert item_table.caption.startswith("a is discrimination, b difficulty and s shape, ")
    assert item_table.detail(0)


def test_detect_dif_flags_simulated_item_with_new_family(family, table):
    result = faceperc.detect_dif(table, "site", model=family.name, fdr=True, checks=True)
    assert result.table.query("flagged")["item"].tolist() == ["q5"]
    assert "s_focal" in result.tables["parameters"]
    (item_table,) = (table for table in build_tables(result) if table.detail)
    assert item_table.detail(0)


def test_detect_dif_tests_trend_with_new_family(family, table):
    result = faceperc.detect_dif(table, along="age", model=family.name)
    assert not result.has_dif
    assert build_tables(result)


def test_explain_recovers_simulated_effect_with_new_family(family, table):
    result = faceperc.explain(table.drop(columns="q5"), formula="site", model=family.name)
    effect = result.table.set_index("term").loc["site[B]"]
    assert effect["lower"] < 0.5 < effect["upper"]
    assert "s_se" in result.tables["items"]
    assert build_document(result).subtitle.endswith("LPE")


def test_calibrate_applies_design_of_new_instrument(monkeypatch):
    instrument = Instrument(
        Model(ModelMetadata(test="Quiz", sample="Simulated."), ITEM_MODEL),
        name="quiz",
        sample_size=5000,
        chance_probability=0.25,
        item_design=pd.DataFrame({"block": np.repeat([1, 2], [4, 8])}),
    )
    monkeypatch.setattr(instrument_design, "list_instruments", lambda model_type: [instrument])
    generator = np.random.default_rng(0)
    responses = ITEM_MODEL.simulate_responses(generator.normal(size=200), generator)
    result = faceperc.calibrate(pd.DataFrame(responses, columns=ITEM_MODEL.names))
    assert result.chance_probability == 0.25
    assert result.tables["blocks"]["items"].tolist() == [4, 8]
    (note,) = (note for note in result.notes if note.code == "published-model")
    assert "the QUIZ, whose published item parameters come from 5,000 people" in note.text
    assert str(note.advice).endswith("the published model quiz.")
    reordered = pd.DataFrame(responses, columns=ITEM_MODEL.names).iloc[:, ::-1]
    assert faceperc.calibrate(reordered).table["block"].tolist() == [2] * 8 + [1] * 4
    assert "blocks" not in faceperc.calibrate(reordered.set_axis(ITEM_MODEL.names, axis=1)).tables
