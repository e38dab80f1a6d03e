from http.client import HTTPConnection

import pytest

from tests.support.web import Hit, Reply, assert_polite, prose


def get(connection, path):
    connection.request("GET", path)
    response = connection.getresponse()
    return response.status, response.read()


def test_replies_come_in_turn_on_one_connection(web):
    site = web.site()
    site.serve("/a?b", Reply(status=503), lambda hit: Reply(hit.path, chunked=True))
    connection = HTTPConnection(site.host, site.port)
    assert [get(connection, "/a?b") for _ in range(3)] == [(503, b""), *[(200, b"/a?b")] * 2]
    assert get(connection, "/robots.txt")[0] == 404
    assert site.paths() == ["/a?b"] * 3
    assert len({hit.connection for hit in web.log}) == 1


def test_a_stopped_site_refuses_connections_until_started(web):
    site = web.site()
    site.page("/")
    site.stop()
    with pytest.raises(ConnectionRefusedError):
        get(HTTPConnection(site.host, site.port), "/")
    site.start()
    assert prose(site.url("/")).encode() in get(HTTPConnection(site.host, site.port), "/")[1]


@pytest.mark.parametrize(
    ("spans", "rules", "fault"),
    [
        ([(0, 1), (2, 3)], {"delay": 1}, None),
        ([(0, 1), (1.9, 3)], {"delay": 1}, "too soon"),
        ([(0, 1), (2, 3)], {"delay": 0, "factor": 2}, "too soon"),
        ([(0, 2), (1, 3)], {"delay": 0}, "overlapped"),
        ([(0, None), (9, 10)], {"delay": 0}, "overlapped"),
        ([(0, 2), (1, 3), (2, 4)], {"delay": 0, "connections": 2}, None),
        ([(0, 3), (1, 3), (2, 4)], {"delay": 0, "connections": 2}, "overlapped"),
    ],
)
def test_politeness_is_judged_from_the_log(spans, rules, fault):
    hits = [Hit("host", "GET", "/", {}, b"", *span) for span in spans]
    if fault is None:
        assert_polite(hits, **rules)
    else:
        with pytest.raises(AssertionError, match=fault):
            assert_polite(hits, **rules)
