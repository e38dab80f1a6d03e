"""`webcrawl reextract`"""

from argparse import Namespace

from webcrawl.cli.arguments import Parser, worker_count
from webcrawl.cli.operating import configure_common, found_crawl, show
from webcrawl.corpus.reextraction import reextract
from webcrawl.extract.maintext import TextStyle
from webcrawl.report.wording import counted


def configure(parser: Parser) -> None:
    parser.add_argument("--alt-text", action="store_true", help="Keep images' alt text")
    parser.add_argument("--markdown", action="store_true", help="Write the text as Markdown")
    parser.add_workers(default="auto")
    configure_common(parser, "reextract --markdown")


def run(arguments: Namespace) -> int:
    workers = worker_count(arguments.workers)
    style = TextStyle(alt_text=arguments.alt_text, markdown=arguments.markdown)
    with found_crawl(arguments) as crawl:
        counts = reextract(crawl, style, workers)
    show(arguments, counts, _lines(counts))
    return 1 if counts["unreadable"] else 0


def _lines(counts: dict[str, int]) -> list[str]:
    lines = [f"Made {counted(counts['remade'], 'document')} again, and {counts['added']:,} new."]
    remarks = {
        "duplicates": "Left out {} with the text of another.",
        "unreadable": "Could not read {}; any old text of theirs is kept.",
        "left": "Left {} in files that are still open; run this again when the crawl has stopped.",
    }
    lines += [text.format(counted(counts[n], "page")) for n, text in remarks.items() if counts[n]]
    return lines
