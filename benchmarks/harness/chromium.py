"""A Chromium tab on the dashboard, which records its errors and its external requests."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal

from playwright.sync_api import Browser, ConsoleMessage, Route, WebSocket, sync_playwright
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

LAPTOP, PHONE = (1280, 800), (375, 740)
TIMEOUT_MILLISECONDS = 60_000
POLL_INTERVAL_MILLISECONDS = 10

_IS_IDLE_SCRIPT = """() =>
    document.querySelector('[data-test-script-state="notRunning"]')
    && !document.querySelector('[data-stale="true"], [data-testid="stSkeleton"]')
    && [...document.querySelectorAll('[data-testid="stVegaLiteChart"]')]
        .every(chart => chart.querySelector('svg, canvas'))"""
_FIND_CLIPPED_TEXT_SCRIPT = """() => {
    const main = document.querySelector('[data-testid="stMain"]');
    const clipped = main.scrollWidth > main.clientWidth + 1 ? ['the page scrolls sideways'] : [];
    for (const node of main.querySelectorAll('p, h1, h3, span, strong, small, table, text')) {
        const box = node.getBoundingClientRect(), text = node.textContent.trim();
        if (!text || box.width < 2 || !node.checkVisibility({opacityProperty: true})) continue;
        const frame = (node.closest('svg') ?? main).getBoundingClientRect();
        const isTruncated = node.closest('svg') ? text.endsWith('…')
            : node.clientWidth && node.scrollWidth > node.clientWidth + 1;
        // The box of an upright axis title has a few blank pixels above its letters.
        if (isTruncated || box.left < frame.left - 4 || box.right > frame.right + 2)
            clipped.push(text);
    }
    return clipped;
}"""


@contextmanager
def launch_chromium() -> Iterator[Browser]:
    """Launch the system's Chromium, or else Playwright's."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        try:
            yield browser
        finally:
            browser.close()


class Tab:
    """One session with the server at `address`.

    Attributes
    ----------
    page
        Playwright's page.
    errors
        The browser's console errors and uncaught exceptions.
    outside
        The URLs requested from any other address. Those requests are aborted.
    run_count
        The number of script runs that have finished.
    """

    def __init__(
        self,
        browser: Browser,
        address: str,
        size: tuple[int, int] = LAPTOP,
        theme: Literal["light", "dark"] = "light",
    ) -> None:
        self.address, self.run_count = address, 0
        self.errors: list[str] = []
        self.external_requests: list[str] = []
        self.page = browser.new_page(
            viewport={"width": size[0], "height": size[1]}, color_scheme=theme
        )
        self.page.set_default_timeout(TIMEOUT_MILLISECONDS)
        self.page.route(lambda url: not url.startswith(f"{address}/"), self._abort_request)
        self.page.on("pageerror", lambda error: self.errors.append(error.message))
        self.page.on("console", self._record_console_error)
        self.page.on("websocket", self._observe_websocket)

    def open_page(self, path: str = "") -> None:
        """Navigate to `path`, and wait until the page is rendered."""
        self.perform_action(lambda: self.page.goto(f"{self.address}/{path}"))

    def perform_action(self, action: Callable[[], object]) -> None:
        """Call `action`, which must rerun the script, and wait until the page is rendered."""
        initial_run_count = self.run_count
        action()
        for _ in range(TIMEOUT_MILLISECONDS // POLL_INTERVAL_MILLISECONDS):
            if self.run_count > initial_run_count:
                self.wait_until_idle()
                return
            self.page.wait_for_timeout(POLL_INTERVAL_MILLISECONDS)
        raise TimeoutError(
            f"No script run finished within {TIMEOUT_MILLISECONDS} ms of the action."
        )

    def wait_until_idle(self) -> None:
        """Wait until no script is running and every chart is rendered."""
        self.page.wait_for_function(_IS_IDLE_SCRIPT)

    def list_problems(self) -> list[str]:
        """List the browser's errors, the external requests and the errors shown on the page."""
        error_selector = '[data-testid="stException"], [data-testid="stAlertContentError"]'
        return [
            *self.errors,
            *self.external_requests,
            *self.page.locator(error_selector).all_inner_texts(),
        ]

    def find_clipped_text(self) -> list[str]:
        """List the texts that overflow the page or their chart, or are truncated."""
        clipped_texts: list[str] = self.page.evaluate(_FIND_CLIPPED_TEXT_SCRIPT)
        return clipped_texts

    def _abort_request(self, route: Route) -> None:
        self.external_requests.append(route.request.url)
        route.abort()

    def _record_console_error(self, message: ConsoleMessage) -> None:
        # From a deep link, Streamlit looks for its server under the page's own path first.
        is_discovery = message.location["url"].endswith(("/_stcore/health", "/_stcore/host-config"))
        if message.type == "error" and not is_discovery:
            self.errors.append(message.text)

    def _observe_websocket(self, connection: WebSocket) -> None:
        connection.on("framereceived", self._count_finished_run)

    def _count_finished_run(self, frame: bytes | str) -> None:
        self.run_count += isinstance(frame, bytes) and is_run_finished(ForwardMsg.FromString(frame))


def is_run_finished(message: ForwardMsg) -> bool:
    """Return whether `message` reports that a script or a fragment ran to completion."""
    is_interrupted = message.script_finished == ForwardMsg.FINISHED_EARLY_FOR_RERUN
    return message.WhichOneof("type") == "script_finished" and not is_interrupted
