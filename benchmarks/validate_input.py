"""Read a file over each limit, and the largest valid ones, each in a process limited to 2 GB.

python benchmarks/validate_input.py
"""

import resource
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyreadstat
import xlsxwriter
from pyarrow import parquet

MAX_MEMORY_BYTES = 2 * 2**30
READER_SCRIPT = """
import resource, sys
from faceperc.data.options import ReadOptions
from faceperc.data.sample import Sample
from faceperc.io.reading import read_table
try:
    sample = Sample(read_table(sys.argv[1]), ReadOptions(accept="all-correct"))
    outcome = "Read {:,} × {}".format(*sample.read_responses().values.shape)
except ValueError as error:
    outcome = "Refused: " + str(error).removeprefix("Cannot read").split("'. ")[-1].split(". ")[0]
parent, children = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
seconds = sum(usage.ru_utime + usage.ru_stime for usage in (parent, children))
peak_kilobytes = int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
print(outcome, f"{seconds:.1f}", (peak_kilobytes + children.ru_maxrss) // 1024, sep=" | ")
"""


def write_responses(path, person_count, item_count):
    cells = np.full((person_count, 2 * item_count), ord(","), dtype=np.uint8)
    cells[:, ::2] = np.random.default_rng(1).integers(
        48, 50, (person_count, item_count), dtype=np.uint8
    )
    cells[:, -1] = ord("\n")
    header = ",".join(f"item_{index + 1}" for index in range(item_count))
    path.write_bytes(f"{header}\n".encode() + cells.tobytes())


def write_distant_cell(path, cell):
    with xlsxwriter.Workbook(path) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write("A1", "id")
        sheet.write(cell, 1)


def write_with_member(path, member_name, prefix, filler, repeat_count, suffix):
    """Write a small workbook whose `member_name` is `repeat_count` copies of `filler`."""
    template_path = path.with_stem("small")
    engine = "odf" if path.suffix == ".ods" else "xlsxwriter"
    pd.DataFrame({"id": [1]}).to_excel(template_path, engine=engine)
    with (
        zipfile.ZipFile(template_path) as template,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        for name in set(template.namelist()) - {member_name}:
            archive.writestr(name, template.read(name))
        with archive.open(member_name, "w") as member:
            for text in (prefix, *[filler] * repeat_count, suffix):
                member.write(text.encode())


def write_long_sheet(path, megabytes):
    rows = ("<row>" + "<c><v>1</v></c>" * 666 + "</row>") * 100
    prefix, suffix = "<worksheet><sheetData>", "</sheetData></worksheet>"
    write_with_member(path, "xl/worksheets/sheet1.xml", prefix, rows, megabytes, suffix)


def write_repeated_cells(path):
    row = (
        '<table:table table:name="a"><table:table-row table:number-rows-repeated="1000000">'
        '<table:table-cell table:number-columns-repeated="1000" office:value-type="float" '
        'office:value="1"/></table:table-row></table:table>'
    )
    write_with_member(
        path, "content.xml", "<office:document-content>", row, 1, "</office:document-content>"
    )


def write_repeated_text(path):
    cells = pa.DictionaryArray.from_arrays(np.zeros(100_000, dtype=np.int32), ["x" * 100_000])
    parquet.write_table(pa.table({"id": cells}), path, store_schema=False)


def write_archive(path, file_count, megabytes):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for index in range(file_count):
            archive.writestr(f"{index}.csv", b"0\n" * (1 + megabytes * 2**19))


def write_spss(path, person_count):
    columns = [f"item_{index + 1}" for index in range(100)]
    pyreadstat.write_sav(
        pd.DataFrame(np.ones((person_count, 100)), columns=columns), path, compress=True
    )


FILE_WRITERS = {
    "1,000,000 × 72.csv": lambda path: write_responses(path, 1_000_000, 72),
    "200,000 × 500.csv": lambda path: write_responses(path, 200_000, 500),
    "1,000,001 rows.csv": lambda path: write_responses(path, 1_000_001, 72),
    "501 items.csv": lambda path: write_responses(path, 1000, 501),
    "1,000,000 columns.csv": lambda path: write_responses(path, 2, 1_000_000),
    "over 200 MB.csv": lambda path: write_responses(path, 300_000, 400),
    "a cell at XFD1048576.xlsx": lambda path: write_distant_cell(path, "XFD1048576"),
    "a cell at AZ1048576.xlsx": lambda path: write_distant_cell(path, "AZ1048576"),
    "unpacks to 300 MB.xlsx": lambda path: write_long_sheet(path, 300),
    "unpacks to 1 GB.xlsx": lambda path: write_long_sheet(path, 1000),
    "a billion repeated cells.ods": write_repeated_cells,
    "10 GB of repeated text.parquet": write_repeated_text,
    "unpacks to 1 GB.zip": lambda path: write_archive(path, 10, 100),
    "5,001 files.zip": lambda path: write_archive(path, 5001, 0),
    "200,000 × 100.sav": lambda path: write_spss(path, 200_000),
    "200,001 × 100.sav": lambda path: write_spss(path, 200_001),
}


def limit_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))


def main():
    print("| File | Outcome | CPU seconds | Peak MB |\n|---|---|---|---|")
    for name, write_file in FILE_WRITERS.items():
        with tempfile.TemporaryDirectory() as directory:
            write_file(path := Path(directory, name))
            command = [sys.executable, "-c", READER_SCRIPT, path]
            process = subprocess.run(
                command, capture_output=True, text=True, preexec_fn=limit_memory
            )
        cells = process.stdout.strip() or f"FAILED {process.stderr[-200:]}"
        print(f"| {name} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
