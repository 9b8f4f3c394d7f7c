import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from faceperc.norms.families import SCORE_FAMILIES
from faceperc.norms.model import ScoreScale


@pytest.mark.parametrize("name", SCORE_FAMILIES)
def test_family_name_equals_registry_key(name):
    assert SCORE_FAMILIES[name].name == name


@pytest.mark.parametrize("name", SCORE_FAMILIES)
@given(data=st.data())
def test_compute_z_inverts_compute_quantile(name, data):
    family = SCORE_FAMILIES[name]().adapt_to_scale(ScoreScale(step=1, minimum=0, maximum=20))
    parameters = data.draw(st.tuples(*[st.floats(-1, 1)] * family.parameter_count))
    eta, z = np.array(parameters)[:, None, None], np.linspace(-5, 5, 11)[None]
    assert family.compute_z(eta, family.compute_quantile(eta, z)) == pytest.approx(z, abs=1e-7)
