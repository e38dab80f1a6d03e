"""Learning from each new page whether its URL's traits give real pages or variants."""

from contextlib import suppress
from dataclasses import dataclass, field

from webcrawl.crawl.tasks import BackgroundTasks
from webcrawl.crawl.transaction import Transaction
from webcrawl.extract.duplicates import ContentEntry
from webcrawl.extract.media import HTML_TYPES
from webcrawl.extract.page import Page
from webcrawl.extract.wanted import Use
from webcrawl.frontier.frontier import Frontier
from webcrawl.frontier.host_queue import HostQueue
from webcrawl.frontier.request import CrawlRequest
from webcrawl.model.http import FetchFailed
from webcrawl.model.reasons import Reason
from webcrawl.policy.traits import Part, Trait, substitutions, suspects, traits_of
from webcrawl.policy.twins import (
    adds_to_canonical,
    family_of,
    has_canonical,
    has_front_page_as_canonical,
    outranks,
)
from webcrawl.policy.url_parts import UrlParts
from webcrawl.policy.urls import host_of, url_id, url_key
from webcrawl.policy.variants import STRONG, WEAK, is_rule
from webcrawl.processing.page import ParsedPage

_TWIN_SAMPLES, _HEAD_START = 10, 0.1
_Causes = dict[Trait, str | None]


@dataclass
class VariantLearner:
    """`learn` runs between the content-seen test and the writing of a page."""

    transaction: Transaction
    tasks: BackgroundTasks
    frontier: Frontier
    _requeuing: set[str] = field(default_factory=set)  # hosts

    def follow_canonical(self, request: CrawlRequest, content: Page) -> None:
        """Add it to the links where it can teach a rule: as a plainer URL, or on a twin host."""
        if not (url := content.canonical):
            return
        ours, theirs, host = UrlParts.of(request.url), UrlParts.of(url), request.host
        is_on_twin = ours.origin != theirs.origin and family_of(ours) == family_of(theirs)
        if is_on_twin and host.stats.variants.pages < _TWIN_SAMPLES:
            content.links.append(url)
            # Each page that this host gives before the twin has answered will be fetched twice.
            host.snooze_until(self.transaction.crawl.now() + _HEAD_START)
            self.frontier.politeness.reschedule(host)
            self.transaction.commit_soon()
        elif adds_to_canonical(ContentEntry(request.url, canonical=url)):
            content.links.append(url)

    async def learn(self, page: ParsedPage) -> None:
        """The page is written only after its rules' URLs are queued, so a crash loses none."""
        record, host, match = page.record, page.request.host, page.match
        if record.meta.visits or page.use is not Use.PAGE:
            return
        # With no text kept nothing is displaced, yet twins must agree on which is the variant.
        earlier = page.displaced or (
            match if match and outranks(page.entry, match.original) else None
        )
        is_noindex = page.is_left_out and page.request.media_type in HTML_TYPES
        if earlier:
            self._note_earlier_variant(earlier.original, page, earlier.reason)
        if earlier or not (match or is_noindex) or self._has_new_assets(page):
            self._note_page(page)
        elif match and not is_noindex:
            self._note_copy(host, page.entry, match.original, match.reason)
        elif adds_to_canonical(page.entry) and not has_front_page_as_canonical(page.entry):
            self._note_copy(host, page.entry, ContentEntry(page.entry.canonical), Reason.NOINDEX)
        else:
            self.frontier.variants.note_textless(host, record, Reason.NOINDEX)
        if host.name not in self._requeuing:
            await self._requeue_skipped(host)

    async def _requeue_skipped(self, host: HostQueue) -> None:
        self._requeuing.add(host.name)
        try:
            while disproved := host.variants.disproved():
                await self.frontier.requeuer.queue_variants(host.name, disproved)
                host.variants.note_requeued(disproved)
        finally:
            self._requeuing.remove(host.name)

    def _note_page(self, page: ParsedPage) -> None:
        meta, host, parts = page.record.meta, page.request.host, UrlParts.of(page.record.url)
        traits = traits_of(parts)
        own = {trait.name for trait in traits}
        awaited = _plainer_url(page.entry, parts)
        if awaited and not meta.is_check and family_of(awaited) not in page.twins_seen:
            # Until that page is here to compare, only what the two share is sure to be real.
            shared = {trait.name for trait in traits_of(awaited)}
            traits = [trait for trait in traits if trait.name in shared]
        if meta.variant_parent:  # such as a listing, which is worth fetching after all
            traits += [t for t in traits_of(UrlParts.of(meta.variant_parent)) if t.name not in own]
        if meta.is_wanted:  # no rule about copies claims that a page with no original is one
            in_force = host.variants.in_force()
            traits = [
                t for t in traits if t.name not in in_force or in_force[t.name].instead is None
            ]
        host.variants.note_page(traits)
        host.stats.variants.pages += 1

    def _has_new_assets(self, page: ParsedPage) -> bool:
        """A gallery's pages differ only in their images. A URL with a query may be a beacon."""
        ids = {url_id(url) for url in page.content.assets if "?" not in url}
        return bool(ids) and len(self.transaction.crawl.store.find_urls(ids)) < len(ids)

    def _note_copy(
        self, host: HostQueue, copy: ContentEntry, original: ContentEntry, gives: Reason
    ) -> None:
        if not self.transaction.crawl.options.keeps_variant(copy.url):
            causes, weight = _causes(copy, original)
            source = 0 if has_canonical(copy, original.url) else url_key(original.url)
            host.variants.note_variant(copy.url, causes, gives, weight, source)

    def _note_earlier_variant(self, copy: ContentEntry, page: ParsedPage, gives: Reason) -> None:
        """A twin host's rule is kept on that host, whose lease may be another worker's."""
        name, causes = host_of(copy.url), _causes(copy, page.entry)[0]

        def note(host: HostQueue) -> None:
            host.variants.retract_page(causes)
            self._note_copy(host, copy, page.entry, gives)
            self.transaction.save_host(host)

        async def note_when_leased() -> None:
            with suppress(FetchFailed):
                note(await self.frontier.prerequisites.host(name))

        if host := self.frontier.leases.hosts.get(name):
            note(host)
        elif causes and (stored := self.transaction.crawl.store.find_host(name)):
            known = stored.state.stats.variants.traits
            if not any(is_rule(known[trait.name]) for trait in causes if trait.name in known):
                self.tasks.start(note_when_leased(), then=self.transaction.commit_soon)


