import pytest

from faceperc.dashboard.text import escape_label, escape_markdown


@pytest.mark.parametrize("label", ["The case's PI20_total", "Reliability: CFMT-Aus", "Zoë (θ)"])
def test_escape_label_keeps_plain_text(label):
    assert escape_label(label) == label


@pytest.mark.parametrize("label", ["a _b_ c", "a *b*", "a :smile:", "a -- b", "1) a", "a www.b.c"])
def test_escape_label_escapes_markup(label):
    assert escape_label(label) == escape_markdown(label) != label
