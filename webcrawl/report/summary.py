"""The closing summary: what was saved and where, what was not and why, and how to go on."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from pathlib import Path

from webcrawl.crawl import blocklists
from webcrawl.crawl.crawl import Crawl
from webcrawl.crawl.seed_files import unread_seeds
from webcrawl.model.reasons import STEERED, Reason, State
from webcrawl.options import Options
from webcrawl.policy.scope import ADOPTED_SITE_PAGES, PrefixSource, site_limit, site_prefix
from webcrawl.policy.steering import Steering
from webcrawl.policy.urls import site_of
from webcrawl.report.effective_status import EffectiveStatuses, final_records
from webcrawl.report.progress import urls_by_reason, urls_by_state, urls_left
from webcrawl.report.site_digest import FEW_SEED_HOSTS, MOST_SEED_HOSTS, digest_lines, read_digest
from webcrawl.report.verdicts import Verdict
from webcrawl.report.wording import counted, printable, span, with_detail
from webcrawl.store.protocol import Counts, Store

_NAMED = 5
_LISTED = 20  # sites, on one line
_ENDINGS = {
    "finished": "Finished in {time}.",
    "max_pages": "Stopped at max_pages={options.max_pages} after {time}.",
    "max_time": "Stopped at max_time after {time}.",
}
_REMEDIES = {
    Reason.OUT_OF_SCOPE: "see scope",
    Reason.TRAP: "allow_traps lifts this",
    Reason.ACTION: "allow_actions lifts this",
    Reason.VARIANT: "see webcrawl variants",
    Reason.NOFOLLOW: "--nofollow ignore queues them",
    Reason.NOINDEX: "--noindex ignore, then reextract, adds it",
    Reason.PRIVATE_ADDRESS: "allow_networks opens it",
    Reason.LOGIN_WALL: "--cookies takes a browser's login",
    Reason.CONSENT_WALL: "--cookies takes a browser's answer",
    Reason.NEEDS_RENDERING: "--render auto runs them",
    Reason.SCROLL_LIMIT: "see max_scrolls and scroll_timeout",
    Reason.TOO_LARGE: "see max_size",
    Reason.BAD_CERTIFICATE: "ca_file adds an authority",
    Reason.PAGE_BUDGET: "raise max_pages",
    Reason.LOW_TRUST: "make it a seed, or see allow_traps",
    Reason.BLOCKED: "unblock lifts this",
    Reason.PAUSED: "resume lifts this",
    Reason.CRAWL_DELAY: "a delay as long in host_overrides goes on",
}
# The same command would park these again, without a request.
_HELD_BY_A_RULE = (
    Reason.SITE_BUDGET,
    Reason.LOW_TRUST,
    Reason.PAGE_BUDGET,
    *STEERED,
    Reason.NEEDS_LOGIN,
    Reason.CRAWL_DELAY,
)


def summary(crawl: Crawl, ending: str, seconds: float, pages_before: int) -> str:
    store, options, counts = crawl.store, crawl.options, crawl.store.counts()
    sites = read_digest(crawl, MOST_SEED_HOSTS if ending in _ENDINGS else FEW_SEED_HOSTS)
    heading = _ENDINGS.get(ending, "Stopped after {time}.")
    short = sum(n for verdict, n in sites.verdicts.items() if verdict is not Verdict.COMPLETE)
    if ending == "finished" and short:
        some = "at least " * sites.is_partial + counted(short, "site")
        heading = f"Finished in {{time}}, but {some} fell short."
    if not counts.stats.get("pages"):  # `_saved` then names the seeds
        sites = replace(sites, worst=[])
    lines = [
        heading.format(time=span(seconds), options=options),
        *_saved(store, counts, options, pages_before),
        *_not_saved(counts),
        *_parked(store, counts),
        *digest_lines(crawl, sites),
        *_how_to_go_on(counts, unread_seeds(store.read_values(), counts.stats), ending),
        *_how_to_pass_site_limits(store, counts, options),
    ]
    return "\n".join(map(printable, lines))


def _saved(store: Store, counts: Counts, options: Options, pages_before: int) -> Iterator[str]:
    stats, out = Counter(counts.stats), Path(options.out)
    if not (pages := stats["pages"]):
        yield "Nothing was saved."
        steering = Steering(store.read_values(), cache(partial(blocklists.load, store)))
        statuses = EffectiveStatuses(store, steering)
        seeds = list(islice(store.urls(seeds_only=True), _NAMED))
        for seed, last in zip(seeds, final_records(store, seeds), strict=True):
            state, reason, detail = statuses.of(last)
            led = f" led to {last.url}" if last is not seed else ""
            why = "not reached yet" if state is State.QUEUED else reason.phrase
            yield f"  {seed.url}{led}: {with_detail(why, detail)}"
        return
    line = f"Saved {counted(pages, 'page')} in {out / 'warc'}"
    if options.text or stats["documents"]:
        texts = stats["documents"] - stats["displaced"]
        line += f" and {counted(texts, 'text')} in {out / 'text'}"
    in_this_run = f" ({counted(pages - pages_before, 'page')} in this run)" if pages_before else ""
    yield f"{line}{in_this_run}."
    for (state, reason), urls in Counter(counts.urls).most_common():
        if state is State.DONE and reason not in (Reason.SAVED, Reason.TEXT_OFF, Reason.NO_SITEMAP):
            yield _row(urls, reason)
    changed, unchanged = stats["changed"], stats["unchanged"]
    if changed or unchanged:
        yield f"Revisits so far: {changed:,} found a change, and {unchanged:,} none."
    rendered, failed = stats["rendered"], stats["render_failures"]
    if rendered or failed:
        yield f"Rendered {counted(rendered, 'page')}" + (f"; {failed:,} failed." if failed else ".")
    if stats["scroll_limits"]:
        yield _row(stats["scroll_limits"], Reason.SCROLL_LIMIT)
    signals = [
        f"{name.removeprefix('opt_out ')} {n:,}"
        for name, n in stats.items()
        if n and "opt_out " in name
    ]
    if signals:
        yield f"Opt-outs from AI training: {', '.join(signals)}."


def _not_saved(counts: Counts) -> Iterator[str]:
    titles = {
        State.REFUSED: "Not fetched or not kept:",
        State.DEAD: "Failed for good:",
        State.WAITING: "Due for a retry later:",
        State.PARKED: "Parked until the next run:",
    }
    commonest_first = Counter(counts.urls).most_common()
    for state, title in titles.items():
        if rows := [_row(n, why) for (s, why), n in commonest_first if s is state]:
            yield from (title, *rows)


def _parked(store: Store, counts: Counts) -> Iterator[str]:
    if counts.parked_hosts:
        yield "Parked hosts, with their URLs kept for the next run:"
    for reason, hosts in counts.parked_hosts.items():
        urls = sum(n for (_, why), n in counts.held_back.items() if why is reason)
        yield f"{_row(hosts, reason)}; {counted(urls, 'URL')}"
        if reason is Reason.SITE_BUDGET:
            sites = sorted({site_of(host.name) for host in store.parked_hosts(reason)})
            more = f" and {len(sites) - _LISTED:,} more" if len(sites) > _LISTED else ""
            yield f"{'':11}{', '.join(sites[:_LISTED])}{more}"
            continue
        for host in islice(store.parked_hosts(reason), _NAMED):
            detail = host.state.detail
            yield f"{'':11}{host.name}  {detail if detail != host.name else ''}".rstrip()
        if hosts > _NAMED:
            yield f"{'':11}and {hosts - _NAMED:,} more"


def _how_to_go_on(counts: Counts, unread: int, ending: str) -> Iterator[str]:
    states, urls = urls_by_state(counts), urls_by_reason(counts)
    if (left := urls_left(counts)) or unread:
        change = " with a higher max_pages, or none" if ending == "max_pages" else ""
        seeds = f", and {counted(unread, 'seed')} unread" if unread else ""
        yield f"{counted(left, 'URL')} left{seeds}. To go on, run the same command again{change}."
    elif states[State.PARKED] > sum(urls[State.PARKED, reason] for reason in _HELD_BY_A_RULE):
        yield "To try the parked URLs again, run the same command again."


def _how_to_pass_site_limits(store: Store, counts: Counts, options: Options) -> Iterator[str]:
    if not urls_by_reason(counts)[State.PARKED, Reason.SITE_BUDGET]:
        return
    hosts = {host.name for host in store.parked_hosts(Reason.SITE_BUDGET)}
    if counts.urls.get((State.PARKED, Reason.SITE_BUDGET)):  # a recrawl parks URLs, not hosts
        parked = store.urls(states=[State.PARKED], reasons=[Reason.SITE_BUDGET])
        hosts.update(record.host for record in parked)
    sites = set(map(site_of, hosts))
    adopted = []  # the sites that the lower limit of an adopted site holds back
    limit = site_limit(options.max_pages_per_site, is_adopted=True)
    if options.scope != "web" and limit == ADOPTED_SITE_PAGES:
        prefixes = store.prefixes([site_prefix(site) for site in sites])
        adopted = sorted(s for s in sites if prefixes.get(site_prefix(s)) == PrefixSource.ADOPTED)
    if len(adopted) < len(sites):
        yield (
            f"To go past max_pages_per_site={options.max_pages_per_site}, "
            "run again with a higher one, or with max_pages_per_site=none."
        )
    if adopted:
        more = f" and {len(adopted) - _NAMED:,} more" if len(adopted) > _NAMED else ""
        yield (
            f"A site that a seed only redirects to stops at {ADOPTED_SITE_PAGES:,} pages. "
            f"To go on, make it a seed: {', '.join(adopted[:_NAMED])}{more}."
        )


def _row(number: int, reason: Reason) -> str:
    return f"{number:>9,}  {with_detail(reason.phrase, _REMEDIES.get(reason, ''))}"
