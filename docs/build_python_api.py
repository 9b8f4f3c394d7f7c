"""Write python-api.md from the public docstrings: `python docs/build_python_api.py`."""

import inspect
import re
from pathlib import Path

import faceperc
from faceperc.analyses.options import AnalysisOptions
from faceperc.base.parameters import get_option_fields

PAGE_PATH = Path(__file__).with_name("python-api.md")
SECTION_PATTERN = re.compile(r"^(\w+)\n-{3,}\n", re.MULTILINE)
ENTRY_PATTERN = re.compile(r"^(\S.*)\n((?: {4}.*\n?)*)", re.MULTILINE)
INTRODUCTION = """# Python API

Everything here is imported from `faceperc`. It is typed, so a checker rejects a misspelt keyword.
`help(faceperc.calibrate)` prints the same text, with an example. This page is generated from the
docstrings by `python docs/build_python_api.py`.

```python
import pickle

import faceperc

table = faceperc.simulate("cfmt", 300)
result: faceperc.CalibrationResult = faceperc.calibrate(table, "2pl", items="item_19:item_48")
print(pickle.loads(pickle.dumps(result)).tables["items"].head())
```

Results can be pickled, to pass between processes of one version of faceperc. They may hold
participants' rows. To keep or share a model, use `save_model`.
"""


def format_entries(entries):
    """Format (heading, description) pairs of a numpydoc section as a Markdown list."""
    lines = []
    for heading, description in entries:
        name, _, type_text = heading.partition(" : ")
        type_suffix = f" ({type_text})" if type_text else ""
        lines.append(f"- `{name}`{type_suffix}: {' '.join(description.split())}".rstrip(": "))
    return "\n".join(lines)


def format_member(name):
    """Format the section of the public function or class `name`."""
    member = getattr(faceperc, name)
    summary, *sections = SECTION_PATTERN.split(inspect.getdoc(member) + "\n")
    parts = [f"### {name}", summary.partition(">>>")[0].strip()]
    shared_names = get_option_fields(AnalysisOptions).keys()
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        if title == "Examples":
            continue
        entries = ENTRY_PATTERN.findall(body)
        if title == "Parameters" and shared_names <= inspect.signature(member).parameters.keys():
            entries = [entry for entry in entries if entry[0].split()[0] not in shared_names]
            text = f"{format_entries(entries)}\n- The [shared options](#shared-options)."
        else:
            text = body.strip() if title in ("Notes", "References") else format_entries(entries)
        parts += [f"**{title}**", text]
    return "\n\n".join(parts)


def build_page():
    """Return the text of the page."""
    class_names = [name for name in faceperc.__all__ if name[0].isupper()]
    function_names = [name for name in faceperc.__all__ if name[0].islower()]
    shared_entries = [
        (f"{field.name} : {field.format_type()}", field.parameter.description)
        for field in get_option_fields(AnalysisOptions).values()
    ]
    parts = [
        INTRODUCTION.strip(),
        "## Functions",
        *map(format_member, function_names),
        "## Shared options",
        "Every analysis of a table takes these. [Input](input.md) says when each is needed.",
        format_entries(shared_entries),
        "## Classes",
        *map(format_member, class_names),
    ]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE_PATH.write_text(build_page(), encoding="utf-8")
