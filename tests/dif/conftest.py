from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from faceperc.base.progress import ignore_progress
from faceperc.dif.findings import DifSettings, analyze_groups
from faceperc.instruments.definitions.cfmt import CFMT, ITEM_NAMES
from faceperc.irt.families.logistic import THREE_PL, TWO_PL


@pytest.fixture(scope="session")
def simulate_dif():
    """Return a function that simulates CFMT items, with `shift` added to the first item's b."""

    def simulate_responses(theta, shift, generator, item_count=12, family=THREE_PL):
        model = CFMT.model.parameters.select_items([ITEM_NAMES[41], *ITEM_NAMES[-item_count + 1 :]])
        if not family.has_guessing:
            model = replace(model, guessing=np.zeros(item_count))
        if family.has_common_slope:
            model = replace(model, discrimination=np.full(item_count, 1.5))
        responses = model.simulate_responses(theta, generator)
        responses[:, 0] = model.simulate_responses(theta - shift, generator)[:, 0]
        return responses

    return simulate_responses


@pytest.fixture(scope="session")
def real_estimates(shared):
    """Analyze each real data set by gender, with the model of mirt_reference.R."""
    settings, estimates = DifSettings(TWO_PL, priors=False, purify=False), {}
    for name, item_count, group in (("msatb", 20, "gender"), ("verbal", 24, "Gender")):
        table = pd.read_csv(shared / "data" / f"{name}.csv")
        responses = table[table.columns[:item_count]].to_numpy(np.int8)
        is_focal, anchors = table[group].to_numpy() == 1, np.ones(item_count, bool)
        estimates[name] = analyze_groups(responses, is_focal, anchors, settings, ignore_progress)
    return estimates
