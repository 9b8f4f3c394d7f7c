"""Updates of the performance page's tables. An HTML comment above each table gives its name.

A row's first cell names the job that produced it, so no other record of the rows is needed.
"""

import re


def replace_job_rows(path, job_name, rows, run_label, job_names):
    """Replace the rows of `job_name` in the page at `path`, and record `run_label` for it.

    Each table's rows are sorted in the order of `job_names`.
    """
    job_cell = f"`{job_name}`"
    job_indices = {f"`{name}`": index for index, name in enumerate(job_names)}
    text = path.read_text()
    for table_name in {row.table_name for row in rows}:
        table_rows = [
            cells
            for cells in _parse_rows(text, table_name)
            if cells[0] in job_indices and cells[0] != job_cell
        ]
        table_rows += [(job_cell, *row.cells) for row in rows if row.table_name == table_name]
        table_rows.sort(key=lambda cells: job_indices[cells[0]])
        text = _replace_rows(text, table_name, table_rows)
    labels_by_job = {
        job: label for label, jobs in _parse_rows(text, "runs") for job in jobs.split(", ")
    }
    labels_by_job[job_cell] = run_label
    jobs_by_label = {}
    for job in filter(labels_by_job.get, job_indices):
        jobs_by_label.setdefault(labels_by_job[job], []).append(job)
    run_rows = [(label, ", ".join(jobs)) for label, jobs in jobs_by_label.items()]
    path.write_text(_replace_rows(text, "runs", run_rows))


def update_setup_table(path, entries):
    """Merge `entries` into the setup table at `path`. A peer that did not run keeps its version."""
    text = path.read_text()
    merged_entries = dict(_parse_rows(text, "setup")) | entries
    path.write_text(_replace_rows(text, "setup", merged_entries.items()))


def _find_table_body(text, table_name):
    return re.search(rf"<!-- {table_name} -->\n+\|.*\n\|.*\n((?:\|.*\n)*)", text)


def _parse_rows(text, table_name):
    lines = _find_table_body(text, table_name)[1].splitlines()
    return [tuple(cell.strip() for cell in line.split("|")[1:-1]) for line in lines]


def _replace_rows(text, table_name, rows):
    start, end = _find_table_body(text, table_name).span(1)
    return text[:start] + "".join(f"| {' | '.join(cells)} |\n" for cells in rows) + text[end:]
