"""Documents as a page shows them: a PDF as a picture of each page, and Markdown as HTML.

A picture shows on every phone, and holds only what a reader sees: no author, and no text that lies
under a black box.
"""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import pypdfium2 as pdfium
from markdown_it import MarkdownIt

from frft_engine.common.errors import InputError

MAX_PAGES = 500
PIXELS = 2400  # along a page's longer side: about 200 to the inch on A4
PAGE_TYPE = "image/webp"

_ONE_AT_A_TIME = threading.Lock()  # PDFium is not safe for threads
# An item's own HTML stays text. A link or a picture shows as its words, without its address.
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_MARKDOWN.add_render_rule("link_open", lambda *_: "<u>")
_MARKDOWN.add_render_rule("link_close", lambda *_: "</u>")
_MARKDOWN.add_render_rule(
    "image",
    lambda self, tokens, at, *rest: f"[{self.renderInline(tokens[at].children or [], *rest)}]",
)


def markdown_as_html(text: str) -> str:
    tokens = _MARKDOWN.parse(text)
    for token in tokens:
        token.attrs.pop("style", None)  # of a table's cells; the page's policy bars it
    return str(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))


def count_pages(path: Path) -> int:
    with _opened(path) as document:
        if len(document) > MAX_PAGES:
            raise InputError(f"{path} has {len(document):,} pages, past the limit of {MAX_PAGES}")
        return len(document)


def draw_page(path: Path, number: int, target: Path) -> None:
    """Write a picture of the page, counted from 0."""
    with _opened(path) as document:
        document.init_forms()  # or a filled-in form would be blank
        page = document[number]
        picture = page.render(scale=PIXELS / max(page.get_size())).to_pil().copy()
    picture.save(target, "webp", quality=85, method=2)


@contextmanager
def _opened(path: Path) -> Iterator[pdfium.PdfDocument]:
    with _ONE_AT_A_TIME:
        try:
            document = pdfium.PdfDocument(path)
        except pdfium.PdfiumError as error:
            if error.err_code == pdfium.raw.FPDF_ERR_PASSWORD:
                raise InputError(f"{path} needs a password; save it without one") from None
            raise
        with closing(document):
            yield document
