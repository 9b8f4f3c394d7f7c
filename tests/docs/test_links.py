"""The manual's links lead somewhere, and each page can be reached."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]


def find_links():
    for page in PAGES:
        text = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
            yield page, (page.parent / path).resolve() if path else page, anchor


def find_anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), flags=re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_no_link_is_dead():
    dead = [
        (page.name, target.name, anchor)
        for page, target, anchor in find_links()
        if not target.exists() or (anchor and anchor not in find_anchors(target))
    ]
    assert dead == []


def test_every_page_is_linked_from_another():
    linked = {target for page, target, _ in find_links() if target != page}
    assert [page.name for page in PAGES if page.resolve() not in linked] == ["README.md"]


def test_every_mentioned_source_path_exists():
    pattern = re.compile(r"\b(?:tests|benchmarks|faceperc)/[\w/]+\.(?:py|R)\b")
    paths = {path for page in PAGES for path in pattern.findall(page.read_text(encoding="utf-8"))}
    assert len(paths) > 10
    assert [path for path in paths if not (ROOT / path).exists()] == []
