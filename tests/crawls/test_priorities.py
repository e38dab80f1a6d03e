from contextlib import closing

import pytest

from tests.support.web import Reply, html, prose


def numbers_descending(prospect):
    last = prospect.url[-1]
    return 7 - int(last) if last.isdigit() else 1


def test_the_prioritiser_also_orders_urls_that_a_later_run_lets_in(web, crawl):
    site = web.site()
    urls = [site.page(f"/{number}") for number in range(1, 7)]
    mine = {"prioritiser": f"{__name__}.numbers_descending"}
    crawl(site.page("/", *urls), max_depth=0, **mine)

    output = crawl(max_depth=1, **mine).output

    with closing(output.open().store) as store:
        priorities = {record.url: record.priority for record in store.urls()}
    assert [priorities[url] for url in urls] == [6, 5, 4, 3, 2, 1]


@pytest.mark.parametrize("assets", ["off", "on"])
def test_good_pages_give_in_links_to_the_sites_that_they_link_to(web, crawl, assets):
    site, linked, cdn = web.site(), web.site(), web.site()
    for number in range(8):
        style = f'<link rel="stylesheet" href="{cdn.url(f"/{number}.css")}">'
        links = [f"/{number + 1}"] * (number < 7) + [linked.page(f"/{number}")]
        site.serve(f"/{number}", Reply(html(*links, text=prose(number, 400), head=style)))

    run = crawl(site.url("/0"), scope="web", allow_networks="127.0.0.0/8", assets=assets)

    with closing(run.output.open().store) as store:
        assert store.find_host(linked.host).inlinks == 5  # three pages only rate their own host
        assert getattr(store.find_host(cdn.host), "inlinks", 0) == 0
