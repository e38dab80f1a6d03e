"""Challenges and bans: the host backs off, and nothing that it says meanwhile is kept."""

import json
import shlex

import pytest

from tests.support import walls
from tests.support.crawls import wait_until
from tests.support.walls import TurningSite
from tests.support.web import Reply, assert_polite, html, prose, redirect


def redirect_to_check(hit):
    return walls.browser_check(hit) if hit.path == "/wait" else redirect("/wait")


KINDS = [
    walls.declared_ban,
    walls.plain_403,
    walls.browser_check,
    walls.unknown_check,
    walls.unknown_notice,
    redirect_to_check,
]
each_kind = pytest.mark.parametrize("refusal", KINDS, ids=lambda kind: kind.__name__)


def exported(crawl):
    crawl.command("export", "corpus.jsonl").succeeds()
    lines = (crawl.folder / "corpus.jsonl").read_text().splitlines()
    (crawl.folder / "corpus.jsonl").unlink()
    return {row["url"]: row["text"] for row in map(json.loads, lines)}


def until_it_backs_off(crawl, turning, *seeds, **options):
    """Crawl, and stop once the host has failed twice."""
    run = crawl.start(*seeds, delay=0.02, backoff=0.4, backoff_max=5, **options)

    def has_failed_twice():
        assert run.status is None, run.log
        if not turning.refused:
            return False
        opened = run.output.open()
        host = opened.store.find_host(turning.site.host)
        opened.store.close()
        return host and any(health.failures > 1 for health in host.state.health.values())

    wait_until(has_failed_twice)
    return run.send(2).succeeds()


@each_kind
def test_a_site_that_turns_us_away_is_left_alone_and_finished_later(web, crawl, refusal):
    turning = TurningSite(web.site(), 100, refusal, after=20)

    first = until_it_backs_off(crawl, turning, turning.urls[0], max_attempts=1)

    assert "Saved 20 pages" in first.log and "and 20 texts" in first.log
    assert "a bot check or a ban" in first.log and "Failed for good" not in first.log
    if refusal is not redirect_to_check:  # which shows only once the back queue reaches its hop
        assert len(turning.refused) <= 10
    assert_polite(turning.site, 0.02)
    turning.is_closed = False
    crawl(turning.urls[0]).output.assert_whole(turning.urls)
    crawl.command("verify").succeeds()


@pytest.mark.parametrize("refusal", [walls.declared_ban, walls.plain_403, walls.unknown_check])
@pytest.mark.parametrize("length", [5, 6, 7, 8])
def test_a_ban_that_ends_at_any_request_of_the_run_costs_no_page(web, crawl, refusal, length):
    def refuse(hit):
        turning.is_closed = len(turning.refused) < length
        return refusal(hit)

    turning = TurningSite(web.site(), 20, refuse, after=10)

    crawl(turning.urls[0], max_attempts=1).output.assert_whole(turning.urls)


@each_kind
def test_a_recrawl_that_is_turned_away_leaves_the_export_as_it_was(web, crawl, refusal):
    turning = TurningSite(web.site(), 30, refusal)
    turning.site.robots("")
    crawl(turning.urls[0])
    before, turning.is_closed = exported(crawl), True

    until_it_backs_off(crawl, turning, recrawl="once")

    assert len(before) == 30 and exported(crawl) == before
    assert prose("/p/1") in crawl.command("get", turning.urls[1]).stdout.decode()
    turning.is_closed = False
    output = crawl().output
    assert exported(crawl) == before
    assert {output.fate(url) for url in turning.urls} == {"done saved"}


@pytest.mark.parametrize("refusal", KINDS[:4], ids=lambda kind: kind.__name__)
@pytest.mark.parametrize("has_robots", [True, False])
def test_a_site_that_gives_only_a_check_saves_nothing(web, crawl, refusal, has_robots):
    site = web.site()
    site.fallback = refusal
    if has_robots:
        site.robots("")

    run = crawl(site.url("/"), max_attempts=2)

    assert (run.output.records("response"), run.output.documents()) == ([], [])
    assert run.output.fate(site.url("/")) == "parked challenged"
    assert f"{site.url('/')}: answered with a bot check" in run.log
    assert len(site.log) <= 6


def test_a_challenge_in_place_of_robots_txt_is_not_taken_for_its_absence(web, crawl):
    site = web.site()
    rules = Reply("User-agent: *\nDisallow: /private", content_type="text/plain")
    site.serve("/robots.txt", walls.declared_ban, walls.browser_check, rules)
    site.page("/", "/private")

    crawl(site.url("/"))

    assert site.paths() == ["/"]


def test_a_sitemap_that_meets_a_check_is_still_read_as_a_sitemap(web, crawl):
    site = web.site()
    site.robots(f"Sitemap: {site.url('/map')}")
    listing = f"<urlset><url><loc>{site.page('/a')}</loc></url></urlset>"
    site.serve("/map", walls.browser_check, Reply(listing, content_type="text/xml"))

    assert crawl(site.page("/")).output.paths() == ["/", "/a"]


@pytest.mark.parametrize("refusal", [walls.plain_403, walls.declared_ban])
@pytest.mark.parametrize("closed", [range(10), range(0, 50, 5), range(40, 50)], ids=str)
def test_ten_pages_that_are_closed_for_good_do_not_stop_the_other_forty(
    web, crawl, refusal, closed
):
    site = web.site()
    site.page("/", *(f"/{number}" for number in range(50)))
    urls = [site.serve(f"/{n}", refusal) if n in closed else site.page(f"/{n}") for n in range(50)]

    # A host that backed off would wait a minute.
    wait = 60 if refusal is walls.plain_403 else 0.05
    output = crawl.start(site.url("/"), backoff=wait, backoff_max=60).succeeds(40).output

    assert len(output.documents()) == 41
    fate = "dead client_error" if refusal is walls.plain_403 else "parked challenged"
    assert {output.fate(urls[number]) for number in closed} == {fate}
    assert len(site.paths()) <= (53 if refusal is walls.plain_403 else 66)


def test_a_ban_notice_within_the_sites_own_menus_is_taken_back(web, crawl):
    def notice(hit):
        return Reply(html("/", "/p/1", "/p/2", text="Hidasta vähän, yritä pian uudelleen."))

    turning = TurningSite(web.site(), 40, notice, after=20)

    until_it_backs_off(crawl, turning, turning.urls[0])

    assert len(exported(crawl)) == 20
    turning.is_closed = False
    crawl()
    assert exported(crawl) == {
        url: prose(path) for url, path in zip(turning.urls, turning.paths, strict=True)
    }


def test_short_real_pages_among_long_ones_are_kept_at_little_cost(web, crawl):
    site = web.site()
    site.page("/", *(f"/{number}" for number in range(40)))
    for number in range(40):
        site.page(
            f"/{number}", text=prose(number, 20 if number > 9 else 400), head="<script>1</script>"
        )

    assert len(crawl(site.url("/")).output.documents()) == 41
    assert len(site.paths()) <= 41 + 3


def test_explain_gives_the_evidence_and_a_command_that_overrules_it(web, crawl):
    site = web.site()
    url = site.serve("/", walls.browser_check)
    crawl(url, max_attempts=1)

    told = json.loads(crawl.command("explain", url, "--json").stdout)
    assert "a bare page that says 'checking your browser'" in told["rule"]
    crawl.command(*shlex.split(told["remedy"].rpartition("webcrawl ")[2])).succeeds()

    crawl().output.assert_whole([url])
