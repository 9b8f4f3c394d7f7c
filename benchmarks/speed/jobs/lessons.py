"""Each lesson's first slider, for one student in Chromium and for a class concurrently."""

import asyncio
import statistics
from functools import partial

from benchmarks.harness.chromium import Tab, launch_chromium
from benchmarks.harness.server import serve_dashboard
from benchmarks.harness.student import WebSocketClient
from benchmarks.speed.cells import build_row, format_approximate_status, format_duration
from benchmarks.speed.jobs.dashboard import MAX_CLICK_SECONDS, time_action

MAX_REFIT_SECONDS = 1
CLASS_SIZE, MAX_CLASS_SECONDS = 40, 2
# Each lesson's time limit, and a key that moves its first slider to a value not yet cached.
LESSONS = {
    "bins": (MAX_REFIT_SECONDS, "End"),
    "curves": (MAX_REFIT_SECONDS, "End"),
    "posterior": (MAX_REFIT_SECONDS, "End"),
    "tails": (MAX_REFIT_SECONDS, "End"),
    "item": (MAX_CLICK_SECONDS, "Home"),
    "answers": (MAX_CLICK_SECONDS, "Home"),
    "em": (MAX_REFIT_SECONDS, "End"),
    "bias": (MAX_REFIT_SECONDS, "End"),
    "forms": (MAX_REFIT_SECONDS, "End"),
}


def benchmark_sliders(runner):
    with launch_chromium() as browser, serve_dashboard() as address:
        tab = Tab(browser, address)
        tab.open_page()
        for lesson, (max_seconds, second_key) in LESSONS.items():
            load_seconds = time_action(tab, partial(tab.page.goto, f"{address}/{lesson}"))
            tab.page.get_by_role("slider").first.focus()
            slider_seconds = max(
                time_action(tab, partial(tab.page.keyboard.press, key))
                for key in ("ArrowLeft", second_key)
            )
            cells = map(format_duration, (load_seconds, slider_seconds, max_seconds))
            status = format_approximate_status(slider_seconds, max_seconds)
            yield build_row("lessons", f"`/{lesson}`", *cells, status)


def benchmark_classroom(runner):
    class_size = 3 if runner.is_trial else CLASS_SIZE
    scenarios = [*((lesson, False) for lesson in LESSONS), ("bins", True), ("bias", True)]
    for lesson, has_running_study in scenarios:
        with serve_dashboard() as address:
            load_times, slider_times = asyncio.run(
                _simulate_class(address, lesson, class_size, has_running_study)
            )
        durations = (max(load_times), statistics.median(slider_times), max(slider_times))
        label = f"`/{lesson}`" + (", beside a running study" if has_running_study else "")
        status = format_approximate_status(max(durations), MAX_CLASS_SECONDS)
        yield build_row("classroom", label, *map(format_duration, durations), status)


async def _simulate_class(address, lesson, class_size, has_running_study):
    """Return each student's latency in seconds for the page, and then for a slider."""
    lecturer, researcher = WebSocketClient(address, lesson), WebSocketClient(address, "study")
    await lecturer.open()
    if has_running_study:
        await researcher.open()
        await researcher.click_button("Try a simulated")
        await researcher.click_button("Run the study")
    students = [WebSocketClient(address, lesson) for _ in range(class_size)]
    load_times = await asyncio.gather(*(student.open() for student in students))
    slider_times = await asyncio.gather(
        *(student.move_slider(index) for index, student in enumerate(students))
    )
    if any(_get_verdict(student) == _get_verdict(lecturer) for student in students):
        raise RuntimeError(f"Moving the slider of /{lesson} did not change the verdict.")
    if has_running_study:
        await researcher.rerun_page()
        if not researcher.list_elements("progress"):
            raise RuntimeError(f"The study finished before the measurements of /{lesson} did.")
        await researcher.close()
    await asyncio.gather(*(student.close() for student in (lecturer, *students)))
    return load_times, slider_times


def _get_verdict(student):
    (verdict,) = [
        html.body for html, _ in student.list_elements("html") if 'class="fp-lead"' in html.body
    ]
    return verdict


JOBS = {"lessons": benchmark_sliders, "classroom": benchmark_classroom}
