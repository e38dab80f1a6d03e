"""Carrying out a host's variant rules, which `policy/variants.py` learns.

A rule about copies names the URL that a variant would copy. That URL is queued in the variant's
place, and if it gives no page, the variant is fetched after all (see `outcomes.py`).
"""

from dataclasses import dataclass

from webcrawl.crawl.transaction import Transaction
from webcrawl.extract.media import is_reliable
from webcrawl.frontier.host_queue import HostQueue
from webcrawl.frontier.outcomes import Outcome, record_outcome
from webcrawl.frontier.url_filter import UrlFilter, filter_urls
from webcrawl.model.reasons import LIFTABLE, Reason, State
from webcrawl.model.records import UrlRecord
from webcrawl.model.url_meta import UrlMeta
from webcrawl.policy.traits import suspects
from webcrawl.policy.url_parts import UrlParts
from webcrawl.policy.urls import new_record, resolve_with_route
from webcrawl.policy.variants import STRONG, WEAK, Rule

_FAIR_SAMPLE = 5  # real pages; a site whose pages are all marked noindex has no variants by that


@dataclass
class Variants:
    """Skips the URLs that a rule is against, and takes evidence from replies that give no text."""

    transaction: Transaction
    url_filter: UrlFilter

    def skip(self, host: HostQueue, rule: Rule) -> None:
        """Refuse the host's first URL, or else mark it to be fetched after all."""
        record, crawl = host.urls[0], self.transaction.crawl
        self.transaction.save_host(host)
        stand_in, is_comparable = None, True
        if url := resolve_with_route(host.variants.plain_url(record.url) or ""):
            meta = UrlMeta(stands_for=record.url, is_wanted=True)
            stand_in = new_record(url, Reason.LINK, record.depth, parent=record.id, meta=meta)
            known = crawl.store.find_urls([stand_in.id]).get(stand_in.id)
            is_comparable = bool(known and known.meta.visits)
            if known and (known.reason not in LIFTABLE or known.reason is Reason.VARIANT):
                is_coming = known.state in (State.QUEUED, State.LEASED, State.WAITING)
                record.meta.is_wanted, stand_in = not (is_comparable or is_coming), None
            else:
                record.meta.is_wanted = filter_urls(crawl, [stand_in])[0] is not None
        if record.meta.is_wanted:
            return
        if host.variants.takes_check(rule, is_comparable=is_comparable):
            record.meta.is_check = True
            return
        if stand_in:
            self.url_filter.enqueue(stand_in)
        refusal = Outcome(State.REFUSED, Reason.VARIANT, rule.evidence)
        record_outcome(self.transaction, host, host.urls.popleft(), refusal)

    def note_unwanted(self, host: HostQueue, record: UrlRecord, media_type: str) -> None:
        """A feed or a raw text is a view of some page. A PDF or an image is a file of its own."""
        if not is_reliable(media_type):
            self.note_textless(host, record, Reason.UNWANTED_TYPE)

    def note_textless(self, host: HostQueue, record: UrlRecord, gives: Reason) -> None:
        """With no text to compare, the page that links to the URL stands for its original."""
        crawl, parts, source = self.transaction.crawl, UrlParts.of(record.url), record.parent
        if not source or record.seed_url or crawl.options.keeps_variant(record.url):
            return
        parent = crawl.store.find_urls([source]).get(source)
        page = UrlParts.of(parent.url) if parent and parent.host == record.host else None
        if page and parts.is_about(page):
            weight = STRONG
        elif host.stats.variants.pages >= _FAIR_SAMPLE:
            weight, page = WEAK, None if record.meta.variant_parent else page
        else:
            return
        causes = dict.fromkeys(suspects(parts, page or UrlParts(parts.origin, "/", ())))
        host.variants.note_variant(record.url, causes, gives, weight, source[1])
        self.transaction.save_host(host)
