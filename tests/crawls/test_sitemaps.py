import gzip
from functools import partial

import pytest

from tests.support import faults
from tests.support.crawls import wait_until
from tests.support.web import Reply, redirect


def urlset(*locations):
    entries = (f"<url><loc>{at}</loc><lastmod>2030-01-02</lastmod></url>" for at in locations)
    return f"<urlset>{''.join(entries)}</urlset>".encode()


def index(*locations):
    entries = (f"<sitemap><loc>{location}</loc></sitemap>" for location in locations)
    return f"<sitemapindex>{''.join(entries)}</sitemapindex>"


def test_sitemaps_in_every_form_are_found_from_robots_txt(web, crawl):
    site, outside = web.site(), web.site()
    site.robots("Sitemap: /index")
    forms = {
        "/once": gzip.compress(urlset(site.page("/1"), outside.page("/"))),
        "/twice": gzip.compress(gzip.compress(urlset(site.page("/2?a=1&b=2")))),
        "/text": site.page("/3") + "\n",
        "/rss": f"<rss><channel><item><link>{site.page('/4')}</link></item></channel></rss>",
        "/atom": f'<feed><entry><link href="{site.page("/5")}"/></entry></feed>',
        "/odd": urlset(site.page("/caf%C3%A9").removeprefix("http:").replace("%C3%A9", "&eacute;")),
    }
    site.serve("/index", Reply(index(site.url("/index"), *map(site.url, forms))))
    for path, body in forms.items():
        site.serve(path, Reply(body, content_type="image/png"))

    output = crawl(site.page("/"), allow_networks=outside.host).output

    assert output.paths() == ["/", "/1", "/2?a=1&b=2", "/3", "/4", "/5", "/caf%C3%A9"]
    assert len(site.paths()) == len(set(site.paths()))
    assert outside.log == []
    assert sorted(document["depth"] for document in output.documents()) == [0] + [1] * 6
    [first] = [record for record in output.open().store.urls() if record.url == site.url("/1")]
    assert first.meta.lastmod == 1893542400


@pytest.mark.parametrize("content_type", ["application/gzip", "text/html", None])
def test_a_sitemap_can_be_a_seed(web, crawl, content_type):
    site = web.site()
    site.serve("/map", Reply(gzip.compress(urlset(site.page("/a"))), content_type=content_type))

    crawl(site.url("/map"), max_pages=1).output.assert_whole([site.url("/a")])


def test_sitemaps_are_not_read_at_depth_zero(web, crawl):
    site = web.site()
    site.robots("Sitemap: /map")

    crawl(site.page("/"), max_depth=0)

    assert site.paths() == ["/"]


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_thirty_full_sitemaps_load_in_flat_memory(web, crawl):
    def peak(files):
        site = web.site()
        site.robots("Sitemap: /index")
        site.serve("/index", Reply(index(*(site.url(f"/map{n}") for n in range(files)))))
        for number in range(files):
            urls = (site.url(f"/page/{number}/{entry}") for entry in range(50_000))
            site.serve(f"/map{number}", Reply(gzip.compress(urlset(*urls), 1)))
        measured = partial(faults.peak, int)
        run = crawl.start(site.page("/"), include="nothing", out=f"c{files}", before=measured)
        assert f"{files * 50_000:,}  not matched by include" in run.succeeds(800).log
        return int(run.stdout)

    assert peak(30) < 1.3 * peak(5)


@pytest.mark.parametrize("named", ["/en/", "/sitemap.xml"])
def test_a_page_that_was_first_taken_for_a_sitemap_still_arrives(web, crawl, named):
    site = web.site()
    site.robots(f"Sitemap: {site.url(named)}")
    site.serve("/sitemap.xml", redirect("/en/", 301))
    if named == "/en/":
        site.serve("/", redirect("/en/", 301))
        pages = []
    else:
        pages = [site.page("/", "/languages"), site.page("/languages", "/en/")]
    pages += [site.page("/en/", "/en/a"), site.page("/en/a")]

    result = crawl(site.url("/"), delay=0.1)
    result.output.assert_whole(pages)


def test_sitemaps_without_end_stop_at_the_sites_limit(web, crawl):
    site = web.site()
    site.robots("Sitemap: /s")
    site.fallback = lambda hit: Reply(
        "<sitemapindex>"
        + "".join(f"<sitemap><loc>{hit.path}-{n}</loc></sitemap>" for n in range(100))
        + "</sitemapindex>",
        content_type="application/xml",
    )

    run = crawl.start(site.page("/"), max_pages_per_site=10)

    wait_until(lambda: run.status is not None or len(site.log) > 600)
    assert run.status == 0
