"""`webcrawl verify`"""

import sys
import time
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from webcrawl.cli.arguments import Parser
from webcrawl.cli.operating import configure_common, found_crawl, show
from webcrawl.crawl.crawl import Crawl
from webcrawl.operate.inventory import Inventory
from webcrawl.operate.verifying import Findings, Verifier
from webcrawl.report.wording import counted, size


def configure(parser: Parser) -> None:
    meaning = "replace damaged files and queue their lost pages; the crawl must be stopped"
    parser.add_argument("--repair", action="store_true", help=meaning)
    meaning = "a machine whose disk is gone for good, so that its files count as missing"
    parser.add_argument("--lost", action="append", default=[], metavar="MACHINE", help=meaning)
    configure_common(parser, "verify", "verify --repair")


def run(arguments: Namespace) -> int:
    with found_crawl(arguments) as crawl:
        if arguments.repair:
            _repair(crawl, arguments)
            return 0
        with _checked(crawl, arguments) as (_, findings):
            advice = ["To mend this, stop the crawl and run `webcrawl verify --repair`."]
            lines = [*_lines(findings), *(advice if findings.faults else [])]
    show(arguments, _report(findings), lines)
    return int(bool(findings.faults))


@contextmanager
def _checked(crawl: Crawl, arguments: Namespace) -> Iterator[tuple[Inventory, Findings]]:
    with closing(Inventory()) as inventory:
        with closing(_Meter()) as meter:
            findings = Verifier(crawl, inventory, meter.update, arguments.lost).run()
        yield inventory, findings


def _repair(crawl: Crawl, arguments: Namespace) -> None:
    from webcrawl.operate import mending  # slow to import

    mending.require_standstill(crawl)
    with ExitStack() as stack:
        inventory, findings = stack.enter_context(_checked(crawl, arguments))
        lines, report = list(_lines(findings)), _report(findings)
        if mending.fall_back_on_bucket(crawl, findings):
            lines.append("Damaged copies of uploaded files were set aside for the bucket's.")
            inventory, findings = stack.enter_context(_checked(crawl, arguments))
        if findings.faults:
            mending.require_standstill(crawl)  # a check can take hours
            mender = mending.Mender(crawl, inventory, findings)
            mender.run()
            report |= {"repaired": mender.counts, "obsolete": mender.obsolete}
            lines += _repairs(mender.counts, mender.obsolete, mending.SET_ASIDE)
    show(arguments, report, lines)


def _report(findings: Findings) -> dict[str, object]:
    return {
        "ok": not findings.faults,
        "files": len(findings.files) - len(findings.elsewhere),
        "faults": findings.faults,
        "not_checked": findings.elsewhere,
        "lost_captures": findings.lost_captures,
        "lost_texts": findings.lost_texts,
    }


def _lines(findings: Findings) -> Iterator[str]:
    yield from findings.faults.values()
    for machine, files in Counter(findings.elsewhere.values()).items():
        yield f"Not checked: {counted(files, 'file')} on {machine}. Run this there, or see --lost."
    checked = [file for file in findings.files.values() if file.name not in findings.elsewhere]
    line = f"Checked {counted(len(checked), 'file')}, {size(sum(f.length for f in checked))}: "
    if not findings.faults:
        yield line + "no damage."
        return
    yield line + (
        f"{len(findings.faults):,} at fault. {counted(findings.lost_captures, 'capture')} lost, "
        f"and {counted(findings.lost_texts, 'text')} of other pages."
    )


def _repairs(counts: Counter[str], obsolete: list[str], folder: str) -> Iterator[str]:
    yield (
        f"Repaired. Texts made again: {counts['texts']:,}. Indexes made again: "
        f"{counts['indexes']:,}. Files moved to {folder}/: {counts['files']:,}."
    )
    yield from (f"No longer part of the crawl, and yours to delete: {url}" for url in obsolete)
    if counts["queued"]:
        yield f"Queued {counted(counts['queued'], 'URL')} again; `webcrawl crawl` fetches them."


class _Meter:
    """Live on a terminal, and now and then in a log."""

    def __init__(self) -> None:
        self._is_live = sys.stderr.isatty()
        self._interval = 0.2 if self._is_live else 30.0
        self._next_at = time.monotonic() + self._interval

    def update(self, done: int, total: int) -> None:
        if time.monotonic() >= self._next_at:
            self._next_at = time.monotonic() + self._interval
            line = f"Read {size(done)} of {size(total)} ({min(done / max(total, 1), 1):.0%})"
            sys.stderr.write(f"\r\x1b[K{line}" if self._is_live else f"{line}\n")
            sys.stderr.flush()

    def close(self) -> None:
        if self._is_live:
            sys.stderr.write("\r\x1b[K")
