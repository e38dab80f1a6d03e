from tests.support.crawls import Output, wait_until
from tests.support.graphs import tree
from tests.support.scrapyd import copy_project, run_scrapyd


def test_scrapyd_in_the_checkout_needs_no_deploy_and_takes_one(web, tmp_path):
    first, second = web.site().page("/"), web.site().page("/")
    project = copy_project(tmp_path / "project")

    with run_scrapyd(project) as node:
        assert "Saved 1 page" in node.wait_for(node.schedule(seeds=first))
        node.deploy(project)
        assert "Saved 2 pages" in node.wait_for(node.schedule(seeds=second))

    Output(project / "crawl").assert_whole([first, second])


def test_a_deployed_crawl_is_cancelled_and_scheduled_again_and_ends_whole(web, tmp_path):
    site = web.site()
    urls = tree(site, 150)
    project = copy_project(tmp_path / "project")
    # This shows that the egg's code runs, and not an installed copy.
    (project / "webcrawl/__init__.py").write_text('__version__ = "9.9"\n')
    output = Output(tmp_path / "node/crawl")

    with run_scrapyd(tmp_path / "node") as node:
        node.deploy(project)
        job = node.schedule(seeds=urls[0], delay=0.3)
        wait_until(lambda: len(site.paths()) > 3)
        node.cancel(job)
        assert "Stopped after" in node.wait_for(job)
        assert output.files("*/*.open") == []
        assert 0 < len(output.urls()) < len(urls)

        log = node.wait_for(node.schedule(seeds=urls[0]))

    assert "Saved 150 pages" in log
    assert "Traceback" not in log
    output.assert_whole(urls)
    assert len(site.paths()) == len(urls)
    assert {hit.headers["user-agent"] for hit in site.log} == {"webcrawl/9.9"}
