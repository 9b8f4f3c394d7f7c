"""Documents as self-contained HTML. Jinja escapes every string."""

from base64 import b64encode

from jinja2 import Environment, PackageLoader

from faceperc.base.result import Result
from faceperc.reports.document import Block, build_document
from faceperc.reports.renderers.template_data import serialize_block, serialize_document

_ENVIRONMENT = Environment(
    loader=PackageLoader("faceperc.reports.renderers"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
)
_ENVIRONMENT.filters["base64"] = lambda text: b64encode(text.encode()).decode()


def render_html_report(result: Result) -> bytes:
    """Render the document of `result` as one HTML file, with no script or external resource."""
    report = serialize_document(build_document(result))
    return _ENVIRONMENT.get_template("report.html").render(report).encode()


def render_block(block: Block) -> str:
    """Render `block` as an HTML fragment, for a page that includes `load_block_styles()`."""
    return _ENVIRONMENT.get_template("block.html").render(block=serialize_block(block))


def load_block_styles() -> str:
    """Load the blocks' CSS. It sets no text colour, so it suits light and dark themes."""
    return _ENVIRONMENT.get_template("blocks.css").render()
