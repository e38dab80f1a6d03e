"""Unpacks the frozen folders, and serves the made-up sites that they were crawled from."""

import lzma
import shutil
from pathlib import Path

from tests.support.web import Reply, html, prose, redirect

# Stored URLs fix the ports. Each test has loopback addresses of its own, so they don't collide.
PAGES_PORT, SHOP_PORT = 8643, 8644
FROZEN_AT = 1_577_880_000  # 2020-01-01 12:00 UTC, by the made-up clock
MODIFIED = "Mon, 02 Dec 2019 08:00:00 GMT"
SHOP = f"http://shop.test:{SHOP_PORT}"
STORY = prose("story", 300)


def thaw(name, target):
    """Copy a frozen folder, whose SQLite files are kept compressed."""
    shutil.copytree(Path(__file__).parent / name, target)
    for packed in list(target.rglob("*.xz")):
        packed.with_suffix("").write_bytes(lzma.decompress(packed.read_bytes()))
        packed.unlink()
    return target


def url(name):
    """`www/story` stands for /story on www.pages.test."""
    host, _, path = name.partition("/")
    return f"http://{host if '.' in host else f'{host}.pages.test'}:{PAGES_PORT}/{path}"


def _validated(text, header, condition, value):
    def answer(hit):
        status = 304 if hit.headers.get(condition) == value else 200
        return Reply(html(text=text), status, {header: value})

    return answer


def _sitemap(kind, entry, *entries):
    listed = "".join(f"<{entry}>{fields}</{entry}>" for fields in entries)
    return Reply(f"<{kind}>{listed}</{kind}>", content_type="text/xml")


def serve_pages(web):
    """The sites of the killed crawl as they are once nothing hangs or fails, by host name."""
    names = ["www", "gate", "tail", "slow", "busy", "odd", "app", "bare.test", "maps.test"]
    sites = {name: web.site(port=PAGES_PORT) for name in names}
    www, gate, tail, slow, busy, odd, app, bare, maps = sites.values()

    def page(site, path, *links, text=None, head=""):
        name = next(name for name in names if sites[name] is site)
        site.page(path, *links, text=prose(name + path) if text is None else text, head=head)

    www.robots(
        "User-agent: *\nDisallow: /private\nContent-Usage: /signed/ train-ai=n\n"
        f"Sitemap: {url('maps.test/index.xml')}\n"
    )
    reserved = '[{"location": "/reserved/*", "tdm-reservation": 1}]'
    www.serve("/.well-known/tdmrep.json", Reply(reserved, content_type="application/json"))
    maps.serve(
        "/index.xml", _sitemap("sitemapindex", "sitemap", f"<loc>{url('www/map.xml')}</loc>")
    )
    dated = f"<loc>{url('www/dated')}</loc><lastmod>2019-12-02</lastmod>"
    www.serve("/map.xml", _sitemap("urlset", "url", dated))

    paths = "story copy same nearly news leaving reserved/one signed/one noai private missing"
    paths += " broken moved file.pdf empty blocked"
    others = [url(f"{name}/") for name in ("slow", "busy", "odd", "app", "nowhere", "down")]
    style = '<link rel="stylesheet" href="/style.css">'
    page(www, "/", *paths.split(), *others, "http://elsewhere.test/", head=style)
    www.serve("/style.css", Reply("p { margin: 0 }", content_type="text/css"))
    www.serve("/story", _validated(STORY, "ETag", "if-none-match", '"story-1"'))
    www.serve("/dated", _validated(prose("dated"), "Last-Modified", "if-modified-since", MODIFIED))
    page(www, "/copy", text=STORY)
    page(www, "/same", text=STORY, head="<!-- another body -->")
    page(www, "/nearly", "/deeper", text=STORY + " The end.")
    page(www, "/empty", "/behind", text="")
    page(www, "/noai", head='<meta name="robots" content="noai">')
    www.serve("/broken", Reply(status=500))
    www.serve("/moved", redirect("/arrived", 301))
    www.serve("/file.pdf", Reply(b"%PDF-1.4\n", content_type="application/pdf"))
    for path in ["news", "reserved/one", "signed/one", "deeper", "behind", "arrived", "blocked"]:
        page(www, f"/{path}")

    paths = "again flaky hanging later later-copy reserved/two signed/two private/two"
    page(www, "/more", *paths.split(), url("gate/login"), url("tail/last"))
    page(www, "/again", "/beyond", text=STORY + " Once more.")
    for path in ["flaky", "hanging", "later", "reserved/two", "signed/two", "beyond"]:
        page(www, f"/{path}")
    page(www, "/later-copy", text=STORY + " That is all.")

    gate.serve("/login", redirect("/step", headers={"Set-Cookie": "visitor=v1; Path=/"}))
    gate.serve("/step", redirect("/welcome", headers={"Set-Cookie": "step=s2; HttpOnly"}))
    page(gate, "/welcome")
    page(tail, "/last")
    slow.robots("User-agent: *\nCrawl-delay: 9999\n")
    for site in (slow, busy, odd, bare):
        page(site, "/")
    script = f"document.getElementById('root').innerHTML = '<p>{prose('app')}</p>'"
    app.serve("/", Reply(f'<!doctype html><div id="root"></div><script>{script}</script>'))
    return {url(name).split("/")[2].partition(":")[0]: site for name, site in sites.items()}


def serve_shop(web):
    """The site of the add-on's spider once nothing hangs or fails."""
    site = web.site(port=SHOP_PORT)
    site.robots("User-agent: *\nDisallow: /private\n")
    site.fallback = lambda hit: Reply(hit.path)
    site.serve("/login", redirect("/list", headers={"Set-Cookie": "user=reader"}))
    site.serve("/guest", Reply(headers={"Set-Cookie": "user=guest"}))
    site.serve("/missing", Reply(status=404))
    return site
