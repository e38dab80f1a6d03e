import pytest

COMMANDS = {
    **dict.fromkeys(["status", "list", "pause", "resume", "set", "retry", "verify", "sites"], ()),
    **dict.fromkeys(["export", "reextract"], ()),
    "changes": ("--since=2026-05-01",),
    **dict.fromkeys(["get", "explain", "add", "block", "unblock"], ("example.org",)),
}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_has_an_example_and_creates_no_crawl(name, operator, crawl):
    assert f"\n  webcrawl {name}" in operator(name, "--help")
    assert "there is no crawl in crawl" in operator.fails(name, *COMMANDS[name])
    assert not crawl.out.exists()


def test_every_command_reads_a_date_alike(web, crawl, operator):
    url = web.site().page("/")
    crawl(url)
    asks = (["get", url, "--at"], ["changes", "--since"], ["export", "--since"])

    [complaint] = {operator.fails(*words, "May") for words in asks}

    assert "'May' is not a date" in complaint
    long_ago, far_off = "0001-01-01T00:00+05:00", "9999-12-31T23:00-05:00"
    assert "first stored at" in operator.fails("get", url, "--at", "0500-01-01")
    assert operator("get", url, "--at", far_off) == operator("get", url)
    assert url in operator("changes", "--since", long_ago)
    assert operator.json("export", "a.jsonl", "--since", long_ago)["documents"] == 1
    assert operator.json("export", "a.jsonl", "--since", far_off)["documents"] == 0
