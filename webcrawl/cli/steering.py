"""The commands that steer a crawl, running or not: block, unblock, pause, resume and set."""

import os
from argparse import Namespace

from webcrawl.cli.arguments import Parser
from webcrawl.cli.operating import parse_common, show, steered_crawl
from webcrawl.crawl.crawl import Crawl
from webcrawl.model import CrawlError
from webcrawl.operate import steer
from webcrawl.operate.presence import wait_for_workers
from webcrawl.operate.steer import described
from webcrawl.options import DEFINITIONS
from webcrawl.policy.steering import (
    BLOCKED_HOST,
    BLOCKED_LIST,
    BLOCKED_PATTERN,
    PAUSED_CRAWL,
    PAUSED_HOST,
)
from webcrawl.policy.urls import is_under, site_of
from webcrawl.report.wording import counted

_LISTED = "`webcrawl block` lists them"


def run_block(parser: Parser) -> None:
    _add_subjects(parser)
    parser.add_argument("--note", default="", help="why; explain shows it")
    arguments = parse_common(
        parser,
        "block example.org --note 'the owner asked'",
        r"block https://example.org/private/ --pattern '\?sort='",
        "block adult-domains.txt",
        "block    # lists the blocks",
    )

    names = steer.block_names(arguments.subjects, arguments.pattern)
    with steered_crawl(arguments) as crawl:
        if not names:
            blocks = steer.in_force(crawl, BLOCKED_HOST, BLOCKED_LIST, BLOCKED_PATTERN)
            lines = [f"{described(name)}, since {since}" for name, since in blocks.items()]
            show(arguments, blocks, lines or ["Nothing is blocked."])
            return
        lists = [name for name in names if name.startswith(BLOCKED_LIST)]
        lines = [line for name in lists for line in steer.impose_list(crawl, name, arguments.note)]
        others = [name for name in names if name not in lists]
        steer.impose(crawl, others, arguments.note)
        lines += [f"Blocked {described(name)}.{_caution(crawl, name)}" for name in others]
        _show_change(arguments, crawl, {"blocked": names}, lines)


def run_unblock(parser: Parser) -> None:
    _add_subjects(parser)
    arguments = parse_common(parser, "unblock example.org")
    if not (arguments.subjects or arguments.pattern):
        raise CrawlError(f"name the site, file or pattern; {_LISTED}")
    with steered_crawl(arguments) as crawl:
        names = steer.block_names(
            arguments.subjects, arguments.pattern, crawl.steering.blocked_lists
        )
        if name := next((name for name in names if not crawl.values.get(name)), None):
            hold = crawl.steering.hold_on(name.removeprefix(BLOCKED_HOST))
            if hold and hold[1] in crawl.steering.blocked_lists:
                raise CrawlError(
                    f"that host is in {hold[1]}; take it out, and block the file again"
                )
            raise CrawlError(f"there is no block on {described(name)}; {_LISTED}")
        steer.lift(crawl, names)
        lines = [f"Unblocked {described(name)}." for name in names]
        for host in (n.removeprefix(BLOCKED_HOST) for n in names if n.startswith(BLOCKED_HOST)):
            if hold := crawl.steering.hold_on(host):
                lines.append(f"{host} is still {hold[0]}, as part of {hold[1]}.")
        _show_change(arguments, crawl, {"unblocked": names}, lines)


def run_pause(parser: Parser) -> None:
    parser.add_argument("hosts", nargs="*", metavar="HOST", help="with none, the whole crawl")
    arguments = parse_common(parser, "pause", "pause example.org")
    names = steer.pause_names(arguments.hosts)
    with steered_crawl(arguments) as crawl:
        steer.impose(crawl, names)
        lines = [f"Paused {described(name)}." for name in names]
        _show_change(arguments, crawl, {"paused": names}, lines)


def run_resume(parser: Parser) -> None:
    parser.add_argument("hosts", nargs="*", metavar="HOST", help="with none, the whole crawl")
    arguments = parse_common(parser, "resume", "resume example.org")
    names = steer.pause_names(arguments.hosts)
    with steered_crawl(arguments) as crawl:
        for name in names:
            if arguments.hosts and not crawl.values.get(name):
                raise CrawlError(f"there is no pause on {described(name)}; status lists them")
        lifted = [name for name in names if crawl.values.get(name)]
        steer.lift(crawl, lifted)
        lines = [f"Resumed {described(name)}." for name in lifted] or ["The crawl was not paused."]
        for name in steer.in_force(crawl, PAUSED_CRAWL, PAUSED_HOST):
            lines.append(f"Still paused: {described(name)}.")
        _show_change(arguments, crawl, {"resumed": lifted}, lines)


def run_set(parser: Parser) -> None:
    parser.add_argument("words", nargs="*", metavar="NAME=VALUE", help="as in crawl --help")
    arguments = parse_common(
        parser, "set delay=5 max_pages=none", "set    # lists the options in force"
    )
    given = _pairs(arguments.words)
    with steered_crawl(arguments) as crawl:
        before = {n: row.default for n, row in DEFINITIONS.items() if row.remembered}
        before |= crawl.remembered
        if not given:
            show(arguments, before, (f"{name}={text}" for name, text in before.items()))
            return
        steer.change_options(crawl, given)
        lines = [
            f"Set {name}={text} (it was {before[name]})."
            + (" A worker reads this one only as it starts." if name in steer.READ_AT_START else "")
            for name, text in given.items()
        ]
        _show_change(arguments, crawl, {"set": given}, lines)


def _pairs(words: list[str]) -> dict[str, str]:
    if len(words) == 2 and "=" not in words[0]:
        words = ["=".join(words)]
    for word in words:
        if "=" not in word:
            raise CrawlError(f"expected NAME=VALUE, not {word!r}")
    return {name.replace("-", "_"): text for name, text in (word.split("=", 1) for word in words)}


def _show_change(
    arguments: Namespace, crawl: Crawl, data: dict[str, object], lines: list[str]
) -> None:
    """Returns once the workers have the change."""
    told, late = wait_for_workers(crawl.store)
    if late:
        effect = f"{counted(late, 'worker')} did not answer, and will obey on waking."
    elif told:
        effect = f"In effect on {counted(told, 'worker')}."
    else:
        effect = "No worker is running; this holds from the next run."
    show(arguments, data | {"workers": told, "late_workers": late}, [*lines, effect])


def _add_subjects(parser: Parser) -> None:
    meaning = "a host with its subdomains, a file of hosts, the start of URLs, or an expression"
    parser.add_argument("subjects", nargs="*", metavar="WHAT", help=meaning)
    meaning = "a regular expression on the URL, even if it looks like a host"
    parser.add_argument("--pattern", action="append", default=[], metavar="REGEX", help=meaning)


def _caution(crawl: Crawl, name: str) -> str:
    """A warning for a block that is narrower than was meant."""
    if not name.startswith(BLOCKED_HOST):
        return ""
    host = name.removeprefix(BLOCKED_HOST)
    if os.path.isfile(host):  # noqa: PTH113 (`Path.is_file` may raise)
        return f" For the hosts in the file of that name, give ./{host}."
    if (site := site_of(host)) != host:
        return f" The rest of {site} is not blocked."
    is_known = any(is_under(record.host, [host]) for record in crawl.store.urls(sites=[site]))
    return "" if is_known else " The crawl has met no such site; for a pattern, use --pattern."
