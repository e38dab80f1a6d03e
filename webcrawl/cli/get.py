"""`webcrawl get`: print one URL's stored body, headers or text."""

import logging
import sys

from webcrawl.cli.arguments import Parser
from webcrawl.cli.operating import found_crawl, parse_common, show
from webcrawl.operate.lookup import Archive, NotStored, StoredPage
from webcrawl.report.wording import printable_lines

logger = logging.getLogger(__name__)

_DESCRIBED = ("url", "status", "headers", "fetched_at", "warc", "opt_outs", "truncated")


def run_get(parser: Parser) -> None:
    parser.add_argument("url", metavar="URL", help="in any spelling; redirects are followed")
    part = parser.add_mutually_exclusive_group()
    part.add_argument("--headers", action="store_true", help="the status line and headers instead")
    # `text` is the name of an option.
    part.add_argument("--text", dest="as_text", action="store_true", help="the main text instead")
    part.add_argument("--rendered", action="store_true", help="the HTML after its scripts ran")
    parser.add_argument(
        "--at", metavar="DATE", help="the newest capture up to then (ISO 8601, UTC)"
    )
    arguments = parse_common(
        parser,
        "get https://example.org/ > page.html",
        "get example.org/news --text --at 2026-05-01",
    )

    with found_crawl(arguments) as crawl:
        archive = Archive(crawl, loads_media=False)
        page = archive.get(arguments.url, arguments.at)
        if not (arguments.json or arguments.as_text or arguments.headers or arguments.rendered):
            for piece in archive.pieces(page):
                _write(piece)
            return
    if arguments.json:
        about = {name: getattr(page, name) for name in _DESCRIBED}
        if arguments.as_text:
            read = page.read()
            about |= {"text": read.text, **read.about}
        elif arguments.rendered:
            about["rendered"] = _rendered(page).decode()
        show(arguments, about, [])
    elif arguments.as_text:
        _write(_text_of(page).encode() + b"\n")
    else:
        _write(page.head if arguments.headers else _rendered(page))


def _rendered(page: StoredPage) -> bytes:
    if page.rendered is None:
        raise NotStored(f"{page.url} was not rendered; see webcrawl explain, and --render")
    return page.rendered


def _text_of(page: StoredPage) -> str:
    if not (text := page.read().text):
        raise NotStored(f"{page.url} has no main text")
    if page.opt_outs:
        logger.warning("This page refuses AI training (%s).", ", ".join(page.opt_outs))
    return text


def _write(data: bytes) -> None:
    """A pipe or a file gets the exact bytes."""
    if sys.stdout.isatty():
        sys.stdout.write(printable_lines(data.decode(errors="backslashreplace")))
    else:
        sys.stdout.buffer.write(data)
