import itertools
import re
from datetime import date, timedelta

import pytest

from tests.support.web import Reply, html, prose

_sessions = itertools.count(10**30)


def trap_site(hit):
    if day := re.fullmatch(r"/calendar/([\d-]+)", hit.path):
        today = date.fromisoformat(day[1])
        offset = (today - date(2030, 1, 1)).days
        days = (date(2030, 1, 1) + timedelta(3 * offset + step) for step in (1, 2, 3))
        return Reply(html(*map(str, days), text=f"No events on {today:%A %d %B %Y}."))
    if hit.path.startswith("/grow/"):
        return Reply(html("more/", "again/", text=prose("grow")))
    if hit.path.startswith("/cart"):
        links = [f"/cart;jsessionid={next(_sessions):X}", f"/cart?osCsid={next(_sessions):x}"]
        return Reply(html(*links, "/cart?utm_source=mail", text=prose("cart")))
    if item := re.fullmatch(r"/item\?id=(\d+)", hit.path):
        links = (f"/item?id={n}" for n in range(int(item[1]) + 1, 300))
        return Reply(html(*itertools.islice(links, 20), text=prose(hit.path)))
    return Reply(status=404)


@pytest.mark.parametrize("text", ["on", "off"])
def test_traps_end_by_themselves_and_every_real_page_arrives(web, crawl, text):
    site = web.site()
    site.page("/", "/calendar/2030-01-01", "/grow/", "/cart", "/item?id=0")
    site.fallback = trap_site

    result = crawl(site.url("/"), text=text)

    real = [path for path in site.paths() if path.startswith("/item")]
    assert sorted(real) == sorted(f"/item?id={number}" for number in range(300))
    assert len(site.paths()) - 301 <= 400
    assert sum(path.startswith("/cart") for path in site.paths()) == 1
    assert "looks like a crawler trap" in result.log


def test_without_text_a_pattern_that_turns_empty_is_still_cut(web, crawl):
    def chain(hit):
        number = int(hit.path.removeprefix("/day/")) if hit.path.startswith("/day/") else 0
        return Reply(html(f"/day/{number + 1}", text=prose(number) if number < 10 else ""))

    site = web.site()
    site.fallback = chain

    result = crawl(site.url("/day/0"), text="off", max_depth="none", max_pages=1000)

    assert 110 < len(site.paths()) < 300
    assert "looks like a crawler trap" in result.log


def test_a_site_that_answers_every_path_with_the_same_page_ends_soon(web, crawl):
    site = web.site()
    site.fallback = Reply(html("more/", text=prose(1)))

    crawl(site.url("/"), max_depth="none")

    assert len(site.paths()) <= 5


def test_the_user_can_lift_a_cut(web, crawl):
    site = web.site()
    site.page("/", *(f"/empty/{number}" for number in range(130)))
    site.fallback = lambda hit: Reply(html(text=hit.path))

    output = crawl(site.url("/")).output
    assert output.standing(site.url("/empty/129"))[1:] == (
        "trap",
        "/empty/# kept giving empty or duplicate pages",
    )

    crawl(allow_traps="/empty/")
    assert len(site.paths()) == 131


def test_a_mirror_of_another_host_is_not_a_trap(web, crawl):
    original, mirror = web.site(), web.site()
    paths = [f"/page/{number}" for number in range(130)]
    for site in (original, mirror):
        site.page("/", *paths)
        site.fallback = lambda hit: Reply(html(text=prose(hit.path)))
    crawl(original.url("/"))

    crawl(mirror.url("/"))

    assert len(mirror.paths()) == 131


def test_near_empty_listings_that_lead_to_real_pages_are_not_a_trap(web, crawl):
    site = web.site()

    def answer(hit):
        if listing := re.fullmatch(r"/list\?page=(\d+)", hit.path):
            later = (f"/list?page={n}" for n in range(int(listing[1]) + 1, 150))
            return Reply(html(f"/story/{listing[1]}", *itertools.islice(later, 10), text="Stories"))
        return Reply(html(text=prose(hit.path)))

    site.fallback = answer

    crawl(site.url("/list?page=0"))

    assert len(site.paths()) == 300
