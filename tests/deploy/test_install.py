"""Installing in a new environment. It downloads the dependencies, so it is slow."""

import os
import subprocess
import sys
import zipfile

import pytest

from tests.support.crawls import Output
from tests.support.graphs import tree
from tests.support.scrapyd import ROOT, copy_project

_TOP_LEVEL = """
from importlib.metadata import files
print(*{f.parts[0] for f in files("webcrawl") if "dist-info" not in f.parts[0]} - {".."})
"""


def run(*words, folder):
    clean = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    result = subprocess.run(words, cwd=folder, env=clean, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def as_wheel(project, pip):
    run(pip, "wheel", "--no-deps", "--wheel-dir", "dist", ".", folder=project)
    [wheel] = project.glob("dist/*.whl")
    sources = (path for path in (project / "webcrawl").rglob("*") if path.is_file())
    with zipfile.ZipFile(wheel) as archive:
        assert {str(path.relative_to(project)) for path in sources} <= set(archive.namelist())
    return wheel


def as_git_url(project, pip):
    git = ("git", "-c", "user.name=test", "-c", "user.email=test@example.org")
    for words in (["init"], ["add", "."], ["commit", "-m", "Copy"]):
        run(*git, *words, folder=project)
    return f"git+{project.as_uri()}"


@pytest.mark.slow
@pytest.mark.timeout(900)
@pytest.mark.parametrize("package", [as_wheel, as_git_url])
def test_an_installed_crawler_works_outside_the_checkout(web, tmp_path, package):
    urls = tree(web.site(), 10)
    project, programs = copy_project(tmp_path / "project"), tmp_path / "env/bin"
    run(sys.executable, "-m", "venv", "env", folder=tmp_path)
    pip = programs / "pip"
    run(pip, "install", "--no-compile", package(project, pip), folder=tmp_path)
    project.rename(tmp_path / "gone")

    for workers in ("1", "2"):
        options = ("--delay=0", f"--workers={workers}", f"--out=out{workers}")
        run(programs / "webcrawl", "crawl", urls[0], *options, folder=tmp_path)
        Output(tmp_path / f"out{workers}").assert_whole(urls)
    assert run(programs / "python", "-c", _TOP_LEVEL, folder=tmp_path).split() == ["webcrawl"]

    words = (programs / "webcrawl", "crawl", urls[0], "--upload=s3://bucket")
    without_the_extra = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)
    assert without_the_extra.returncode == 1
    [line] = without_the_extra.stderr.splitlines()
    assert "webcrawl[s3]" in line


def test_every_package_is_listed_for_the_build():
    listed = (ROOT / "pyproject.toml").read_text()
    folders = (path.parent.relative_to(ROOT) for path in (ROOT / "webcrawl").rglob("__init__.py"))

    assert [f for f in folders if f'"{".".join(f.parts)}",' not in listed] == []
