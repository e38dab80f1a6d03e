"""A remedy as a line for the shell. Whatever comes from the web is quoted."""

import json
import re
from dataclasses import asdict
from functools import cache
from pathlib import Path
from shlex import quote

from webcrawl.crawl.crawl import ADDON_SPIDER, Crawl
from webcrawl.model.reasons import Reason
from webcrawl.options import DEFINITIONS
from webcrawl.report.site_totals import Gap
from webcrawl.report.verdicts import RETRY, RULES, Rule
from webcrawl.store.address import RedisAddress


def command(crawl: Crawl, words: str) -> str:
    """With the `--out` and `--store` that the crawl was opened by, less any password."""
    if words == "crawl" and (spider := crawl.values.get(ADDON_SPIDER)):
        return f"scrapy crawl {quote(spider)}"
    return f"webcrawl {words}{_place(crawl.options.out, crawl.options.store)}"


def with_place(crawl: Crawl, advice: str) -> str:
    """The same for each command that a sentence names."""
    return re.sub(r"(?<![\w/])webcrawl ([a-z]+)", lambda found: command(crawl, found[1]), advice)


@cache
def _place(out: str, store: str | None) -> str:
    is_default = Path(out).absolute() == Path(DEFINITIONS["out"].default).absolute()
    flags = "" if is_default else f" --out {quote(out)}"
    return flags + (f" --store {quote(str(RedisAddress.parse(store)))}" if store else "")


class Remedies:
    """Writes remedies for one crawl. While it runs, they leave out a plain `webcrawl crawl`."""

    def __init__(self, crawl: Crawl, *, is_running: bool) -> None:
        self._crawl, self._is_running = crawl, is_running

    def of(self, rule: Rule, site: str, url: str, gaps: list[Gap]) -> str:
        """`gaps` are those of the rule's verdict, the main one first."""
        if rule.flags is None:
            return ""
        if gaps and gaps[0].reason is Reason.NEEDS_RENDERING and self._has_rendered:
            rule = Rule(rule.verdict, RETRY, "", "explain says why rendering failed")
        elif rule is RULES[Reason.LINK] and self._crawl.steering.is_paused:
            rule = Rule(rule.verdict, "resume")
        elif rule is RULES[Reason.BLOCKED] and not gaps[0].detail:  # no count says by which
            return f"{command(self._crawl, 'block')}  # lists the patterns to unblock"
        is_retried = rule.before == RETRY and all(gap.is_pending for gap in gaps)
        steps = [rule.before] if rule.before and not is_retried else []
        if rule.flags or not self._is_running:
            steps.append(f"crawl {rule.flags}".strip())
        words = _Words(self._crawl, site, url, gaps)
        line = " && ".join(command(self._crawl, step.format_map(words)) for step in steps)
        return f"{line}  # {rule.proviso}" if line and rule.proviso else line

    @property
    def _has_rendered(self) -> bool:
        return self._crawl.options.render != "never"


class _Words:
    """The fields of the templates in `verdicts.py`. An option keeps what it holds already."""

    def __init__(self, crawl: Crawl, site: str, url: str, gaps: list[Gap]) -> None:
        self._crawl, self._gaps = crawl, gaps
        self.site, self.url = site, url

    def __getitem__(self, name: str) -> str:
        return quote(getattr(self, name))

    @property
    def reasons(self) -> str:
        main, *others = dict.fromkeys(gap.reason for gap in self._gaps)
        return ",".join([main, *(reason for reason in others if RULES[reason].before == RETRY)])

    @property
    def subject(self) -> str:
        return self._gaps[0].detail

    @property
    def larger_size(self) -> str:
        return f"{max(1000, 10 * self._crawl.options.max_size // 10**6)}MB"

    @property
    def more_scrolls(self) -> str:
        return str(10 * self._crawl.options.max_scrolls)

    @property
    def longer_scrolling(self) -> str:
        return f"{10 * self._crawl.options.scroll_timeout:g}"

    @property
    def longer_delay(self) -> str:
        overrides = {
            host: {name: value for name, value in asdict(override).items() if value is not None}
            for host, override in self._crawl.options.host_overrides.items()
        }
        gap = self._gaps[0]
        overrides.setdefault(gap.host.name, {})["delay"] = float(gap.detail.split()[-1])
        return json.dumps(overrides, separators=(",", ":"))

    @property
    def networks(self) -> str:
        host, allowed = self._gaps[0].host, self._crawl.options.allow_networks
        return ",".join([*map(str, allowed), *(host.state.addresses or [host.name])])

    @property
    def site_pattern(self) -> str:
        allowed = self._crawl.options.allow_traps
        return (f"{allowed.pattern}|" if allowed else "") + re.escape(self.site)
