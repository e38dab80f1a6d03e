import re
from pathlib import Path

import pytest

from webcrawl.model import CrawlError
from webcrawl.options import DEFINITIONS, Options, as_written
from webcrawl.options.values import HostOverride


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("max_time", "90m", 5400),
        ("max_time", "5d", 432_000),
        ("max_time", "none", None),
        ("delay", ".25", 0.25),
        ("delay", "250ms", 0.25),
        ("max_size", "10MB", 10_000_000),
        ("max_size", "1.5 kib", 1536),
        ("max_pages", "1e6", 1_000_000),
        ("max_depth", "0", 0),
        ("text", "OFF", False),
        ("opt_outs", "honor", "honour"),
        ("accept", "image/JPEG, application/pdf", {"image/jpeg", "application/pdf"}),
        ("dns_servers", "192.0.2.1:53,[::1]:5353 ::2", ("192.0.2.1:53", "[::1]:5353", "::2")),
    ],
)
def test_values_are_read_as_people_write_them(name, text, value):
    assert getattr(Options.parse({name: text}), name) == value


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("delay", "-1"),
        ("delay", "nan"),
        ("delay", "1e999"),
        ("rate", "0"),
        ("concurrency", "0"),
        ("max_pages", "1.5"),
        ("scope", "world"),
        ("include", "a{99999999999999999999}"),
        pytest.param("exclude", "(" * 5000, id="deep pattern"),
        pytest.param("host_overrides", '{"a":' * 5000, id="deep JSON"),
        ("accept", "pdf"),
        ("user_agent", "bot\r\nX: 1"),
        ("allow_networks", "intranet"),
        ("dns_servers", "dns.example.org"),
        ("dns_servers", "192.0.2.1:99999"),
        ("host_overrides", "example.org"),
        ("host_overrides", "example.org:speed=3"),
        ("host_overrides", '{"https://example.org": {"delay": 1}}'),
        ("host_overrides", '{"example.org": 5}'),
    ],
)
def test_a_bad_value_is_named_in_one_line(name, text):
    with pytest.raises(CrawlError, match=f"^bad value .* for {name}: .+$"):
        Options.parse({name: text})


def test_an_unknown_name_suggests_the_nearest():
    with pytest.raises(CrawlError, match="did you mean max_pages"):
        Options.parse({"maxpages": "1"})


@pytest.mark.parametrize(
    "written",
    [
        "Example.org:delay=2m,priority=-1 www.example.org:connections=3",
        {"example.org": {"delay": 120, "priority": -1}, "www.example.org": {"connections": 3}},
    ],
)
def test_a_host_takes_the_override_of_its_nearest_domain(written):
    options = Options.parse({"host_overrides": as_written(written)})

    assert options.override_for("a.b.example.org") == HostOverride(delay=120, priority=-1)
    assert options.override_for("www.example.org") == HostOverride(connections=3)
    assert options.override_for("notexample.org") == HostOverride()


def test_the_manual_lists_every_option_as_the_table_has_it():
    manual = (Path(__file__).parents[2] / "docs" / "options.md").read_text()

    rows = re.findall(r"^\| `(\w+)` \| (.*?) \| (.*) \|$", manual, re.MULTILINE)

    assert rows == [(name, d.default, d.meaning) for name, d in DEFINITIONS.items()]
