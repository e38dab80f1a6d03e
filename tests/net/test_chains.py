"""Servers that leave out an intermediate certificate."""

import pytest
import trustme
from cryptography.hazmat.primitives.serialization import pkcs7

from tests.support.tls import DER, PEM, certificate_of, lone_certificate, naming_its_issuer
from tests.support.web import Reply, new_host, redirect
from webcrawl.model.reasons import Reason


def incomplete_site(web, issuer, url, name=None):
    host = new_host()
    site = web.site(host, tls=lone_certificate(issuer, name or host, url))
    site.page("/")
    return site


@pytest.mark.parametrize("form", ["der", "pem", "pkcs7", "redirect"])
def test_the_missing_intermediate_is_fetched_once(client, web, ca, site, form):
    middle = ca.create_child_ca()
    certificate = certificate_of(middle)
    der = Reply(certificate.public_bytes(DER))
    forms = {
        "der": der,
        "pem": Reply(certificate.public_bytes(PEM)),
        "pkcs7": Reply(pkcs7.serialize_certificates([certificate], DER)),
        "redirect": redirect(site.serve("/moved", der)),
    }
    url = site.serve("/ca.crt", forms[form])
    servers = [incomplete_site(web, middle, url) for _ in range(3)]

    answers = client.get_all([server.url() for server in servers] * 2)

    assert [answer.status for answer in answers] == [200] * 6
    assert site.paths().count("/ca.crt") == 1
    assert [server.paths() for server in servers] == [["/", "/"]] * 3


def test_two_missing_intermediates_are_fetched(client, web, site, tmp_path, new_client):
    root = trustme.CA()
    root.cert_pem.write_to_path(tmp_path / "root.pem")
    lower = (upper := root.create_child_ca()).create_child_ca()
    first = site.serve("/upper", Reply(certificate_of(upper).public_bytes(DER)))
    named = naming_its_issuer(certificate_of(lower), upper, first)
    server = incomplete_site(web, lower, site.serve("/lower", Reply(named.public_bytes(DER))))

    assert new_client(ca_file=str(tmp_path / "root.pem")).get(server.url()).status == 200


@pytest.mark.parametrize("fault", ["own root", "other root", "wrong name", "junk", "too large"])
def test_what_is_fetched_never_stands_in_for_trust(client, web, ca, site, fault):
    issuers = {"own root": trustme.CA(), "other root": trustme.CA().create_child_ca()}
    issuer = issuers.get(fault) or ca.create_child_ca()
    der = certificate_of(issuer).public_bytes(DER)
    pem = certificate_of(issuer).public_bytes(PEM)
    body = {"junk": der[:-40], "too large": pem + b"\n" * 70_000}.get(fault, der)
    name = "other.test" if fault == "wrong name" else None
    server = incomplete_site(web, issuer, site.serve("/ca.crt", Reply(body)), name)

    assert client.failure(server.url()).reason is Reason.BAD_CERTIFICATE
    assert server.log == []


def test_a_certificate_cannot_lead_past_the_address_guard(new_client, web, ca, site):
    middle = ca.create_child_ca()
    url = site.serve("/ca.crt", Reply(certificate_of(middle).public_bytes(DER)))
    server = incomplete_site(web, middle, url)

    failure = new_client(allow=()).failure(server.url(), trusted=True)

    assert (failure.reason, site.log) == (Reason.BAD_CERTIFICATE, [])
    assert "allow_networks" in failure.detail


def test_the_download_carries_no_credentials(client, web, ca, site):
    middle = ca.create_child_ca()
    url = site.serve("/ca.crt", Reply(certificate_of(middle).public_bytes(DER)))
    headers = [(b"User-Agent", b"ours"), (b"Cookie", b"a=1")]

    client.get(incomplete_site(web, middle, url).url(), headers=headers, credentials=("a", "b"))

    assert site.log[0].headers.keys() == {"host", "user-agent"}
