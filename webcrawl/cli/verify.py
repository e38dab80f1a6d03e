"""`webcrawl verify`: check a crawl's files, repair them if asked, and print the findings."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing

from webcrawl.cli.arguments import Parser
from webcrawl.cli.operating import found_crawl, parse_common, show
from webcrawl.crawl.crawl import Crawl
from webcrawl.operate.inventory import Inventory
from webcrawl.operate.verifying import Findings, Verifier
from webcrawl.report.progress import ProgressLine
from webcrawl.report.wording import counted, size


def run_verify(parser: Parser) -> int:
    meaning = "replace damaged files and queue their lost pages; the crawl must be stopped"
    parser.add_argument("--repair", action="store_true", help=meaning)
    meaning = "a machine whose disk is gone for good, so that its files count as missing"
    parser.add_argument("--lost", action="append", default=[], metavar="MACHINE", help=meaning)
    arguments = parse_common(parser, "verify", "verify --repair")

    with found_crawl(arguments) as crawl, ExitStack() as inventories:

        def check() -> tuple[Inventory, Findings]:
            inventory = inventories.enter_context(closing(Inventory()))
            with closing(ProgressLine()) as progress:
                return inventory, Verifier(crawl, inventory, progress, arguments.lost).run()

        if arguments.repair:
            show(arguments, *_repair(crawl, check))
            return 0
        _, findings = check()
    advice = ["To mend this, stop the crawl and run `webcrawl verify --repair`."]
    show(arguments, _report(findings), [*_lines(findings), *(advice if findings.faults else [])])
    return int(bool(findings.faults))


def _repair(
    crawl: Crawl, check: Callable[[], tuple[Inventory, Findings]]
) -> tuple[dict[str, object], list[str]]:
    from webcrawl.operate import mending  # slow to import

    mending.require_standstill(crawl)
    inventory, findings = check()
    report, lines = _report(findings), list(_lines(findings))
    if mending.fall_back_on_bucket(crawl, findings):
        lines.append("Damaged copies of uploaded files were set aside for the bucket's.")
        inventory, findings = check()
    if findings.faults:
        mending.require_standstill(crawl)  # a check can take hours
        mender = mending.Mender(crawl, inventory, findings)
        mender.run()
        report |= {"repaired": mender.counts, "obsolete": mender.obsolete}
        counts = mender.counts
        lines.append(
            f"Repaired. Texts made again: {counts['texts']:,}. Indexes made again: "
            f"{counts['indexes']:,}. Files moved to {mending.SET_ASIDE}/: {counts['files']:,}."
        )
        lines += [f"No longer part of the crawl, and yours to delete: {u}" for u in mender.obsolete]
        if queued := counts["queued"]:
            lines.append(f"Queued {counted(queued, 'URL')} again; `webcrawl crawl` fetches them.")
    return report, lines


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
