"""Adding up one site's hosts: what they gave, and what is missing for which reason."""

from collections import Counter
from dataclasses import dataclass, field

from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import Flag, HostRecord
from webcrawl.policy.steering import Steering
from webcrawl.report.effective_status import PENDING, parking_of
from webcrawl.report.verdicts import IF_IN_SITEMAP, MISSING, NO_PAGE, NO_SITE, RULES
from webcrawl.store.protocol import UrlCounts

_IN_SITEMAP, _PAGE, _DOCUMENT, _INCIDENTAL = map(int, Flag)
_FEW_PAGES = 5


@dataclass(slots=True)
class Gap:
    """The URLs of one host that are missing for one reason."""

    host: HostRecord
    reason: Reason
    urls: int
    detail: str = ""
    holds_queue: bool = False  # more pages may lie behind these, so they outweigh the rest
    is_pending: bool = False  # these will be tried again with no command
    has_next_try: bool = False  # their host is failing or pausing, and will be asked again


@dataclass(slots=True)
class SiteTotals:
    """Takes each host's counters in turn. No URL is read."""

    steering: Steering
    is_budget_spent: bool = False  # max_pages
    max_pages_per_site: int | None = None
    pages: int = 0
    documents: int = 0
    requests: int = 0
    in_sitemap: int = 0
    held_of_sitemap: int = 0
    was_rendered: bool = False
    urls: Counter[tuple[State, Reason]] = field(default_factory=Counter)  # by effective status
    incidental: list[Gap] = field(default_factory=list)
    missing: list[Gap] = field(default_factory=list)
    _if_no_page: list[Gap] = field(default_factory=list)

    def add(self, host: HostRecord, counts: UrlCounts, *, has_seed: bool = False) -> None:
        pages_before = self.pages
        self.requests += host.state.requests
        self.was_rendered |= host.state.stats.render.paid > 0
        if (render := host.state.stats.render).scroll_limits > 0:
            limits, example = render.scroll_limits, render.last_scroll_limit
            self.missing.append(Gap(host, Reason.SCROLL_LIMIT, limits, example))
        for (state, reason, flags), urls in counts.items():
            self._count(state, reason, flags, urls)
        is_main = has_seed or self.pages > pages_before
        for (state, reason, flags), urls in counts.items():
            if state not in PENDING and reason not in RULES:  # so it is not missing
                self.urls[state, reason] += urls
                continue
            gap = Gap(host, reason, urls)
            if state in PENDING:
                is_over_budget = self.is_budget_spent and not flags & _PAGE
                state = _explain_wait(gap, state, self.steering, is_over_budget=is_over_budget)
                gap.holds_queue &= is_main or gap.reason in (Reason.LINK, Reason.PAGE_BUDGET)
            gap.is_pending = state in PENDING
            self.urls[state, gap.reason if state is State.PARKED else reason] += urls
            self._file(gap, state, flags, is_main=is_main)

    def gaps(self) -> list[Gap]:
        """What counts as missing."""
        if self.max_pages_per_site is not None and self.pages >= self.max_pages_per_site:
            for gap in self.missing:  # a host is parked for this only at its turn
                gap.reason = Reason.SITE_BUDGET if gap.reason is Reason.LINK else gap.reason
        if not self.pages:
            return self.missing + self.incidental or self._if_no_page
        # With so little else, the pages that were left aside may have been the site.
        real = self.pages - self.urls[State.DONE, Reason.NOINDEX]
        is_little = real < min(_FEW_PAGES, sum(gap.urls for gap in self.incidental))
        return self.missing + self.incidental if is_little else self.missing

    def _count(self, state: State, reason: Reason, flags: int, urls: int) -> None:
        if flags & _PAGE or reason is Reason.HANDLED:
            self.pages += urls
        if flags & _DOCUMENT:
            self.documents += urls
        if flags & _IN_SITEMAP:
            self.in_sitemap += urls
            # A redirect, and a variant that is skipped, lead to the URL that is kept instead.
            if flags & _PAGE or state is State.DONE or reason is Reason.VARIANT:
                self.held_of_sitemap += urls

    def _file(self, gap: Gap, state: State, flags: int, *, is_main: bool) -> None:
        reason = gap.reason
        if reason in MISSING or (is_main and reason in NO_SITE):
            is_aside = state is State.REFUSED and flags & (_INCIDENTAL | _IN_SITEMAP) == _INCIDENTAL
            (self.incidental if is_aside else self.missing).append(gap)
        elif reason in IF_IN_SITEMAP and flags & _IN_SITEMAP:
            self.missing.append(gap)
        elif reason in NO_PAGE or reason in NO_SITE:
            self._if_no_page.append(gap)


def _explain_wait(gap: Gap, state: State, steering: Steering, *, is_over_budget: bool) -> State:
    """Give queued or waiting URLs the reason why they are not fetched. Returns their state."""
    host, gap.holds_queue = gap.host, True
    if parking := parking_of(host, steering):
        state, gap.reason, gap.detail = parking
        gap.has_next_try = host.wakes
    elif host.failure:
        (gap.reason, gap.detail), gap.has_next_try = host.failure.cause, True
    elif state is State.WAITING and (gap.reason in MISSING or gap.reason in NO_SITE):
        gap.holds_queue = False
    else:
        gap.reason = Reason.PAGE_BUDGET if is_over_budget else Reason.LINK
    return state
