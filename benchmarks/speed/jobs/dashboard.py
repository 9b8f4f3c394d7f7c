"""Every analysis page in Chromium, each on a new server."""

import re
import statistics
import time
from functools import partial
from pathlib import Path

from benchmarks.harness.chromium import Tab, launch_chromium
from benchmarks.harness.server import run_server
from benchmarks.speed.cells import (
    build_row,
    format_approximate_status,
    format_duration,
    format_memory,
)

MAX_CLICK_SECONDS = 1 / 3
_WAIT_FOR_PAINT_SCRIPT = (
    "() => new Promise(resolve => requestAnimationFrame(() => requestAnimationFrame(resolve)))"
)


def time_action(tab, action):
    """Return the seconds from calling `action` until `tab` has painted the response."""
    start_time = time.perf_counter()
    tab.perform_action(action)
    tab.page.evaluate(_WAIT_FOR_PAINT_SCRIPT)
    return time.perf_counter() - start_time


def benchmark_pages(runner):
    scores_path = runner.write_scores(518)
    responses_path, _ = runner.write_responses(2497, has_dif=True)
    cfmt_path, _ = runner.write_responses(2497, has_dif=True, is_full_length=True)
    with launch_chromium() as browser:
        for page_name, path, file_label, start_analysis in (
            ("score", scores_path, "bfrt.csv", partial(_select_test, "BFRT")),
            ("score", cfmt_path, "cfmt.csv", partial(_select_test, "CFMT")),
            ("cases", scores_path, "bfrt.csv", _enter_case_score),
            ("norms", scores_path, "bfrt.csv", None),
            ("items", responses_path, "cfmt.csv", None),
            ("dif", responses_path, "cfmt.csv", None),
            ("groups", responses_path, "cfmt.csv", None),
            ("study", responses_path, "cfmt.csv", _start_study),
        ):
            with run_server() as (address, server_pid):
                tab = Tab(browser, address)
                load_seconds = time_action(tab, partial(tab.page.goto, f"{address}/{page_name}"))
                result_seconds = _time_analysis(tab, path, start_analysis)
                click_cells = _measure_tab_clicks(tab)
                if problems := tab.list_problems():
                    raise RuntimeError(f"Page /{page_name} reported errors: {problems}")
                tab.page.close()
                yield build_row(
                    "dashboard",
                    f"`/{page_name}`",
                    file_label,
                    format_duration(load_seconds),
                    format_duration(result_seconds),
                    *click_cells,
                    format_memory(_read_peak_megabytes(server_pid)),
                )


def _time_analysis(tab, path, start_analysis):
    """Return the seconds from uploading `path` until the verdict is shown."""
    start_time = time.perf_counter()
    tab.page.get_by_test_id("stFileUploaderDropzoneInput").first.set_input_files(path)
    if start_analysis:
        start_analysis(tab.page)
    tab.page.wait_for_function("() => document.querySelector('.fp-lead')")
    tab.wait_until_idle()
    return time.perf_counter() - start_time


def _measure_tab_clicks(tab):
    """Click each section's tab once. Return cells of the median, its status and the maximum."""
    section_tabs = tab.page.get_by_role("tab").all()[1:]
    if not section_tabs:
        return "", "", ""
    durations = [
        time_action(tab, partial(section_tab.dispatch_event, "click"))
        for section_tab in section_tabs
    ]
    median = statistics.median(durations)
    status = format_approximate_status(median, MAX_CLICK_SECONDS)
    return format_duration(median), status, format_duration(max(durations))


def _select_test(test_label, page):
    page.get_by_text("Choose the test above").wait_for()
    page.get_by_role("radio", name=test_label, exact=True).click()


def _enter_case_score(page):
    page.get_by_label("The case's score").fill("30")
    page.keyboard.press("Enter")


def _start_study(page):
    page.get_by_role("button", name="Run the study").click()


def _read_peak_megabytes(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024 / 1e6


JOBS = {"dashboard": benchmark_pages}
