import signal

from tests.support.crawls import wait_until
from tests.support.graphs import tree
from tests.support.web import Reply, html, prose


def goes_on(site, requests=3):
    before = len(site.paths())
    return wait_until(lambda: len(site.paths()) >= before + requests)


def is_left_alone(site, witness):
    """A request may be on its way as a command returns. None follows while another site has 5."""
    goes_on(witness, 2)
    before = len(site.log)
    goes_on(witness, 5)
    return len(site.log) == before


def test_a_blocked_site_gets_no_request_even_after_a_restart(web, crawl, store, operator):
    site, witness = web.site(), web.site()
    seeds = tree(site) + tree(witness)
    run = crawl.start(*seeds, delay=0.05, store=store)
    goes_on(site)

    said = operator("block", site.url("/"), "--note", "the owner wrote")

    assert "In effect on 1 worker." in said
    assert is_left_alone(site, witness)
    asked = len(site.log)
    run.kill()
    crawl.start(*seeds, delay=0.05, store=store)
    assert is_left_alone(site, witness) and len(site.log) == asked
    [kept, *_] = operator.rows("--reason", "blocked")
    found = operator.json("explain", kept["url"])
    assert "the owner wrote" in found["rule"]
    assert found["remedy"] == f"webcrawl unblock {site.host}"
    assert site.host in operator("block")

    operator("unblock", site.host)

    wait_until(lambda: kept["url"] in map(site.url, site.paths()))
    assert "no block on" in operator.fails("unblock", site.host)


def test_a_list_blocks_its_hosts_until_it_is_replaced_or_lifted(web, crawl, store, operator):
    site, witness = web.site(), web.site()
    crawl.start(*tree(site), *tree(witness), delay=0.05, store=store)
    others = "".join(f"spam{n}.example\n" for n in range(70_000))  # more than one piece
    (listed := crawl.folder / "spam.txt").write_text(f"{others}{site.host}\nnot a host\n")
    goes_on(site)

    said = operator("block", "spam.txt")

    assert "70,001 hosts" in said and "Skipped 1 line" in said
    assert is_left_alone(site, witness)
    [kept, *_] = operator.rows("--reason", "blocked")
    assert operator.json("explain", kept["url"])["remedy"] == f"webcrawl unblock {listed}"
    assert str(listed) in operator("block")
    assert "take it out" in operator.fails("unblock", site.host)

    listed.write_text(witness.host)
    operator("block", listed)
    assert is_left_alone(witness, site)
    listed.unlink()
    operator("unblock", "spam.txt")
    goes_on(witness)
    assert "blocklist not found" in operator.fails("block", "spam.txt")


def test_pauses_options_and_patterns_reach_a_running_crawl(web, crawl, store, operator):
    site, witness = web.site(), web.site()
    seeds = tree(site, extra_links=lambda n: [f"/secret/{n}"]) + tree(witness)
    run = crawl.start(*seeds, delay=0.05, store=store)
    goes_on(site)

    operator("pause", site.host)
    assert is_left_alone(site, witness)
    operator("block", site.url("/secret/"))
    asked = len(site.paths())
    operator("resume", site.host)
    goes_on(site, 10)
    assert not any("secret" in path for path in site.paths()[asked:])
    assert operator.rows("--state", "refused", "--reason", "blocked")

    operator("pause")
    operator.wait_for(lambda status: not status.workers[0].in_flight)
    asked = len(web.log)
    assert operator.json("status")["phase"] == "paused"
    operator("set", "delay=0.3", "max-pages-per-site=5000")
    assert len(web.log) == asked
    operator("resume")
    goes_on(witness)
    *_, one, next_one = witness.log
    assert next_one.started - one.ended > 0.29

    operator("set", "max_pages", "1")
    assert "Stopped at max_pages=1" in run.succeeds().log


def test_add_widens_the_scope_and_retry_revives_the_dead_and_parked(web, crawl, store, operator):
    site, other, down = web.site(), web.site(), web.site()
    site.page("/", "/broken", "/gone", other.url("/linked"))
    site.serve("/broken", Reply(status=500), Reply(html(text=prose("mended"))))
    wanted = [
        site.url("/"),
        site.url("/broken"),
        other.page("/"),
        other.page("/linked"),
        down.page("/"),
    ]
    down.stop()
    run = crawl.start(site.url("/"), down.url("/"), max_attempts=1, stay_up="on", store=store)
    operator.wait_until_idle()

    added = operator.json("add", other.url("/"), site.url("/"), "http://me:pw@example.org/")
    by_reason = operator.json("retry", "--reason", "server_error")
    down.start()
    by_host = operator.json("retry", "--host", down.host)

    assert added == {"added": 1, "known": 1, "skipped": 1, "blocked": 0, "brought_in": 1}
    assert (by_reason["urls"], by_reason["hosts"], by_host["hosts"]) == (1, 0, 1)
    operator.wait_for(lambda status: status.totals["pages"] == 5)
    run.send(signal.SIGINT).wait().output.assert_whole(wanted)
    assert site.paths().count("/gone") == 1


def test_retry_lifts_a_learned_cut_in_a_stopped_crawl(web, crawl, operator):
    site = web.site()
    site.page("/", *(f"/item?id={n}" for n in range(160)))
    site.fallback = Reply(html(text="Nothing."))
    crawl(site.url("/"))
    [cut, *_] = operator.rows("--reason", "trap")
    assert "webcrawl retry" in operator.json("explain", cut["url"])["remedy"]
    assert operator.json("explain", site.url("/item?id=999"))["reason"] == "trap"
    assert operator.json("retry")["urls"] == 0

    assert "No worker is running" in operator("retry", "--reason", "trap")

    crawl()
    assert len([path for path in site.paths() if "item" in path]) == 160


def test_bad_steering_is_refused_and_changes_nothing(web, crawl, operator):
    crawl(web.site().page("/"))
    before = operator("set")

    assert "did you mean delay?" in operator.fails("set", "dealy=2")
    assert "bad value 'soon' for timeout" in operator.fails("set", "delay=2", "timeout=soon")
    assert "use add" in operator.fails("set", "seeds=example.org")
    assert "not a regular expression" in operator.fails("block", "example.org", "(")
    assert "not a regular expression" in operator.fails("block", "a{99999999999999999999}")
    assert "use pause" in operator.fails("block", ".*")
    assert "not a host name" in operator.fails("pause", "example.org/news")
    assert "use unblock" in operator.fails("retry", "--reason", "blocked")
    assert "no usable seed" in operator.fails("add", "mailto:me@example.org")
    assert (operator("set"), operator("block")) == (before, "Nothing is blocked.\n")
