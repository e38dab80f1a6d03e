from datetime import date, time

import pytest

from webcrawl.archive.warc import iso_date
from webcrawl.operate.steer import block_names
from webcrawl.operate.subjects import as_time
from webcrawl.policy.steering import Steering
from webcrawl.policy.urls import host_of


@pytest.mark.parametrize(
    ("typed", "blocked", "free"),
    [
        ("Example.ORG", "https://www.example.org/a", "https://notexample.org/"),
        ("*.example.org", "http://example.org/", "http://example.org.uk/"),
        ("https://example.org:8443/", "http://example.org/a", "http://example.net/"),
        ("bücher.example", "http://xn--bcher-kva.example/", "http://bucher.example/"),
        ("::1", "http://[::1]:8000/", "http://[::2]/"),
        ("http://[::1]:80", "http://[::1]/", "http://[::2]/"),
        ("example.org/a+b/", "http://example.org/a+b/c", "http://example.org/aab/"),
        ("http://example.org/é", "https://example.org/%C3%A9t", "https://example.org/e"),
        ("http://example.org/a?", "http://example.org/a?b", "http://x.org/?http://example.org/a?"),
        ("/private/", "http://example.org/a/private/b", "http://example.org/private"),
        (r"\.pdf$", "http://example.org/a.pdf", "http://example.org/apdf"),
        ("example.org/.*/edit", "http://example.org/a/b/edit", "http://example.org/edit"),
    ],
)
def test_a_block_covers_what_was_meant(typed, blocked, free):
    steering = Steering(dict.fromkeys(block_names([typed], []), "today"), load_list=None)

    assert steering.blocks(blocked, host_of(blocked))
    assert not steering.blocks(free, host_of(free))


@pytest.mark.parametrize(
    ("given", "earliest", "latest"),
    [
        ("2026-05-01", "2026-05-01T00:00:00Z", "2026-05-01T23:59:59Z"),
        (date(2026, 5, 1), "2026-05-01T00:00:00Z", "2026-05-01T23:59:59Z"),
        ("2026-05-01T12:00", "2026-05-01T12:00:00Z", "2026-05-01T12:00:00Z"),
        ("2026-05-01 01:00+02:00", "2026-04-30T23:00:00Z", "2026-04-30T23:00:00Z"),
    ],
)
def test_a_day_has_two_ends_and_a_time_is_in_utc(given, earliest, latest):
    assert iso_date(as_time(given)) == earliest
    assert iso_date(as_time(given, day_means=time.max)) == latest
