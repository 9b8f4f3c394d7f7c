"""After any sequence of actions, the result equals a library call with the settings on screen."""

import numpy as np
import pandas as pd
import pytest

import faceperc
from tests.pages.driver import Driver

STEP_COUNT = 45


def build_file(seed, test_columns):
    table = faceperc.simulate("cfmt", 60, seed=seed)
    items = table.filter(like="item_")
    people = table[["id", "age", "sex"]].assign(group=np.resize(["Control", "DP", "Control"], 60))
    totals = {
        "BFRT total": np.random.default_rng(seed).integers(35, 52, 60),
        "CFMT total": items.sum(axis=1).clip(upper=48 if seed % 2 else 72),
    }
    table = people.assign(**{name: totals[name] for name in test_columns})
    return f"lab{seed}.csv", table.join(items.iloc[:, 40:46] if seed == 4 else items[[]]).to_csv(
        index=False
    )


FILES = [
    build_file(1, ["BFRT total", "CFMT total"]),
    build_file(2, ["BFRT total"]),
    build_file(3, ["CFMT total"]),
    build_file(4, ["BFRT total", "CFMT total"]),
]
SUITABLE_FILES = {"items": slice(3, 4), "norms": slice(0, 3), "cases": slice(0, 3)}
EDITS = {
    "Score": ("score", ["BFRT total", "CFMT total", None]),
    "Only rows where": ("where", ["sex=female", ""]),
    "Missing codes": ("missing", ["44", ""]),
    "Cut-offs": ("cutoff", ["-1.5sd", "nonsense", ""]),
    "Trials given": ("subset", ["1-48", ""]),
    "Group": ("group", ["group", "sex"]),
    "Curve": ("curve", ["linear", "inverse"]),
    "Highest possible score": ("max_score", ["72", "many", ""]),
    "Ask whether the case is higher": ("higher", [True, False]),
    "Model": ("model", ["1pl", "2pl"]),
}
"""Each control's label, its keyword, and the values that the walk gives it."""
SLOTS = {
    "score": "score/file",
    "cases": "cases/file",
    "norms": "norms/norms",
    "items": "items/calibrate",
}


def call_library(page, name, file):
    """Return the result for the controls as they stand, or None if there should be none."""
    on_screen = {
        k: page.get_value(label) for label, (k, _) in EDITS.items() if page.find_controls(label)
    }
    options = {
        keyword: value for keyword, value in on_screen.items() if value and value != "default"
    }
    table = faceperc.read_table(file[1].encode(), name=file[0])
    try:
        match name:
            case "score" if test := page.app.segmented_control[1].value:
                return faceperc.score(table, test, **options)
            case "cases" if controls := page.get_value("Controls"):
                del options["group"]
                return faceperc.compare_cases(table, controls=controls, **options)
            case "norms" if options.get("max_score") != "many":
                maximum = float(options.pop("max_score", 0)) or None
                return faceperc.fit_norms(table, max_score=maximum, **options)
            case "items":
                return faceperc.calibrate(table, checks=True, **options)
    except faceperc.InputError:
        pass
    return None


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.slow
def test_result_equals_a_fresh_call_after_every_step(seed):
    generator = np.random.default_rng(seed)

    def choose_randomly(values):
        return list(values)[generator.integers(len(values))]

    name, page, uploads, compared_count = "score", Driver("score"), {}, 0
    for _ in range(STEP_COUNT):
        action = choose_randomly(["page", "page", "upload", "test", "edit", "edit", "edit", "edit"])
        if name not in uploads or action == "upload":
            uploads[name] = choose_randomly(FILES[SUITABLE_FILES.get(name, slice(None))])
            page.upload(uploads[name])
            assert "**Settings.**" not in page.text
        elif page.app.error and "**Settings.**" in page.text and generator.random() < 0.5:
            page.click("Reset")
        elif action == "page":
            name = choose_randomly([*SLOTS, "score"])
            page.go_to(name)
        elif action == "test" and name == "score":
            page.choose("Test", choose_randomly(["bfrt", "cfmt"]))
        else:
            label = choose_randomly([label for label in EDITS if page.find_controls(label)])
            control = page.find_controls(label)[0]
            if control.type != "multiselect":
                values = [
                    v for v in EDITS[label][1] if label != "Score" or v in (None, *control.options)
                ]
                page.fill({label: choose_randomly(values)})
        expected = call_library(page, name, uploads[name]) if name in uploads else None
        assert ("PDF report" in page.downloads) == (expected is not None)
        if expected is not None:
            pd.testing.assert_frame_equal(
                page.session.stored[SLOTS[name]].result.table, expected.table
            )
            assert expected.verdict.split(". ")[0] in page.text
            compared_count += 1
    assert compared_count > STEP_COUNT / 3
