"""The text, title and links of a PDF, by PDFium.

`lines` reads each page's lines with their places, and `prose` makes running text of them.
"""

import re
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from ctypes import byref, c_int, create_string_buffer
from dataclasses import dataclass, field
from itertools import groupby

import pypdfium2 as pdfium  # type: ignore[import-untyped]
import pypdfium2.raw as raw  # type: ignore[import-untyped]

from webcrawl.extract.pdf.lines import HYPHEN, Line, lines_of
from webcrawl.extract.pdf.prose import running_text, without_running_heads
from webcrawl.model.reasons import Reason

MAX_PAGES, MAX_CHARACTERS = 5000, 20_000_000
MAX_SECONDS = 12.0  # of CPU time; the pool ends a process at 20
_MOST_LINKS, _LONGEST_LINK = 20_000, 4096
_LOCKED = (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
_NO_TITLE = re.compile(
    r"(?:untitled|unknown|no title|title|document|slide|\W)\s*\d*|Microsoft \w+ - .*"
    r"|.*\.(?:pdf|docx?|odt|rtf|dvi|tex|ps|eps|indd|qxd|pptx?|xlsx?|html?)|",
    re.IGNORECASE,
)
_LONGEST_TITLE = 300


@dataclass(slots=True)
class Pdf:
    """What a PDF holds, or the reason why it gives no text."""

    text: str = ""
    title: str = ""
    links: list[str] = field(default_factory=list)  # as written
    is_partial: bool = False
    trouble: Reason | None = None


def read_pdf(body: bytes, *, wants_text: bool) -> Pdf:
    try:
        document = pdfium.PdfDocument(body)
    except pdfium.PdfiumError as error:
        return Pdf(
            trouble=Reason.ENCRYPTED_PDF if error.err_code in _LOCKED else Reason.DAMAGED_PDF
        )
    with closing(document):
        return _read_pages(document, wants_text)


def _read_pages(document: pdfium.PdfDocument, wants_text: bool) -> Pdf:
    pdf, pages, is_blank = Pdf(), list[list[Line]](), True
    deadline, room, read = time.process_time() + MAX_SECONDS, MAX_CHARACTERS, 0
    for number in range(min(len(document), MAX_PAGES)):
        if room < 0 or time.process_time() > deadline:
            break
        with suppress(pdfium.PdfiumError), closing(document[number]) as page:
            if len(pdf.links) < _MOST_LINKS:
                pdf.links += _links_on(document, page)
            pages.append(lines_of(page) if wants_text else [])
            room -= sum(len(line.text) for line in pages[-1])
            read += 1
            is_blank = is_blank and not raw.FPDFPage_CountObjects(page)
    pdf.is_partial = 0 < read < len(document)
    if wants_text:
        pages = without_running_heads(pages)
        pdf.text = running_text(pages)
        pdf.title = _title(document, pages[0]) if pdf.text else ""
        if not pdf.text:
            pdf.trouble = Reason.DAMAGED_PDF if is_blank else Reason.SCANNED_PDF
    return pdf


def _links_on(document: pdfium.PdfDocument, page: pdfium.PdfPage) -> Iterator[str]:
    place, link, target = c_int(0), raw.FPDF_LINK(), create_string_buffer(_LONGEST_LINK)
    while raw.FPDFLink_Enumerate(page, byref(place), byref(link)):
        action = raw.FPDFLink_GetAction(link)
        if 1 < raw.FPDFAction_GetURIPath(document, action, target, _LONGEST_LINK) <= _LONGEST_LINK:
            yield target.value.decode(errors="replace")


def _title(document: pdfium.PdfDocument, first_page: list[Line]) -> str:
    """The declared title, unless it is a program's default; else the largest type on page one."""
    with suppress(UnicodeError):
        if not _NO_TITLE.fullmatch(declared := document.get_metadata_value("Title").strip()):
            return str(declared)
    largest = max((line.size for line in first_page), default=0)
    runs = groupby(first_page, lambda line: line.size > 0.95 * largest)
    titles = [" ".join(line.text for line in run) for is_largest, run in runs if is_largest]
    is_title = len(titles) == 1 and len(titles[0]) <= _LONGEST_TITLE  # several are headings
    return titles[0].replace(HYPHEN, "") if is_title else ""
