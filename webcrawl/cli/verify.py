"""`webcrawl verify`: check a crawl's files, repair them if asked, and print the findings."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import asdict

from webcrawl.cli.arguments import Parser
from webcrawl.cli.operating import found_crawl, parse_common, show
from webcrawl.crawl.crawl import Crawl
from webcrawl.operate.expecting import Expectation, compare, read_expected
from webcrawl.operate.inventory import Inventory
from webcrawl.operate.verifying import Findings, Verifier
from webcrawl.report.progress import ProgressLine
from webcrawl.report.wording import counted, size


def run_verify(parser: Parser) -> int:
    meaning = "replace damaged files and queue their lost pages; the crawl must be stopped"
    parser.add_argument("--repair", action="store_true", help=meaning)
    meaning = "a machine whose disk is gone for good, so that its files count as missing"
    parser.add_argument("--lost", action="append", default=[], metavar="MACHINE", help=meaning)
    meaning = "a list of URLs or a sitemap; says why each one that the archive lacks is missing"
    parser.add_argument("--expect", action="append", default=[], metavar="FILE", help=meaning)
    arguments = parse_common(parser, "verify", "verify --expect sitemap.xml", "verify --repair")
    if arguments.expect and arguments.repair:
        parser.error("--expect can't go with --repair; repair and crawl first")
    lists = read_expected(arguments.expect)

    with found_crawl(arguments) as crawl, ExitStack() as inventories:

        def check() -> tuple[Inventory, Findings]:
            inventory = inventories.enter_context(closing(Inventory()))
            with closing(ProgressLine()) as progress:
                return inventory, Verifier(crawl, inventory, progress, arguments.lost).run()

        if arguments.repair:
            show(arguments, *_repair(crawl, check))
            return 0
        _, findings = check()
        report, lines = _report(findings), list(_lines(findings))
        if findings.faults:
            lines.append("To mend this, stop the crawl and run `webcrawl verify --repair`.")
        if lists:
            found = compare(crawl, lists, findings.faults)
            report |= asdict(found) | {"ok": report["ok"] and not found.missing}
            lines += _expectation_lines(found)
    show(arguments, report, lines)
    return 0 if report["ok"] else 1


def _expectation_lines(found: Expectation) -> Iterator[str]:
    for missing in found.missing:
        yield f"Missing: {missing.url}  {missing.reason}  {missing.why}"
        if missing.remedy:
            yield f"    to change: {missing.remedy}"
    line = f"The archive has {found.expected - len(found.missing):,} of {found.expected:,} URLs"
    yield line + (f", {found.redirected:,} of them by a redirect." if found.redirected else ".")
    if reasons := Counter(missing.reason for missing in found.missing).most_common():
        yield f"Missing, by reason: {', '.join(f'{n:,} {reason}' for reason, n in reasons)}."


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
    if findings.dated_indexes:
        yield (
            f"{counted(findings.dated_indexes, 'WARC file')} of format 1 would replay with pages "
            "missing or blank. Replay by `webcrawl export index.cdxj`, or export a WACZ file."
        )
    checked = [file for file in findings.files.values() if file.name not in findings.elsewhere]
    line = f"Checked {counted(len(checked), 'file')}, {size(sum(f.length for f in checked))}: "
    if not findings.faults:
        yield line + "no damage."
        return
    yield line + (
        f"{len(findings.faults):,} at fault. {counted(findings.lost_captures, 'capture')} lost, "
        f"and {counted(findings.lost_texts, 'text')} of other pages."
    )
