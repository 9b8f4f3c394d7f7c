"""An instrument is one definition file, and no other source file names it."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from scipy.stats import norm

from faceperc.instruments.registry import INSTRUMENTS

ROOT = Path(__file__).parents[2]
SOURCE_SUFFIXES = {".py", ".pyi", ".js", ".css", ".html", ".jinja", ".typ"}
DOCTEST_EXAMPLE = re.compile(r"^ *>>> .*(\n(?! *\"\"\").*\S.*)*", re.M)
"""A prompt, with its continuation lines and its output."""

DEFINITION = """
import numpy as np

from faceperc.instruments.model import Model, ModelMetadata
from faceperc.instruments.schema import Instrument
from faceperc.norms.model import NormGroup, ScoreScale, build_published_model

ZFMT = Instrument(
    Model(
        ModelMetadata(test="Zephyr Face Matching Test", sample="A fictitious sample."),
        build_published_model(
            "linear",
            (10, 1, 2),
            1e-10 * np.eye(3),
            4,
            groups=(NormGroup("male", (5, 20)), NormGroup("female", (5, 20))),
            scale=ScoreScale(minimum=0, maximum=40),
        ),
    ),
    name="zfmt",
    aliases="zfm",
    full_name="zephyr face matching",
    header_words="revised",
)
"""
SCRIPT = """
import json
import sys

from faceperc.instruments import definitions

definitions.__path__.append(sys.argv[1])

import faceperc

percentiles = {}
for header in sys.argv[2:]:
    table = faceperc.read_table(f"id,age,sex,Score,{header}\\na,10,F,1,26\\nb,15,M,2,19".encode())
    percentiles[header] = faceperc.score(table).table["percentile"].tolist()
print(json.dumps(percentiles))
"""


def list_source_files():
    paths = [*(ROOT / "faceperc").rglob("*"), *(ROOT / "pages").rglob("*"), ROOT / "app.py"]
    definitions = ROOT / "faceperc/instruments/definitions"
    return [path for path in paths if path.suffix in SOURCE_SUFFIXES and path.parent != definitions]


@pytest.mark.parametrize("name", INSTRUMENTS)
def test_source_files_do_not_name_instrument_outside_definitions(name):
    instrument = INSTRUMENTS[name]
    spellings = filter(None, [name, *instrument.aliases.split(), instrument.full_name])
    pattern = re.compile("|".join(r"[\W_]+".join(text.split()) for text in spellings), re.I)
    matching_files = [
        path.relative_to(ROOT).as_posix()
        for path in list_source_files()
        if pattern.search(DOCTEST_EXAMPLE.sub("", path.read_text(encoding="utf-8")))
    ]
    assert matching_files == []


@pytest.mark.parametrize("name", INSTRUMENTS)
def test_instrument_name_equals_module_name(name):
    assert INSTRUMENTS[name].name == name


def test_score_detects_instrument_added_as_one_file(tmp_path):
    """The truth is the closed form Φ((raw − (10 + age + 2 female)) / 4)."""
    (tmp_path / "zfmt.py").write_text(DEFINITION, encoding="utf-8")
    headers = ["ZFMT", "zfm revised total", "Zephyr Face Matching Test"]
    command = [sys.executable, "-c", SCRIPT, tmp_path, *headers]
    process = subprocess.run(command, capture_output=True, text=True, check=False)
    assert process.returncode == 0, process.stderr
    expected = pytest.approx((100 * norm.cdf([1, -1.5])).tolist(), abs=0.01)
    assert json.loads(process.stdout) == dict.fromkeys(headers, expected)
