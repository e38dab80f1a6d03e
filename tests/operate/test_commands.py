import pytest

COMMANDS = {
    **dict.fromkeys(
        ["status", "list", "pause", "resume", "set", "retry", "verify", "dashboard"], ()
    ),
    **dict.fromkeys(["get", "explain", "add", "block", "unblock"], ("example.org",)),
}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_has_an_example_and_creates_no_crawl(name, operator, crawl):
    assert f"\n  webcrawl {name}" in operator(name, "--help")
    assert "there is no crawl in crawl" in operator.fails(name, *COMMANDS[name])
    assert not crawl.out.exists()
