"""One site under two names."""

from tests.support.replies import canonical
from tests.support.web import Reply, html, prose


def twin_hosts(web, dns, pages, *, is_declared=True, branches=4):
    """The site, its seed at www, its pages' bare URLs, and the options that reach them."""
    site = web.site()
    bare = f"http://twins.example:{site.port}"

    def answer(hit):
        number = int(hit.path[1:]) if hit.path[1:].isdigit() else pages
        if number >= pages:
            return Reply(status=404)
        children = range(branches * number + 1, min(branches * (number + 1) + 1, pages))
        links = [f"/{child}" for child in children]
        head = canonical(bare + hit.path) * is_declared
        links += [f"{bare}/0"] * (not is_declared)
        return Reply(html(*links, text=prose(number), head=head))

    site.fallback = answer
    names = dns(dict.fromkeys(["twins.example", "www.twins.example"], site.host))
    network = {"dns_servers": names.address, "allow_networks": site.host}
    urls = [f"{bare}/{number}" for number in range(pages)]
    return site, urls[0].replace("//", "//www."), urls, network
