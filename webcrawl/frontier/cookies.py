"""Which cookies a request carries, and which of a response's are kept.

A host's jar is on its lease, so it needs no lock and outlives a crash. Cookies for a whole domain
pass to the site's other hosts along links and redirects. A site where the user is logged in has one
jar, in memory only, since whatever that site sets may be as good as the user's password.
"""

import time

from webcrawl.crawl.network import Network
from webcrawl.crawl.transaction import Transaction
from webcrawl.frontier.host_queue import HostQueue
from webcrawl.frontier.request import CrawlRequest
from webcrawl.frontier.seeds import Logins
from webcrawl.model.http import Exchange
from webcrawl.model.url_meta import Cookie
from webcrawl.policy.cookies import Jar, cookies_for, is_for_host, merged, with_cookies
from webcrawl.policy.preferences import is_preference, is_switch
from webcrawl.policy.scope import is_front_page
from webcrawl.policy.urls import origin_of, site_of


class Cookies:
    """The download handler calls `for_request`, and the frontier `take` as each response ends."""

    def __init__(self, transaction: Transaction, network: Network, logins: Logins) -> None:
        self._store, self._network, self._logins = transaction.crawl.store, network, logins

    def is_private(self, host: HostQueue, url: str) -> bool:
        """Whether the user has given secrets for the site."""
        network = self._network
        is_known = host.site in network.credentials.sites or host.site in network.private_jars
        return is_known or origin_of(url) in self._logins

    def for_request(self, request: CrawlRequest) -> list[Cookie]:
        host, record, url = request.host, request.record, request.url
        is_private = self.is_private(host, url)
        if record and record.parent and record.parent[0] not in (host.name, *host.lenders):
            self._borrow(host, record.parent[0])
        if request.cookies:
            carried = (c for c in request.cookies if is_for_host(c, host.name))
            self._keep(host, url, merged(self._jar(host, url), carried))
        jar = self._jar(host, url)
        if is_private:  # what the site has renewed stands in for the user's, which it can't delete
            given = self._network.credentials.given.get(host.site, ())
            jar = tuple({cookie.place: cookie for cookie in (*given, *jar)}.values())
        now = time.time()
        request.cookies_held = tuple(c.name for c in jar if c.expires is None or c.expires > now)
        request.lacks_cookies = bool(jar) and not is_private and _is_untried_switch(request)
        return [] if request.lacks_cookies or not jar else cookies_for(jar, url, now)

    def take(self, request: CrawlRequest, response: Exchange) -> None:
        """Keep the response's cookies, unless they would change the site's language or the like."""
        host, record, url = request.host, request.record, request.url
        is_browsers = request.fields and not record  # it has a jar of its own, for one page
        if is_browsers or request.cookies_held is None:  # so has the add-on's spider
            return
        if not (set_cookies := response.header_values("set-cookie")) or _is_untried_switch(request):
            return
        before = self._jar(host, url)
        after = with_cookies(before, url, set_cookies)
        is_entrance = record is None or record.seed_url or is_front_page(url)
        if not (record and record.key in record.meta.chain):  # else the site insists on them
            held = {cookie.place: cookie for cookie in self._all_of(host, before)}
            unwanted = [
                cookie
                for cookie in after
                if cookie not in before
                and (cookie.place in held or not is_entrance)
                and is_preference(cookie, url)
            ]
            earlier = (old for old in before if old.place in {new.place for new in unwanted})
            after = merged((cookie for cookie in after if cookie not in unwanted), earlier)
        had = {cookie.pair for cookie in cookies_for(before, url, time.time())}
        new = (cookie for cookie in after if cookie not in before and cookie.pair not in had)
        request.cookies_set = tuple(cookie.name for cookie in new)
        self._keep(host, url, after)

    def shared_by(self, host: HostQueue) -> Jar:
        """What a redirect carries to another host of the site. A private jar never travels."""
        return tuple(cookie for cookie in host.state.cookies if cookie.is_shared)

    def stored_for(self, host: HostQueue, other: str) -> Jar:
        """The cookies that another host of the same site has stored for the whole domain."""
        found = self._store.find_host(other) if site_of(other) == host.site else None
        return tuple(c for c in found.state.cookies if c.is_shared) if found else ()

    def _borrow(self, host: HostQueue, lender: str) -> None:
        if site_of(lender) == host.site:
            host.lenders.append(lender)
            host.state.cookies = merged(self.stored_for(host, lender), host.state.cookies)

    def _all_of(self, host: HostQueue, jar: Jar) -> Jar:
        return (*self._network.credentials.given.get(host.site, ()), *jar)

    def _jar(self, host: HostQueue, url: str) -> Jar:
        if self.is_private(host, url):
            return self._network.private_jars.get(host.site, ())
        return host.state.cookies

    def _keep(self, host: HostQueue, url: str, jar: Jar) -> None:
        if self.is_private(host, url):
            self._network.private_jars[host.site] = jar
        else:
            host.state.cookies = jar


def _is_untried_switch(request: CrawlRequest) -> bool:
    """A switch goes outside the site's session, unless it turns out to need that."""
    record = request.record
    if (
        not record
        or record.seed_url
        or record.meta.needs_cookies
        or record.key in record.meta.chain
    ):
        return False
    return is_switch(request.url)
