"""Write the output of every command on real and simulated data, to compare two commits.

    python benchmarks/snapshots.py before --data ../shared/data
    python benchmarks/snapshots.py after --data ../shared/data --compare before

Each case stores its `--json` output, its HTML report with the charts, and its saved model. The
lessons store their text and chart specifications. Run the second command at the other commit. A
refactoring must change no text, and no number by more than rounding error.
"""

import argparse
import base64
import io
import math
import os
import re
import shlex
import sys
import tempfile
from contextlib import chdir, redirect_stderr, redirect_stdout
from itertools import zip_longest
from pathlib import Path

import pypdf

import faceperc
from faceperc.cli.main import main as run_command_line

SAVING_COMMANDS = ("norm", "calibrate", "study")
NUMBER_PATTERN = re.compile(r"(-?\d+\.\d+(?:e[-+]?\d+)?)")
IMAGE_PATTERN = re.compile(r"base64,([\w+/=]+)")
# The renderer numbers these across the whole process.
ELEMENT_ID_PATTERN = re.compile(r"\b(clip|gradient_)\d+")
ROUNDING_TOLERANCE = 1e-8

# A case may read the files of an earlier one: NAME.model.json, and what `simulate` wrote.
SIMULATED_CASES = {
    "simulate_bfrt": "simulate bfrt --people 300 --out bfrt.csv",
    "simulate_controls": "simulate bfrt --people 40 --seed 3 --out controls.csv",
    "simulate_cfmt": "simulate cfmt --people 500 --out cfmt.csv",
    "simulate_class": "simulate cfmt --people 6 --seed 4 --out class.csv",
    "score_bfrt": "score bfrt.csv --with bfrt --group sex --cutoff -2sd --reliability 0.8",
    "score_bfrt_controls": "score controls.csv --with bfrt --controls all",
    "score_bfrt_person": "score --with bfrt --age 8;6 --sex F --raw 34 --reliability 0.8 "
    "--retest 39 --retest-age 9;6 --examiner Lab --reports score_bfrt_person",
    "score_cfmt": "score cfmt.csv --with cfmt --cutoff -2sd --cutoff 42 --controls all",
    "score_cfmt_people": "score class.csv --with cfmt --reports score_cfmt_people",
    "score_cfmt_total": "score --with cfmt --raw 41 --age 45 --sex M",
    "score_cfmt_subset": "score --with cfmt --raw 35 --subset 1-48",
    "score_cfmt_by_total": "score class.csv --with cfmt --score-by total",
    "score_two_tests": "score two_tests.csv --with bfrt --with cfmt --correlation 0.5 "
    "--reports score_two_tests",
    "case_summary": "case --value 40 --mean 58 --sd 7.5 --n 20",
    "case_two_scores": "case --value 40 --mean 58 --sd 7.5 --n 20 --second-value 30 "
    "--second-mean 32 --second-sd 4 --correlation 0.4",
    "case_covariates": "case controls.csv --score raw --value 30 --covariate age=9;6 "
    "--covariate sex=F",
    "norm_default": "norm bfrt.csv",
    "norm_maximum": "norm bfrt.csv --max-score 54 --test Faces --author Lab",
    "norm_normal": "norm bfrt.csv --curve inverse --family normal --older-norms older.csv",
    "norm_binomial": "norm bfrt.csv --max-score 54 --curve spline --family beta-binomial",
    "norm_shash": "norm bfrt.csv --curve quadratic --family shash --pool-sexes",
    "norm_reversed": "norm bfrt.csv --curve linear --family normal --lower-is-better "
    "--cross-validate",
    "score_own_norms": "score controls.csv --with norm_maximum.model.json --reliability 0.9",
    "score_own_binomial": "score controls.csv --with norm_binomial.model.json --cutoff 30",
    "lookup_bfrt": "lookup bfrt",
    "lookup_own": "lookup norm_binomial.model.json --age-step 2",
    "calibrate_3pl": "calibrate cfmt.csv --choices 3 --blocks 18,30,24",
    "score_own_items": "score class.csv --with calibrate_3pl.model.json",
    "score_parameter_table": "score cfmt.csv --with abc.csv --items item_19:item_21",
    "dimensions_cfmt": "dimensions cfmt.csv --max-factors 4 --factors 2",
    "dif_sex": "dif cfmt.csv --group sex",
    "dif_anchors": "dif cfmt.csv --group age:20 --fdr --anchors item_19:item_48 --model 3pl "
    "--free-guessing",
    "dif_along": "dif cfmt.csv --along age",
    "explain_cfmt": "explain cfmt.csv --formula age+sex --formula age*sex",
    "compare_scores": "compare bfrt.csv --score raw --group sex --reference male",
    "compare_items": "compare cfmt.csv --group age:20",
    "study_cfmt": "study cfmt.csv --group sex --group age:20 --choices 3 --blocks 18,30,24",
}
REAL_CASES = {
    "score_percent": "score data/cfmt_percent.tsv --with cfmt --group Group --cutoff -2sd "
    "--controls Group=Control",
    "case_percent": 'case data/cfmt_percent.tsv --score "CFMT (%)" --controls Group=Control',
    "case_battery": "case data/face_battery.csv --score Stage2 --second Stage3 --value 12 "
    "--second-value 20 --covariate Age=21",
    "norm_ppvt": "norm data/ppvt.csv --max-score 228 --covariate migration",
    "score_ppvt": "score data/ppvt.csv --with norm_ppvt.model.json",
    "norm_fcon": "norm data/fcon_sites.csv --score thickness --female 0",
    "calibrate_lsat7": "calibrate data/lsat7.csv --model 2pl --no-priors",
    "calibrate_rasch": "calibrate data/reading_testlets.csv --model 1pl",
    "calibrate_ability": "calibrate data/ability.csv --model auto",
    "score_ability": "score data/ability.csv --with calibrate_ability.model.json",
    "calibrate_sat12": "calibrate data/sat12.csv --key data/sat12_key.csv --missing 8",
    "dimensions_ability": "dimensions data/ability.csv",
    "dimensions_verbal": "dimensions data/verbal.csv --items S1wantCurse:S4DoShout --keep-rare",
    "dif_msatb": "dif data/msatb.csv --group gender --female 1 --model 2pl --no-priors",
    "dif_rasch": "dif data/verbal.csv --items S1wantCurse:S4DoShout --group Gender --model 1pl "
    "--no-purify",
    "dif_fims": "dif data/fims.csv --items M1PTI1:M1PTI23 --group country",
    "explain_verbal": "explain data/verbal.csv --items S1wantCurse:S4DoShout "
    "--formula Anger+Gender --model 2pl",
    "compare_regions": "compare data/ppvt.csv --score raw --group region",
    "study_msatb": "study data/msatb.csv --group gender --female 1",
}
INPUT_FILES = {
    "older.csv": "age_from,age_to,mean\n6,9,36\n10,14,41\n16,,45.4\n",
    "abc.csv": "item,a,b,c\nitem_19,1.9,-2.8,0.1\nitem_20,1.7,-1.0,0.35\nitem_21,1.4,-1.2,0.4\n",
    "two_tests.csv": "id,age,sex,BFRT,CFMT\nA,21,F,36,40\n"
    "B,30,M,48,66\nC,6.5,M,29,\nD,70,F,41,55\n",
}


