"""The Cambridge Face Memory Test, with the item parameters of Cho et al. (2015).

Psychological Assessment, doi:10.1037/pas0000068. `ITEM_TABLE` holds their Table 4 (a, b, c) and
Table 3 (the design and the loadings). From item 37 on, the printed b column is shifted up by one
row. It is corrected here, with the checks in docs/methods/published-models.md.
"""

from io import StringIO

import numpy as np
import pandas as pd

from faceperc.instruments.model import Model, ModelMetadata
from faceperc.instruments.schema import AbilityRegression, AgeCaution, Form, Instrument
from faceperc.irt.model import ItemModel

SAMPLE_SIZE = 2497
"""The size of the calibration sample."""
_MALE_COUNT = 950

_ITEM_CSV = """\
item,block,target,a,b,c,general,specific_1,specific_2,specific_3
1,1,1,1.01,-5.67,0.00,0.45,-0.41,-0.07,-0.13
2,1,1,1.30,-3.65,0.00,0.56,-0.26,-0.10,-0.10
3,1,1,1.43,-3.04,0.15,0.59,-0.18,-0.03,0.04
4,1,2,1.36,-3.55,0.00,0.58,-0.30,-0.12,0.06
5,1,2,1.13,-3.49,0.00,0.50,-0.23,0.03,0.09
6,1,2,1.19,-3.34,0.19,0.52,-0.21,-0.04,-0.01
7,1,3,1.04,-5.18,0.00,0.47,-0.28,-0.17,-0.18
8,1,3,1.08,-4.24,0.00,0.48,-0.34,0.00,-0.02
9,1,3,1.69,-3.38,0.00,0.66,-0.30,0.02,-0.18
10,1,4,1.55,-3.47,0.00,0.61,-0.32,-0.02,-0.06
11,1,4,1.18,-3.39,0.00,0.54,-0.26,0.02,-0.01
12,1,4,1.37,-3.39,0.01,0.58,-0.29,-0.07,-0.01
13,1,5,1.24,-2.64,0.00,0.58,-0.18,-0.01,0.03
14,1,5,1.24,-3.04,0.00,0.58,-0.39,-0.04,0.05
15,1,5,1.43,-3.49,0.00,0.59,-0.42,0.08,-0.01
16,1,6,1.50,-3.44,0.01,0.63,-0.13,-0.09,-0.25
17,1,6,1.34,-2.69,0.08,0.58,-0.08,-0.02,-0.13
18,1,6,2.25,-2.23,0.49,0.67,-0.15,-0.13,-0.11
19,2,4,1.92,-2.76,0.12,0.66,-0.25,0.14,-0.13
20,2,5,1.72,-1.01,0.35,0.57,-0.03,0.21,-0.02
21,2,6,1.43,-1.17,0.40,0.53,0.03,0.04,-0.19
22,2,2,1.25,-0.91,0.25,0.52,0.02,-0.05,0.13
23,2,1,2.35,0.17,0.28,0.51,0.49,-0.01,-0.09
24,2,3,1.32,-0.86,0.30,0.53,0.11,-0.25,0.00
25,2,2,1.66,-0.36,0.47,0.49,0.00,-0.02,0.19
26,2,6,1.98,-1.64,0.41,0.63,-0.07,0.14,-0.28
27,2,4,1.67,-1.05,0.36,0.55,0.04,0.31,-0.03
28,2,3,1.14,-0.40,0.38,0.44,0.04,-0.17,0.07
29,2,5,1.36,-0.86,0.24,0.53,0.03,0.28,-0.02
30,2,4,1.35,-1.11,0.15,0.55,0.02,0.26,0.07
31,2,3,1.34,-0.48,0.14,0.61,0.05,-0.29,0.11
32,2,5,1.05,-0.35,0.34,0.39,-0.04,0.38,-0.04
33,2,6,1.54,-1.06,0.29,0.58,0.00,0.18,-0.26
34,2,2,2.02,1.36,0.37,0.18,0.03,0.17,0.27
35,2,4,1.28,-0.81,0.47,0.42,0.04,0.30,-0.03
36,2,1,1.62,0.34,0.20,0.45,0.55,-0.01,-0.18
37,2,2,2.24,1.36,0.30,0.22,-0.07,0.00,0.52
38,2,5,1.23,-1.94,0.00,0.57,-0.14,0.25,-0.02
39,2,1,2.11,0.64,0.23,0.41,0.56,-0.08,-0.02
40,2,6,1.93,-1.13,0.40,0.62,-0.06,0.16,-0.15
41,2,3,1.91,-0.68,0.40,0.58,0.01,-0.08,0.09
42,2,1,2.81,0.17,0.19,0.61,0.46,-0.02,0.05
43,2,4,1.38,-0.17,0.26,0.48,-0.01,0.28,0.25
44,2,3,2.35,-0.35,0.27,0.67,0.13,-0.26,0.16
45,2,6,1.29,-1.39,0.50,0.48,-0.02,0.08,-0.19
46,2,2,1.98,0.59,0.32,0.41,0.06,-0.04,0.35
47,2,5,1.17,-0.76,0.31,0.45,0.01,0.22,0.04
48,2,1,2.88,-0.18,0.33,0.59,0.47,0.06,-0.13
49,3,6,0.72,-0.67,0.35,0.33,0.01,-0.01,-0.05
50,3,4,1.44,0.34,0.35,0.37,0.10,0.29,0.13
51,3,2,1.89,1.58,0.27,0.20,-0.07,0.02,0.51
52,3,3,1.38,-0.60,0.23,0.59,-0.02,-0.29,0.17
53,3,3,1.47,-0.11,0.40,0.47,0.01,-0.22,0.21
54,3,5,1.60,-0.14,0.33,0.48,0.03,0.28,0.15
55,3,1,2.94,0.15,0.30,0.54,0.43,-0.01,0.07
56,3,4,1.52,0.53,0.18,0.44,0.09,0.32,0.25
57,3,2,1.95,1.54,0.34,0.19,0.04,0.04,0.22
58,3,6,0.88,-1.25,0.30,0.42,0.07,0.10,-0.28
59,3,5,1.23,0.66,0.24,0.37,0.02,0.14,0.22
60,3,1,2.98,0.05,0.35,0.54,0.40,0.02,0.05
61,3,4,1.68,0.63,0.27,0.39,0.15,0.21,0.21
62,3,3,1.28,-0.21,0.57,0.40,0.04,-0.15,-0.06
63,3,5,1.71,-0.67,0.38,0.55,0.01,0.23,0.00
64,3,1,2.32,0.20,0.27,0.49,0.45,0.01,0.01
65,3,5,1.25,-0.34,0.44,0.41,0.00,0.24,0.01
66,3,3,1.54,0.11,0.21,0.53,0.03,-0.15,0.29
67,3,6,1.34,-0.29,0.50,0.44,0.07,-0.05,-0.18
68,3,2,1.85,1.25,0.22,0.33,0.04,0.00,0.26
69,3,4,0.72,1.19,0.19,0.26,-0.01,0.20,0.14
70,3,6,1.34,0.63,0.45,0.33,0.04,0.03,-0.03
71,3,1,2.98,0.21,0.25,0.54,0.46,-0.02,0.10
72,3,2,1.06,1.14,0.35,0.26,0.13,-0.02,-0.03
"""
ITEM_TABLE = pd.read_csv(StringIO(_ITEM_CSV))
"""One row for each item. `general` and `specific_*` are its bifactor loadings."""

