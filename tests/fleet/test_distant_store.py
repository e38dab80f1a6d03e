"""With a distant store, replies are read in the middle of a round."""

from tests.support.distant import store_at
from tests.support.web import Reply, assert_polite


def test_a_site_past_its_budget_still_gets_the_assets_of_its_assets(web, crawl, tmp_path):
    sheets = [f"/{number}.css" for number in range(4)]
    for number in range(40):
        site = web.site()
        site.page("/", "/more", head=f'<link rel=stylesheet href="{sheets[0]}">')
        site.page("/more")
        for sheet, then in zip(sheets, [*sheets[1:], sheets[0]], strict=True):
            rule = f'@import "{then}"; /* {number} */'
            site.serve(sheet, Reply(rule, content_type="text/css", delay=0.5 + number / 40))
    seeds = [site.url() for site in web.sites]

    with store_at(0.02, tmp_path / "redis") as store:
        run = crawl(*seeds, store=store, assets="on", max_pages_per_site=1, delay=0.05)

    assert run.output.urls() == sorted(s.url(path) for s in web.sites for path in ("/", *sheets))
    for site in web.sites:
        assert_polite(site, 0.05)