def run_case(name, command):
    """Run `command` with `--json`, and write each of its outputs to a file called `name`."""
    arguments = [*shlex.split(command), "--json"]
    if arguments[0] != "simulate":
        arguments += ["--report", f"{name}.html"]
    if arguments[0] in SAVING_COMMANDS:
        arguments += ["--save", f"{name}.model.json"]
    sys.argv = ["faceperc", *arguments]
    errors = io.StringIO()
    with (
        Path(f"{name}.json").open("w") as output,
        redirect_stdout(output),
        redirect_stderr(errors),
    ):
        try:
            run_command_line()
        except SystemExit as status:
            if status.code:
                raise RuntimeError(f"{name} failed: {errors.getvalue()}") from status
    for path in Path(name).glob("*.pdf"):
        text = "\n".join(page.extract_text() for page in pypdf.PdfReader(path).pages)
        path.with_suffix(".txt").write_text(text)
        path.unlink()


def write_lessons():
    """Write the text and the chart specifications of each lesson at its default settings."""
    from streamlit.testing.v1 import AppTest

    for path in sorted((Path(faceperc.__file__).parents[1] / "pages" / "learn").glob("*.py")):
        app = AppTest.from_file(str(path), default_timeout=120).run()
        assert not app.exception, path
        texts = [element.value for element in (*app.markdown, *app.caption, *app.info)]
        charts = [element.proto.spec for element in app.get("vega_lite_chart")]
        Path(f"lesson_{path.stem}.txt").write_text("\n".join([*texts, *charts]))


def split_numbers(path):
    """Split a file, with its images decoded, into alternating text and decimal numbers."""
    text = IMAGE_PATTERN.sub(lambda match: base64.b64decode(match[1]).decode(), path.read_text())
    return NUMBER_PATTERN.split(ELEMENT_ID_PATTERN.sub(r"\1", text))


def compare_snapshots(directory, expected_directory):
    """Print each file that differs from its counterpart. Return how many exceed rounding error."""
    paths = [path for path in sorted(directory.rglob("*")) if path.is_file()]
    identical_count = changed_count = 0
    for path in paths:
        actual = split_numbers(path)
        expected = split_numbers(expected_directory / path.relative_to(directory))
        identical_count += actual == expected
        for index, (new, old) in enumerate(zip_longest(actual, expected, fillvalue="nan")):
            tolerances = {"rel_tol": ROUNDING_TOLERANCE, "abs_tol": ROUNDING_TOLERANCE}
            if new != old and not (
                index % 2 and math.isclose(float(new), float(old), **tolerances)
            ):
                start = max(len(os.path.commonprefix([new, old])) - 60, 0)  # noqa: RUF071
                print(f"{path}:\n  was {old[start:][:200]!r}\n  now {new[start:][:200]!r}")
                changed_count += 1
                break
    print(f"{len(paths)} files: {identical_count} identical, {changed_count} changed.")
    return changed_count


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("output_directory", type=Path)
    parser.add_argument("--data", type=Path, help="the directory of the real data sets")
    parser.add_argument("--only", default="", help="a regular expression for the cases to run")
    parser.add_argument("--compare", type=Path, help="an earlier output directory")
    arguments = parser.parse_args()
    data_directory = arguments.data.resolve() if arguments.data else None
    cases = SIMULATED_CASES | (REAL_CASES if data_directory else {})
    arguments.output_directory.mkdir(parents=True, exist_ok=True)
    with chdir(arguments.output_directory), tempfile.TemporaryDirectory() as cache_directory:
        os.environ["FACEPERC_CACHE"] = cache_directory
        for name, content in INPUT_FILES.items():
            Path(name).write_text(content)
        if data_directory and not Path("data").exists():
            Path("data").symlink_to(data_directory)
        for name, command in cases.items():
            if re.search(arguments.only, name) or name.startswith("simulate"):
                overwrite = " --overwrite" if "--reports" in command else ""
                run_case(name, command + overwrite)
        if re.search(arguments.only, "lessons"):
            write_lessons()
    if arguments.compare and compare_snapshots(arguments.output_directory, arguments.compare):
        sys.exit(1)


if __name__ == "__main__":
    main()