def _plainer_url(entry: ContentEntry, parts: UrlParts) -> UrlParts | None:
    """Where a page may turn out to belong: its canonical URL, or its own by HTTPS with no www."""
    origin = "https://" + parts.origin.partition("//")[2].removeprefix("www.")
    plainer = UrlParts.of(entry.canonical) if entry.canonical else parts._replace(origin=origin)
    return None if plainer == parts else plainer


def _causes(copy: ContentEntry, original: ContentEntry) -> tuple[_Causes, int]:
    """The traits that made it a copy, and how strong that evidence is."""
    ours, theirs = UrlParts.of(copy.url), UrlParts.of(original.url)
    is_declared = has_canonical(copy, original.url)
    if not (causes := substitutions(ours, theirs)):
        is_of_it = ours.origin == theirs.origin and ours.is_about(theirs)
        return dict.fromkeys(suspects(ours, theirs) if is_of_it else ()), WEAK
    part = next(iter(causes)).part
    if part is Part.ORIGIN and not is_declared and family_of(ours) != family_of(theirs):
        return {}, WEAK  # such as a notice that a site's subdomains share
    # Two editions of a manual share many pages, and neither is the other's variant.
    is_peer = part is Part.PREFIX and len(ours.segments) <= len(theirs.segments)
    return {**causes}, WEAK if is_peer and not is_declared else STRONG
