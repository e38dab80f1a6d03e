import base64
import gzip
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.graphs import tree
from tests.support.tls import DER, certificate_of, lone_certificate, run_legacy_server
from tests.support.web import Reply, assert_polite, html, new_host, prose, redirect


def test_certificates_are_checked(web, crawl, ca):
    good, wrong_name = web.site(tls=ca), web.site(tls=ca.issue_cert("other.test"))
    expired = web.site()
    past = {"not_after": datetime.now(UTC) - timedelta(days=1)}
    expired = web.site(expired.host, tls=ca.issue_cert(expired.host, **past))

    output = crawl(
        *(site.page("/") for site in (good, wrong_name, expired)), ca_file=ca.file
    ).output

    output.assert_whole([good.url("/")])
    for site in (wrong_name, expired):
        assert output.fate(site.url("/")) == "parked bad_certificate"
        assert site.log == []


def test_http2_is_archived_in_a_form_that_warc_readers_parse(crawl, nginx, ca):
    (nginx.root / "index.html").write_text(html(text=prose(1)))

    [record] = crawl(nginx.url("/"), ca_file=ca.file).output.records("response")

    assert (record.fields["WARC-Protocol"], record.status) == ("h2", 200)
    assert record.body.decode() == html(text=prose(1))


@pytest.mark.parametrize("variable", ["http_proxy", "all_proxy", "ALL_PROXY"])
def test_a_proxy_carries_every_request_under_the_same_politeness(web, crawl, proxy, variable):
    site = web.site()
    urls = tree(site, 4)

    crawl(urls[0], delay=0.1, env={variable: proxy.origin}).output.assert_whole(urls)

    assert all("tinyproxy" in hit.headers["via"] for hit in site.log)
    assert_polite(site, 0.1)


@pytest.mark.parametrize("exception", ["http_proxy", "no_proxy"])
def test_all_proxy_gives_way_to_the_other_variables(web, crawl, proxy, exception):
    site, unused = web.site(), web.site()
    value = proxy.origin if exception == "http_proxy" else site.host

    crawl(site.page("/"), env={"all_proxy": unused.origin, exception: value})

    assert (site.paths(), unused.log) == (["/"], [])


def test_a_socks_proxy_is_named_as_the_cause_and_never_bypassed(web, crawl):
    site = web.site()

    run = crawl(site.page("/"), env={"all_proxy": f"socks5://{web.site().host}:9"}, max_attempts=1)

    assert "only http and https proxies are supported" in run.log
    assert site.log == []


def test_an_ftp_seed_follows_listings_under_robots_txt(crawl, ftp):
    (ftp.root / "pub" / "secret").mkdir(parents=True)
    (ftp.root / "robots.txt").write_text("User-agent: *\nDisallow: /pub/secret")
    (ftp.root / "pub" / "a page.html").write_text(html(text=prose(1)))
    (ftp.root / "pub" / "secret" / "b.html").write_text(html(text=prose(2)))

    output = crawl(ftp.url("/")).output

    output.assert_whole([ftp.url("/pub/a%20page.html")])
    assert output.fate(ftp.url("/pub/secret/")) == "refused robots"


def test_no_link_redirect_sitemap_or_name_leads_into_a_private_network(web, crawl, dns):
    site, inner = web.site(), web.site()
    server = dns({"inner.test": inner.host})
    octets = [int(octet) for octet in inner.host.split(".")]
    spellings = [
        inner.host,
        str(int.from_bytes(bytes(octets))),
        ".".join(f"0{octet:o}" for octet in octets),
        f"[::ffff:{inner.host}]",
        "inner.test",
    ]
    other_port = web.site(site.host)
    links = [f"http://{host}:{inner.port}/{n}" for n, host in enumerate(spellings)]
    site.robots(f"Sitemap: {inner.url('/map')}")
    site.page("/", *links, "/hop", other_port.url("/"))
    site.serve("/hop", redirect(inner.url("/hop")))

    first = crawl(site.url("/"), scope="web", dns_servers=server.address)

    assert inner.log == other_port.log == []
    assert "8  on a non-public address (allow_networks opens it)" in first.log
    crawl(allow_networks=f"{inner.host}/32")
    assert sorted(inner.paths()) == ["/0", "/1", "/2", "/3", "/4", "/hop", "/map"]
    assert other_port.log == []


