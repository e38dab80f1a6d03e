"""The manual's links lead somewhere, and it names commands, flags and imports that exist."""

import re
import shlex
from importlib import import_module
from itertools import takewhile
from pkgutil import resolve_name

import pytest

import webcrawl
from benchmarks import capacity
from tests.support.manual import PAGES, ROOT, anchors, commands, prose_of
from webcrawl.cli.arguments import Parser, options_given
from webcrawl.cli.main import COMMANDS
from webcrawl.options import Options

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def links(page):
    """The (file, anchor) of each relative link and image."""
    for target in re.findall(r"\]\(([^)\s]+)\)", prose_of(page.read_text())):
        if not re.match(r"\w+:", target):
            path, _, anchor = target.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


def broken_links(page):
    return [
        f"{file.name}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file.read_text()))
    ]


@each_page
def test_every_link_and_anchor_resolves(page):
    assert broken_links(page) == []


def test_a_broken_link_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# What `it` doesn't do\n## Twice\n## Twice\n```sh\n# comment\n```\n"
        "[a](#what-it-doesnt-do) [b](page.md#twice-1) [c](https://example.org/)\n"
        "[d](#comment) ![e](gone.png)\n"
    )

    assert broken_links(page) == ["page.md#comment", "gone.png#"]


def test_the_readme_leads_to_every_page():
    readme = ROOT / "README.md"

    assert set(PAGES) - {file for file, _ in links(readme)} == {readme}


class Parsed(Exception):
    pass


class DryParser(Parser):
    """Stops a command once its words are parsed."""

    def parse(self):
        raise Parsed(super().parse())


def test_every_command_shown_has_real_flags_and_values():
    shown = (line for page in PAGES for line in commands(page.read_text()))
    ours = [shlex.split(line)[1:] for line in shown if line.startswith("webcrawl ")]

    assert ours
    for name, *words in ours:
        assert name in COMMANDS
        run = getattr(import_module(f"webcrawl.cli.{COMMANDS[name][0]}"), f"run_{name}")
        with pytest.raises(Parsed) as parsed:
            run(DryParser(list(takewhile(lambda word: word not in (">", "|"), words))))
        [arguments] = parsed.value.args
        Options.parse({k: v for k, v in options_given(arguments).items() if v is not None})


def test_the_promised_names_are_the_exported_ones_and_can_be_imported():
    page = (ROOT / "docs/promises.md").read_text()
    [row] = re.findall(r"^\| Python \| From `webcrawl`: (.*)", page, re.MULTILINE)
    paths = re.findall(r"`(webcrawl\.[\w.]+)`", page)

    assert set(re.findall(r"`(\w+)`", row)) == {*webcrawl.__all__, "__version__"}
    assert paths
    assert all(map(resolve_name, paths))


def test_the_capacity_page_follows_from_the_measured_figures():
    assert (ROOT / "docs/capacity.md").read_text() == capacity.page(), "run benchmarks.capacity"
