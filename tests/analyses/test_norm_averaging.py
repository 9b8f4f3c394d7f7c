import numpy as np
import pandas as pd
import pytest

from faceperc import fit_norms


@pytest.fixture(scope="module")
def table():
    generator = np.random.default_rng(0)
    age = generator.uniform(5, 16, 120)
    return pd.DataFrame({"age": age, "raw": 40 + 2 * age + generator.normal(0, 3, 120)})


@pytest.mark.slow
def test_fit_norms_reports_weight_of_each_curve_and_family_summed_over_scales(table):
    result = fit_norms(table)
    model, weights = result.model.parameters, result.tables["models"].set_index(["curve", "family"])
    names = [(component.curve.name, component.family.name) for component in model.components]
    assert len(set(names)) < len(names)
    expected = pd.Series(model.component_weights, pd.MultiIndex.from_tuples(names))
    expected = expected.groupby(level=[0, 1]).sum().to_dict()
    assert weights.query("weight > 0")["weight"].to_dict() == pytest.approx(expected)


@pytest.mark.parametrize("options", [{"family": "normal"}, {"curve": "linear", "family": "shash"}])
@pytest.mark.slow
def test_fit_norms_does_not_average_paper_analysis_or_forced_model(table, options):
    result = fit_norms(table, **options)
    assert result.model.parameters.alternatives == ()
    assert result.tables["models"].query("chosen")["weight"].item() == 1