def test_a_seeds_credentials_go_to_its_origin_alone_and_into_no_output(web, crawl):
    site, token = web.site(), base64.b64encode(b"reader:s3cr3t").decode()
    neighbour = web.site(site.host)
    site.page("/", "/a", "/hop", "/later")
    site.page("/a")
    site.page("/later")
    site.serve("/hop", redirect(neighbour.page("/")))
    seed = site.url("/").replace("//", "//reader:s3cr3t@")

    first = crawl(seed, allow_networks=site.host, max_pages=2)
    without = crawl(max_pages="none")
    assert without.output.fate(site.url("/later")) == "parked needs_login"
    last = crawl(seed)

    assert len(last.output.documents()) == 4
    assert {hit.headers.get("authorization") for hit in site.log} == {f"Basic {token}"}
    assert {hit.headers.get("authorization") for hit in neighbour.log} == {None}
    files = {path: path.read_bytes() for path in crawl.out.rglob("*.*")}
    stored = [gzip.decompress(data) if p.suffix == ".gz" else data for p, data in files.items()]
    for data in [*stored, first.log.encode(), last.log.encode()]:
        assert b"s3cr3t" not in data
        assert token.encode() not in data


@pytest.mark.parametrize("serves", ["https", "http"])
def test_a_bare_domain_is_tried_by_https_then_http(web, crawl, dns, ca, serves):
    site = web.site(tls=ca.issue_cert("bare.test") if serves == "https" else None)
    site.fallback = lambda hit: Reply(html("/more", text=prose(hit.path)))
    server = dns({"bare.test": site.host})
    origin = f"{serves}://bare.test:{site.port}"

    result = crawl(
        f"bare.test:{site.port}",
        scope="origin",
        dns_servers=server.address,
        allow_networks=site.host,
        ca_file=ca.file,
        backoff=600,
    )

    result.output.assert_whole([f"{origin}/", f"{origin}/more"])


def test_the_crawl_goes_on_when_one_dns_server_dies(web, crawl, dns):
    site = web.site()
    names = [f"host{number}.test" for number in range(6)]
    servers = [dns(dict.fromkeys(names, site.host)) for _ in range(2)]
    urls = [f"http://{name}:{site.port}/" for name in names]

    def answer(hit):
        number = names.index(hit.headers["host"].partition(":")[0])
        if number == 1 and hit.path == "/":
            servers[0].stop()
        return Reply(html(*urls[number + 1 :][:1], text=prose(number)))

    site.fallback = answer
    addresses = ",".join(server.address for server in servers)

    result = crawl(urls[0], scope="web", dns_servers=addresses, allow_networks=site.host)

    result.output.assert_whole(urls)


def test_an_untidy_seed_file_gives_the_same_crawl_and_names_its_bad_line(web, crawl):
    urls = [web.site().page("/") for _ in range(3)]
    rows = ["Our sites", "rank;address", f"1;{urls[0]}", "", "2;http://[x", f"3;{urls[1]}"]
    text = "\r\n".join([*rows, "# a comment", f"4;{urls[2]}"])
    (crawl.folder / "my seeds.csv").write_bytes(text.encode("utf-16"))

    result = crawl("my seeds.csv")

    result.output.assert_whole(urls)
    assert "my seeds.csv, line 5" in result.log


def test_a_site_that_leaves_out_its_intermediate_is_crawled(web, crawl, ca):
    authority, middle, host = web.site(), ca.create_child_ca(), new_host()
    url = authority.serve("/ca.crt", Reply(certificate_of(middle).public_bytes(DER)))
    site = web.site(host, tls=lone_certificate(middle, host, url))
    urls = tree(site, 4)

    crawl(urls[0], ca_file=ca.file, allow_networks=authority.host).output.assert_whole(urls)

    assert authority.paths() == ["/ca.crt"]


def test_tls_without_the_renegotiation_extension_is_accepted_and_still_verified(crawl, ca):
    with run_legacy_server(crawl.folder, ca, html(text=prose(1))) as origin:
        untrusted = crawl(f"{origin}/").output
        assert untrusted.fate(f"{origin}/") == "parked bad_certificate"

        crawl(ca_file=ca.file).output.assert_whole([f"{origin}/"])
