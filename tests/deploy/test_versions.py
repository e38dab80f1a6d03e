"""The two ends of the versions that we allow, each in a new environment. It downloads them."""

import os
import shutil
import subprocess
import tomllib

import pytest

from tests.support.scrapyd import ROOT, copy_project
from tests.support.servers import require

NEWEST_PYTHON = "3.15"
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
# Short tests that together use every dependency.
SAMPLE = [
    "tests/corpus/test_export.py",
    "tests/crawls/test_basics.py",
    "tests/credentials/test_signing.py",
    "tests/dashboard",
    "tests/extract",
    "tests/fleet/test_scrapy_redis.py",
    "tests/fleet/test_upload.py::test_a_store_that_refuses_checksum_trailers_takes_an_upload",
    "tests/formats",
    "tests/net",
    "tests/policy/test_robots.py",
    "tests/policy/test_urls.py",
    "tests/store/test_trouble.py::test_a_crawl_goes_on_through_a_clusters_planned_failover",
]


def requirements():
    extras = PROJECT["optional-dependencies"]
    return [*(ROOT / "requirements.txt").read_text().splitlines(), *extras["render"], *extras["s3"]]


def test_every_dependency_has_a_lower_bound():
    assert [each for each in requirements() if ">=" not in each.partition(";")[0]] == []


@pytest.mark.slow
@pytest.mark.timeout(1200)
@pytest.mark.parametrize("end", ["oldest", "newest"])
def test_a_sample_of_the_suite_passes(tmp_path, end):
    """The oldest Python with each lower bound, and the newest Python with the latest releases."""
    project, python = copy_project(tmp_path / "project"), tmp_path / "env/bin/python"
    for name in ("tests", "docs", "benchmarks"):
        shutil.copytree(ROOT / name, project / name, ignore=shutil.ignore_patterns("__pycache__"))
    version, pins = NEWEST_PYTHON, []
    if end == "oldest":
        version = PROJECT["requires-python"].removeprefix(">=")
        pins = [each.replace(">=", "==", 1) for each in requirements()]

    def run(*words):
        clean = {k: v for k, v in os.environ.items() if not k.startswith(("PYTHON", "PYTEST"))}
        result = subprocess.run(words, cwd=project, env=clean, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr

    create = ("create", "--yes", "--quiet", "--channel=conda-forge", f"--prefix={tmp_path}/env")
    run(require("micromamba"), *create, f"python={version}", "pip")
    run(python, "-m", "pip", "install", "--editable", ".[test,render,s3]", *pins)
    run(python, "-m", "pytest", "-n", "2", f"--basetemp={tmp_path}/tests", *SAMPLE)
    shutil.rmtree(tmp_path / "env")
