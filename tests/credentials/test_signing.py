"""Signed requests, checked by another project's verifier."""

import json
import stat
from base64 import urlsafe_b64decode
from types import SimpleNamespace

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from http_message_signatures import HTTPMessageVerifier, InvalidSignature, algorithms

from tests.credentials.test_logins import assert_nowhere
from tests.support.web import redirect
from webcrawl.credentials.signing import Signer

DIRECTORY = "http-message-signatures-directory"


def verify(directory, method, url, headers):
    keys = {key["kid"]: urlsafe_b64decode(key["x"] + "=") for key in directory["keys"]}
    resolver = SimpleNamespace(
        resolve_public_key=lambda kid: Ed25519PublicKey.from_public_bytes(keys[kid])
    )
    verifier = HTTPMessageVerifier(signature_algorithm=algorithms.ED25519, key_resolver=resolver)
    message = SimpleNamespace(method=method, url=url, headers=headers)
    return verifier.verify(message, expect_tag="web-bot-auth")


def test_every_request_is_signed_and_the_key_stays_out_of_the_crawl(web, crawl):
    crawl.command("keygen", "https://bot.example").succeeds()
    key = crawl.folder / "signing-key.json"
    directory = json.loads((crawl.folder / DIRECTORY).read_text())
    site = web.site()
    site.page("/", "/hop", "/café?a=1")
    site.serve("/hop", redirect("/b"))

    run = crawl(site.url("/"), signing_key=key.name)

    assert len(site.log) == 7
    for hit in site.log:
        assert verify(directory, hit.method, site.url(hit.path), hit.headers)
        assert hit.headers["signature-agent"] == 'sig1="https://bot.example"'
    assert stat.S_IMODE(key.stat().st_mode) == 0o600 and "d" not in directory["keys"][0]
    assert_nowhere(json.loads(key.read_text())["d"], crawl.out, run.log)

    hit = site.log[-1]
    for method, url, changed in [
        ("POST", site.url(hit.path), {}),
        ("GET", site.url("/other"), {}),
        ("GET", f"http://other.example{hit.path}", {}),
        ("GET", site.url(hit.path), {"signature-agent": 'sig1="https://other.example"'}),
    ]:
        with pytest.raises(InvalidSignature):
            verify(directory, method, url, hit.headers | changed)


def test_the_key_id_is_the_thumbprint_of_rfc_8037():
    private = urlsafe_b64decode("nWGxne_9WmC6hEr0kuwsxERJxWl7MmkZcDusAxyuf2A=")

    signer = Signer("bot.example", Ed25519PrivateKey.from_private_bytes(private))

    assert signer.key_id == "kPrK_qmxVWaYVA9wwBF6Iuo3vVzz7TxHCTwXBygrS4k"


def test_keygen_replaces_no_key(crawl):
    crawl.command("keygen", "bot.example", "--key=keys/ours.json").succeeds()
    before = {path: path.read_bytes() for path in (crawl.folder / "keys").iterdir()}

    again = crawl.command("keygen", "bot.example", "--key=keys/other.json")

    assert again.status == 1 and "is not replaced" in again.log
    assert {path: path.read_bytes() for path in (crawl.folder / "keys").iterdir()} == before


@pytest.mark.parametrize("origin", ["http://bot.example", "https://bot.example/keys", "a b"])
def test_keygen_needs_an_https_origin(crawl, origin):
    run = crawl.command("keygen", origin)

    assert run.status == 1 and "expected an HTTPS origin" in run.log
