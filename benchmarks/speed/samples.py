"""Simulated samples, from a seed that no test and no default uses."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

import faceperc
from faceperc.instruments.definitions.cfmt import CFMT
from faceperc.irt.families.ordinal import GRM
from faceperc.irt.model import ItemModel
from faceperc.irt.testlets import Testlets

SEED = 86_173
SEX_DIFFERENCE = 0.3
"""The mean θ of females minus that of males."""
DIF_SHIFT = 0.4
"""The additional difficulty of a DIF item for males."""
TESTLET_VARIANCE = 0.5


def simulate_scores(person_count):
    return faceperc.simulate("bfrt", person_count, seed=SEED)


def build_item_model(item_count):
    """Build a model of `item_count` random 3PL items, or return the CFMT's if it is None."""
    if item_count is None:
        return CFMT.model.parameters
    generator = np.random.default_rng(SEED)
    return ItemModel(
        tuple(f"item_{index + 1}" for index in range(item_count)),
        discrimination=generator.lognormal(0.3, 0.3, item_count),
        difficulty=generator.normal(-0.2, 1, item_count),
        guessing=generator.uniform(0.1, 0.3, item_count),
    )


def select_dif_items(model):
    """Return a mask of items 23, 42, 55 and 64 of 72, scaled to the item count of `model`."""
    item_count = len(model.names)
    return np.isin(np.arange(item_count), np.array([22, 41, 54, 63]) * item_count // 72)


def simulate_responses(person_count, item_count, missing_rate, has_dif):
    """Simulate IDs, ages, sexes and responses. θ has mean 0 and SD 1 in the pooled population."""
    generator, model = np.random.default_rng([SEED, person_count]), build_item_model(item_count)
    is_male = generator.random(person_count) < 0.5
    theta = generator.normal(SEX_DIFFERENCE * (0.5 - is_male), np.sqrt(1 - SEX_DIFFERENCE**2 / 4))
    responses = model.simulate_responses(theta, generator)
    if has_dif:
        difficulty = model.difficulty + DIF_SHIFT * select_dif_items(model)
        male_model = replace(model, difficulty=difficulty)
        responses[is_male] = male_model.simulate_responses(theta[is_male], generator)
    columns = {
        name: pd.arrays.IntegerArray(column, generator.random(person_count) < missing_rate)
        for name, column in zip(model.names, np.ascontiguousarray(responses.T), strict=True)
    }
    ids = [f"simulated-{index}" for index in range(person_count)]
    age, sex = generator.integers(16, 41, person_count), np.where(is_male, "male", "female")
    return pd.DataFrame({"id": ids, "age": age, "sex": sex, **columns})


def simulate_ratings(person_count, item_count):
    """Simulate ratings from 1 to 5 under the graded response model."""
    generator = np.random.default_rng(SEED)
    model = ItemModel(
        tuple(f"item_{index + 1}" for index in range(item_count)),
        discrimination=generator.lognormal(0.4, 0.3, item_count),
        difficulty=generator.normal(0, 0.5, (item_count, 1)) + np.array([-1.5, -0.5, 0.5, 1.5]),
        guessing=np.zeros(item_count),
        family=GRM.with_category_count(5),
    )
    codes = model.simulate_responses(generator.normal(size=person_count), generator)
    return pd.DataFrame(codes + 1, columns=model.names)


def simulate_testlet_responses(person_count):
    """Simulate the CFMT with an effect of `TESTLET_VARIANCE` for each target face."""
    generator, codes = np.random.default_rng(SEED), CFMT.item_design["target"].to_numpy() - 1
    testlets = Testlets(tuple("123456"), codes, np.full(6, TESTLET_VARIANCE))
    model = replace(CFMT.model.parameters, testlets=testlets)
    responses = model.simulate_responses(generator.normal(size=person_count), generator)
    return pd.DataFrame(responses, columns=model.names)


def write_csv(table, path):
    """Write `table` to `path` with Arrow, ten times as fast as pandas on a million rows."""
    csv.write_csv(pa.Table.from_pandas(table), path, csv.WriteOptions(quoting_style="none"))
