import json

import pytest
from surt import surt

from tests.replay.urls import awkward_bodies, awkward_urls
from tests.support.tools import python_tool, run
from webcrawl.archive.keys import body_as_query, request_key, sort_key

PYWB_KEYS = """
import io, json, sys
from pywb.utils.canonicalize import canonicalize
from pywb.warcserver.inputrequest import MethodQueryCanonicalizer as Query
for url, method, content_type, body in json.load(sys.stdin):
    body = bytes.fromhex(body)
    print(canonicalize(Query(method, content_type, len(body), io.BytesIO(body)).append_query(url)))
"""


def test_a_key_is_that_of_the_function_that_pywb_calls():
    for url in awkward_urls(20_000):
        assert sort_key(url) == surt(url), url


@pytest.mark.parametrize(
    ("content_type", "body", "query"),
    [
        ("application/x-www-form-urlencoded", b"b=x+y&a=%2C", "&a=,&b=x%20y"),
        ("application/json", b'{"a": [1.0, {"b": null}, true]}', "&a=1&a.2_=true&b=null"),
        ("application/json", b"{", ""),
        ("text/plain", b"hi", "&__wb_post_data=agk="),
    ],
)
def test_a_posts_body_is_part_of_its_key(content_type, body, query):
    key = request_key("http://a.org/", "POST", body_as_query(body, content_type))
    assert key == f"org,a)/?__wb_method=post{query}"


@pytest.mark.slow
def test_keys_equal_those_of_pywb_itself_for_any_method_and_body():
    urls = list(awkward_urls(20_000))
    requests = [(url, "GET", "", b"") for url in urls] + [(urls[0], "HEAD", "", b"")]
    requests += [(u, "POST", *sent) for u, sent in zip(urls, awkward_bodies(5000), strict=False)]
    asked = json.dumps([(*request, body.hex()) for *request, body in requests])

    theirs = run(python_tool("pywb", "python"), "-c", PYWB_KEYS, input=asked).splitlines()

    for (url, method, content_type, body), key in zip(requests, theirs, strict=True):
        assert request_key(url, method, body_as_query(body, content_type)) == key, (url, body)
