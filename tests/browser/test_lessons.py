"""Every lesson in Chromium, on a laptop in the light theme and on a phone in the dark one."""

from pathlib import Path

import pytest

pytestmark = pytest.mark.browser

LESSONS = sorted(page.stem for page in (Path(__file__).parents[2] / "pages" / "learn").glob("*.py"))
TRUTH = "The truth."


def get_verdict(tab):
    return tab.page.locator(".fp-lead").inner_text()


def move_slider(tab):
    tab.perform_action(lambda: tab.page.get_by_role("slider").first.press("ArrowLeft"))


def open_lesson(tab, lesson):
    """Go to a lesson by the navigation's link, which a phone keeps out of sight."""
    tab.perform_action(lambda: tab.page.locator(f'a[href$="/{lesson}"]').dispatch_event("click"))


@pytest.mark.parametrize(
    ("size", "theme"), [((1280, 800), "light"), ((375, 740), "dark")], ids=["laptop", "phone"]
)
def test_lesson_responds_to_slider_without_overflow(visit, size, theme):
    assert len(LESSONS) == 9
    tab = visit(LESSONS[-1], size=size, theme=theme)
    for lesson in LESSONS:
        open_lesson(tab, lesson)
        before = get_verdict(tab)
        move_slider(tab)
        assert get_verdict(tab) != before, lesson
        assert tab.page.get_by_text(TRUTH, exact=True).count() == 0, lesson
        tab.perform_action(tab.page.get_by_text("Reveal the truth", exact=True).click)
        assert tab.page.get_by_text(TRUTH, exact=True).count() == 1, lesson
        assert tab.list_problems() + tab.find_clipped_text() == [], lesson


def test_lesson_url_restores_state_in_another_session(visit):
    first_tab = visit("answers")
    move_slider(first_tab)
    first_tab.perform_action(first_tab.page.get_by_role("button", name="2", exact=True).click)
    first_tab.perform_action(first_tab.page.get_by_text("Reveal the truth", exact=True).click)
    second_tab = visit(first_tab.page.url.removeprefix(f"{first_tab.address}/"))
    assert get_verdict(second_tab) == get_verdict(first_tab)
    assert get_verdict(second_tab).startswith("With 5 right out of 9")
    assert second_tab.page.get_by_text(TRUTH, exact=True).count() == 1


def test_invalid_lesson_url_opens_defaults(visit):
    tab = visit("bins?width=3&score=900&people=many&sample=-1")
    assert get_verdict(tab).startswith("In bins of 2 years, a score of 35 ")
