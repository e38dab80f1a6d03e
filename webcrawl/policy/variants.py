"""Variant rules: the traits of a host's URLs that have given only copies, views or noindex pages.

Each variant adds evidence against the traits that account for it, and each real page clears the
evidence against all of its own. A trait with enough evidence is a rule, and its URLs are skipped,
but for a check now and then. One real page ends a rule, and makes it much harder to learn again.
"""

from collections.abc import Iterable
from typing import NamedTuple

from xxhash import xxh32_intdigest

from webcrawl.model.host_state import TraitStats, VariantStats
from webcrawl.model.reasons import Reason
from webcrawl.options import Options
from webcrawl.policy.traits import Part, Trait, substituted, traits_of
from webcrawl.policy.url_parts import UrlParts

STRONG, WEAK = 5, 1  # the evidence in one variant
_ENOUGH = 20
_PER_REAL_PAGE = 125  # more is needed for each real page that the trait has given
_MOST_TRAITS, _KEPT_TRAITS = 128, 96
_FIRST_CHECK, _LONGEST_GAP = 3, 200  # in skipped URLs
# How many cases a rule tries. A word may well be the one that matters, as in `?format=full`.
_WORDS_TRIED, _OTHER_VALUES_TRIED, _PLACES_TRIED = 12, 4, 6
_GIVES = {
    Reason.NOINDEX: "noindex pages",
    Reason.UNWANTED_TYPE: "feeds or raw text",
    Reason.VIEW: "views or old versions",
}


class Rule(NamedTuple):
    """A trait of some URL that is in force as a rule."""

    trait: Trait
    stats: TraitStats

    @property
    def is_tried(self) -> bool:
        """Whether it has had a sample like this URL."""
        return not _untried(self.trait, self.stats)

    @property
    def evidence(self) -> str:
        return evidence_of(self.trait.name, self.stats)


def is_rule(stats: TraitStats) -> bool:
    return stats.evidence >= _ENOUGH + _PER_REAL_PAGE * stats.pages


def evidence_of(name: str, stats: TraitStats) -> str:
    """For the user. It starts with the trait's name."""
    return (
        f"{name} gave {_GIVES.get(Reason(stats.gives), 'copies')} {stats.variants} times in a row"
    )


