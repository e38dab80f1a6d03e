"""The commands that report on a crawl: status, list, variants, changes, explain and dashboard."""

import json
import sys
from contextlib import closing, suppress
from dataclasses import asdict

from webcrawl.cli.arguments import Parser, options_given
from webcrawl.cli.operating import add_format, found_crawl, parse_common, show, show_rows
from webcrawl.crawl.crawl import Crawl, NoCrawl
from webcrawl.model.reasons import Reason
from webcrawl.operate.changes import list_changes
from webcrawl.operate.listing import COLUMNS, list_urls, list_variant_rules, url_lines
from webcrawl.operate.subjects import as_time, require_host
from webcrawl.report.site_digest import FEW_SEED_HOSTS, digest_lines, read_digest
from webcrawl.report.status import STATES, read_status
from webcrawl.report.status_text import status_lines
from webcrawl.report.wording import columns, printable


def run_status(parser: Parser) -> None:
    arguments = parse_common(parser, "status --out crawl")
    with found_crawl(arguments) as crawl:
        status, sites = read_status(crawl), read_digest(crawl, FEW_SEED_HOSTS)
        lines = status_lines(status, list(digest_lines(crawl, sites)))
    show(arguments, asdict(status) | {"sites": asdict(sites)}, lines)


def run_list(parser: Parser) -> None:
    parser.add_names("--state", STATES, f"any of {','.join(STATES)}")
    meaning = "any of the reasons that status shows, such as robots,not_found"
    parser.add_names("--reason", Reason, meaning)
    parser.add_argument("--host", action="append", default=[], help="with its subdomains")
    parser.add_argument("--seeds", action="store_true", help="the outcome of each seed")
    add_format(parser)
    arguments = parse_common(parser, "list --state dead", "list --seeds --format csv > seeds.csv")

    hosts = [require_host(host) for host in arguments.host]
    with found_crawl(arguments) as crawl:
        rows = list_urls(crawl, arguments.state, arguments.reason, hosts, seeds=arguments.seeds)
        show_rows(arguments, rows, COLUMNS, url_lines(rows, has_header=sys.stdout.isatty()))


def run_variants(parser: Parser) -> None:
    parser.add_argument("--host", action="append", default=[], help="with its subdomains")
    arguments = parse_common(parser, "variants --host wiki.example.org")
    hosts = [require_host(host) for host in arguments.host]
    with found_crawl(arguments) as crawl:
        for row in list_variant_rules(crawl, hosts):
            line = f"{row['host']}  {row['skipped']:>7,} skipped  {row['evidence']}"
            print(json.dumps(row) if arguments.json else printable(line))


def run_changes(parser: Parser) -> None:
    parser.add_argument("--since", required=True, metavar="DATE", help="ISO 8601; UTC by default")
    parser.add_argument("--diff", action="store_true", help="show how each page's text changed")
    arguments = parse_common(parser, "changes --since 2026-05-01 --diff")
    since = as_time(arguments.since)
    with found_crawl(arguments) as crawl:
        for row in list_changes(crawl, since, with_diffs=arguments.diff):
            lines = [f"{row['change']:8} {row['at']}  {row['url']}"]
            lines += row.get("diff", "").replace("\t", " ").splitlines()
            print(json.dumps(row) if arguments.json else "\n".join(map(printable, lines)))


def run_explain(parser: Parser) -> None:
    from webcrawl.operate.explaining import explain  # slow to import

    parser.add_argument("url", metavar="URL", help="in any spelling, seen or not")
    arguments = parse_common(parser, "explain https://example.org/missing-page")
    with found_crawl(arguments) as crawl:
        found = explain(crawl, arguments.url)
    fields = {
        "state": f"{found.state} ({found.reason})" if found.seen else "never seen",
        "rule": found.rule,
        "to change": found.remedy,
        "depth": found.depth,
        "priority": found.priority,
        "history": found.history,
        "due": found.due,
    }
    rows = [[name, str(value)] for name, value in fields.items() if value not in ("", None)]
    lines = [found.url, found.sentence, "", *columns(rows)]
    if found.chain:
        lines += ["", "Found by", *columns([[step["how"], step["url"]] for step in found.chain])]
    if found.attempts:
        lines += ["", "Attempts", *columns([[a["date"], a["outcome"]] for a in found.attempts])]
    show(arguments, asdict(found), lines)


def run_dashboard(parser: Parser) -> None:
    from webcrawl.dashboard.server import Dashboard  # slow to import
    from webcrawl.dashboard.source import Source

    parser.add_argument("--port", type=int, default=8642, help="0 for any (default: %(default)s)")
    arguments = parse_common(parser, "dashboard --out crawl", has_json=False)
    given, note = options_given(arguments), ""
    try:
        Crawl.find(given).store.close()
    except NoCrawl as absence:
        note = f" Waiting: {absence} yet."
    with (
        closing(Source(given)) as source,
        Dashboard(source, arguments.port) as server,
        suppress(KeyboardInterrupt),
    ):
        print(f"Serving {server.url} and {server.url}metrics until Ctrl-C.{note}", flush=True)
        server.serve_forever()