ITEM_NAMES = tuple(f"item_{number}" for number in ITEM_TABLE["item"])
ABILITY_REGRESSION = AbilityRegression(
    (0.159, 0.037, -0.001, -0.184), centre=23.2, min_age=16, max_age=41
)
"""The paper's step 3. The quadratic term has one significant digit, too few outside 16 to 40."""

_AGE_CAUTION_TEXT = (
    "Outside ages 16 to 40 the comparison is still with young adults, not with people of the same "
    "age, and there is no adjusted score."
)


def simulate_sample(person_count: int, generator: np.random.Generator) -> pd.DataFrame:
    """Draw `person_count` people: age and sex by Table 1, θ by step 3, responses by Table 4."""
    is_female = generator.random(person_count) >= _MALE_COUNT / SAMPLE_SIZE
    # This distribution reproduces the sample's mean age, with about half aged 20 or under.
    age = np.rint(16 + generator.lognormal(1.5, 1.02, person_count) % 50)
    theta = generator.normal(ABILITY_REGRESSION.predict_theta(age, is_female.astype(float)))
    table = pd.DataFrame(
        CFMT.model.parameters.simulate_responses(theta, generator), columns=list(ITEM_NAMES)
    )
    table.insert(0, "age", age.astype(np.int64))
    table.insert(1, "sex", np.where(is_female, "female", "male"))
    return table


CFMT = Instrument(
    Model(
        ModelMetadata(
            test="Cambridge Face Memory Test",
            sample="2,497 mostly young adults (mean age 23.2; 1,547 female), of whom 1,471 were "
            "tested online.",
            author="Cho et al. (2015), Psychological Assessment, doi:10.1037/pas0000068.",
            conditions="The original 72-trial form; not the CFMT-Aus, CFMT-Chinese, CFMT+ or a "
            "children's form.",
            limits=(
                "This sample scores lower, and varies more, than many labs' own controls, so no "
                "single cut-off is the answer.",
            ),
        ),
        ItemModel(
            ITEM_NAMES,
            ITEM_TABLE["a"].to_numpy(),
            ITEM_TABLE["b"].to_numpy(),
            ITEM_TABLE["c"].to_numpy(),
        ),
    ),
    name="cfmt",
    construct="face memory",
    sample_size=SAMPLE_SIZE,
    population="young adults",
    chance_probability=1 / 3,
    age_cautions=(
        AgeCaution("under 16", _AGE_CAUTION_TEXT, max_age=ABILITY_REGRESSION.min_age),
        AgeCaution("over 40", _AGE_CAUTION_TEXT, min_age=ABILITY_REGRESSION.max_age),
    ),
    ability_regression=ABILITY_REGRESSION,
    blocks={
        f"block_{block}": tuple(np.array(ITEM_NAMES)[ITEM_TABLE["block"] == block].tolist())
        for block in (1, 2, 3)
    },
    learning_block="block_1",
    form="original",
    other_forms=(
        # Its learning trials have file names such as LearnFA011_T3.
        Form(
            "the CFMT-Aus", r"(?<![a-z])(cfmt)?aus(tralian?)?(?![a-z])|(learn|novel).*a0\d\d_t[123]"
        ),
        Form("the CFMT+", r"cfmt\W*\+|plus(?![a-z])|(of|/) ?102"),
        Form("the CFMT+", r"(?<![a-z])(cfmt)?(long|extended)", is_header_only=True),
        Form("a children's form", r"kid|cfmt.*child|child.*cfmt|cfmt[-_ ]?[ck](?![a-z])"),
        Form("a form with other faces", r"chinese|(?<!cauc)asian|malaysia|taiwan"),
        Form("the inverted form", r"invert"),
        Form("a test with cars", r"ccmt|(?<![a-z])cars?(?![a-z])"),
    ),
    item_design=ITEM_TABLE[["block", "target"]],
    full_name="cambridge face memory",
    header_words="upright original",
    simulate_sample=simulate_sample,
    is_example=True,
)