class VariantRules:
    """Learns the rules of one host. It updates the stats that it is given."""

    def __init__(self, stats: VariantStats, options: Options) -> None:
        # What counted as a variant under other options may be wanted now.
        terms = " ".join([options.noindex, options.render, *sorted(options.accept)])
        basis = xxh32_intdigest(terms.encode())
        if stats.basis != basis:
            stats.basis, stats.traits = basis, {}
        self._traits = stats.traits
        self._has_rules = any(map(is_rule, self._traits.values()))

    def in_force(self) -> dict[str, TraitStats]:
        return {name: stats for name, stats in self._traits.items() if is_rule(stats)}

    def against(self, url: str, *, only_origin: bool = False) -> Rule | None:
        """A rule that has been tried on such a URL, or else one that has yet to be."""
        rules = self._rules_for(UrlParts.of(url)) if self._has_rules else []
        rules = [rule for rule in rules if rule.trait.part is Part.ORIGIN or not only_origin]
        return max(rules, key=lambda rule: rule.is_tried, default=None)

    def plain_url(self, url: str) -> str | None:
        """The URL that this one would copy, by substitution, unless a rule is against that too."""
        parts = variant = UrlParts.of(url)
        for _ in range(len(variant.parameters) + 2):
            for rule in self._rules_for(parts):
                if rule.stats.instead is not None and rule.is_tried:
                    parts = substituted(parts, rule.trait, rule.stats.instead)
                    break
        is_variant_too = any(rule.is_tried for rule in self._rules_for(parts))
        return None if parts == variant or is_variant_too else parts.spelt_like(url)

    def takes_check(self, rule: Rule, *, is_comparable: bool) -> bool:
        """Whether to fetch this URL after all. If not, it counts as skipped."""
        trait, stats = rule
        if untried := _untried(trait, stats):
            stats.tried += untried
            return True
        if is_comparable and stats.skipped >= (stats.next_check or _FIRST_CHECK):
            stats.next_check = stats.skipped + min(2 * stats.skipped, _LONGEST_GAP)
            return True
        stats.skipped += 1
        return False

    def note_variant(
        self, url: str, causes: dict[Trait, str | None], gives: Reason, weight: int, source: int
    ) -> None:
        """`causes` come with their substitutions. `source` is the key of the page that it varies.

        Many variants of one page show little about the site, so all but the first are weak.
        """
        # A rule already accounts for it, so it says nothing about its other traits.
        known = [rule.trait for rule in self._rules_for(UrlParts.of(url))]
        for trait in [trait for trait in causes if trait in known or not known]:
            stats, instead = self._stats_of(trait.name), causes[trait]
            if stats.instead != instead and not is_rule(stats):
                if None not in (stats.instead, instead):  # the originals don't agree
                    stats.evidence = stats.variants = 0
                stats.instead = instead if instead is not None else stats.instead
            is_weak = trait.is_language or (source and source == stats.source)
            stats.evidence += WEAK if is_weak else weight
            stats.variants, stats.gives, stats.source = stats.variants + 1, gives, source
            stats.tried += _untried(trait, stats)
            self._has_rules |= is_rule(stats)

    def note_page(self, traits: Iterable[Trait]) -> None:
        for trait in traits:
            if trait.part is not Part.SUFFIX or trait.name in self._traits:  # most are slugs
                stats = self._stats_of(trait.name)
                self._traits[trait.name] = TraitStats(stats.pages + 1, stats.skipped)

    def retract_page(self, traits: Iterable[Trait]) -> None:
        """A page that seemed real has turned out to be a variant."""
        for stats in filter(None, (self._traits.get(trait.name) for trait in traits)):
            stats.pages = max(stats.pages - 1, 0)

    def disproved(self) -> list[str]:
        """The former rules whose skipped URLs have yet to be queued again."""
        return [name for name, s in self._traits.items() if s.skipped and not is_rule(s)]

    def note_requeued(self, names: Iterable[str]) -> None:
        for stats in filter(None, map(self._traits.get, names)):
            if not is_rule(stats):
                stats.skipped = 0

    def _rules_for(self, parts: UrlParts) -> list[Rule]:
        """A rule gives way to a narrower trait of the same part that has given real pages."""
        rules: list[Rule] = []
        for trait in traits_of(parts):
            if (stats := self._traits.get(trait.name)) is None:
                continue
            if is_rule(stats):
                rules.append(Rule(trait, stats))
            elif stats.pages:
                rules = [rule for rule in rules if not _is_wider(rule.trait, trait)]
        return rules

    def _stats_of(self, name: str) -> TraitStats:
        traits = self._traits
        if name not in traits:
            if len(traits) >= _MOST_TRAITS:
                by_worth = sorted(traits, key=lambda known: _worth(traits[known]))
                for least in by_worth[:-_KEPT_TRAITS]:
                    del traits[least]
            traits[name] = TraitStats()
        return traits[name]


def _worth(stats: TraitStats) -> tuple[bool, int]:
    return bool(stats.skipped) or is_rule(stats), STRONG * stats.pages + stats.evidence


def _is_wider(earlier: Trait, later: Trait) -> bool:
    if earlier.parameter:
        return earlier.parameter == later.parameter and "=" not in earlier.name
    return earlier.part is later.part is Part.PREFIX


def _untried(trait: Trait, stats: TraitStats) -> list[str]:
    untried = []
    for case in (case[:40] for case in trait.cases):
        most = _WORDS_TRIED if case[1:].isalpha() else _OTHER_VALUES_TRIED
        most = most if case[0] == "=" else _PLACES_TRIED
        if case not in stats.tried and sum(known[0] == case[0] for known in stats.tried) < most:
            untried.append(case)
    return untried
