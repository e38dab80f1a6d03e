"""Replies that are not the page, and sites that turn to them."""

import secrets

from tests.support.web import Reply, html, prose

MENU = "".join(
    f'<a href="/{name}">{name.title()}</a> ' for name in ("news", "about", "shop", "jobs")
)
PASSWORD = (
    "<form method=post><input name=user><input type=password name=p><button>Go</button></form>"
)


def page(title, body, head=""):
    return (
        f"<!doctype html><html><head><title>{title}</title>{head}</head><body>{body}</body></html>"
    )


def declared_ban(hit):
    return Reply("Forbidden", 403, {"cf-mitigated": "challenge"})


def plain_403(hit):
    return Reply(page("Forbidden", "<h1>Forbidden</h1>"), 403)


def browser_check(hit):
    token = secrets.token_hex(16)
    body = f"<h1>Checking your browser before accessing the site.</h1><p>Ray ID: {token}</p>"
    return Reply(page("Just a moment...", body, f"<script src='/c.js?t={token}'></script>"))


def unknown_check(hit):
    """In a language that no rule knows, and with no mark of any product."""
    token = secrets.token_hex(16)
    body = f"<p>Odota hetki, tarkistamme selaintasi ennen kuin pääset sivustolle. {token}</p>"
    return Reply(page("Hetkinen", body, f"<script>run('{token}')</script>"))


def unknown_notice(hit):
    return Reply(
        page("Esto", "<p>Osoitteesi on estetty tilapäisesti, yritä myöhemmin uudelleen.</p>")
    )


class TurningSite:
    """`size` pages that all link to one another's start. `refusal` answers while `is_closed`."""

    def __init__(self, site, size, refusal, after=None):
        self.paths = ["/", *(f"/p/{number}" for number in range(1, size))]
        self.urls = [site.url(path) for path in self.paths]
        self.site, self.refusal, self.after = site, refusal, after
        self.is_closed, self.served, self.refused = False, 0, []
        site.fallback = self.answer

    def answer(self, hit):
        if self.served == self.after:
            self.is_closed, self.after = True, None
        if self.is_closed:
            self.refused.append(hit)
            return self.refusal(hit)
        if hit.path not in self.paths:
            return Reply(status=404)
        self.served += 1
        return Reply(html(*(self.paths if hit.path == "/" else ["/"]), text=prose(hit.path)))
