"""`webcrawl sites`, on whole crawls."""

import csv
import io
import shlex

import pytest

from tests.render.support import needs_chromium
from tests.support.replies import robots_meta
from tests.support.walls import PASSWORD, declared_ban, page
from tests.support.web import Reply, html, prose, redirect

LOOPBACK = "127.0.0.0/8"
PATHS = ["/", "/a", "/b"]
APP = "<!doctype html><title>App</title><div id=root></div><script src=/app.js></script>"


def fill(site, paths=PATHS, head=""):
    for path in paths:
        site.page(path, *paths, head=head)
    return site


def sitemap(site, paths):
    entries = "".join(f"<url><loc>{site.url(path)}</loc></url>" for path in paths)
    site.serve("/sitemap.xml", Reply(f"<urlset>{entries}</urlset>", content_type="text/xml"))


def follow(operator, remedy):
    assert remedy
    for command in remedy.split(" && "):
        program, *words = shlex.split(command, comments=True)
        assert program == "webcrawl"
        operator(*words)


def members_only(hit):
    if "sid=open" in hit.headers.get("cookie", ""):
        return Reply(html(*PATHS, text=prose(hit.path))) if hit.path in PATHS else Reply(status=404)
    return Reply(page("Log in", PASSWORD))


def single_page_app(site):
    texts = {path: html(*PATHS, text=prose(site.url(path))) for path in PATHS}
    script = f"root.innerHTML = {texts!r}[location.pathname]"
    site.serve("/app.js", Reply(script, content_type="text/javascript"))
    for path in PATHS:
        site.serve(path, Reply(APP))


@needs_chromium
def test_each_kind_of_site_gets_its_verdict_and_its_remedy_completes_it(
    web, dns, crawl, operator, store
):
    verdicts = "unfinished budget_spent robots nofollow challenged login_needed rendering_needed"
    verdicts += " failing down no_such_name moved complete parked_domain not_found"
    sites, new_home = {verdict: web.site() for verdict in verdicts.split()}, fill(web.site())
    for verdict in ("unfinished", "robots", "down", "no_such_name", "complete"):
        fill(sites[verdict])
    fill(sites["budget_spent"], [*PATHS, "/c", "/d"])
    fill(sites["nofollow"], head=robots_meta("nofollow"))
    single_page_app(sites["rendering_needed"])
    sites["robots"].robots("User-agent: *\nDisallow: /\n")
    sites["challenged"].fallback = declared_ban
    sites["login_needed"].fallback = members_only
    sites["failing"].serve("/", Reply(status=503))
    sites["down"].stop()
    sites["moved"].serve("/", redirect(new_home.url("/"), 301))
    sites["parked_domain"].serve("/", Reply(page("This domain is for sale", "Make an offer")))
    names = {verdict: site.host for verdict, site in sites.items()} | {"no_such_name": "gone.test"}
    seeds = {verdict: f"http://{names[verdict]}:{site.port}/" for verdict, site in sites.items()}
    server, late = dns({}), seeds.pop("unfinished")
    network = {"dns_servers": server.address, "allow_networks": LOOPBACK, "render_timeout": 90}

    run = crawl(*seeds.values(), max_pages_per_site=4, max_attempts=2, store=store, **network)
    operator("add", late)

    rows = operator.sites()
    assert {verdict: rows[name]["verdict"] for verdict, name in names.items()} == {
        v: v for v in names
    }
    assert len(rows) == len(names)
    assert "but 12 sites fell short" in run.log and "13 sites: 1 " in run.log
    assert "`webcrawl sites" in run.log
    for verdict, site in sites.items():
        requests = len(site.log) + len(new_home.log) * (verdict == "moved")
        assert verdict == "down" or rows[names[verdict]]["requests"] == requests, verdict
    spent, moved = rows[names["budget_spent"]], rows[names["moved"]]
    assert (spent["pages"], spent["documents"], spent["left"]) == (4, 4, 1)
    assert (moved["moved_to"], moved["pages"]) == (new_home.url("/"), 3)
    assert rows[names["parked_domain"]]["remedy"] == rows[names["not_found"]]["remedy"] == ""

    # What is the site's own doing ends only when the site ends it.
    mends = {
        "robots": lambda site: site.robots(""),
        "challenged": lambda site: setattr(fill(site), "fallback", Reply(status=404)),
        "failing": fill,
        "down": lambda site: site.start(),
        "no_such_name": lambda site: server.records.update({"gone.test": site.host}),
        "login_needed": lambda site: (crawl.folder / "cookies.txt").write_text(
            f"{site.host}\tFALSE\t/\tFALSE\t0\tsid\topen\n"
        ),
    }
    for verdict in list(sites)[:-3]:
        mends.get(verdict, id)(sites[verdict])
        assert operator.sites()[names[verdict]]["verdict"] == verdict
        follow(operator, rows[names[verdict]]["remedy"])
        row = operator.sites()[names[verdict]]
        pages = {"budget_spent": 5, "moved": 0}.get(verdict, 3)
        assert (row["verdict"], row["pages"], row["remedy"]) == ("complete", pages, ""), verdict
    assert operator.sites()[new_home.host]["pages"] == 3


