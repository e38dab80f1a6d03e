"""The commands that put URLs in the frontier: add and retry."""

from webcrawl.cli.arguments import Parser
from webcrawl.cli.operating import parse_common, show, steered_crawl
from webcrawl.model.reasons import Reason
from webcrawl.operate.adding import add_seeds
from webcrawl.operate.retrying import retry
from webcrawl.operate.subjects import require_host
from webcrawl.report.wording import counted
from webcrawl.report.workers import living_workers

_NO_WORKER = "No worker is running; `webcrawl crawl` goes on."
_ASIDES = {
    "known": "Seeds already",
    "skipped": "Skipped",
    "blocked": "Blocked, and kept for an unblock",
    "brought_in": "Known URLs that are now in scope",
}


def run_add(parser: Parser) -> int:
    parser.add_argument("words", nargs="+", metavar="SEEDS", help="seed files, URLs or domains")
    arguments = parse_common(parser, "add more-seeds.txt https://example.net/")

    with steered_crawl(arguments) as crawl:
        counts = add_seeds(crawl, " ".join(arguments.words))
        lines = [f"Added {counted(counts['added'], 'seed')}."]
        lines += [f"{aside}: {counts[name]:,}." for name, aside in _ASIDES.items() if counts[name]]
        if not living_workers(crawl.store):
            lines.append(_NO_WORKER)
    show(arguments, {name: counts[name] for name in ("added", *_ASIDES)}, lines)
    return 0 if counts["added"] or counts["known"] else 1


def run_retry(parser: Parser) -> None:
    parser.add_argument("urls", nargs="*", metavar="URL", help="just these")
    meaning = "its dead, parked and cut URLs, with those of its subdomains"
    parser.add_argument("--host", action="append", default=[], help=meaning)
    meaning = "only those with any of these reasons, such as timeout,trap"
    parser.add_names("--reason", Reason, meaning)
    arguments = parse_common(
        parser,
        "retry --host example.org --reason server_error",
        "retry    # all dead and parked URLs",
    )

    hosts = [require_host(host) for host in arguments.host]
    with steered_crawl(arguments) as crawl:
        counts = retry(crawl, arguments.urls, hosts, arguments.reason)
        lines = [f"Queued {counted(counts['urls'], 'URL')} again."]
        if counts["hosts"]:
            lines.append(f"Revived {counted(counts['hosts'], 'host')}, with the URLs kept there.")
        if refused := counts["still_refuses"]:
            lines.append(f"A rule still refuses {counted(refused, 'URL')}; explain names it.")
        if not living_workers(crawl.store):
            lines.append(_NO_WORKER)
    show(arguments, {name: counts[name] for name in ("urls", "hosts", "still_refuses")}, lines)
