"""`webcrawl retry`"""

from argparse import Namespace

from webcrawl.cli.arguments import Parser, members_of
from webcrawl.cli.operating import configure_common, show, steered_crawl
from webcrawl.model.reasons import Reason
from webcrawl.operate.presence import living_workers
from webcrawl.operate.retrying import retry
from webcrawl.operate.subjects import require_host
from webcrawl.report.wording import counted


def configure(parser: Parser) -> None:
    parser.add_argument("urls", nargs="*", metavar="URL", help="just these")
    meaning = "its dead, parked and cut URLs, with those of its subdomains"
    parser.add_argument("--host", action="append", default=[], help=meaning)
    meaning = "only those with any of these reasons, such as timeout,trap"
    parser.add_argument(
        "--reason", type=members_of(Reason), action="extend", default=[], help=meaning
    )
    configure_common(
        parser,
        "retry --host example.org --reason server_error",
        "retry    # all dead and parked URLs",
    )


def run(arguments: Namespace) -> int:
    hosts = [require_host(host) for host in arguments.host]
    with steered_crawl(arguments) as crawl:
        counts = retry(crawl, urls=arguments.urls, hosts=hosts, reasons=arguments.reason)
        lines = [f"Queued {counted(counts['urls'], 'URL')} again."]
        if counts["hosts"]:
            lines.append(f"Revived {counted(counts['hosts'], 'host')}, with the URLs kept there.")
        if refused := counts["still_refuses"]:
            lines.append(f"A rule still refuses {counted(refused, 'URL')}; explain names it.")
        if not living_workers(crawl.store):
            lines.append("No worker is running; `webcrawl crawl` goes on.")
    show(arguments, {name: counts[name] for name in ("urls", "hosts", "still_refuses")}, lines)
    return 0