def test_dead_links_and_account_pages_leave_a_site_complete_but_a_closed_page_does_not(
    web, dns, crawl, operator
):
    whole, closed, hidden, sick = (web.site() for _ in range(4))
    named = f"http://www.whole.test:{whole.port}/"
    dead_links = "/gone", "http://old.whole.test/", "http://elsewhere.test/", "/?action=edit"
    whole.page("/", *dead_links, "/wp-admin/", "/history", "/a")
    whole.page("/a")
    whole.page("/history", "/revision", head=robots_meta("noindex, nofollow"))
    whole.robots("User-agent: *\nDisallow: /wp-admin/\n")
    closed.page("/", "/account/stories")
    closed.robots("User-agent: *\nDisallow: /account\n")
    fill(hidden, head=robots_meta("noindex, nofollow"))
    sick.page("/", f"http://{sick.host}:1/")
    network = {"dns_servers": dns({"www.whole.test": whole.host}).address}

    crawl(named, closed.url(), hidden.url(), sick.url(), allow_networks=LOOPBACK, **network)

    rows = operator.sites()
    found = [rows[name]["verdict"] for name in ("whole.test", closed.host, hidden.host, sick.host)]
    assert found == ["complete", "robots", "nofollow", "failing"]
    assert (rows["whole.test"]["dead"], rows["whole.test"]["missing"]) == (1, 0)
    assert rows["whole.test"]["detail"] == "2 incidental URLs refused"


def test_a_members_page_is_missing_though_only_a_noindex_listing_links_to_it(web, crawl, operator):
    site = fill(web.site(), [*PATHS, "/c", "/d", "/e", "/tags"])
    site.page("/tags", "/story", head=robots_meta("noindex"))
    site.serve("/story", Reply(page("Log in", PASSWORD)))

    crawl(site.url())

    assert operator.sites()[site.host]["verdict"] == "login_needed"


def test_a_seed_that_leads_elsewhere_has_moved_only_if_that_is_a_site(web, dns, crawl, operator):
    names = ["walled", "sold", "to_nowhere", "to_seed", "silent", "forbidden", "seed", "other"]
    sites = {name: web.site() for name in names}
    other = sites["other"]
    other.serve("/parked", Reply(page("This domain is for sale", "Make an offer")))
    other.robots("User-agent: *\nDisallow: /login\n")
    sites["walled"].serve("/", redirect(other.url(f"/login?next={sites['walled'].url()}")))
    sites["sold"].serve("/", redirect(other.url("/parked"), 301))
    sites["to_nowhere"].serve("/", redirect("http://gone.test/", 301))
    sites["to_seed"].serve("/", redirect(fill(sites["seed"]).url(), 301))
    sites["silent"].reply_to = lambda hit: Reply(hang=True)
    sites["forbidden"].serve("/", Reply(status=403))
    network = {"dns_servers": dns({}).address, "allow_networks": LOOPBACK, "timeout": 4}

    crawl(*(sites[name].url() for name in names[:-1]), max_attempts=1, **network)

    rows = operator.sites()
    assert [rows[sites[name].host]["verdict"] for name in names[:-1]] == [
        *("login_needed", "parked_domain", "no_such_name", "complete", "down", "challenged"),
        "complete",
    ]


def test_a_pause_or_a_block_is_named_with_the_command_that_lifts_it(web, crawl, operator):
    paused, blocked = fill(web.site()), fill(web.site())
    crawl(paused.url(), blocked.url(), max_pages=0)
    for words in (["set", "max_pages=none"], ["pause"], ["block", blocked.host]):
        operator(*words)

    rows = operator.sites()
    assert (rows[paused.host]["verdict"], rows[blocked.host]["verdict"]) == (
        "unfinished",
        "excluded",
    )
    for site in (paused, blocked):
        follow(operator, rows[site.host]["remedy"])
        assert operator.sites()[site.host]["verdict"] == "complete"


