"""Which crawl a run belongs to, and what a resume brings back."""

import json
import pickle
import shlex
from pathlib import Path

import pytest

from tests.addon.projects import catalogue, project, shop, template
from tests.support.web import Reply, redirect

__all__ = ["project", "template"]

NAMES = {f"/item/{n}" for n in range(20)}
TRIAL = {"CLOSESPIDER_PAGECOUNT": 6}


def words(spider, site, *more):
    return "crawl", spider, "-a", f"origin={site.origin}", *more


def names_in(lines):
    return sorted(json.loads(line)["name"] for line in lines)


def folders(project):
    return list((project.folder / ".scrapy/webcrawl").iterdir())


def test_with_no_crash_the_spider_gets_the_very_objects_that_it_passed(web, project):
    assert project.items("identical", catalogue(web)) == ['{"is_same": true}'] * 5


def test_each_set_of_arguments_has_a_crawl_though_the_spider_keeps_none(web, project):
    site = catalogue(web)

    project.items("pages", site, "-a", "pages=2", **TRIAL)

    assert len(project.items("pages", site, "-a", "pages=1")) == 10
    assert "Resuming" not in project.log and len(folders(project)) == 2


@pytest.mark.parametrize("spider", ["rules", "typed"])
@pytest.mark.slow
def test_a_resume_repeats_little_whatever_the_spider_keeps_or_passes(web, project, spider):
    """One has a new `run_id` in each run, and the other passes objects."""
    site = catalogue(web)
    process = project.start(*words(spider, site), DOWNLOAD_DELAY=0.1)
    project.kill(process, lambda: len(site.log) > 18)

    assert set(names_in(project.items(spider, site))) == NAMES
    assert len(site.paths()) < 24 + 10 and len(folders(project)) == 1


@pytest.mark.slow
def test_a_folder_that_format_1_named_after_attributes_goes_to_one_set_of_arguments(web, project):
    site = catalogue(web)
    project.run(*words("pages", site, "-a", "pages=2"), **TRIAL)
    [folder] = folders(project)
    (folder / "state/spider").unlink()
    old = folder.rename(folder.with_name("pages"))  # it has no string attribute

    project.run(*words("pages", site, "-a", "pages=2"), **TRIAL)
    assert "Resuming" in project.log and folders(project) == [old]

    project.run(*words("pages", site, "-a", "pages=1"))
    assert "Resuming" not in project.log and len(folders(project)) == 2


@pytest.mark.slow
def test_spider_state_matches_the_requests_that_are_done(web, project):
    site = catalogue(web)
    run = words("stateful", site, "-a", "with_lock=1")
    project.kill(project.start(*run, DOWNLOAD_DELAY=0.05), lambda: len(site.log) > 15)
    assert "A crash would lose spider.state['lock']" in project.log

    assert "Counted 20," in project.run(*run)


@pytest.mark.slow
def test_a_jobdir_keeps_scrapys_own_file_only_for_what_we_cannot_store(web, project):
    site, file = catalogue(web), project.folder / "job/spider.state"
    file.parent.mkdir()
    file.write_bytes(pickle.dumps({"products": 100, "method": range(7)}))

    project.run(*words("stateful", site), JOBDIR="job", **TRIAL)
    file.write_bytes(pickle.dumps({"products": 0, "method": range(7)}))  # as if a kill followed

    assert "Counted 120, with range(0, 7)" in project.run(*words("stateful", site), JOBDIR="job")


def expiring_shop(web):
    """Only the cookie of the latest login is good."""
    site, logins = shop(web, pages=6), []
    answer = site.fallback

    def with_sessions(hit):
        if (hit.path, hit.method) == ("/login", "POST"):
            logins.append(f"user=reader{len(logins)}")
            return redirect("/list/0", headers={"Set-Cookie": logins[-1]})
        if hit.path != "/login" and hit.headers.get("cookie") == logins[-1]:
            hit.headers["cookie"] = "user=reader"
        return answer(hit)

    site.fallback = with_sessions
    return site, logins


def test_on_resume_logs_in_again_before_any_other_request(web, project):
    site, logins = expiring_shop(web)
    project.items("returning", site, CLOSESPIDER_PAGECOUNT=12)
    logins.append("expired")
    site.serve("/login", Reply(status=401), site.fallback)

    site.log.clear()
    project.run(*words("returning", site))
    assert "on_resume failed" in project.log and site.paths() == ["/login"]

    assert len(project.items("returning", site, CONCURRENT_REQUESTS_PER_DOMAIN=8)) == 30 + 2
    assert not [hit for hit in site.log if hit.status == 403]
    assert len(logins) == 3


@pytest.mark.parametrize("spider", ["plain", "in_memory"])
def test_a_callback_that_raised_is_listed_and_retry_runs_it_again(web, project, crawl, spider):
    site = catalogue(web)
    project.environment["RAISE_AT"] = "/item/7"
    assert len(project.items(spider, site)) == 19
    [folder] = folders(project)

    failed = site.url("/item/7" if spider == "plain" else "/list/1")
    assert (
        failed.encode()
        in crawl.command("list", "--reason", "callback_error", "--out", folder).stdout
    )
    assert b"KeyError: 'price'" in crawl.command("explain", failed, "--out", folder).stdout

    advice = shlex.split(project.log.partition("To try again, run `webcrawl")[2].partition("`")[0])
    assert crawl.command(*advice).status == 0
    del project.environment["RAISE_AT"]
    site.log.clear()

    assert names_in(project.items(spider, site)) == sorted(NAMES)
    assert len(site.paths()) == (1 if spider == "plain" else 6)


@pytest.mark.slow
def test_a_stored_request_whose_callback_is_gone_is_listed_as_failed(web, project):
    site = catalogue(web)
    project.run(*words("plain", site), CLOSESPIDER_PAGECOUNT=3)
    source = Path(project.folder, "shop/spiders")
    for file in source.glob("*.py"):
        file.write_text(file.read_text().replace("product(", "ware(").replace(".product", ".ware"))

    assert "retry --reason callback_error" in project.run(*words("plain", site))


@pytest.mark.slow
def test_a_callback_that_closed_the_spider_runs_again_on_a_resume(web, project):
    site = catalogue(web)
    project.environment["CLOSE_AT"] = "/item/7"
    assert len(project.items("plain", site)) < 20

    del project.environment["CLOSE_AT"]
    assert names_in(project.items("plain", site)) == sorted(NAMES)


@pytest.mark.slow
def test_a_spider_that_closes_itself_at_its_last_page_starts_afresh(web, project):
    site = catalogue(web, lists=1)
    project.environment["CLOSE_AT"] = "/item/4"

    for _ in range(2):
        assert len(project.items("plain", site)) == 4
        assert "Resuming" not in project.log


@pytest.mark.slow
def test_explain_tells_apart_the_urls_that_scrapy_does(web, project, crawl):
    site = catalogue(web)
    site.serve("/item/1?utm_campaign=2", Reply(status=404))
    project.run(*words("campaigns", site), JOBDIR="job")

    def reason(path):
        asked = crawl.command("explain", site.url(path), "--json", "--out", project.folder / "job")
        return json.loads(asked.stdout)["reason"]

    assert reason("/item/1?utm_campaign=2") == "not_found"
    assert reason("/item/1?utm_campaign=1") == reason("/item/1?a=x%20y&b=1") == "handled"
