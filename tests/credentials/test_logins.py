"""The user's secrets go to their own hosts, and into nothing that the crawl leaves."""

import gzip

import pytest

from tests.render.support import needs_chromium
from tests.support.crawls import Output
from tests.support.manual import ROOT
from tests.support.scrapyd import run_program
from tests.support.walls import PASSWORD, page
from tests.support.web import Reply, html, prose, redirect

LOOPBACK = "127.0.0.0/8"
PATHS = ["/", *(f"/p/{number}" for number in range(1, 30))]


def cookie_file(crawl, site, value):
    (file := crawl.folder / "cookies.txt").write_text(
        f"{site.host}\tFALSE\t/\tFALSE\t0\tsid\t{value}\n"
    )
    return file


def assert_nowhere(secret, folder, *logs):
    files = [path for path in folder.rglob("*") if path.is_file()]
    assert any(path.suffix == ".sqlite" for path in files)
    for path in files:
        data = path.read_bytes()
        assert secret.encode() not in (gzip.decompress(data) if path.suffix == ".gz" else data), (
            path
        )
    assert not any(secret in log for log in logs)


def test_a_login_opens_the_members_pages_and_is_kept_nowhere(web, crawl):
    site, other, tokens = web.site(), web.site(), ["s3cr3t-0"]

    def answer(hit):
        if f"sid={tokens[-1]}" not in hit.headers.get("cookie", ""):
            return Reply(status=403)
        tokens.append(f"s3cr3t-{len(tokens)}")  # the site renews the session with each reply
        headers = {"Set-Cookie": f"sid={tokens[-1]}; Path=/"}
        if hit.path == "/out":
            return redirect(other.page("/"), headers=headers)
        return Reply(
            html(*PATHS, "/out", text=prose(hit.path)), 200 if hit.path in PATHS else 404, headers
        )

    site.fallback = answer

    run = crawl(
        site.url("/"),
        cookies=cookie_file(crawl, site, tokens[0]),
        scope="web",
        allow_networks=LOOPBACK,
    )

    run.output.assert_whole([*map(site.url, PATHS), other.url("/")])
    assert not any("cookie" in hit.headers for hit in other.log)
    assert_nowhere("s3cr3t", crawl.out, run.log, crawl.command("status", "--json").stdout.decode())


@pytest.mark.parametrize(
    "wall",
    [
        lambda hit: redirect(f"/login?next={hit.path}"),
        lambda hit: Reply(page("Sign in", PASSWORD)),
        lambda hit: Reply(status=403),
        lambda hit: Reply(status=401),
        lambda hit: Reply(html("/login", text="Tämä sivu on vain jäsenille.")),
    ],
    ids=["redirect", "form", "403", "401", "notice"],
)
def test_a_login_that_expires_is_a_wall_and_a_fresh_one_gets_the_rest(web, crawl, wall):
    site, uses = web.site(), {"sid=first": 10, "sid=second": 1000}
    site.robots("User-agent: *\nDisallow: /.well-known")

    def answer(hit):
        if hit.path.startswith("/login"):
            return Reply(page("Sign in", PASSWORD))
        uses[hit.headers["cookie"]] -= 1
        return (
            wall(hit)
            if uses[hit.headers["cookie"]] < 0
            else Reply(html(*PATHS, text=prose(hit.path)))
        )

    site.fallback = answer

    first = crawl(site.url("/"), cookies=cookie_file(crawl, site, "first"))
    assert first.output.fate(site.url(PATHS[-1])) == "parked login_wall"
    assert "behind a login" in first.log and len(site.paths()) < 20

    cookie_file(crawl, site, "second")
    output = crawl().output  # the crawl remembers the file's path
    assert {output.fate(site.url(path)) for path in PATHS} == {"done saved"}


def test_pages_that_were_walled_are_fetched_once_a_login_is_given(web, crawl):
    site = web.site()
    site.page("/", "/members")
    site.serve(
        "/members",
        lambda hit: Reply(html(text=prose(1))) if "cookie" in hit.headers else redirect("/door"),
    )
    site.serve("/door", Reply(page("Ovi", PASSWORD)))
    assert crawl(site.url("/")).output.fate(site.url("/members")) == "refused login_wall"

    assert crawl(cookies=cookie_file(crawl, site, "1")).output.paths() == ["/", "/members"]


def test_a_hosts_headers_follow_no_link_or_redirect_to_another(web, crawl):
    site, other = web.site(), web.site()
    site.page("/", other.page("/"), "/hop")
    site.serve("/hop", redirect(other.page("/b")))
    lines = [
        f"{site.host} {header}" for header in ("X-Key: s3cr3t", "Cookie: a=s3cr3t", "Accept: x/y")
    ]
    (crawl.folder / "headers.txt").write_text("\n".join(lines))

    run = crawl(site.url("/"), host_headers="headers.txt", scope="web", allow_networks=LOOPBACK)

    sent = {tuple(map(hit.headers.get, ("x-key", "cookie", "accept"))) for hit in site.log}
    assert sent == {("s3cr3t", "a=s3cr3t", "x/y")}
    assert len(other.paths()) == 2 and not any("s3cr3t" in str(hit.headers) for hit in other.log)
    assert_nowhere("s3cr3t", crawl.out, run.log)


def test_a_cookie_in_the_default_headers_stays_with_the_seeds_and_out_of_the_archive(web, tmp_path):
    site, other = web.site(), web.site()
    arguments = {"seeds": site.page("/", other.page("/")), "scope": "web", "delay": 0}
    arguments |= {"allow_networks": LOOPBACK, "out": tmp_path / "crawl"}

    result = run_program(
        *("scrapy", "crawl", "web", *(f"-a{name}={value}" for name, value in arguments.items())),
        '-sDEFAULT_REQUEST_HEADERS={"Cookie": "a=s3cr3t"}',
        folder=ROOT,
    )

    assert len(Output(tmp_path / "crawl").documents()) == 2
    assert {hit.headers.get("cookie") for hit in site.log} == {"a=s3cr3t"}
    assert {hit.headers.get("cookie") for hit in other.log} == {None}
    assert_nowhere("s3cr3t", tmp_path / "crawl", result.stderr)


@needs_chromium
def test_only_the_sites_own_pages_can_make_the_browser_use_a_login(web, crawl):
    site, other = web.site(), web.site()
    for each, name in ((site, "own"), (other, "foreign")):
        call = f"<script>fetch('{site.url('/api?' + name)}', {{mode: 'no-cors'}})</script>"
        each.page("/", head=call)

    crawl(site.url("/"), other.url("/"), render="always", cookies=cookie_file(crawl, site, "1"))

    calls = {hit.path: hit.headers.get("cookie") for hit in site.log if hit.path.startswith("/api")}
    assert calls == {"/api?own": "sid=1", "/api?foreign": None}
