"""What a robots.txt asks of one crawler, by RFC 9309.

Protego matches paths. Choosing the group and ranking the rules is done here: Protego matches
agents by prefix, counts `?` as three octets, and lets `Allow: /index.html` allow `/` too.
"""

import re
from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from webcrawl.policy.path_patterns import PathPatterns, specificity
from webcrawl.policy.robots_file import Record, records

_ANY_AGENT = "*"
_RULE_FIELDS = ("allow", "disallow")
_USAGE_FIELDS = ("content-signal", "content-usage")
# Wider than the RFC's letters, `-` and `_`, since real crawlers have digits and dots too.
_TOKEN = re.compile(r"\*(?!\S)|[\w-]+(?:\.[\w-]+)*", re.ASCII)
_SECONDS = re.compile(r"\+?((?:\d+[.,]?\d*|\.\d+)(?:e[+-]?\d+)?)", re.ASCII | re.IGNORECASE)
_LONGEST_DELAY = 1e9  # keeps `1e999` finite


def product_token(user_agent: str) -> str:
    """The lower-cased name that starts a User-Agent value: `webcrawl` for `WebCrawl/1.0`."""
    token = _TOKEN.match(user_agent.strip())
    return token[0].lower() if token else ""


class _Rank(NamedTuple):
    """Rules that are equally specific and say the same."""

    allows: bool
    rules: list[Record]
    patterns: PathPatterns


class Robots:
    """One robots.txt, as it applies to one user agent."""

    def __init__(self, text: str, user_agent: str) -> None:
        everything = list(records(text))
        ours = [r for r in _addressed_to(product_token(user_agent), everything) if r.value]
        delays = (_seconds(record.value) for record in ours if record.field == "crawl-delay")

        self.crawl_delay: float | None = max((d for d in delays if d is not None), default=None)
        self.sitemaps: list[str] = list(
            dict.fromkeys(r.value for r in everything if r.field == "sitemap" and r.value)
        )
        self.other_lines: list[tuple[str, str]] = [
            (record.field, record.value) for record in ours if record.field in _USAGE_FIELDS
        ]
        self._rules = [record for record in ours if record.field in _RULE_FIELDS]
        disallowed = dict.fromkeys(rule.value for rule in self._rules if rule.field == "disallow")
        self._disallowed = PathPatterns(disallowed) if disallowed else None
        self._has_exceptions = any(rule.field == "allow" for rule in self._rules)

    def allows(self, url: str) -> bool:
        if self._disallowed is None or not self._disallowed.match(url):
            return True
        rank = self._deciding_rank(url) if self._has_exceptions else None
        return rank is not None and rank.allows

    def rule_against(self, url: str) -> str | None:
        """The line that disallows the URL, or None if it may be fetched."""
        return None if self.allows(url) else self.deciding_rule(url)

    def deciding_rule(self, url: str) -> str | None:
        """The line that allows or disallows the URL, or None if no rule matches it."""
        rank = self._deciding_rank(url)
        if rank is None:
            return None
        return next(rule.line for rule in rank.rules if PathPatterns([rule.value]).match(url))

    def _deciding_rank(self, url: str) -> _Rank | None:
        return next((rank for rank in self._ranks if rank.patterns.match(url)), None)

    @cached_property
    def _ranks(self) -> list[_Rank]:
        """The longest rules first, and Allow before a Disallow of the same length."""
        ranked: dict[tuple[int, bool], list[Record]] = defaultdict(list)
        for rule in dict.fromkeys(self._rules):
            ranked[specificity(rule.value), rule.field == "allow"].append(rule)
        return [
            _Rank(allows, rules, PathPatterns(rule.value for rule in rules))
            for (_, allows), rules in sorted(ranked.items(), reverse=True)
        ]


def _addressed_to(token: str, everything: list[Record]) -> list[Record]:
    """The records of the groups that name the token or, if none does, of those for `*`.

    Only a rule ends a group's list of agents (section 2.2.4). The RFC leaves other records open,
    and authors mean them for the agents just above: in `User-agent: a`, `Crawl-delay: 5`,
    `User-agent: b`, `Disallow: /`, both are disallowed and only `a` is slowed.
    """
    named = any(r.field == "user-agent" and product_token(r.value) == token for r in everything)
    wanted = token if token and named else _ANY_AGENT
    found = []
    in_group = just_above = False
    seen_agent = group_closed = run_closed = False
    for record in everything:
        if record.field == "user-agent":
            is_wanted = product_token(record.value) == wanted
            in_group = is_wanted or (in_group and not group_closed)
            just_above = is_wanted or (just_above and not run_closed)
            seen_agent, group_closed, run_closed = True, False, False
        elif record.field in _RULE_FIELDS:
            group_closed = run_closed = True
            if in_group:
                found.append(record)
        elif record.field != "sitemap":
            run_closed = True
            # A usage preference above every group is plainly meant for everyone.
            if just_above or (not seen_agent and record.field in _USAGE_FIELDS):
                found.append(record)
    return found


def _seconds(value: str) -> float | None:
    number = _SECONDS.match(value)
    return min(float(number[1].replace(",", ".")), _LONGEST_DELAY) if number else None
