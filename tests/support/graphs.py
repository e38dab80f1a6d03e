"""Sites that are computed, not listed."""

import re

from tests.support.web import Reply, html, prose

_NUMBERED = re.compile(r"/p/(\d+)")


def tree(site, pages=None, branches=4, extra_links=lambda number: (), **reply):
    """`/p/0` is the root. Endless unless `pages` is given. Returns the URLs, root first."""

    def answer(hit):
        match = _NUMBERED.fullmatch(hit.path)
        if not match or (pages is not None and int(match[1]) >= pages):
            return Reply("Not found", status=404)
        number = int(match[1])
        children = range(number * branches + 1, (number + 1) * branches + 1)
        links = [f"/p/{child}" for child in children if pages is None or child < pages]
        body = html(*links, "/p/0", *extra_links(number), text=prose(site.url(hit.path)))
        return Reply(body, **reply)

    site.fallback = answer
    return [site.url(f"/p/{number}") for number in range(pages or 1)]