def test_a_sitemap_counts_the_pages_that_were_found_by_links_first(web, crawl, operator, store):
    site, plain = fill(web.site()), fill(web.site())
    site.page("/unlinked")
    site.robots("User-agent: *\nDisallow: /private\n")
    sitemap(site, [*PATHS, "/unlinked", "/gone", "/private"])

    crawl(site.url(), plain.url(), store=store)

    rows = operator.sites()
    assert [
        (rows[s.host]["sitemap_held"], rows[s.host]["sitemap_urls"]) for s in (site, plain)
    ] == [
        (4, 6),
        (None, None),
    ]
    assert "4 of 6" in operator("sites")


def test_a_page_stays_counted_while_it_waits_for_a_revisit(web, crawl, operator):
    site = fill(web.site())
    crawl(site.url())
    site.fallback = declared_ban
    for path in PATHS:
        site.serve(path, declared_ban)

    crawl.start(recrawl="once", backoff=60, backoff_max=900)
    operator.wait_for(lambda status: status.failing_hosts)

    row = operator.sites()[site.host]
    assert (row["verdict"], row["pages"], row["documents"]) == ("challenged", 3, 3)


@pytest.mark.parametrize(
    ("options", "verdict"),
    [
        ({"max_pages": 1}, "budget_spent"),
        ({"max_depth": 0}, "budget_spent"),
        ({"max_size": "200"}, "budget_spent"),
        ({"accept": "application/pdf"}, "excluded"),
    ],
)
def test_our_own_limits_have_remedies_too(web, crawl, operator, options, verdict):
    site = fill(web.site())
    crawl(site.url(), out="my crawl", **options)

    [row] = operator.sites("--out", "my crawl").values()
    follow(operator, row["remedy"])

    [after] = operator.sites("--out", "my crawl").values()
    assert (row["verdict"], after["verdict"], after["pages"]) == (verdict, "complete", 3)


def test_the_remedy_for_a_long_crawl_delay_keeps_the_other_overrides(web, crawl, operator):
    site = fill(web.site())
    site.robots("User-agent: *\nCrawl-delay: 600\n")
    crawl(site.url(), host_overrides="example.org:connections=2")

    row = operator.sites()[site.host]
    operator("set", f"host_overrides={shlex.split(row['remedy'])[-1]}")

    overrides = (opened := operator.output.open()).options.host_overrides
    opened.store.close()
    assert row["verdict"] == "robots"
    assert (overrides[site.host].delay, overrides["example.org"].connections) == (600, 2)


def test_rows_are_filtered_and_sorted_and_text_from_the_web_stays_text(web, crawl, operator):
    large, small, hostile, target = (
        fill(web.site()),
        fill(web.site(), ["/"]),
        web.site(),
        web.site(),
    )
    cell = '/";=1+1,\u202e'
    path = "/p/$(touch${IFS}owned);'=1+1,"
    hostile.serve("/", redirect(target.url(path), 301))
    target.fallback = lambda hit: Reply(html(text=prose(1)), 200 if "owned" in hit.path else 404)
    small.robots(f"User-agent: *\nDisallow: {cell}\n")
    crawl(large.url(), small.url(cell), hostile.url(), allow_networks=LOOPBACK)

    assert list(operator.sites()) == [small.host, hostile.host, large.host]
    assert list(operator.sites("--sort", "pages")) == [large.host, hostile.host, small.host]
    assert list(operator.sites("--incomplete", "--reverse")) == [hostile.host, small.host]
    assert list(operator.sites("--verdict", "Robots,complete")) == [small.host, large.host]
    assert list(operator.sites("--site", large.url())) == [large.host]
    assert "no seed is on example.org" in operator.fails("sites", "--site", "www.example.org")
    assert "did you mean nofollow" in operator.fails("sites", "--verdict", "no-follow")
    table = {
        r["site"]: r for r in csv.DictReader(io.StringIO(operator("sites", "--format", "csv")))
    }
    moved = table[hostile.host]
    assert (moved["verdict"], moved["pages"]) == ("moved", "1") and "only that" in moved["detail"]
    assert shlex.split(moved["remedy"])[:4] == ["webcrawl", "add", moved["moved_to"], "&&"]
    assert "$(touch" in moved["moved_to"] and "\u202e" not in operator("sites")
    assert table[small.host]["detail"].endswith('(Disallow: /";=1+1,\\u202e)')
